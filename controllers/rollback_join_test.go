package controllers_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

func TestPlanOfARollbackWithANewSiteIsWhatGetsPublished(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"Previous", "commit"} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 0)
			w.createSet(2)
			w.awaitPublished(2)
			if to == "commit" {
				to = w.git("rev-parse", "main")
			}
			w.applySet("v2", "edge")
			w.awaitPublished(2)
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
			w := newWorld(t, 0)
			w.createSet(2)
			w.awaitPublished(2)
			if to == "commit" {
				to = w.git("rev-parse", "main")
			}
			w.applySet("v2", "edge")
			w.awaitPublished(2)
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

func TestANewSiteNeverGetsTheValuesThatARollbackUndoes(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"Previous", "commit"} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			w := newFleet(t, 0)
			if to == "commit" {
				to = w.git("rev-parse", "main")
			}
			w.applyRollout("v1", oneCanary, checked+urgentFix)
			await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 2 })
			w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":1}}}`)
			// The set has moved on, so the sites that stay as they are have another version than it asks for.
			w.patch(w.set(), `{"spec":{"upstream":{"revision":"v2"},"rollout":null,"rollback":{"to":%q}}}`, to)
			w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
			counts := v1alpha1.SetCounts{Targets: 4, AwaitingApproval: 1, Published: 2, Failed: 1, Pinned: 4}
			hasCounts := func(s *v1alpha1.PackageVariantSet) bool { return *s.Status.Counts == counts && s.Status.Plan != nil }
			set := await(w, w.set(), v1alpha1.AwaitingApprovalReason, hasCounts)
			await(w, w.child(3), v1alpha1.NothingToRestoreReason, nil)

			w.vote("alice", w.set(), set.Status.Plan.Digest)
			counts.AwaitingApproval, counts.Published = 0, 3
			await(w, w.set(), v1alpha1.NothingToRestoreReason, func(s *v1alpha1.PackageVariantSet) bool { return *s.Status.Counts == counts })
			await(w, w.child(3), v1alpha1.NothingToRestoreReason, nil)
		})
	}
}
