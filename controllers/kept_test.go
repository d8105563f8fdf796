package controllers_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const keptFile = "kept.sluice/configmap-kept-4721d522.yaml"

const keptObject = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: kept\n  annotations: {helm.sh/resource-policy: keep}\n"

func TestRemovalLeavesAKeptObjectInGit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("app/kept.yaml", keptObject, "app/other.yaml", configMap("other", "x")))
	h := await(w, w.applyHydration("app", "app", "main", "site/app"), v1alpha1.PublishedReason, nil)
	w.patch(h, `{"spec":{"state":"Absent"}}`)
	h = await(w, h, v1alpha1.AwaitingApprovalReason, needsAllowDeletions)
	w.sluice("alice", "", "diff hydration/app", true, "site/app/kept.sluice")
	w.vote("alice", h, h.Status.Draft.Digest, allowDeletions)
	await(w, h, v1alpha1.RemovedReason, nil)

	w.patch(h, `{"spec":{"state":"Present"}}`)
	await(w, h, v1alpha1.PublishedReason, nil)
	if diff := cmp.Diff([]string{"site/app/kept.yaml", "site/app/" + keptFile, "site/app/kept.yaml"}, w.holders("kept")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"site/app/other.yaml", "", "site/app/other.yaml"}, w.holders("other")); diff != "" {
		t.Error(diff)
	}
}

func TestKeptObjectGoesToThePackageThatAsksForIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("b", "v1", files("b/kept.yaml", keptObject))
	w.release("a", "v2", files("a/other.yaml", configMap("other", "x")))
	w.release("a", "v1", files("a/kept.yaml", keptObject))
	for _, version := range []string{"v1", "v2"} {
		await(w, w.applyHydration("a", "a", version, "site/a"), v1alpha1.PublishedReason, nil)
	}
	b := w.applyHydration("b", "b", "v1", "site/b")
	a := await(w, w.hydration("a"), v1alpha1.AwaitingApprovalReason, needsAllowDeletions)
	w.vote("alice", a, a.Status.Draft.Digest, allowDeletions)
	await(w, b, v1alpha1.PublishedReason, nil)
	if diff := cmp.Diff([]string{"site/a/kept.yaml", "site/a/" + keptFile, "site/b/kept.yaml"}, w.holders("kept")); diff != "" {
		t.Error(diff)
	}
}
