package controllers_test

import (
	"encoding/json"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/cli"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// objects returns those of the namespace as a stream, without the Hydrations of sets unless withChildren is set.
func (w *world) objects(withChildren bool) string {
	w.t.Helper()
	var objects strings.Builder
	for _, kind := range []string{"Repository", "PackageVariantSet", "Hydration", "ConfigMap", "Secret"} {
		list := &unstructured.UnstructuredList{}
		list.SetKind(kind + "List")
		if list.SetAPIVersion(v1alpha1.GroupVersion.String()); kind == "ConfigMap" || kind == "Secret" {
			list.SetAPIVersion("v1")
		}
		w.must(suite.cluster.Client.List(w.ctx, list, client.InNamespace(w.ns)))
		for _, o := range list.Items {
			if withChildren || o.GetLabels()[v1alpha1.SetLabel] == "" {
				w.must(json.NewEncoder(&objects).Encode(o.Object))
			}
		}
	}
	return objects.String()
}

// runPlan gives `sluice plan` those objects, and returns what it prints.
func (w *world) runPlan(withChildren bool, args ...string) (string, error) {
	w.t.Helper()
	var out strings.Builder
	cmd := cli.NewCommand()
	cmd.SetArgs(append([]string{"plan", "-f", "-"}, args...))
	cmd.SetIn(strings.NewReader(w.objects(withChildren)))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.ExecuteContext(w.ctx)
	return out.String(), err
}

// planOffline returns the tree that such a plan writes for "fleet".
func (w *world) planOffline(withChildren bool) map[string][]byte {
	w.t.Helper()
	dir := w.t.TempDir()
	if out, err := w.runPlan(withChildren, "--write", dir); err != nil {
		w.t.Fatalf("%v:\n%s", err, out)
	}
	written, err := testbed.ReadPackage(path.Join(dir, "fleet"), "")
	w.must(err)
	return written
}

// assertPublished compares every byte, but for what an Approval adds to a lock.
func (w *world) assertPublished(planned map[string][]byte) {
	w.t.Helper()
	unapproved := func(files map[string][]byte) map[string]string {
		texts := map[string]string{}
		for name, data := range files {
			if path.Base(name) == lock.FileName {
				l, err := lock.Decode(data)
				w.must(err)
				l.Draft, l.Sequence, l.Approvals = "", 0, nil
				data, err = lock.Encode(*l)
				w.must(err)
			}
			texts[name] = string(data)
		}
		return texts
	}
	if diff := cmp.Diff(unapproved(w.folder("")), unapproved(planned)); diff != "" || len(planned) == 0 {
		w.t.Fatalf("%d files (-published +planned):\n%s", len(planned), diff)
	}
}

func TestOfflinePlanHasTheControllersBytes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(4)
	lone := w.applyHydration("lab", "upf", "v1", "lab/upf", "injectors: [{name: site-00000}]")
	planned := w.planOffline(false)
	w.vote("alice", lone, await(w, lone, v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest)
	w.vote("alice", w.set(), w.awaitPlan(4, 4))
	await(w, lone, v1alpha1.PublishedReason, nil)
	w.awaitPublished(4)
	w.assertPublished(planned)

	// An upgrade over a person's edit, with a lost target.
	edited := strings.Replace(string(w.folder(sitePath(1))["deployment.yaml"]), "value: info", "value: debug", 1)
	w.commit(w.fleet, files(sitePath(1)+"/deployment.yaml", edited, "README.md", "The fleet.\n"))
	await(w, w.child(1), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	w.applySet("v2", "edge")
	w.delete(w.site(3))
	planned = w.planOffline(false)
	digest := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
		Targets: 3, Lost: 1, AwaitingApproval: 4, Deletions: 1, Drifted: 1,
	})
	w.vote("alice", w.set(), digest, allowDeletions)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Drifted: 1})
	w.assertPublished(planned)
	w.must(w.folderHas(sitePath(1), "value: debug", testbed.UPFVersions["v2"])())

	// What a person has set on one Hydration is known from that object alone.
	w.patch(w.child(0),
		`{"spec":{"sitePatches":[{"patch":"{apiVersion: apps/v1, kind: Deployment, metadata: {name: upf}, spec: {replicas: 9}}"}]}}`)
	w.patch(w.child(2), `{"spec":{"rollback":{"to":"Previous"}}}`)
	digest = w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
		Targets: 3, AwaitingApproval: 2, Published: 1, Drifted: 1, Pinned: 1,
	})
	planned = w.planOffline(true)
	w.vote("alice", w.set(), digest)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Drifted: 1, Pinned: 1})
	w.assertPublished(planned)
}

func TestOfflinePlanWarnsOfARevertAsAReviewDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	w.applySet("v2", "edge")
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.awaitPublished(1)
	w.revertTip()
	warning := "Warning for " + w.child(0).Name + ": " + draft.WhatWasUndone([]string{w.git("rev-parse", "main")})
	w.commit(w.fleet, files("README.md", "The fleet.\n"))
	w.awaitUndone(w.child(0).Name, 2)
	w.awaitPlan(1, 1)
	w.sluice("alice", "no\n", "approve set/upf", false, warning)
	out, err := w.runPlan(false)
	w.must(err)
	w.assertSays(out, warning)
}

func TestOfflinePlanReadsCharts(t *testing.T) {
	eachChartKind(t, 1, func(w chartWorld) {
		w.charts.Publish("web", "1.2.0", "first")
		w.applyChartSet("web", "^1")
		planned := w.planOffline(false)
		w.vote("alice", w.set(), w.awaitPlan(3, 3))
		w.awaitPublished(3)
		w.assertPublished(planned)
	})
}

func TestOfflinePlanPinsImagesAndKeepsThePinsOfGit(t *testing.T) {
	t.Parallel()
	w := newPinning(t, 1)
	w.registry.Push("app:1")
	w.releasePod("v1", "app:1")
	w.applyPinned("v1", "{}", 2, "fleet")
	planned := w.planOffline(false)
	w.publish(2, 2)
	w.assertPublished(planned)

	w.registry.Push("app:1")
	w.applyPinned("v1", "{}", 3, "fleet")
	planned = w.planOffline(false)
	w.publish(1, 3)
	w.assertPublished(planned)
}
