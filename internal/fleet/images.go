package fleet

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
)

// behind names the children in the plan that have yet to take an image's new
// pin. It comes with no change of their spec, so no echo would show that.
func behind(sites []Site) map[string]bool {
	var planned []*v1alpha1.Hydration
	for i := range sites {
		site := &sites[i]
		if site.Memo.AtRest() && !site.Memo.traits.pinsImages {
			continue
		}
		if h := site.Child; h != nil && h.Spec.Images != nil && site.answered() && (h.Waiting() || h.Phase() == v1alpha1.PhasePublished) {
			planned = append(planned, h)
		}
	}
	return images.Behind(planned)
}
