package fleet

import "github.com/sluice-gitops/sluice/api/v1alpha1"

// place identifies the folder that one cluster syncs. The zero value is none.
type place struct{ repo, folder string }

func placeOf(h *v1alpha1.Hydration) place {
	if h.Spec.AsBlueprint != nil {
		return place{} // No cluster syncs a blueprint, so it shares no site with its neighbours.
	}
	return place{h.Spec.Downstream.Repo, h.Spec.Downstream.SiteFolder()}
}

// Unit returns the word for one of some Hydrations: site, or package if any site has several of them.
func Unit(hydrations []*v1alpha1.Hydration) string {
	places, placed := Tally[place]{}, 0
	for _, h := range hydrations {
		if at := placeOf(h); at != (place{}) {
			places.Add(at, 1)
			placed++
		}
	}
	return unit(placed, places)
}

func unit(packages int, places Tally[place]) string {
	if packages > len(places) {
		return "package"
	}
	return "site"
}
