package rollout

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-gitops/sluice/internal/text"
)

// fails reports whether s counts against the budget. No draft by itself ends a
// failure: while drafts of the same blueprint wait, only a proven fix does.
func (r *pass) fails(s Participant) bool {
	switch {
	case s.Suspended, s.passedOver:
		return false
	case s.Pin != NoPin:
		return r.pinCounts(s)
	case s.Health.Failed(), s.Present.Undone && len(r.waiting) > 0 && !r.fixedByHand(s):
		return r.member(s) && (!s.Approved || !r.superseded(s))
	}
	if s.Suspect.Silent && r.spec.MaxSilent != nil {
		return false // It never ran that version, so the present one is no fix.
	}
	// Going back to another blueprint fixes the site, and says nothing for this one.
	settling, _ := r.settling(s)
	return r.within(s.Suspect) && r.waiting[s.Suspect.Blueprint] && (settling || s.Present.Blueprint != s.Suspect.Blueprint)
}

// pinCounts reports whether a site's rollback is a failure. A person's is only while something is left to stop.
func (r *pass) pinCounts(s Participant) bool {
	undone := s.Suspect.Blueprint
	switch {
	case s.Suspect.Time.IsZero():
		// The history is lost, and only the lock says that the site has changed.
		return r.member(s) && (s.Pin == AutomaticPin || len(r.waiting) > 0)
	case s.Pin == SetPin && len(s.History) == 1 && !s.Unknown && s.Draft == "":
		// It has joined under the rollback, and its pin undoes nothing.
		return s.broken() && r.member(s) && r.waiting[undone]
	case r.within(s.Suspect):
		return s.Pin == AutomaticPin || r.waiting[undone]
	}
	// An earlier rollout's still speaks against an upgrade to the same blueprint.
	return r.upgrades[undone] && s.Present.Blueprint != undone
}

// superseded reports whether a new blueprint has replaced the one that s has
// failed with, in every draft. That one starts again from the first wave.
func (r *pass) superseded(s Participant) bool {
	return s.advances() && s.broken() && !r.waiting[s.Present.Blueprint]
}

// fixedByHand reports whether an edit has given s just what its inputs give, so that no draft
// will come to fix it. It proves nothing, and another site takes its place.
func (r *pass) fixedByHand(s Participant) bool {
	return s.Matches != "" && (s.Matches == s.Present.Blueprint || !r.waiting[s.Present.Blueprint])
}

func (r *pass) countFailures() {
	for _, s := range r.sites {
		if !r.fails(s) {
			continue
		}
		r.Status.Failures++
		if s.Pin == AutomaticPin {
			r.Status.RolledBack++
		}
	}
	failures := r.Status.Failures
	r.Status.Stopped = int(failures) > r.budget()
	raised := r.last.Stopped && failures >= r.last.Failures
	r.Status.Overruled = !r.Status.Stopped && failures > 0 && (raised || r.last.Overruled)
}

func (r *pass) budget() int { return r.share(r.spec.MaxFailures) }

// share returns a number of sites, or that percentage of those that change.
func (r *pass) share(of *intstr.IntOrString) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(of, min(r.total, known(r.sites, r.changing)), false) // Nil gives 0.
	return n
}

// passOver marks the first silent members, as many as maxSilent allows. It returns the changing sites without
// those that have nothing to wait for, so that the next site takes the place of each in its wave.
func (r *pass) passOver() []int {
	allowed := r.share(r.spec.MaxSilent)
	if allowed > 0 {
		r.sites = slices.Clone(r.sites)
	}
	return slices.DeleteFunc(slices.Clone(r.changing), func(i int) bool {
		s := &r.sites[i]
		if !s.silent() || !r.member(*s) || len(r.passedOver) == allowed {
			return false
		}
		s.passedOver, r.passedOver = true, append(r.passedOver, s.Name)
		return s.Draft == ""
	})
}

// excused names the suspended sites that would hold or stop the rollout otherwise.
func (r *pass) excused() (names []string) {
	for _, s := range r.sites {
		if !s.Suspended {
			continue
		}
		s.Suspended = false
		if settling, _ := r.settling(s); settling || r.fails(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// unchecked names the sites that went with a health check, and have none now.
func (r *pass) unchecked() (names []string) {
	for _, s := range r.sites {
		if place := s.Present.Rollout; place != nil && place.Checked && s.Health == "" && !s.Abandoned && r.member(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// noteOutOfTurn names the sites that went out of turn, and says what that means for the others.
func (r *pass) noteOutOfTurn() {
	for _, s := range r.sites {
		if s.Present.OutOfTurn && r.within(s.Present) {
			r.OutOfTurn = append(r.OutOfTurn, s.Name)
		}
	}
	if len(r.OutOfTurn) > 0 && slices.ContainsFunc(r.sites, func(s Participant) bool { return s.advances() && !s.Approved }) {
		r.Message += "; " + text.Names(r.OutOfTurn, len(r.OutOfTurn)) + " went out of turn, so the rest takes a person's new Approval"
	}
}

// stop lets only the failed sites' own drafts go, and rolls their waves back.
func (r *pass) stop() {
	var failed []int
	var fixes wait
	var turn, running []int
	rollsBack := r.spec.AutoRollback && r.genuineFailures() > r.budget()
	for n, wave := range r.waves {
		if rollsBack && slices.ContainsFunc(wave, func(i int) bool { return r.callsForRollback(r.sites[i]) }) {
			r.rollBack(wave)
		}
		for _, i := range wave {
			s := r.sites[i]
			if !r.fails(s) {
				continue
			}
			// A lost site has moved to the last wave, which the rollout may not have reached.
			failed, r.Status.Wave = append(failed, i), count(r.waves[:n+1])
			if s.Lost && r.last.Wave > 0 {
				r.Status.Wave = min(r.Status.Wave, r.last.Wave)
			}
			switch {
			case s.restores(), r.superseded(s), slices.Contains(r.RollBack, s.Name):
			case s.Draft != "" && (s.Health.Failed() || len(r.spec.Waves) == 0):
				turn = append(turn, i)
			case s.Draft != "":
				running = append(running, i)
			default:
				r.prove(s, &fixes)
			}
		}
	}
	r.scheduleAll(append(turn, r.mayTry(running, len(running) == len(failed), &fixes)...), &fixes)
	r.othersWait = Wait{For: ForFix, Wave: r.Status.Wave}
	r.Message = fmt.Sprintf("stopped in wave %d of %d: %s failed or rolled back, and maxFailures allows %d; ",
		r.Status.Wave, r.Status.Waves, r.names(failed, func(Participant) bool { return true }), r.budget()) + r.howToResume(failed, &fixes)
}

// mayTry returns those of some failed sites whose draft may go, though they are not down.
// A revert leaves a whole wave so, and all of it has something to lose. They follow a
// site that has proven their change, or send one ahead if all others are known to be well.
func (r *pass) mayTry(running []int, alone bool, w *wait) (turn []int) {
	if len(running) == 0 {
		return nil
	}
	var done []int
	for i, s := range r.sites {
		if r.fails(s) {
			continue
		}
		if r.prove(s, w) {
			alone = false
		} else if r.member(s) {
			done = append(done, i)
		}
	}
	proofs := r.proofsOf(done)
	for _, i := range running {
		if c, ok := r.changeOf(r.sites[i]); !ok || slices.ContainsFunc(proofs, c.provenBy) {
			turn = append(turn, i)
		}
	}
	if len(turn) > 0 || !alone {
		return turn
	}
	first := max(0, slices.IndexFunc(running, func(i int) bool { return r.sites[i].Approved }))
	return running[first : first+1]
}

// names lists those of some sites that keep accepts, or returns "".
func (r *pass) names(sites []int, keep func(Participant) bool) string {
	var names []string
	for _, i := range sites {
		if keep(r.sites[i]) {
			names = append(names, r.sites[i].Name)
		}
	}
	return text.Names(names, len(names))
}

// howToResume says how to end the stop that some sites have caused.
func (r *pass) howToResume(failed []int, fixes *wait) string {
	var message string
	explain := func(format string, keep func(Participant) bool) {
		if names := r.names(failed, keep); names != "" {
			message += fmt.Sprintf(format, names)
		}
	}
	explain("health proves nothing for %s, whose folder was edited or reverted in Git since; ",
		func(s Participant) bool { return s.Present.Undone && !s.Abandoned })
	explain("%s has no Hydration, so select its target again, or delete its lock in Git; ",
		func(s Participant) bool { return s.Abandoned })
	explain("%s is silent beyond what maxSilent allows; ", Participant.silent)
	if fixing := r.describe(fixes); fixing != "" {
		return message + "it goes on once a fix is approved and proven: " + fixing
	}
	return message + "to go on, approve a fix, unpin or suspend those sites, or raise maxFailures"
}

// genuine reports whether s fails by more than an automatic pin, which any editor can write.
func (r *pass) genuine(s Participant) bool {
	return r.fails(s) && (s.Pin != AutomaticPin || s.Suspect.Failed)
}

func (r *pass) genuineFailures() (n int) {
	for _, s := range r.sites {
		if r.genuine(s) {
			n++
		}
	}
	return n
}

// callsForRollback is false for a site with a draft that is approved, or was made
// after the stop: a pin would take that fix away again.
func (r *pass) callsForRollback(s Participant) bool {
	if s.Lost || !r.genuine(s) {
		return false
	}
	return s.Pin == AutomaticPin || s.Pin == NoPin && s.Health.Failed() && (s.Draft == "" || !s.Approved && !r.last.Stopped)
}

func (r *pass) rollBack(wave []int) {
	for _, i := range wave {
		switch s := r.sites[i]; {
		case !r.member(s), !s.Restorable, s.Lost:
		case s.Pin == NoPin:
			r.RollBack = append(r.RollBack, s.Name)
		case s.Pin == AutomaticPin:
			r.Restoring = append(r.Restoring, s.Name)
		}
	}
}
