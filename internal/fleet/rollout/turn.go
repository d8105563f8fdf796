package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/text"
)

// wait is what some sites are waiting for.
type wait struct {
	open, closed, paired, mirroring, unproven, soaking int
	closedFor                                          window.State
	deadline, soakEnd                                  time.Time
	// approved counts those of the open that have their quorum.
	approved int
	// held counts the drafts that wait for a site of any wave which went before them.
	held int
	// shielded names the sites that wait for a partner to recover, and unknown those
	// that may have a change to try.
	shielded, unknown []string
	// final is set if no draft waits in a later wave.
	final bool
	// doubted are those of the unproven that were healthy.
	doubted []string
}

func (w *wait) size() int {
	return w.open + w.closed + w.paired + w.mirroring + w.unproven + w.soaking + w.held + len(w.shielded) + len(w.unknown)
}

// cause returns the first thing that w waits for, with an empty For if there is none.
func (w *wait) cause() Wait {
	switch {
	case w.approved > 0:
		return Wait{For: ForPush}
	case w.open > 0:
		return Wait{For: ForApproval}
	case w.closed > 0:
		return windowWait(w.closedFor)
	case w.mirroring > 0:
		return Wait{For: ForTag}
	case len(w.doubted) > 0:
		return Wait{For: ForHealth}
	case w.unproven > 0:
		return Wait{For: ForHealth, Until: w.deadline.UTC()}
	case !w.soakEnd.IsZero():
		return Wait{For: ForSoak, Until: w.soakEnd.UTC()}
	case len(w.shielded) > 0:
		return Wait{For: ForRecovery}
	case w.paired > 0:
		return Wait{For: ForPair}
	case len(w.unknown) > 0:
		return Wait{For: ForDrafts}
	}
	return Wait{}
}

// forOthers returns the wait of the drafts that come after w's sites. Those are in one wave, or with 0 in any.
func (w *wait) forOthers(wave int32) Wait {
	others := w.cause()
	others.For, others.Earlier, others.Wave = cmp.Or(others.For, ForProof), true, wave
	return others
}

func windowWait(closed window.State) Wait {
	return Wait{For: ForWindow, Until: closed.Until, Detail: closed.Reason}
}

// settling reports whether a member has yet to prove itself, and until when it
// soaks if it is healthy.
func (r *pass) settling(s Participant) (bool, time.Time) {
	switch {
	case !r.member(s), s.Health.Failed():
		return false, time.Time{}
	case s.Mirroring, s.Health == v1alpha1.HealthPending:
		return true, time.Time{}
	case r.spec.Soak.Duration == 0:
		return false, time.Time{}
	}
	// A time of health is cut to the second, which must not shorten a soak.
	end := latest(latest(s.Present.Time, s.Mirrored), s.HealthSince).Add(r.spec.Soak.Duration + time.Second)
	return end.After(r.now), end
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// prove has w wait for s if that is settling, and reports whether it is.
func (r *pass) prove(s Participant, w *wait) bool {
	settling, end := r.settling(s)
	switch {
	case !settling:
	case s.Mirroring:
		w.mirroring++
	case end.IsZero():
		w.unproven++
		w.deadline = latest(w.deadline, s.Deadline)
		if s.Doubted {
			w.doubted = append(w.doubted, s.Name)
		}
	default:
		w.soaking++
		w.soakEnd = latest(w.soakEnd, end)
		r.wake(end)
	}
	return settling
}

// schedule gives a draft its turn, if its pair and its window allow.
func (r *pass) schedule(i int, w *wait) {
	s := r.sites[i]
	if _, done := r.Schedule.Slots[s.Name]; done || !r.pairAllows(i, w) {
		return
	}
	state, ok := r.states[s.Zone]
	if !ok {
		state = r.calendar.At(r.now, s.Zone)
		r.states[s.Zone] = state
		r.wake(state.Until)
	}
	if state.Open {
		w.open++
		r.waits[i] = Wait{}
		if s.Approved {
			w.approved++
		}
		// Until a draft's Approval is counted here, it may have a turn that it will lose.
		if s.Approved || !r.usesPercent() {
			r.Schedule.Slots[s.Name] = Slot{s.Draft, state.Until.UTC()}
		}
		return
	}
	w.closed++
	r.waits[i] = windowWait(state)
	if w.closed == 1 || state.Until.Before(w.closedFor.Until) {
		w.closedFor = state
	}
}

// scheduleAll is for drafts of any wave, so two may be of one pair. One that awaits
// approval must not take the turn from one that has it.
func (r *pass) scheduleAll(sites []int, w *wait) {
	for _, approved := range []bool{true, false} {
		for _, i := range sites {
			if r.sites[i].Approved == approved {
				r.schedule(i, w)
			}
		}
	}
}

func (r *pass) pairAllows(i int, w *wait) bool {
	s := r.sites[i]
	for _, j := range r.pairs[r.pair(s)] {
		partner := r.sites[j]
		if j == i {
			continue
		}
		// Changing the one that works would take both down. It keeps its wave
		// waiting, and lends its turn to the partner, whose draft may be the fix.
		if partner.Health.Failed() && !s.Health.Failed() {
			w.shielded = append(w.shielded, s.Name)
			r.waits[i] = Wait{For: ForRecovery}
			if partner.Draft != "" && !partner.Suspended && !partner.restores() && !s.restores() && !r.Status.Stopped {
				r.schedule(j, w)
			}
			return false
		}
		_, scheduled := r.Schedule.Slots[partner.Name]
		if settling, end := r.settling(partner); settling || scheduled || partner.Released {
			w.paired++
			r.waits[i] = Wait{For: ForPair}
			r.wake(end)
			return false
		}
	}
	return true
}

func (r *pass) wake(at time.Time) {
	if at.After(r.now) && (r.Next.IsZero() || at.Before(r.Next)) {
		r.Next = at
	}
}

// describe returns "" if w waits for nothing.
func (r *pass) describe(w *wait) string {
	if len(w.unknown) == 0 {
		return r.describeKnown(w)
	}
	waiting := "later waves wait for "
	if w.final {
		waiting = "waiting for "
	}
	unknown := waiting + text.Names(w.unknown, len(w.unknown)) +
		" to be drafted: fix what fails, or suspend the Hydration to go on without it"
	return strings.TrimPrefix(r.describeKnown(w)+"; "+unknown, "; ")
}

func (r *pass) describeKnown(w *wait) string {
	switch cause := w.cause(); cause.For {
	case ForPush, ForApproval:
		return "open for " + text.Count(w.open, "site")
	case ForWindow:
		return text.Count(w.closed, "site") + " waiting for " + cause.Detail + r.until(cause.Until)
	case ForTag:
		return "waiting for " + text.Count(w.mirroring, "site") + " to be mirrored"
	case ForHealth:
		message := "waiting for " + text.Count(w.unproven, "site") + " to become healthy" + r.until(cause.Until)
		if len(w.doubted) > 0 {
			message += fmt.Sprintf("; %s must report good health again", text.Names(w.doubted, len(w.doubted)))
		}
		return message
	case ForSoak:
		return "soaking" + r.until(cause.Until)
	case ForRecovery:
		return text.Names(w.shielded, len(w.shielded)) + " waiting for the other of a pair to recover; suspend a site to go on without it"
	case ForPair:
		return text.Count(w.paired, "site") + " waiting for the other of a pair"
	default:
		return ""
	}
}

// until spells the end of a wait, and gives the status the first such end.
func (r *pass) until(end time.Time) string {
	if end.IsZero() {
		return ""
	}
	if r.Status.Until == nil || end.Before(r.Status.Until.Time) {
		r.Status.Until = new(metav1.NewTime(end.Truncate(time.Second)))
	}
	return " until " + end.UTC().Format(time.RFC3339)
}

// noteHealth says in the schedule whose health its turns rest on. A stopped rollout gives turns only to fixes.
func (r *pass) noteHealth() {
	if len(r.Schedule.Slots) == 0 || r.Status.Stopped {
		return
	}
	hasTurn := func(i int) bool { return r.Schedule.Slots[r.sites[i].Name].Draft != "" }
	for _, s := range r.sites {
		switch {
		case s.Health == "", s.Health.Failed():
		case s.Health == v1alpha1.HealthHealthy && r.member(s) && !s.Present.Time.Before(r.last.Since.Time):
			r.Schedule.Healthy = append(r.Schedule.Healthy, s.Name)
		case r.member(s), slices.ContainsFunc(r.pairs[r.pair(s)], hasTurn):
			r.Schedule.Unfailed = append(r.Schedule.Unfailed, s.Name)
		}
	}
}
