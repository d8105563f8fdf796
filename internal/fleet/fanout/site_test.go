package fanout

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

func TestSites(t *testing.T) {
	const two = "list: [{name: north/a}, {name: north/b}], template: {downstream: "
	for targets, want := range map[string]string{
		two + `{repo: fleet, packageExpr: target.name}}`:                                 "north/a north/b",
		two + `{repo: fleet, packageExpr: target.name, site: north}}`:                    "north north",
		two + `{repo: fleet, packageExpr: target.name + "/x/y", siteExpr: target.name}}`: "north/a north/b",
		two + `{repo: fleet, packageExpr: target.name + "/upf"}}`:                        " ",
		two + `{repo: fleet, package: same/path}}`:                                       " ",
		two + `{repo: fleet, packageExpr: target.name, site: north/a}}`:                  "north/a " + v1alpha1.InvalidPathReason,
		`repositories: [{name: "edge-*"}]`:                                               " ",
		`repositories: [{name: edge-1, packageNames: [a, b]}]`:                           " ",
	} {
		var got []string
		for _, v := range expand(t, "[{"+targets+"}]") {
			site := v.Spec.Downstream.Site
			if v.Err != nil {
				_, site = problem.Of(v.Err)
			}
			got = append(got, site)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", targets, got, want)
		}
	}
}

func TestRenamedTargetKeepsItsHydrationWhenItsSiteChanges(t *testing.T) {
	child := &v1alpha1.Hydration{Spec: v1alpha1.HydrationSpec{Downstream: v1alpha1.Downstream{Repo: "fleet", Package: "clusters/a"}}}
	child.Name, child.Annotations = "old", map[string]string{v1alpha1.TargetAnnotation: "old"}
	variants := expand(t,
		`[{list: [{name: a}, {name: b}], template: {downstream: {repo: fleet, packageExpr: '"clusters/" + target.name'}}}]`)
	members := Pair("upf", variants, []*v1alpha1.Hydration{child}, namespaceWith())
	if len(members) != 2 || members[0].Child != child {
		t.Errorf("got %+v", members)
	}
}
