// Package problem gives an error a class, which says what can end it, and the
// reason that its condition shows.
package problem

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Class says what can end a problem.
type Class int

const (
	// Transient problems are retried with back-off. Plain errors are transient.
	Transient Class = iota
	// Pending problems end with an answer that another reconciler is about to give.
	Pending
	// Waiting problems end with something that a watch reports.
	Waiting
	// Stalled problems end only when an input changes.
	Stalled
)

// Error is an error with a class and a reason.
type Error struct {
	Class  Class
	Reason string
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Retry returns a Transient problem.
func Retry(reason, format string, args ...any) error {
	return &Error{Transient, reason, fmt.Errorf(format, args...)}
}

// Pend returns a Pending problem.
func Pend(format string, args ...any) error {
	return &Error{Pending, v1alpha1.ProgressingReason, fmt.Errorf(format, args...)}
}

// pollInterval is how often Poll's problems are checked.
const pollInterval = time.Second

// Poll returns a Pending problem whose end no watch reports.
func Poll(format string, args ...any) error {
	return Recheck(pollInterval, Pend(format, args...))
}

// Wait returns a Waiting problem.
func Wait(reason, format string, args ...any) error {
	return &Error{Waiting, reason, fmt.Errorf(format, args...)}
}

// Stall returns a Stalled problem.
func Stall(reason, format string, args ...any) error {
	return &Error{Stalled, reason, fmt.Errorf(format, args...)}
}

// NotBefore returns err, which is not worth another try before a time.
func NotBefore(at time.Time, err error) error {
	return &earlyError{err, at}
}

type earlyError struct {
	error
	at time.Time
}

func (e *earlyError) Unwrap() error { return e.error }

// RetryAt returns the time that NotBefore gave err, if any.
func RetryAt(err error) (time.Time, bool) {
	if e, ok := errors.AsType[*earlyError](err); ok {
		return e.at, true
	}
	return time.Time{}, false
}

// Recheck returns err, which can end with no event to say so.
func Recheck(after time.Duration, err error) error {
	return &unwatchedError{err, after}
}

type unwatchedError struct {
	error
	after time.Duration
}

func (e *unwatchedError) Unwrap() error { return e.error }

// RecheckAfter returns the interval that Recheck gave err, or 0.
func RecheckAfter(err error) time.Duration {
	if e, ok := errors.AsType[*unwatchedError](err); ok {
		return e.after
	}
	return 0
}

// Of returns the class and reason of err, which must not be nil.
func Of(err error) (Class, string) {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class, e.Reason
	}
	return Transient, v1alpha1.RetryingReason
}

// IsPending reports whether err, which may be nil, is Pending.
func IsPending(err error) bool {
	if err == nil {
		return false
	}
	class, _ := Of(err)
	return class == Pending
}

// IsRetried reports whether err can end with no event to tell of it.
func IsRetried(err error) bool {
	class, _ := Of(err)
	return class == Transient || RecheckAfter(err) > 0
}

// IsStalled reports whether only a changed input can end err.
func IsStalled(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Class == Stalled
}
