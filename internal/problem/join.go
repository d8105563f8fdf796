package problem

import (
	"slices"
	"strings"
)

// Join returns one error for the independent steps of a reconcile, or nil if none failed.
// A condition has one reason, so the first failure gives the class and the reason. The
// message names each distinct failure.
func Join(errs ...error) error {
	var failures joinedError
	for _, err := range errs {
		if err != nil && !slices.ContainsFunc(failures, func(other error) bool { return other.Error() == err.Error() }) {
			failures = append(failures, err)
		}
	}
	switch len(failures) {
	case 0:
		return nil
	case 1:
		return failures[0]
	}
	return failures
}

type joinedError []error

func (j joinedError) Error() string {
	messages := make([]string, len(j))
	for i, err := range j {
		messages[i] = err.Error()
	}
	return strings.Join(messages, "; ")
}

// Unwrap returns only the first failure, so that no later one changes when it is retried.
func (j joinedError) Unwrap() error { return j[0] }
