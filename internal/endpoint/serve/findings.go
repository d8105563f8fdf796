package serve

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

// findingsOf groups the findings of a set's Hydrations, whether or not they are in its plan.
// Of a site that only does not select, it takes those that hold it, since a review shows every failure.
func findingsOf(sites []*v1alpha1.Hydration, only labels.Selector) []diff.Findings {
	var found []diff.SiteFindings
	for _, h := range sites {
		if len(h.Status.Findings) == 0 {
			continue
		}
		var outcomes []v1alpha1.Outcome
		if !only.Empty() {
			if own, _ := gate.PlacementOf(h, nil); !only.Matches(own) {
				outcomes = []v1alpha1.Outcome{v1alpha1.OutcomeHeld}
			}
		}
		found = append(found, diff.FindingsToReview(h, outcomes...))
	}
	return diff.GroupFindings(found...)
}
