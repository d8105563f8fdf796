package rollout

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/window"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Policy is a compiled v1alpha1.Rollout.
type Policy struct {
	spec      v1alpha1.Rollout
	selectors []labels.Selector
	calendar  *window.Calendar
	// matching is that of the Crowd that is deciding.
	matching []int
}

// Compile checks a rollout's selectors and windows.
func Compile(spec v1alpha1.Rollout) (*Policy, error) {
	p := &Policy{spec: spec}
	var err error
	if p.calendar, err = window.Compile(spec.Windows, spec.Freezes); err != nil {
		return nil, problem.Stall(v1alpha1.InvalidTemplateReason, "rollout.%w", err)
	}
	for i, wave := range spec.Waves {
		selector, err := wave.Selector.AsSelector()
		if err != nil {
			return nil, problem.Stall(v1alpha1.InvalidTemplateReason, "rollout.waves[%d].selector: %w", i, err)
		}
		p.selectors = append(p.selectors, selector)
	}
	return p, nil
}

func indexes(sites []Participant, keep func(Participant) bool) (kept []int) {
	for i, s := range sites {
		if keep(s) {
			kept = append(kept, i)
		}
	}
	return kept
}

// keepPlaces puts the sites that have gone first, in the order in which they did. A site
// that joins later can then not take a canary's place, and go while that is unproven.
func keepPlaces(sites []Participant, changing []int, since time.Time) {
	entered := make([]int64, len(sites))
	for _, i := range changing {
		s := sites[i]
		entered[i] = math.MaxInt64
		if !s.Present.within(since) {
			continue
		}
		entered[i] = s.Present.Time.UnixMicro()
		for _, p := range s.History {
			if !p.Time.Time.Before(since) {
				entered[i] = p.Time.UnixMicro()
			}
		}
	}
	slices.SortStableFunc(changing, func(a, b int) int { return cmp.Compare(entered[a], entered[b]) })
}

// changes reports whether s has changed in the rollout that began at since, or may
// yet. Publishing does not change the answer, and so moves no site to another wave.
func changes(s Participant, since time.Time) bool {
	return !s.Suspended && (s.Draft != "" || s.Unknown || s.Present.within(since))
}

// within reports whether v was published in the rollout that began at since. A lock
// knows better than a time, which a new Hydration takes from when it first looked.
func (v Version) within(since time.Time) bool {
	if v.Rollout != nil {
		return !v.Rollout.Since.Before(since)
	}
	return !v.Time.Before(since)
}

// waves sorts some indexes of sites into waves. One whose selector matches no site at
// all stays, empty. A percentage is of total sites at most.
func (p *Policy) waves(sites []Participant, changing []int, total int) [][]int {
	var rest, lost []int
	for _, i := range changing {
		if sites[i].Lost {
			lost = append(lost, i)
		} else {
			rest = append(rest, i)
		}
	}
	total = min(total, known(sites, rest))
	var waves [][]int
	for w, spec := range p.spec.Waves {
		size := len(rest)
		if spec.Count > 0 {
			size = int(spec.Count)
		} else if spec.Percent > 0 {
			size = (total*int(spec.Percent) + 99) / 100
		}
		var wave, left []int
		for _, i := range rest {
			if len(wave) < size && p.selectors[w].Matches(sites[i].Labels) {
				wave = append(wave, i)
			} else {
				left = append(left, i)
			}
		}
		if len(wave) == 0 && p.matchesNone(w, sites) {
			waves = append(waves, nil)
		} else if len(wave) == 0 && len(left) > 0 && p.needsStandIn(w, sites, sites[left[0]]) {
			// This wave may have nothing to change because the change has already failed there.
			wave, left = left[:1], left[1:]
		}
		waves, rest = append(waves, p.split(sites, wave)...), left
	}
	return append(waves, p.split(sites, append(rest, lost...))...)
}

// known counts the sites that are known to change. An error must not make a
// percentage larger.
func known(sites []Participant, changing []int) (n int) {
	for _, i := range changing {
		if !sites[i].Unknown {
			n++
		}
	}
	return n
}

// usesPercent reports whether the size of the rollout bears on what goes.
func (p *Policy) usesPercent() bool {
	for _, budget := range []*intstr.IntOrString{p.spec.MaxFailures, p.spec.MaxSilent} {
		if budget != nil && budget.Type == intstr.String {
			return true
		}
	}
	return slices.ContainsFunc(p.spec.Waves, func(w v1alpha1.Wave) bool { return w.Percent > 0 })
}

// idle returns the selectors that match sites of the set, but none that changes.
func (p *Policy) idle(sites []Participant, changing []int) (selectors []string) {
	for w, selector := range p.selectors {
		matches := func(i int) bool { return !sites[i].Lost && selector.Matches(sites[i].Labels) }
		if !selector.Empty() && !slices.ContainsFunc(changing, matches) && !p.matchesNone(w, sites) {
			selectors = append(selectors, selector.String())
		}
	}
	return selectors
}

func (p *Policy) matchesNone(wave int, sites []Participant) bool {
	selector := p.selectors[wave]
	matches := func(s Participant) bool { return !s.Lost && selector.Matches(s.Labels) }
	return !selector.Empty() && p.matching[wave] == 0 && !slices.ContainsFunc(sites, matches)
}

// needsStandIn reports whether a wave in which nothing changes gets the next site. A pin that
// someone has forgotten on a canary must not send a change to all others at once.
func (p *Policy) needsStandIn(wave int, sites []Participant, next Participant) bool {
	return slices.ContainsFunc(sites, func(s Participant) bool {
		return (s.tainted() || s.Pin != NoPin && next.Pin == NoPin) && p.selectors[wave].Matches(s.Labels)
	})
}

// split makes as many waves of one as its largest pair has members in it.
func (p *Policy) split(sites []Participant, wave []int) [][]int {
	parts, seen := map[int][]int{}, map[string]int{}
	for _, i := range wave {
		part := 0
		if pair := p.pair(sites[i]); pair != "" {
			part = seen[pair]
			seen[pair]++
		}
		parts[part] = append(parts[part], i)
	}
	var waves [][]int
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		waves = append(waves, parts[part])
	}
	return waves
}

func (p *Policy) pair(s Participant) string { return s.Labels[p.spec.PairLabel] }
