package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestDiffGroupsAFleetForAnApprover(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(12)
	digest := w.awaitPlan(12, 12)
	w.sluice("alice", "", "diff set/upf", true, "set/upf: 12 sites change\nDigest: "+digest+"\nWaiting: 12 sites (")
	w.sluice("alice", "", "diff set/upf", true, "awaits approval: 0 of 1 approver\n\n12 sites: add")
	w.sluice("alice", "", "diff set/upf", true, "spec.replicas: 2 (4 sites), 3 (4 sites), 6 (4 sites)")
	w.sluice("alice", "y\n", "approve set/upf", true, "+ Deployment user-plane/upf")
	w.awaitPublished(12)
	w.sluice("alice", "", "diff set/upf", true, "no site changes, 12 unchanged")
	w.sluice("alice", "", "diff hydration/upf-site-00003", true, "no site changes, 1 unchanged")

	w.patch(w.site(0), `{"data":{"mnc":"77"}}`)
	w.patch(w.site(1), `{"data":{"size":"huge"}}`)
	w.delete(w.site(2))
	w.applySet("v2", "edge")
	await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Counts.AwaitingApproval == 11 && s.Status.Counts.Failed == 1 && s.Status.Counts.Lost == 1
	})
	for args, words := range map[string]string{
		"set/upf": "\n\n1 site: remove, which takes --allow-deletions (upf-site-00002)\n" +
			"  - Folder clusters/region-02/site-00002/upf\n",
		"set/upf -o yaml":             "failed: 1\n",
		"set/upf -o markdown":         "**1 site fails**",
		"set/upf -l region=region-05": "set/upf: 1 site changes",
		"set/upf --site site-00000":   "-  mnc: \"01\"\n+  mnc: \"77\"\n",
		"hydration/upf-site-00001":    "! RenderFailed",
		"pvs/upf": `9 sites: update (upf-site-00003, upf-site-00004, upf-site-00005 and 6 more)
  This is the main change:
    Deployment user-plane/upf
  ~   spec.template.spec.containers[name=upf].image: registry.example.com/core/upf:1.0.0 to registry.example.com/core/upf:1.1.0

1 site: update (upf-site-00000)
  This site gets the main change, shown above, and also:
    ConfigMap user-plane/upf
  ~   data.mnc: "01" to "77"
`,
	} {
		w.sluice("alice", "", "diff "+args, true, words)
	}
	w.sluice("alice", "", "diff set/upf --site nowhere", false, `no site "nowhere"`)
	w.sluice("alice", "", "diff set/upf -l region=nowhere", true, "No site of the plan has region=nowhere")
	w.sluice("alice", "y\n", "reject set/upf", true, "9 sites: update")
	w.sluice("alice", "", "diff set/upf", true, "Rejected by alice in approval/")
}

// answerAfter says yes once it has done something.
type answerAfter func()

func (do answerAfter) Read(p []byte) (int, error) {
	do()
	return copy(p, "y\n"), nil
}

func TestApproveCoversOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	shown := w.awaitPlan(2, 2)

	var out strings.Builder
	cmd := w.command("alice", "approve set/upf")
	cmd.SetOut(&out)
	cmd.SetIn(answerAfter(func() {
		w.patch(w.site(1), `{"data":{"size":"large"}}`)
		await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
			return s.Status.Plan != nil && s.Status.Plan.Digest != shown
		})
	}))
	w.must(cmd.ExecuteContext(w.ctx))

	w.awaitPlan(1, 2)
	if files := w.git("ls-tree", "-r", "main"); !strings.Contains(out.String(), shown) || strings.Contains(files, "site-00001") {
		t.Errorf("it showed\n%s\nand Git holds\n%s", &out, files)
	}
}

func TestReviewNamesASiteThatIsTooLargeForArgoCD(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	for _, pkg := range []string{"a", "b"} {
		var objects []string
		for i := range 6 {
			objects = append(objects, configMap(fmt.Sprint(pkg, i), strings.Repeat("x", 850_000)))
		}
		w.release(pkg, "v1", files(pkg+"/objects.yaml", strings.Join(objects, "---\n")))
	}
	w.createSites(2)
	w.applyTargets("a", "v1", `[{objectSelector: {apiVersion: v1, kind: ConfigMap},
    template: {downstream: {repo: fleet, packageExpr: 'target.name + "/a"'}}}]`)
	w.awaitPlan(2, 2)
	warned := func(h *v1alpha1.Hydration) bool { return len(h.Status.Draft.Warnings) > 0 }
	b := await(w, w.applyHydration("b", "b", "v1", w.site(1).Name+"/b"), v1alpha1.AwaitingApprovalReason, warned)
	await(w, w.child(1), v1alpha1.AwaitingApprovalReason, warned)
	w.sluice("alice", "", "diff set/upf", true, "Warning for upf-site-00001: the site's manifests pass 10 MB")
	w.sluice("alice", "", "diff hydration/b -o json", true, "Warning for b: the site's manifests pass 10 MB")

	w.delete(b)
	await(w, w.child(1), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool { return !warned(h) })
}
