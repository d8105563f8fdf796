package fleet

import (
	"unique"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// place identifies the folder that one cluster syncs. The zero value is none.
type place = unique.Handle[[2]string]

func placeOf(h *v1alpha1.Hydration) place {
	if h.Spec.AsBlueprint != nil {
		return place{} // No cluster syncs a blueprint, so it shares no site with its neighbours.
	}
	return unique.Make([2]string{h.Spec.Downstream.Repo, h.Spec.Downstream.SiteFolder()})
}

// Unit returns the word for one of some Hydrations: site, or package if any site has several of them.
func Unit(hydrations []*v1alpha1.Hydration) string {
	return unitAt(len(hydrations), func(i int) place { return placeOf(hydrations[i]) })
}

// unitOf leaves out the sites that are lost.
func unitOf(sites []Site) string {
	return unitAt(len(sites), func(i int) place {
		if site := &sites[i]; site.Last != nil && !site.Lost {
			return site.place()
		}
		return place{}
	})
}

func unitAt(n int, placeAt func(i int) place) string {
	seen := make(map[place]bool, n)
	for i := range n {
		at := placeAt(i)
		if seen[at] {
			return "package"
		}
		seen[at] = at != place{}
	}
	return "site"
}
