package controllers_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// widget is a file with a custom resource of that spec, or "" for none.
func widget(spec *string) string {
	if spec == nil {
		return ""
	}
	return "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\nspec:\n  " +
		strings.ReplaceAll(strings.TrimSuffix(*spec, "\n"), "\n", "\n  ") + "\n"
}

func TestMergeCasesThroughGitWithTheStoreLost(t *testing.T) {
	var cases []struct {
		Name, Want            string
		Base, Local, Upstream *string
	}
	data, err := os.ReadFile("../internal/change/merge/testdata/cases.yaml")
	w := newWorld(t, 0)
	w.must(err)
	w.must(yaml.Unmarshal(data, &cases))
	name := func(i int) string { return fmt.Sprintf("case-%d", i) }
	commit := func(side func(i int) *string) map[string][]byte {
		changes := map[string][]byte{}
		for i := range cases {
			maps.Copy(changes, files(name(i)+"/w.yaml", widget(side(i)), name(i)+"/other.yaml", configMap("other", "x")))
		}
		return changes
	}
	w.commit(w.blueprints, commit(func(i int) *string { return cases[i].Base }))
	for i := range cases {
		w.applyAlone(name(i), name(i), "main", name(i))
	}
	for i := range cases {
		await(w, w.hydration(name(i)), v1alpha1.PublishedReason, nil)
	}
	restartManager(t, func() {
		w.commit(w.fleet, commit(func(i int) *string { return cases[i].Local }))
		for range 3 { // The published bytes are further back than the first look.
			w.commit(w.fleet, files("README.md", w.git("rev-parse", "main")))
		}
		w.must(os.RemoveAll(storeDir()))
		w.commit(w.blueprints, commit(func(i int) *string { return cases[i].Upstream }))
	})
	for i, c := range cases {
		reason, want := v1alpha1.PublishedReason, widget(&c.Want)
		if c.Want == "conflict" {
			reason, want = v1alpha1.MergeConflictReason, widget(c.Local)
		}
		await(w, w.hydration(name(i)), reason, func(*v1alpha1.Hydration) bool {
			var got, wanted any
			file := w.folder(name(i))["w.yaml"]
			w.must(yaml.Unmarshal(file, &got))
			w.must(yaml.Unmarshal([]byte(want), &wanted))
			_, comment, _ := strings.Cut(want, "#")
			return cmp.Equal(got, wanted) && strings.Contains(string(file), comment)
		})
	}
}

// editFile replaces some text in a file of the deployment repository.
func (w *world) editFile(name, old, text string) string {
	w.t.Helper()
	return w.commit(w.fleet, files(name, strings.Replace(w.git("show", "main:"+name), old, text, 1)+"\n"))
}

func TestEditSurvivesManyUpgrades(t *testing.T) {
	w := newWorld(t, 0)
	w.createSites(2)
	w.applySet("main", "edge")
	w.awaitPublished(2)
	deployment := sitePath(0) + "/deployment.yaml"
	edit := w.editFile(deployment, "value: info", "value: debug # until Friday")
	w.commit(w.fleet, files("README.md", "Later, and elsewhere."))
	counts := v1alpha1.SetCounts{Targets: 2, Published: 2, Drifted: 1}
	w.awaitSet(v1alpha1.PublishedReason, counts)
	drift := await(w, w.child(0), v1alpha1.PublishedReason, nil).Status.Drift
	if drift.Commit != edit || drift.Author != w.git("log", "-1", "--format=%an <%ae>", edit) {
		t.Errorf("the drift is %+v", drift)
	}
	w.assertPushes(1)

	w.commit(w.fleet, files(sitePath(0)+"/NOTES.md", "Mine."))
	for i := range 4 {
		tag := fmt.Sprintf("upf:2.0.%d", i)
		if i == 2 {
			restartManager(t, func() { w.must(os.RemoveAll(storeDir())) })
			w.editFile(deployment, "memory: 2Gi", "memory: 3Gi")
		}
		w.awaitPolls(w.fleet, 3) // An edit that races with the upgrade rightly costs a second push.
		w.commit(w.blueprints, w.upf(strings.TrimPrefix(tag, "upf:")))
		w.eventually(tag, w.folderHas(sitePath(0), tag, "value: debug # until Friday", "Mine."))
		w.awaitSet(v1alpha1.PublishedReason, counts)
	}
	w.awaitFile(deployment, "memory: 3Gi")
	w.assertPushes(5)

	w.patch(w.site(0), `{"metadata":{"labels":{"region":"north"}}}`)
	h := await(w, w.child(0), v1alpha1.AwaitingApprovalReason, needsAllowDeletions, "move")
	w.vote("alice", h, h.Status.Draft.Digest, allowDeletions)
	w.eventually("the edits to move", w.folderHas("clusters/north/site-00000/upf", "value: debug", "Mine."))
}

func TestConflictHoldsItsSiteUntilItIsResolved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(4)
	w.awaitPublished(4)
	deployment := func(i int) string { return sitePath(i) + "/deployment.yaml" }
	for i := range 3 {
		w.editFile(deployment(i), "upf:1.0.0", "upf:hotfix")
	}
	w.applySet("v2", "edge")
	w.awaitSet(v1alpha1.MergeConflictReason, v1alpha1.SetCounts{Targets: 4, Failed: 3, Published: 1, Drifted: 3}, "upf:1.0.0",
		"upf:1.1.0", "upf:hotfix")
	c := await(w, w.child(0), v1alpha1.MergeConflictReason, nil).Status.Conflicts[0]
	if !strings.Contains(c.Object, "Deployment") || !strings.HasSuffix(c.Field, "image") {
		t.Errorf("the conflict is %+v", c)
	}

	for i, side := range []v1alpha1.Side{v1alpha1.TakeUpstream, v1alpha1.TakeLocal} {
		c := await(w, w.child(i), v1alpha1.MergeConflictReason, nil).Status.Conflicts[0]
		w.patch(w.child(i), `{"spec":{"resolutions":[{"id":%q,"object":%q,"from":%q,"take":%q}]}}`, c.ID, c.Object, c.From, side)
	}
	w.editFile(deployment(2), "upf:hotfix", "upf:1.1.0")
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 4, Published: 4, Drifted: 1})
	for i, tag := range []string{"1.1.0", "hotfix", "1.1.0"} {
		w.awaitFile(deployment(i), "upf:"+tag)
	}

	// A resolution was for those values alone.
	w.release("upf", "v3", w.upf("3.0.0"))
	w.applySet("v3", "edge")
	w.awaitSet(v1alpha1.MergeConflictReason, v1alpha1.SetCounts{Targets: 4, Failed: 1, Published: 3, Drifted: 1}, "site-00001",
		"upf:1.1.0", "upf:3.0.0")
}

func TestBrokenEditHoldsAndNamesItsFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	w.editFile(sitePath(0)+"/config.yaml", "data:", "data: [")
	for _, revision := range []string{"v1", "v2"} {
		w.applySet(revision, "edge")
		await(w, w.set(), v1alpha1.FolderEditedReason, nil, "config.yaml:")
	}
	w.assertPushes(1)
	w.editFile(sitePath(0)+"/config.yaml", "data: [", "data:")
	w.awaitPublished(1)
}

func TestEditWithoutItsHistoryHolds(t *testing.T) {
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	w.editFile(sitePath(0)+"/deployment.yaml", "value: info", "value: debug")
	restartManager(t, func() {
		w.git("update-ref", "refs/heads/main",
			w.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit-tree", "-m", "Squashed", "main^{tree}"))
		w.must(os.RemoveAll(storeDir()))
	})
	w.applySet("v2", "edge")
	await(w, w.set(), v1alpha1.BaseUnknownReason, nil)
	w.assertPushes(1)
}

// A render that Git already holds takes no commit, so no lock records it.
func TestEditBackToAnOlderRenderIsAnEdit(t *testing.T) {
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	deployment, drifted := sitePath(0)+"/deployment.yaml", v1alpha1.SetCounts{Targets: 1, Published: 1, Drifted: 1}
	loseStore := func() { restartManager(t, func() { w.must(os.RemoveAll(storeDir())) }) }
	w.editFile(deployment, "upf:1.0.0", "upf:1.1.0")
	w.awaitSet(v1alpha1.PublishedReason, drifted)
	w.applySet("v2", "edge")
	w.awaitPublished(1)
	w.editFile(deployment, "upf:1.1.0", "upf:1.0.0")
	w.awaitSet(v1alpha1.PublishedReason, drifted)

	loseStore()
	w.awaitPolls(w.fleet, 4)
	// Only the inputs of v2 can rebuild its render, so the site needs a pass before they change.
	w.reconcile(w.repo("blueprints"), w.child(0))
	w.release("upf", "v3", w.upf("3.0.0"))
	w.applySet("v3", "edge")
	await(w, w.child(0), v1alpha1.MergeConflictReason, nil, "upf:1.1.0")
	loseStore()
	await(w, w.child(0), v1alpha1.BaseUnknownReason, nil)
	w.assertPushes(1)
	w.editFile(deployment, "upf:1.0.0", "upf:1.1.0")
	w.awaitFile(deployment, "upf:3.0.0")
}

func TestRevertPolicyPutsTheApprovedBytesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSites(1)
	w.applyRollout("v1", "", "driftPolicy: revert")
	w.vote("alice", w.set(), w.awaitPlan(1, 1))
	w.awaitPublished(1)
	approved := w.git("rev-parse", "main")
	w.editFile(sitePath(0)+"/deployment.yaml", "value: info", "value: debug")
	w.awaitFile(sitePath(0)+"/deployment.yaml", "value: info")
	w.awaitPublished(1)
	w.assertPushes(2)
	if got := w.git("diff", "--name-only", approved, "main"); got != sitePath(0)+"/sluice.lock" {
		t.Errorf("Git differs from what was approved in %q", got)
	}
}

// Under either policy: one draft that takes a person, and then one plain push.
func TestUndoneHistoryHasOneOutcome(t *testing.T) {
	t.Parallel()
	for name, undo := range map[string]func(w *world){
		"reverted commit": func(w *world) {
			old, err := w.fleet.Files("main~", "")
			w.must(err)
			w.commit(w.fleet, old)
		},
		"deleted folder": func(w *world) { w.commit(w.fleet, files(sitePath(0), "", "README.md", "Empty.")) },
		"rewound branch": func(w *world) { w.git("update-ref", "refs/heads/main", "main~") },
		"deleted branch": func(w *world) { w.git("update-ref", "-d", "refs/heads/main") },
	} {
		for _, policy := range []string{"keep", "revert"} {
			t.Run(name+"/"+policy, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, 0)
				w.git("config", "receive.denyNonFastForwards", "true")
				w.createSites(1)
				for _, revision := range []string{"v1", "v2"} {
					w.applyRollout(revision, "", "driftPolicy: "+policy)
					w.awaitPublished(1)
				}
				undo(w)
				plan := w.awaitPlan(1, 1)
				w.assertPushes(2)
				w.vote("alice", w.set(), plan)
				w.awaitPublished(1)
				w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:1.1.0")
				w.assertPushes(3)
			})
		}
	}
}

func TestVanishedSiteDoesNotComeBackInPart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("a/a.yaml", configMap("a", "x"), "b/b.yaml", configMap("b", "x")))
	await(w, w.applyHydration("a", "a", "main", "edge/a"), v1alpha1.PublishedReason, nil)
	w.git("update-ref", "-d", "refs/heads/main")
	await(w, w.hydration("a"), v1alpha1.AwaitingApprovalReason, needsPerson, "by a person")
	b := await(w, w.applyHydration("b", "b", "main", "edge/b"), v1alpha1.AwaitingApprovalReason, needsAllowDeletions,
		"allowDeletions", "edge/a")
	w.vote("alice", b, b.Status.Draft.Digest)
	await(w, w.applyHydration("elsewhere", "b", "main", "core/b"), v1alpha1.PublishedReason, nil)
	if len(w.folder("edge")) > 0 {
		t.Fatal("the site is back without its package")
	}
	a := await(w, w.hydration("a"), v1alpha1.AwaitingApprovalReason, nil)
	w.vote("alice", a, a.Status.Draft.Digest)
	await(w, w.hydration("b"), v1alpha1.PublishedReason, nil)
}

func TestRollbackKeepsTheEditsThatItRestores(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	deployment := sitePath(0) + "/deployment.yaml"
	w.editFile(deployment, "value: info", "value: debug")
	w.applySet("v2", "edge")
	w.awaitFile(deployment, "upf:1.1.0")
	w.editFile(deployment, "memory: 2Gi", "memory: 3Gi")
	w.awaitPolls(w.fleet, 2)

	w.patch(w.child(0), `{"spec":{"rollback":{"to":"Previous"}}}`)
	h := await(w, w.child(0), v1alpha1.AwaitingApprovalReason, nil, "discards the edits")
	w.vote("alice", h, h.Status.Draft.Digest)
	w.eventually("the earlier bytes", w.folderHas(sitePath(0), "upf:1.0.0", "value: debug", "memory: 2Gi"))
	await(w, w.child(0), v1alpha1.PublishedReason, nil)
	w.patch(w.child(0), `{"spec":{"rollback":null}}`)
	w.eventually("the upgrade", w.folderHas(sitePath(0), "upf:1.1.0", "value: debug"))
}
