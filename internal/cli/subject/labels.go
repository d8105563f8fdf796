package subject

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

// Gap is a label that a set does not give a site, although another set does.
type Gap struct{ Label, Site, Other string }

// LabelGaps finds, by set, one of a selector's labels that the set gives to none of its sites, and another set gives to one of
// them. People take a label for the site's, so for them the selector would take too much of such a set, or too little.
// It needs only the Hydrations' metadata.
func LabelGaps(selector labels.Selector, all []v1alpha1.Hydration) map[string]Gap {
	requirements, _ := selector.Requirements()
	placements := make([]labels.Set, len(all))
	for i := range all {
		placements[i], _ = gate.PlacementOf(&all[i], nil)
	}
	gaps := map[string]Gap{}
	for _, r := range requirements {
		// giver holds, by site, a set that gives it the label.
		giver, gives := map[string]string{}, map[string]bool{}
		for i := range all {
			if h := &all[i]; placements[i].Has(r.Key()) {
				giver[h.SiteName()], gives[h.OwningSet()] = h.OwningSet(), true
			}
		}
		for i := range all {
			if set, site := all[i].OwningSet(), all[i].SiteName(); !gives[set] && giver[site] != "" {
				gaps[set] = cmp.Or(gaps[set], Gap{Label: r.Key(), Site: site, Other: giver[site]})
			}
		}
	}
	return gaps
}
