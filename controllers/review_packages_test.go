package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestReviewOfSitesWithTwoPackages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	for _, revision := range []string{"v1", "v2"} {
		for _, pkg := range []string{"a", "b"} {
			var objects []string
			for i := range 3 {
				objects = append(objects, configMap(fmt.Sprint(pkg, i), revision))
			}
			w.release("addons/"+pkg, revision, files("addons/"+pkg+"/objects.yaml", strings.Join(objects, "---\n")))
		}
	}
	w.createSites(2)
	const targets = `[{objectSelector: {apiVersion: v1, kind: ConfigMap},
    template: {downstream: {repo: fleet, packageExpr: 'target.name + "/" + upstream.package.split("/")[1]'}}}]`
	w.applyTargets("addons/*", "v1", targets)
	w.awaitPlan(4, 4)
	w.sluice("alice", "", "diff set/upf", true, "set/upf: 2 sites change (4 packages)\n")
	w.sluice("alice", "", "diff set/upf -o yaml", true, "changed: 4\nchangedSites: 2\n")
	w.sluice("alice", "y\n", "approve set/upf -m CHG-1042", true, "2 sites (4 packages): add")
	w.awaitPublished(4)
	w.sluice("alice", "", "history set/upf", true, "   CHG-1042\n")
	w.sluice("alice", "", "history set/upf -o yaml", true, "  comments:\n  - CHG-1042\n")

	w.applyTargets("addons/*", "v2", targets)
	w.awaitPlan(4, 4)
	const unfolded = "v1 to v2\n    ConfigMap a1\n"
	w.sluice("alice", "", "diff set/upf", true, "Each of 3 objects (ConfigMap a0, ConfigMap a1, ConfigMap a2)")
	w.sluice("alice", "", "diff set/upf --unfold", true, unfolded)
	w.sluice("alice", "y\n", "approve set/upf --unfold", true, unfolded)
}

func TestReviewShowsTheWarningsOfSitesThatFail(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":true}}`)
	w.release("a", "v1", files("a/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}",
		"a/templates/key.yaml", "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}-key\nstringData: {key: example}\n"))
	w.createSites(2)
	w.applyTargets("a", "v1", `[{objectSelector: {apiVersion: v1, kind: ConfigMap},
    template: {downstream: {repo: fleet, packageExpr: 'target.name'}}}]`)
	await(w, w.set(), v1alpha1.PlainSecretReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Counts.Failed == 2 && s.Status.Plan != nil
	})
	for _, format := range []string{"", " -o markdown", " -o json", " -o yaml"} {
		w.sluice("alice", "", "diff set/upf"+format, true, "Warning for upf-site-00000, upf-site-00001: templates/key.yaml")
		w.sluice("alice", "", "diff set/upf --site site-00001"+format, true, "Warning for upf-site-00001: templates/key.yaml")
	}
}
