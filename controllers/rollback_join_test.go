package controllers_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/sopscli"
)

// newUpgraded takes two sites from v1 to v2. It returns to, with the commit of v1 in place of "commit".
func newUpgraded(t *testing.T, to string) (*world, string) {
	t.Helper()
	w := newWorld(t, 0)
	w.createSet(2)
	w.awaitPublished(2)
	if to == "commit" {
		to = w.git("rev-parse", "main")
	}
	w.applySet("v2", "edge")
	w.awaitPublished(2)
	return w, to
}

func TestPlanOfARollbackWithANewSiteIsWhatGetsPublished(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"Previous", "commit"} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			w, to := newUpgraded(t, to)
			w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":1}}}`)
			w.patch(w.set(), `{"spec":{"rollback":{"to":%q}}}`, to)
			w.must(suite.cluster.Client.Create(w.ctx, w.site(2)))
			planned := w.planOffline(false)
			digest := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 3, AwaitingApproval: 3, Pinned: 2})
			w.vote("alice", w.set(), digest)
			w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
			w.assertUpgraded("")
			w.assertPublished(planned)
		})
	}
}

func TestASiteThatJoinsUnderARollbackGetsTheOthersVersion(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"Previous", "commit"} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			w, to := newUpgraded(t, to)
			w.patch(w.set(), `{"spec":{"rollback":{"to":%q}}}`, to)
			w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
			w.must(suite.cluster.Client.Create(w.ctx, w.site(2)))
			w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
			w.assertUpgraded("")
			w.assertPublished(w.planOffline(false))
			w.sluice("eve", "", "unpin set/upf", true, "Unpinned")
			w.assertUpgraded("0 1 2")
		})
	}
}

func TestASiteThatReplacesARolledBackCanaryGetsTheOthersVersion(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"Previous", "commit"} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			w := newFleet(t, 0)
			// The others have a version before theirs too, which nothing may take them to.
			w.applyRollout("v1", "", checked+urgentFix)
			w.awaitFile(sitePath(2)+"/deployment.yaml", "minReadySeconds")
			w.awaitPublished(3)
			if to == "commit" {
				to = w.git("rev-parse", "main")
			}
			w.applyRollout("v2", oneCanary, checked+urgentFix)
			w.assertUpgraded("0")
			w.patch(w.set(), `{"spec":{"rollout":null,"rollback":{"to":%q}}}`, to)
			w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})

			w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":1}}}`)
			w.delete(w.site(0))
			w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
			planned := w.planOffline(false)
			digest := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
				Targets: 3, Lost: 1, AwaitingApproval: 2, Published: 2, Deletions: 1, Pinned: 2,
			})
			w.vote("alice", w.set(), digest, allowDeletions)
			w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
			w.must(w.folderHas(sitePath(3), testbed.UPFVersions["v1"])())
			w.assertPublished(planned)
			w.assertPublished(w.planOffline(false))
		})
	}
}

func TestASiteJoinsEncryptedSitesThatHaveSitePatches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.ownKeys(sopscli.NewKey(t))
	w.encryptFor("clusters", sopscli.NewKey(t))
	w.createSet(1)
	w.awaitPublished(1)
	w.applySet("v2", "edge")
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.awaitPublished(1)
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 1, Published: 1, Pinned: 1})
	if len(w.lock(sitePath(0)).Inputs.Recipients) == 0 {
		t.Fatal("the lock's inputs are not keyed")
	}
	w.patch(w.child(0),
		`{"spec":{"sitePatches":[{"patch":"{apiVersion: apps/v1, kind: Deployment, metadata: {name: upf}, spec: {replicas: 9}}"}]}}`)
	await(w, w.child(0), v1alpha1.PublishedReason, nil)

	w.must(suite.cluster.Client.Create(w.ctx, w.site(1)))
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	w.must(w.folderHas(sitePath(1), oldImage)())
}

// assertRefusesNewSite waits for the set to have counts, and checks that neither it nor a plan has a version for the fourth site.
func (w *world) assertRefusesNewSite(reason string, counts v1alpha1.SetCounts) *v1alpha1.PackageVariantSet {
	w.t.Helper()
	const remedy = "differs from its pinned version in the patches: put those back"
	set := await(w, w.set(), reason, func(s *v1alpha1.PackageVariantSet) bool { return *s.Status.Counts == counts && s.Status.Plan != nil })
	await(w, w.child(3), v1alpha1.NothingToRestoreReason, nil, remedy)
	out, err := w.runPlan(false, "--site", w.site(3).Name)
	if err == nil || !strings.Contains(out, remedy) {
		w.t.Errorf("the plan gives %v:\n%s", err, out)
	}
	return set
}

func TestANewSiteNeverGetsTheValuesThatARollbackUndoes(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"Previous", "commit"} {
		// The bad values come alone, or with a new version.
		for _, revision := range []string{"v1", "v2"} {
			t.Run(to+" "+revision, func(t *testing.T) {
				t.Parallel()
				w, to := newFleet(t, 0), to
				if to == "commit" {
					to = w.git("rev-parse", "main")
				}
				w.applyRollout(revision, oneCanary, checked+urgentFix)
				await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 2 })
				w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":1}}}`)
				w.patch(w.set(), `{"spec":{"upstream":{"revision":"v2"},"rollout":null,"rollback":{"to":%q}}}`, to)
				w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
				set := w.assertRefusesNewSite(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
					Targets: 4, AwaitingApproval: 1, Published: 2, Failed: 1, Pinned: 4,
				})
				w.vote("alice", w.set(), set.Status.Plan.Digest)
				w.assertRefusesNewSite(v1alpha1.NothingToRestoreReason, v1alpha1.SetCounts{Targets: 4, Published: 3, Failed: 1, Pinned: 4})

				// With the earlier values, the site is like the others.
				w.applyRollout("v2", "", checked)
				digest := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
					Targets: 4, AwaitingApproval: 1, Published: 3, Pinned: 3,
				})
				planned := w.planOffline(false)
				w.vote("alice", w.set(), digest)
				w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 4, Published: 4, Pinned: 4})
				w.must(w.folderHas(sitePath(3), testbed.UPFVersions["v1"])())
				w.assertPublished(planned)
			})
		}
	}
}

func TestANewSiteIsHeldWhileAPointIsFilledThatTheRollbackEmpties(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	const point = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, annotations: {kpt.dev/config-injection: optional}},
  data: {a: own}}`
	w.release("app", "v1", files("app/objects.yaml", point))
	set := w.applyShopSet("app", "app", "v1", "", ", injectors: [{name: common}]")
	w.awaitBothShops(set)
	good := w.git("rev-parse", "main")
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: common}, data: {a: bad}}`)
	w.awaitFile("clusters/oslo/app/objects.yaml", "bad")
	w.awaitFile("clusters/bergen/app/objects.yaml", "bad")
	w.awaitBothShops(set)
	w.patch(set, `{"spec":{"rollback":{"to":%q}}}`, good)
	w.awaitCounts(set, v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})

	w.setShops(shopsHeader + oslo + bergen + tromso)
	await(w, w.hydration("app-tromso"), v1alpha1.NothingToRestoreReason, nil, `in ConfigMap "common"`)
	w.delete(&corev1.ConfigMap{ObjectMeta: w.meta("common")})
	w.awaitFile("clusters/tromso/app/objects.yaml", "own")
}

func TestASiteThatHasJoinedDoesNotStopTheNext(t *testing.T) {
	t.Parallel()
	w, _ := newUpgraded(t, "Previous")
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	w.applyRollout("v2", oneCanary, "")
	w.must(suite.cluster.Client.Create(w.ctx, w.site(2)))
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})

	// A renamed set resumes the rollout in which the site has joined.
	renamed := w.namedSet("renamed")
	renamed.Spec = await(w, w.set(), v1alpha1.PublishedReason, nil).Spec
	w.prune(w.set())
	w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
	w.must(suite.cluster.Client.Create(w.ctx, renamed))
	w.awaitFile(sitePath(3)+"/deployment.yaml", oldImage)
}

func TestAHeldSiteDoesNotOutliveItsSet(t *testing.T) {
	t.Parallel()
	w, _ := newUpgraded(t, "Previous")
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.applyRollout("v2", "", urgentFix)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	w.must(suite.cluster.Client.Create(w.ctx, w.site(2)))
	await(w, w.set(), v1alpha1.NothingToRestoreReason, nil, "put those back")
	// It has no folder by which a renamed set would find it, so it would only be in that one's way.
	w.awaitPolls(w.fleet, 3)
	w.awaitOwners(w.child(2), 1)
	w.awaitOwners(w.child(0), 2)
}

func TestASiteWithItsOwnPinDoesNotVouchForItsInputs(t *testing.T) {
	t.Parallel()
	w, commit := newUpgraded(t, "commit")
	w.patch(w.set(), `{"spec":{"rollback":{"to":%q}}}`, commit)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Rollback.SameInputs })
	w.patch(w.child(0), `{"spec":{"rollback":{"to":%q}}}`, commit)
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return !h.Status.Rollback.SameInputs })
}

func TestASitesOwnValuesHoldNoNewSite(t *testing.T) {
	t.Parallel()
	w, _ := newUpgraded(t, "Previous")
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	w.patch(w.site(0), `{"data":{"size":"large"}}`)
	w.must(suite.cluster.Client.Create(w.ctx, w.site(2)))
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
	w.assertUpgraded("")
	w.assertPublished(w.planOffline(false))
}

func TestANewSiteIsHeldWhenNoSiteShowsWhatTheRollbackUndoes(t *testing.T) {
	t.Parallel()
	for name, hide := range map[string]func(*world){
		"closed": func(w *world) { w.delete(w.site(0)) },
		"suspended": func(w *world) {
			w.patch(w.site(0), `{"data":{"size":"small"}}`)
			await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Rollback.SameInputs })
			w.patch(w.child(0), `{"spec":{"suspend":true}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newFleet(t, 0)
			w.patch(w.site(0), `{"data":{"size":"large"}}`)
			await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 2 })
			w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
			w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
			hide(w)
			w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
			await(w, w.child(3), v1alpha1.NothingToRestoreReason, nil, "no site of this set that it took back can show")
			w.assertPushes(3)
		})
	}
}

func TestASecondRollbackDoesNotBringBackWhatTheFirstUndid(t *testing.T) {
	t.Parallel()
	for _, subject := range []string{"set/upf", "hydration/upf-site-00000"} {
		t.Run(subject, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1)
			w.createSites(1)
			for _, revision := range []string{"v1", "v2"} {
				w.applySet(revision, "edge")
				w.vote("alice", w.set(), w.awaitPlan(1, 1))
				w.awaitPublished(1)
			}
			w.sluice("eve", "", "rollback "+subject, true, "Back from v2 to v1")
			w.sluice("alice", "", "approve "+subject+" --yes", true, "Approved")
			w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 1, Published: 1, Pinned: 1})
			w.sluice("eve", "", "unpin "+subject, true, "Unpinned")
			w.sluice("eve", "", "rollback "+subject, false, "Unchanged at v1")
		})
	}
}

func TestPlanRestoresARollbackThatPeopleHaveReverted(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", "", checked)
	w.assertUpgraded("0 1 2")
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 3, Published: 3, Pinned: 3})
	w.revertTip()
	w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 3, AwaitingApproval: 3, Pinned: 3})
	planned := w.planOffline(false)
	for i := range 3 {
		if got := string(planned[sitePath(i)+"/deployment.yaml"]); !strings.Contains(got, oldImage) {
			t.Errorf("the plan gives site %d:\n%s", i, got)
		}
	}
}
