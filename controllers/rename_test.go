package controllers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// deleteWithChildren leaves only Git, as a rebuilt management cluster does.
func (w *world) deleteWithChildren(set *v1alpha1.PackageVariantSet) {
	w.t.Helper()
	w.delete(set)
	ofSet := client.MatchingLabels{v1alpha1.SetLabel: set.Name}
	w.must(suite.cluster.Client.DeleteAllOf(w.ctx, &v1alpha1.Hydration{}, client.InNamespace(w.ns), ofSet))
}

// prune deletes a set, and does what the garbage collector would: a Hydration goes unless it has another owner.
func (w *world) prune(set *v1alpha1.PackageVariantSet) {
	w.t.Helper()
	w.delete(set)
	for _, h := range w.children() {
		switch {
		case h.OwningSet() != set.Name:
		case len(h.OwnerReferences) == 1:
			w.delete(&h)
		default:
			others := slices.DeleteFunc(h.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Name == set.Name })
			list, err := json.Marshal(others)
			w.must(err)
			w.patch(&h, `{"metadata":{"ownerReferences":%s}}`, list)
		}
	}
}

// awaitOwners waits until a Hydration has that many.
func (w *world) awaitOwners(h *v1alpha1.Hydration, n int) {
	w.t.Helper()
	awaitStatus(w, h, fmt.Sprintf("have %d owners", n), func(h *v1alpha1.Hydration) bool { return len(h.OwnerReferences) == n })
}

func TestARenameKeepsWhatGitDoesNotHave(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]string{
		"a patch that may reach a Secret": `{"sitePatches":[{"target":{"name":"app.*"},"patch":"[{op: add, path: /data/own, value: a}]"}]}`,
		"a rollback":                      `{"rollback":{"to":"Previous"}}`,
		"a quorum of its own":             `{"approval":{"required":2}}`,
		"a suspension":                    `{"suspend":true}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newShops(t, 0)
			for _, version := range []string{"v1", "v2"} {
				w.releaseObjects("app", version, "app")
				w.awaitBothShops(w.applyShopSet("old", "app", version, "", ""))
			}
			site := w.hydration("old-oslo")
			w.patch(site.DeepCopy(), `{"spec":%s}`, spec)
			w.awaitOwners(site, 2)
			settled := func(h *v1alpha1.Hydration) bool { return h.Spec.Suspend || h.Phase() == v1alpha1.PhasePublished }
			before, tip := awaitStatus(w, site, "settle", settled), w.git("rev-parse", "main")

			w.applyShopSet("new", "app", "v2", "", "")
			w.prune(w.namedSet("old"))
			after := awaitStatus(w, site, "join the new set", func(h *v1alpha1.Hydration) bool {
				return h.OwningSet() == "new" && settled(h)
			})
			if diff := cmp.Diff(before.Spec, after.Spec); diff != "" || after.UID != before.UID {
				t.Errorf("it is another object, or its spec differs in:\n%s", diff)
			}
			if w.awaitPolls(w.fleet, 3); w.git("rev-parse", "main") != tip {
				t.Error("the rename has made a commit")
			}

			w.patch(site.DeepCopy(), `{"spec":{"sitePatches":null,"rollback":null,"suspend":null,"approval":null}}`)
			w.awaitOwners(site, 1)
		})
	}
}

func TestARenameKeepsAnAutomaticRollback(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", "{waves: [{count: 1}], autoRollback: true}", checked)
	w.failCanary()
	w.assertUpgraded("")
	w.awaitOwners(w.child(0), 2)
	renamed := w.namedSet("renamed")
	renamed.Spec = await(w, w.set(), v1alpha1.RolloutStoppedReason, nil).Spec
	w.prune(w.set())
	w.must(suite.cluster.Client.Create(w.ctx, renamed))
	await(w, renamed, v1alpha1.RolloutStoppedReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Pinned == 1 })
	w.assertUpgraded("")
}

func TestARenameKeepsARollbackWhoseCanaryHasClosed(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	// The others have a version before theirs too, which nothing may take them to.
	w.applyRollout("v1", "", checked+urgentFix)
	w.awaitFile(sitePath(2)+"/deployment.yaml", "minReadySeconds")
	w.awaitPublished(3)
	w.applyRollout("v2", oneCanary, checked+urgentFix)
	w.assertUpgraded("0")
	w.patch(w.set(), `{"spec":{"rollout":null,"rollback":{"to":"Previous"}}}`)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
	w.delete(w.site(0))
	closing := v1alpha1.SetCounts{Targets: 2, Lost: 1, AwaitingApproval: 1, Published: 2, Deletions: 1, Pinned: 2}
	w.vote("alice", w.set(), w.awaitSet(v1alpha1.AwaitingApprovalReason, closing), allowDeletions)
	settled := v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2}
	w.awaitSet(v1alpha1.PublishedReason, settled)

	pushes, renamed := w.fleet.Pushes(), w.namedSet("renamed")
	renamed.Spec = await(w, w.set(), v1alpha1.PublishedReason, nil).Spec
	w.prune(w.set())
	w.must(suite.cluster.Client.Create(w.ctx, renamed))
	w.awaitCounts(renamed, v1alpha1.PublishedReason, settled)
	w.assertPushes(pushes)
}

func historyOf(h *v1alpha1.Hydration) (lines []string) {
	for _, p := range h.Status.History {
		lines = append(lines, fmt.Sprint(p.Commit, p.Revision, p.Plans))
	}
	return lines
}

const sitePatch = `{"spec":{"sitePatches":[{"target":{"kind":"ConfigMap"},"patch":"[{op: add, path: /data/own, value: patched}]"}]}}`

func TestARenameKeepsFoldersEditsPatchesAndHistory(t *testing.T) {
	t.Parallel()
	for name, rename := range map[string]func(w *world, applyNew func()){
		"the old set goes first": func(w *world, applyNew func()) {
			w.deleteWithChildren(w.namedSet("old"))
			applyNew()
		},
		"the old set is pruned afterwards": func(w *world, applyNew func()) {
			applyNew()
			await(w, w.hydration("new-oslo"), v1alpha1.PathConflictReason, nil)
			w.deleteWithChildren(w.namedSet("old"))
		},
		"its Hydrations outlive it": func(w *world, applyNew func()) {
			w.delete(w.namedSet("old"))
			applyNew()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newShops(t, 0)
			for _, version := range []string{"v1", "v2", "v3"} {
				w.releaseObjects("app", version, "app")
			}
			w.awaitBothShops(w.applyShopSet("old", "app", "v1", "", ""))
			w.awaitBothShops(w.applyShopSet("old", "app", "v2", "", ""))
			site := w.hydration("old-oslo")
			w.patch(site, sitePatch)
			w.awaitFile("clusters/oslo/app/objects.yaml", "patched")
			tip := w.commit(w.fleet, files("clusters/oslo/app/mine.yaml", configMap("mine", "edited")))
			before := historyOf(await(w, site, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil }))
			w.assertPublished(w.planOffline(false))

			rename(w, func() { w.applyShopSet("new", "app", "v2", "", "") })
			w.awaitCounts(w.namedSet("new"), v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Drifted: 1})
			after := await(w, w.hydration(site.Name), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool {
				return len(h.Status.History) > 1
			})
			if diff := cmp.Diff(before, historyOf(after)); diff != "" || len(after.Spec.SitePatches) != 1 || after.OwningSet() != "new" {
				t.Errorf("it belongs to %s, with the patches %v, and its history differs in:\n%s",
					after.OwningSet(), after.Spec.SitePatches, diff)
			}
			w.assertPublished(w.planOffline(false))
			if got := w.git("rev-parse", "main"); got != tip {
				t.Error("the rename has made a commit")
			}

			w.applyShopSet("new", "app", "v3", "", "")
			w.eventually("the next version", w.folderHas("clusters/oslo/app", "appv3", "patched", "edited", `"set": "new"`))
			w.patch(w.hydration(site.Name), `{"spec":{"sitePatches":null}}`)
			w.eventually("the patch to go", func() error {
				if w.folderHas("clusters/oslo/app", "patched")() == nil {
					return fmt.Errorf("the folder has %s", w.folder("clusters/oslo/app"))
				}
				return nil
			})
		})
	}
}

func TestASetThatComesBackAtAnotherVersionCanGoBack(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.releaseObjects("app", "v1", "app")
	w.releaseObjects("app", "v2", "app")
	w.awaitBothShops(w.applyShopSet("app", "app", "v1", "", ""))
	w.deleteWithChildren(w.namedSet("app"))
	set := w.applyShopSet("app", "app", "v2", "", "")
	w.awaitCounts(set, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
	await(w, w.hydration("app-oslo"), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool {
		return len(h.Status.History) == 1
	})
	w.sluice("alice", "", "approve set/app --yes", true, "Approved")
	w.awaitBothShops(set)
	w.sluice("eve", "", "rollback set/app", true, "Pinned")
	w.awaitFile("clusters/oslo/app/objects.yaml", "appv1")
}

func TestAnotherBlueprintDoesNotInheritAFolder(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.releaseObjects("app", "v1", "app")
	w.releaseObjects("other/app", "v1", "app")
	w.awaitBothShops(w.applyShopSet("old", "app", "v1", "", ""))
	w.deleteWithChildren(w.namedSet("old"))
	await(w, w.applyShopSet("new", "other/app", "v1", "", ""), v1alpha1.NotOwnedReason, nil)
}

func TestARenameDoesNotEndAStop(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.failCanary()
	renamed := w.namedSet("renamed")
	renamed.Spec = await(w, w.set(), v1alpha1.RolloutStoppedReason, nil).Spec
	renamed.Spec.Targets[0].Template.AdoptionPolicy = v1alpha1.AdoptExisting
	w.deleteWithChildren(w.set())
	w.must(suite.cluster.Client.Create(w.ctx, renamed))
	await(w, renamed, v1alpha1.RolloutStoppedReason, nil)
	w.assertUpgraded("0")
}

func TestTwoEntriesForOneSiteKeepTheirNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.releaseObjects("app", "v1", "app")
	entry := func(dir string) string {
		return fmt.Sprintf("\n    - {list: [{name: oslo}], template: {downstream: {repo: fleet, under: %s}}}", dir)
	}
	names := func() (lines []string) {
		for _, h := range w.children() {
			lines = append(lines, h.Name+" "+h.Spec.Downstream.Package)
		}
		return slices.Sorted(slices.Values(lines))
	}
	w.applyTargets("app", "v1", entry("b"))
	w.awaitPublished(1)
	w.applyTargets("app", "v1", entry("a")+entry("b"))
	w.awaitPublished(2)
	before := names()
	w.deleteWithChildren(w.set())
	w.applyTargets("app", "v1", entry("a")+entry("b"))
	w.awaitPublished(2)
	if diff := cmp.Diff(before, names()); diff != "" {
		t.Error(diff)
	}
	w.assertPublished(w.planOffline(false))
	w.assertPushes(2)
}

func TestAPlanFromGitAloneAgreesOnARollback(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	// The last change reaches one site, and the others have a version before theirs too.
	w.applyRollout("v1", "", checked+urgentFix)
	w.awaitPublished(3)
	w.applyRollout("v2", oneCanary, checked+urgentFix)
	w.assertUpgraded("0")
	w.patch(w.repo("fleet"), `{"spec":{"suspend":true}}`)
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	planned := w.planOffline(false)
	w.patch(w.repo("fleet"), `{"spec":{"suspend":false}}`)
	w.assertUpgraded("")
	for i := range 3 {
		name := sitePath(i) + "/deployment.yaml"
		if diff := cmp.Diff(string(w.folder("")[name]), string(planned[name])); diff != "" {
			t.Errorf("%s (-published +planned):\n%s", name, diff)
		}
	}
	w.assertPublished(w.planOffline(false))

	// A rebuilt set leaves the rollback as it is too.
	pushes := w.fleet.Pushes()
	again := w.set()
	again.Spec = await(w, w.set(), v1alpha1.PublishedReason, nil).Spec
	w.deleteWithChildren(w.set())
	w.must(suite.cluster.Client.Create(w.ctx, again))
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
	w.assertPushes(pushes)
}

func TestAPlanAgreesOnARollbackAfterARevertAndWithANewSite(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", "{waves: [{count: 1}, {count: 1}]}", checked)
	w.assertUpgraded("0")
	before := w.folder("")
	w.report(0, "well")
	w.assertUpgraded("0 1")
	maps.DeleteFunc(before, func(name string, _ []byte) bool { return !strings.HasPrefix(name, sitePath(1)) })
	w.commit(w.fleet, before)
	await(w, w.set(), v1alpha1.RolloutStoppedReason, nil)

	w.patch(w.repo("fleet"), `{"spec":{"suspend":true}}`)
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
	planned := w.planOffline(false)
	for i := range 4 {
		if got := string(planned[sitePath(i)+"/deployment.yaml"]); !strings.Contains(got, oldImage) {
			t.Errorf("the plan gives site %d:\n%s", i, got)
		}
	}
}

func TestCommandsWarnOfTheApplyThatWillUndoThem(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.releaseObjects("app", "v1", "app")
	w.awaitBothShops(w.applyShopSet("app", "app", "v1", "", ""))
	w.sluice("eve", "", "suspend set/app", true, "Suspended set/app.\n")
	w.sluice("eve", "", "resume set/app", true, "Resumed set/app.\nset/app")
	w.applyShopSet("app", "app", "v1", fmt.Sprintf(", suspend: false, rollback: {to: %q}", w.git("rev-parse", "main")), "")
	w.sluice("eve", "", "unpin set/app", true, "applies spec.rollback, so its next apply will undo this")
	w.sluice("eve", "", "suspend set/app", true, "applies spec.suspend, so its next apply will undo this")

	// kubectl apply, of a field that the command has already set.
	w.sluice("eve", "", "resume set/app", true, "Resumed")
	w.sluice("eve", "", "pause set/app", true, "Paused")
	w.patch(w.namedSet("app"), `{"metadata":{"annotations":{%q:%q}}}`, corev1.LastAppliedConfigAnnotation, `{"spec":{"paused":true}}`)
	w.sluice("eve", "", "resume set/app", true, "kubectl-client-side-apply applies spec.paused")
}
