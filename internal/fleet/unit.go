package fleet

import "github.com/sluice-gitops/sluice/api/v1alpha1"

// Unit returns the word for one of some Hydrations: site, or package if any site has several of them.
func Unit(hydrations []*v1alpha1.Hydration) string {
	sites := make([]Site, len(hydrations))
	for i, h := range hydrations {
		sites[i].Last = h
	}
	return unitOf(sites)
}

// unitOf leaves out the sites that are lost.
func unitOf(sites []Site) string {
	seen := make(map[place]bool, len(sites))
	for i := range sites {
		site := &sites[i]
		if site.Last == nil || site.Lost {
			continue
		}
		// No cluster syncs a blueprint, so it shares no site with its neighbours.
		at := site.place()
		if seen[at] && site.Last.Spec.AsBlueprint == nil {
			return "package"
		}
		seen[at] = true
	}
	return "site"
}
