package status

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestStatusNamesThePublishedSitesThatBreakAPolicy(t *testing.T) {
	set := v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	set.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionTrue}}
	set.Status.Counts = &v1alpha1.SetCounts{Targets: 2, Published: 2, Invalid: 2}
	set.Status.Upstreams = []v1alpha1.ResolvedUpstream{{Revision: "v1"}}
	sets := []v1alpha1.PackageVariantSet{set}
	if selector, err := SitesToList(sets); err != nil || !selector.Empty() {
		t.Errorf("the sites are not listed: got %v and %v", selector, err)
	}
	sites := make([]v1alpha1.Hydration, 2)
	for i, name := range []string{"east", "west"} {
		sites[i].Name, sites[i].Labels = name, map[string]string{v1alpha1.SetLabel: "web"}
		sites[i].Status.Findings = []v1alpha1.Finding{{
			Outcome: v1alpha1.OutcomeInGit, Check: v1alpha1.CheckPolicy, Policy: "limits",
			Object: "Pod " + name + "/web", Message: "no limits",
		}}
	}
	var tables, details, one, sitesAlone strings.Builder
	for _, err := range []error{
		Style{}.Tables(&tables, New(sets, sites, nil)), Style{}.Details(&details, New(sets, sites, nil)),
		Style{}.Details(&one, Of(&sites[0])), Style{}.Tables(&sitesAlone, Of(&sites[0])),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for out, want := range map[*strings.Builder]string{
		&tables: "set/web: at 2 sites (east, west)", &details: "2 sites: already in Git",
		&one: "1 site: already in Git", &sitesAlone: "hydration/east: at 1 site",
	} {
		if !strings.Contains(out.String(), want) || strings.Count(out.String(), "web: no limits [Policy limits]") != 1 {
			t.Errorf("want %q and the finding once in\n%s", want, out)
		}
	}
}
