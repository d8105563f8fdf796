// Package rollout decides whose turn it is: it orders a set's sites into waves,
// and opens each when the ones before are healthy and its window allows.
//
// All that it keeps between passes is in the set's status, and the rest follows
// from the sites, so a restart changes nothing. Where it lacks knowledge, it waits.
package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Schedule says whose turn it is, and what that rests on.
type Schedule struct {
	// Slots are by Hydration.
	Slots map[string]Slot `json:"slots"`
	// Planned is when the newest draft was made.
	Planned time.Time `json:"planned,omitzero"`
	// Restores holds, by Hydration, the publication that a failed rollout goes back to.
	Restores map[string]string `json:"restores,omitempty"`
	// Folders holds, by Repository, the digest of the set's folders as the sites last
	// saw them. After any other commit to those, the proof has to be weighed again.
	Folders map[string]string `json:"folders,omitempty"`
	// The turns stand only while the Hydrations in Healthy still are, and none in Unfailed has failed.
	Healthy  []string `json:"healthy,omitempty"`
	Unfailed []string `json:"unfailed,omitempty"`
}

// Slot is one draft's turn.
type Slot struct {
	Draft string `json:"draft"`
	// NotAfter is when its window closes, if ever.
	NotAfter time.Time `json:"notAfter,omitzero"`
}

// Admits reports whether a Hydration's draft may go now.
func (s *Schedule) Admits(hydration, draft string, now time.Time) bool {
	slot := s.Slots[hydration]
	return slot.Draft == draft && (slot.NotAfter.IsZero() || now.Before(slot.NotAfter))
}

// Calls reports whether h's pin is the one that a failed rollout calls for. s may be nil.
func (s *Schedule) Calls(h *v1alpha1.Hydration) bool {
	pin := h.Spec.FleetRollback
	return s != nil && pin != nil && pin.To == v1alpha1.RollbackPrevious && pin.Publication != "" && s.Restores[h.Name] == pin.Publication
}

// Decision is where a rollout stands at one moment.
type Decision struct {
	// Status is nil if no rollout is in progress. It names no schedule yet.
	Status   *v1alpha1.RolloutStatus
	Schedule Schedule
	Places   Places
	// Message says what the fleet waits for, and until when.
	Message string
	// RollBack names the sites to pin, and Restoring those that are rightly pinned already.
	RollBack, Restoring []string
	// Idle are the selectors of the waves in which no site changes. Excused are the
	// suspended sites that the rollout goes on without, and Unchecked those that have
	// lost their health check since they went. Approvers must know of all three.
	Idle, Excused, Unchecked []string
	// OutOfTurn are the sites whose pull request was merged too early or too late. Approvers must know of those too.
	OutOfTurn []string
	// Next is when time alone can change the decision, or zero.
	Next time.Time
}

// begin returns last, or if that is nil the status of a rollout that begins now.
func begin(last *v1alpha1.RolloutStatus, now time.Time) *v1alpha1.RolloutStatus {
	return cmp.Or(last, &v1alpha1.RolloutStatus{Since: metav1.NewMicroTime(now.Truncate(time.Microsecond))})
}

func (p *Policy) decide(sites []Participant, last *v1alpha1.RolloutStatus, now time.Time) Decision {
	now = now.Truncate(time.Microsecond) // As a status keeps it.
	if last == nil && !slices.ContainsFunc(sites, func(s Participant) bool { return s.Draft != "" }) {
		return Decision{}
	}
	r := newPass(p, sites, begin(last, now), now)
	r.countFailures()

	// Rollbacks come first, since a pair has one turn.
	wave, restoring := r.openRollbacks()
	if r.Status.Stopped {
		r.stop()
	} else {
		r.advance()
	}
	switch {
	case r.Status.Wave == 0 && wave == 0:
		return Decision{}
	case r.Status.Wave == 0:
		r.Status.Wave, r.Message = wave, "rolling back: "+restoring
	case wave > 0:
		r.Message += "; rolling back: " + restoring
	}
	if n := len(r.passedOver); n > 0 {
		r.Message += "; passed over as silent: " + text.Names(r.passedOver, n)
	}
	r.Status.Opened = metav1.NewMicroTime(r.opened(r.Status.Wave))
	r.Places = r.places()
	r.noteHealth()
	if len(r.waiting) > 0 {
		r.Idle, r.Excused, r.Unchecked = p.idle(sites, r.changing), r.excused(), r.unchecked()
		r.noteOutOfTurn()
	}
	return r.Decision
}

func count[T any](items []T) int32 { return int32(len(items)) } //nolint:gosec // No fleet has 2³¹ sites.

// pass is one decision.
type pass struct {
	*Policy
	Decision
	sites []Participant
	// changing holds the indexes of the sites that are in a wave.
	changing []int
	// passedOver names those of them that are silent, and no failure.
	passedOver []string
	// total is the most sites that a percentage is of.
	total  int
	waves  [][]int
	last   *v1alpha1.RolloutStatus
	now    time.Time
	pairs  map[string][]int
	states map[*time.Location]window.State
	// waiting holds the blueprints that drafts would take to more sites.
	waiting map[string]bool
	// upgrades holds those of them that would replace another.
	upgrades map[string]bool
	// brought counts, for each input, the sites that this rollout brings it to.
	brought map[string]int
	// waits holds, by the index of a site, what its draft waits for although its wave is open.
	// All other drafts that have no turn share one of the two below.
	waits                     map[int]Wait
	rollbacksWait, othersWait Wait
}

func newPass(p *Policy, sites []Participant, last *v1alpha1.RolloutStatus, now time.Time) *pass {
	r := &pass{
		Policy: p, sites: sites, last: last, now: now, waits: map[int]Wait{}, upgrades: map[string]bool{},
		pairs: map[string][]int{}, states: map[*time.Location]window.State{}, waiting: map[string]bool{}, brought: map[string]int{},
	}
	for i, s := range sites {
		if pair := p.pair(s); pair != "" {
			r.pairs[pair] = append(r.pairs[pair], i)
		}
		if s.advances() {
			r.waiting[s.Blueprint] = true
			if was := s.Present.Blueprint; was != "" && was != s.Blueprint {
				r.upgrades[s.Blueprint] = true
			}
		}
		if s.Draft != "" {
			r.Schedule.Planned = latest(r.Schedule.Planned, s.Drafted.UTC())
		}
	}
	r.changing = indexes(sites, func(s Participant) bool { return changes(s, last.Since.Time) || r.fails(s) })
	keepPlaces(sites, r.changing, last.Since.Time)
	for _, s := range sites {
		for _, part := range r.brings(s) {
			r.brought[part]++
		}
	}
	r.Status = &v1alpha1.RolloutStatus{Since: last.Since, Sites: r.agreed()}
	r.total = cmp.Or(int(r.Status.Sites), len(sites))
	r.waves = p.waves(sites, r.passOver(), r.total)
	r.Status.Waves, r.Status.Silent = count(r.waves), count(r.passedOver)
	r.Schedule.Slots = map[string]Slot{}
	return r
}

// agreed returns what a percentage is of, or 0 until a draft is approved. Drafts that nobody
// has approved must not widen a wave or a budget, nor an Approval that lapses narrow one.
func (r *pass) agreed() int32 {
	if !r.usesPercent() {
		return 0
	}
	if !slices.ContainsFunc(r.sites, func(s Participant) bool { return s.Approved }) {
		return r.last.Sites
	}
	return max(r.last.Sites, count(indexes(r.sites, func(s Participant) bool { return s.Approved || r.member(s) })))
}

// within reports whether v was published in this rollout.
func (r *pass) within(v Version) bool { return v.within(r.last.Since.Time) }

// member reports whether s has changed in this rollout.
func (r *pass) member(s Participant) bool { return !s.Suspended && r.within(s.Present) }

// opened returns when a wave's turn came, supposing that it is its turn now.
func (r *pass) opened(wave int32) time.Time {
	if wave == r.last.Wave && r.Status.Stopped == r.last.Stopped {
		return r.last.Opened.Time
	}
	return r.now
}

// advance opens the first wave that is not done.
func (r *pass) advance() {
	for i, wave := range r.waves {
		number, message := count(r.waves[:i+1]), ""
		if len(wave) > 0 {
			message = r.open(i, r.opened(number))
		} else if r.holds(i) {
			message = r.describeEmpty()
			r.othersWait = Wait{For: ForCanary, Earlier: true, Wave: number}
		}
		if message == "" {
			continue
		}
		r.Status.Wave, r.Message = number, fmt.Sprintf("wave %d of %d: %s", number, r.Status.Waves, message)
		// Approvers should hear of it before they sign.
		if next := slices.IndexFunc(r.waves[i:], func(w []int) bool { return len(w) == 0 }); next > 0 && r.holds(i+next) {
			r.Message += fmt.Sprintf("; wave %d will hold the rest: %s", i+next+1, r.describeEmpty())
		}
		return
	}
}

// holds reports whether there are drafts in a wave or behind it, which must not go untried.
func (r *pass) holds(wave int) bool {
	return slices.ContainsFunc(slices.Concat(r.waves[wave:]...), func(i int) bool { return r.sites[i].advances() })
}

func (r *pass) describeEmpty() string {
	var selectors []string
	for w, selector := range r.selectors {
		if r.matchesNone(w, r.sites) {
			selectors = append(selectors, fmt.Sprintf("%q", text.Line(selector.String(), 128)))
		}
	}
	return "no site matches " + text.Names(selectors, len(selectors)) + ", so label one or change rollout.waves"
}

// openRollbacks schedules the drafts of pins, which wait for no other kind. It
// returns the first wave that has one and what they wait for, or 0.
func (r *pass) openRollbacks() (first int32, message string) {
	var w wait
	var turn []int
	blocked := false
	for n, wave := range r.waves {
		var proving wait
		busy := false
		for _, i := range wave {
			s := r.sites[i]
			if !s.restores() {
				continue
			}
			// Only a set's own pin goes in waves, and never keeps a site failing.
			if s.Draft == "" {
				busy = s.Pin == SetPin && r.prove(s, &proving) || busy
				continue
			}
			first = cmp.Or(first, count(r.waves[:n+1]))
			busy = busy || s.Pin == SetPin
			if !blocked || s.Pin != SetPin || s.Health.Failed() {
				turn = append(turn, i)
			}
		}
		if busy && !blocked {
			blocked, w = true, proving
		}
	}
	if first == 0 {
		return 0, ""
	}
	r.scheduleAll(turn, &w)
	r.rollbacksWait = w.forOthers(0)
	return first, r.describe(&w)
}
