package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/internal/approval/window"
)

// clockSkew is how far a Git host's clock may be from the manager's.
const clockSkew = 30 * time.Second

// Allowed reports whether the votes and the calendar let the draft go at a time that a Git host has
// recorded. A commit status cannot say that alone, since it stays as it is while no manager runs.
// Nobody can tell when an Approval was withdrawn, so that counts as before.
func (t *Tally) Allowed(at time.Time) bool {
	standing := t.Standing()
	switch {
	case len(t.vetoes) > 0:
		return !slices.ContainsFunc(t.vetoes, func(v *Vote) bool { return !v.CreationTimestamp.After(at) })
	case !standing.Approved, standing.Emergency:
		return standing.Approved
	}
	return t.Site.openAt(at.Add(-clockSkew)) || t.Site.openAt(at) || t.Site.openAt(at.Add(clockSkew))
}

// openAt reports whether no freeze or window held the site at a time.
func (s Candidate) openAt(at time.Time) bool {
	r := s.rollout()
	if frozen := Freeze(s.Repo, at).Reason != ""; frozen || r == nil || len(r.Windows)+len(r.Freezes) == 0 {
		return !frozen
	}
	calendar, err := window.Compile(r.Windows, r.Freezes)
	_, zone := PlacementOf(s.Hydration, r)
	return err == nil && calendar.At(at, cmp.Or(zone, time.UTC)).Open
}

// Stopped reports whether the site's rollout has stopped before reaching it. The draft of a site
// that it has reached may be the fix, whose turn can come and go during the stop.
func (s Candidate) Stopped() bool {
	if s.Plan == nil || s.InTurn || !s.Set.Status.Rollout.Stopped {
		return false
	}
	return len(s.Status.History) == 0 || s.Status.History[0].Time.Before(&s.Set.Status.Rollout.Since)
}
