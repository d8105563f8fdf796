package fleet

import (
	"maps"
	"slices"
	"unique"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
)

// imagePins is equal for the sites that have the same digests for the same images.
type imagePins = unique.Handle[string]

// pinGroup is the sites at rest that have the same pins. Any Hydration that has had those speaks for them.
type pinGroup struct {
	sites   int
	example *v1alpha1.Hydration
}

// plannedPins returns the zero value unless the site pins images, and is in the plan.
func (s *Site) plannedPins() imagePins {
	h := s.Child
	if h == nil || h.Spec.Images == nil || !s.answered() || !h.Waiting() && h.Phase() != v1alpha1.PhasePublished {
		return imagePins{}
	}
	if s.memo.pins == (imagePins{}) {
		s.memo.pins = unique.Make(images.Spell(h))
	}
	return s.memo.pins
}

func (r *Roster) countPins(site *Site, n int) {
	if site.pins == (imagePins{}) {
		return
	}
	if r.pins[site.pins] == nil {
		r.pins[site.pins] = &pinGroup{example: site.Child}
	}
	if r.pins[site.pins].sites += n; r.pins[site.pins].sites == 0 {
		delete(r.pins, site.pins)
	}
}

// wakeBehind finds the pins of the sites that have yet to take an image's new digest. That comes with no
// change of their spec, so no echo would show it. It wakes and returns those of the sites that were at rest.
func (r *Roster) wakeBehind() (woken []int) {
	examples := map[imagePins]*v1alpha1.Hydration{}
	for pins, group := range r.pins {
		examples[pins] = group.example
	}
	for i := range r.awake {
		if pins := r.sites[i].plannedPins(); pins != (imagePins{}) {
			examples[pins] = r.sites[i].Child
		}
	}
	behind, anyAtRest := images.Behind(slices.Collect(maps.Values(examples))), false
	r.behind = map[imagePins]bool{}
	for pins, h := range examples {
		r.behind[pins] = behind[h]
		anyAtRest = anyAtRest || behind[h] && r.pins[pins] != nil
	}
	for i := 0; anyAtRest && i < len(r.sites); i++ {
		if !r.awake.Has(i) && r.behind[r.sites[i].pins] {
			r.Wake(i)
			woken = append(woken, i)
		}
	}
	return woken
}
