package serve

import (
	"fmt"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestPlanComesWithTheFindingsOfSitesOutsideIt(t *testing.T) {
	f := newFleet(t, 1, "team")
	for name, outcome := range map[string]v1alpha1.Outcome{
		"site-0": v1alpha1.OutcomeWaived, "held": v1alpha1.OutcomeHeld, "published": v1alpha1.OutcomeInGit,
	} {
		var h v1alpha1.Hydration
		h.Name, h.Labels = name, map[string]string{"name": name}
		h.Status.Phase, h.Status.Findings = v1alpha1.PhaseDrafted, []v1alpha1.Finding{{Outcome: outcome}}
		f.sites = append(f.sites, h)
	}
	c := f.direct(t, f.manager, 0)
	for want, only := range map[string]*v1alpha1.LabelSelector{
		"Held[held] Waived[site-0] InGit[published] ": nil,
		"Held[held] Waived[site-0] ":                  {MatchLabels: map[string]string{"name": "site-0"}},
	} {
		changes, err := c.ChangesAmong(t.Context(), f.set.DeepCopy(), only)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, findings := range changes.Findings {
			got += fmt.Sprintf("%s%v ", findings.Outcome, findings.Groups[0].Sites)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
