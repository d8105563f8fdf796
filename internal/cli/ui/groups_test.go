package ui

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

func TestPageFoldsAndUnfoldsAGroup(t *testing.T) {
	one := func(text string) *diff.Value { return &diff.Value{Distinct: 1, Samples: []diff.Sample{{Text: text}}} }
	change := func(kind, name, field string, folded bool) diff.Change {
		return diff.Change{
			Op: compare.Modify, Kind: kind, Name: *one(name), Field: field, Before: one("1"), After: one("2"), Folded: folded,
		}
	}
	schema := change("CustomResourceDefinition", "widgets", "openAPIV3Schema", true)
	schema.CRD = &diff.CRD{Breaking: []string{"v1: <img src=x> is removed"}, Harmless: []string{"v1: new fields: spec.paused"}}
	main := diff.Group{Action: "update", Sites: []string{siteName(0), siteName(1)}, SiteCount: 1, Changes: []diff.Change{schema}}
	main.Shared = []diff.Shared{{Changes: []diff.Change{change("Service", "a", "chart", false)}}}
	for _, name := range []string{"a", "b", "c", "fourth"} {
		main.Changes = append(main.Changes, change("Service", name, "chart", true))
		main.Shared[0].Objects = append(main.Shared[0].Objects, diff.Object{Kind: "Service", Name: *one(name)})
	}
	main.Changes = append(main.Changes, change("Deployment", "web", "image", false))
	also := diff.Group{Action: "update", Sites: []string{siteName(2)}, Also: true}
	also.Changes = []diff.Change{change("Deployment", "web", "replicas", false)}
	review := &diff.Report{Digest: plan, Changed: 3, ChangedSites: 2, Groups: []diff.Group{also, main}}
	server, _, _ := serve(t, &synthetic{sites: 3, review: review})
	p := browser.Start(t)
	p.Open(server.URL())

	p.Await("#changes", "Changes in 2 sites (3 packages)")
	folded := p.Text("#changes")
	rest := folded
	for _, want := range []string{
		"1 site (2 packages)", "image", "<img src=x> is removed", "spec.paused", "Each of 4 objects", "and 1 more", "chart",
		"shown above", "replicas",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in\n%s", want, folded)
		}
	}
	if strings.Count(folded, "chart") != 1 || strings.Contains(folded, "openAPIV3Schema") {
		t.Errorf("it is not folded:\n%s", folded)
	}
	p.Screenshot("folded")

	p.Click("#changes button", "Unfold 5 changes")
	p.Await("#changes", "fourth", "openAPIV3Schema", "is removed")
	if got := p.Text("#changes"); strings.Count(got, "chart") != 4 || strings.Contains(got, "Each of") {
		t.Errorf("it is not unfolded:\n%s", got)
	}
	p.Click("#changes button", "Fold 5 changes")
	p.Await("#changes", "Each of 4 objects")
	if errors := p.Errors(); len(errors) > 0 {
		t.Errorf("the console has %q", errors)
	}
}
