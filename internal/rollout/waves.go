package rollout

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/window"
)

// Policy is a compiled v1alpha1.Rollout.
type Policy struct {
	spec      v1alpha1.Rollout
	selectors []labels.Selector
	calendar  *window.Calendar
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

// WaveOf returns the wave of each site, counted from 1, and the number of waves.
// It takes the sites in their stable order.
func (p *Policy) WaveOf(sites []Site) (of []int, waves int) {
	all := p.waves(sites)
	of = make([]int, len(sites))
	for n, wave := range all {
		for _, i := range wave {
			of[i] = n + 1
		}
	}
	return of, len(all)
}

// waves returns the indexes of sites, wave by wave. It looks only at their order
// and labels, so publishing moves no site to another wave. One whose selector
// matches no site stays, empty.
func (p *Policy) waves(sites []Site) [][]int {
	var rest, lost []int
	for i, s := range sites {
		if s.Lost {
			lost = append(lost, i)
		} else {
			rest = append(rest, i)
		}
	}
	total := len(rest)
	var waves [][]int
	for w, spec := range p.spec.Waves {
		size := total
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
		if p.matchesNone(w, sites) {
			waves = append(waves, nil)
		}
		waves, rest = append(waves, p.split(sites, wave)...), left
	}
	return append(waves, p.split(sites, append(rest, lost...))...)
}

func (p *Policy) matchesNone(wave int, sites []Site) bool {
	selector := p.selectors[wave]
	return !selector.Empty() && !slices.ContainsFunc(sites, func(s Site) bool { return !s.Lost && selector.Matches(s.Labels) })
}

// split makes as many waves of one as its largest pair has members in it.
func (p *Policy) split(sites []Site, wave []int) [][]int {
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

func (p *Policy) pair(s Site) string { return s.Labels[p.spec.PairLabel] }
