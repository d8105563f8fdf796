package rollout

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// Participant is one Hydration, as a rollout sees it.
type Participant struct {
	Name   string
	Labels labels.Set
	Zone   *time.Location
	// Lost sites are removed in the last wave.
	Lost bool
	// Abandoned is set for a folder that has no Hydration.
	Abandoned bool
	// Suspended sites are in no wave.
	Suspended bool
	Pin       Pin
	// Unknown is set if the site has failed or has yet to answer, so that it may have
	// a change to try.
	Unknown bool
	// Retrying is set if it is Unknown for a reason that passes, and has kept its draft.
	Retrying bool

	// Draft is the digest of the draft that waits, or "". Blueprint, Drafted and Brings
	// are that draft's blueprint, its time and the other inputs that it changes.
	Draft, Blueprint string
	Drafted          time.Time
	Brings           []string
	// From is a digest of what that draft replaces.
	From string
	// Keeps names the conflicts in which the site has kept its own value.
	Keeps string
	// Approved is set if that draft has its quorum, and Released if it may be on
	// its way to Git.
	Approved, Released bool

	// Present is what Git holds, and Restorable whether a rollback can undo it.
	Present    Version
	Restorable bool
	// History is the Hydration's.
	History []v1alpha1.Publication
	// Matches is the site's blueprint, if its folder is just what that gives, and else "".
	Matches string
	// Suspect is the version that a pin undoes, or else the failed one that Present
	// is to fix, if any.
	Suspect Version

	// Mirroring is set while the site's tag lacks Present, and Mirrored is when it got its last version.
	Mirroring bool
	Mirrored  time.Time

	// Health is "" where nothing checks it. A Pending site times out at Deadline.
	Health                v1alpha1.HealthState
	HealthSince, Deadline time.Time
	// Doubted is set if it is Pending although its status calls it healthy.
	Doubted bool

	// passedOver is set if it is silent, and maxSilent allows that.
	passedOver bool
}

// Version is one publication of a site.
type Version struct {
	Time      time.Time
	Blueprint string
	// Rollout and Parts are what its lock says, if anything.
	Rollout *lock.Rollout
	Parts   []string
	// Failed is set if the site has ever failed with it.
	Failed bool
	// Silent is set if the site has timed out without taking it up.
	Silent bool
	// Undone is set if the site may no longer run it.
	Undone bool
	// OutOfTurn is set if its pull request was merged while that was not allowed.
	OutOfTurn bool
}

// Pin says who has rolled a site back.
type Pin int

// A pin is a Hydration's own, its set's, or that of a failed rollout.
const (
	NoPin Pin = iota
	OwnPin
	SetPin
	AutomaticPin
)

// restores reports whether any draft of s is a rollback.
func (s Participant) restores() bool { return s.Pin != NoPin && !s.Lost }

// advances reports whether s has a draft that is neither a rollback nor a removal.
func (s Participant) advances() bool {
	return s.Draft != "" && s.Pin == NoPin && !s.Lost && !s.Suspended
}

// broken reports whether s has failed with its present version, or lost it.
func (s Participant) broken() bool { return s.Health.Failed() || s.Present.Undone }

// silent reports whether s has timed out without taking up its present version, and has no other fault.
func (s Participant) silent() bool {
	return s.Present.Silent && s.Health.Failed() && !s.Present.Undone && s.Pin == NoPin
}

// tainted reports whether s is broken, or keeps an edit that may hide a change.
func (s Participant) tainted() bool {
	return s.broken() || s.Present.Rollout != nil && s.Present.Rollout.Undone
}
