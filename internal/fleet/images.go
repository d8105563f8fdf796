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

// plannedPins returns the zero value unless the site pins images, and is in the plan.
func (s *Site) plannedPins() imagePins {
	m, h := s.memo(), s.Child
	if m.atRest {
		return m.pins
	}
	if h == nil || h.Spec.Images == nil || !s.answered() || !h.Waiting() && h.Phase() != v1alpha1.PhasePublished {
		return imagePins{}
	}
	if m.pins == (imagePins{}) {
		m.pins = unique.Make(images.Spell(h))
	}
	return m.pins
}

// behind returns the pins of the sites that have yet to take an image's new digest.
// That comes with no change of their spec, so no echo would show it.
func behind(sites []Site) map[imagePins]bool {
	// Most sites have the same pins, so one speaks for the others.
	examples := map[imagePins]*v1alpha1.Hydration{}
	for i := range sites {
		if pins := sites[i].plannedPins(); pins != (imagePins{}) {
			examples[pins] = sites[i].Child
		}
	}
	names, found := images.Behind(slices.Collect(maps.Values(examples))), map[imagePins]bool{}
	for pins, h := range examples {
		found[pins] = names[h.Name]
	}
	return found
}
