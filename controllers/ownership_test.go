package controllers_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestOthersFilesAreNeverOverwritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	w.commit(w.fleet, files("theirs/app/x.yaml", configMap("x", "theirs"), "file", "text", "locked/sluice.lock", `{"version": 2}`))
	for path, words := range map[string]string{
		"theirs/app": "theirs/app/x.yaml", "theirs": "theirs/app/x.yaml", "file": "is a file", "file/below": "is a file",
		"locked": "upgrade Sluice", "locked/below": "upgrade Sluice",
	} {
		await(w, w.applyHydration("one", "plain", "v1", path), v1alpha1.NotOwnedReason, nil, words)
	}
	w.assertPushes(0)

	await(w, w.applyHydration("one", "plain", "v1", "mine/app"), v1alpha1.PublishedReason, nil)
	w.delete(w.hydration("one"))
	for _, path := range []string{"mine/app", "mine", "mine/app/below"} {
		await(w, w.applyHydration("two", "plain", "v1", path), v1alpha1.NotOwnedReason, nil, "belongs to Hydration "+w.ns+"/one")
	}
	w.assertPushes(1)
}

func TestOverlappingPathsAreAConflictOnBoth(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	one := await(w, w.applyHydration("one", "plain", "v1", "site/app"), v1alpha1.PublishedReason, nil)
	for _, path := range []string{"site/app", "site", "site/app/inner"} {
		two := await(w, w.applyHydration("two", "plain", "v1", path), v1alpha1.PathConflictReason, nil, "Hydration one")
		await(w, one, v1alpha1.PathConflictReason, nil, "Hydration two")
		w.delete(two)
		await(w, one, v1alpha1.PublishedReason, nil)
	}
	await(w, w.applyAlone("two", "plain", "v1", "site/app2"), v1alpha1.PublishedReason, nil)
	w.assertPushes(2)

	// The newcomer holds only itself.
	await(w, w.applyHydration("three", "plain", "v1", "site"), v1alpha1.PathConflictReason, nil, "one, two")
	w.release("plain", "v2", files("plain/a.yaml", configMap("a", "two")))
	w.applyHydration("one", "plain", "v2", "site/app")
	w.awaitFile("site/app/a.yaml", "value: two")
	w.assertPushes(3)
}

func TestRebuiltManagementClusterRollsNothingBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSites(2)
	w.applySet("v2", "edge")
	w.awaitPublished(2)
	for revision, counts := range map[string]v1alpha1.SetCounts{
		"v2": {Targets: 2, Published: 2},
		"v1": {Targets: 2, AwaitingApproval: 2},
	} {
		w.delete(w.set())
		w.awaitPolls(w.fleet, 1)
		for _, h := range w.children() {
			w.delete(&h)
		}
		w.applySet(revision, "edge")
		reason := v1alpha1.PublishedReason
		if counts.Published == 0 {
			reason = v1alpha1.AwaitingApprovalReason
		}
		w.awaitSet(reason, counts)
		w.assertPushes(1)
	}
}

func TestLostTargetStaysUntilAPersonAllowsItsRemoval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(2)
	w.awaitPublished(2)

	w.applySet("v1", "egde")
	typo := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Lost: 2, AwaitingApproval: 2, Deletions: 2},
		"no longer selected", "allowDeletions")
	await(w, w.vote("alice", w.set(), typo), v1alpha1.AwaitingApprovalReason, nil, "0 of 1 approver with allowDeletions")
	w.assertPushes(1)

	// Targets that return cancel their removal for good.
	w.applySet("v1", "edge")
	w.awaitPublished(2)
	await(w, w.vote("alice", w.set(), typo, allowDeletions), v1alpha1.OutdatedReason, nil)
	w.delete(w.site(0))
	plan := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
		Targets: 1, Lost: 1, AwaitingApproval: 1, Published: 1, Deletions: 1,
	})
	w.assertPushes(1)

	a := w.vote("alice", w.set(), plan, allowDeletions)
	w.awaitPublished(1)
	await(w, a, v1alpha1.PublishedReason, nil, "Git holds the removal of upf v1 from 1 site")
	if diff := cmp.Diff([]string{"site-00000/.keep"}, slices.Collect(maps.Keys(w.folder("clusters/region-00")))); diff != "" {
		t.Error(diff)
	}
	if got := w.children(); len(got) != 1 {
		t.Errorf("%d Hydrations are left", len(got))
	}
}

func TestDroppedNamespaceTakesAllowDeletions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	const namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: data\n"
	w.release("plain", "v1",
		files("plain/a.yaml", configMap("a", "one"), "plain/b.yaml", configMap("b", "one"), "plain/ns.yaml", namespace))
	w.release("plain", "v2", files("plain/a.yaml", configMap("a", "one")+"---\n"+namespace, "plain/b.yaml", "", "plain/ns.yaml", ""))
	w.release("plain", "v3", files("plain/a.yaml", configMap("a", "one")))
	for _, revision := range []string{"v1", "v2"} {
		await(w, w.applyHydration("one", "plain", revision, "a"), v1alpha1.PublishedReason, nil)
	}
	h := await(w, w.applyHydration("one", "plain", "v3", "a"), v1alpha1.AwaitingApprovalReason, needsAllowDeletions,
		"allowDeletions", "Namespace", "data")
	w.vote("alice", h, h.Status.Draft.Digest)
	w.assertPushes(2)
	w.vote("alice", h, h.Status.Draft.Digest, allowDeletions)
	await(w, h, v1alpha1.PublishedReason, nil)
}

func TestRemovalNeverTakesAnEditWithIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	w.commit(w.fleet, files(sitePath(0)+"/mine.yaml", configMap("mine", "kept")))
	w.delete(w.site(0))
	w.awaitSet(v1alpha1.FolderEditedReason, v1alpha1.SetCounts{Lost: 1, Failed: 1, Drifted: 1}, "is not removed")
	w.commit(w.fleet, files(sitePath(0), "", "README.md", "Removed by hand."))
	w.awaitSet(v1alpha1.NoTargetsReason, v1alpha1.SetCounts{})
	w.assertPushes(1)
}

func TestRenamedTargetKeepsItsFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	w.patch(w.set(), `{"spec":{"targets":[{"objectSelector":{"apiVersion":"v1","kind":"ConfigMap"},"template":{
		"downstream":{"repo":"fleet","package":%q},"injectors":[{"nameExpr":"target.name"}]}}]}}`, sitePath(0))
	renamed := w.site(0)
	renamed.Name = "renamed"
	w.must(suite.cluster.Client.Create(w.ctx, renamed))
	await(w, w.hydration("upf-renamed"), v1alpha1.PathConflictReason, nil)
	w.delete(w.site(0))
	w.awaitPublished(1)
	w.assertPushes(1)
}
