package fleet

import "github.com/sluice-gitops/sluice/api/v1alpha1"

// Unit returns the word for one of some Hydrations: site, or package if any site has several of them.
func Unit(hydrations []*v1alpha1.Hydration) string {
	seen := make(map[[2]string]bool, len(hydrations))
	for _, h := range hydrations {
		site := [2]string{h.Spec.Downstream.Repo, h.Spec.Downstream.SiteFolder()}
		// No cluster syncs a blueprint, so it shares no site with its neighbours.
		if seen[site] && h.Spec.AsBlueprint == nil {
			return "package"
		}
		seen[site] = true
	}
	return "site"
}
