package controllers_test

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// undoCanaryByHand fails the first site with v2, and then puts its old image back in Git.
func (w *world) undoCanaryByHand(rollout string) {
	w.t.Helper()
	w.applyRollout("v2", rollout, checked)
	w.failCanary()
	w.editFile(sitePath(0)+"/deployment.yaml", newImage, oldImage)
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.History[0].Undone })
	w.report(0, "well")
	w.awaitSiteHealth(0, v1alpha1.HealthHealthy)
}

func (w *world) awaitEndOfRollout(reason string) {
	w.t.Helper()
	await(w, w.set(), reason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Rollout == nil })
}

// awaitDrafts returns the digest of a plan in which some drafts await approval.
func (w *world) awaitDrafts(n int32) string {
	w.t.Helper()
	return await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Counts.AwaitingApproval == n
	}).Status.Plan.Digest
}

func TestUndoOfAnEarlierRolloutIsNoProof(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.undoCanaryByHand(oneCanary)
	w.applyRollout("v1", oneCanary, checked)
	w.awaitEndOfRollout(v1alpha1.PublishedReason)

	// Without its status, the first site takes the old edit for one of v2, and keeps it.
	w.deployment("fleet", w.fleet, 1)
	w.patch(w.site(0), `{"data":{"size":"large"}}`)
	w.applyRollout("v2", oneCanary, checked)
	w.awaitDrafts(3)
	w.delete(w.child(0))
	h := await(w, w.child(0), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 0 })
	w.vote("alice", h, h.Status.Draft.Digest)
	await(w, h, v1alpha1.PublishedReason, nil)
	w.report(0, "well")
	w.deployment("fleet", w.fleet, 0)
	w.assertUpgraded("1")
}

func TestSelectorsWaveThatHasFailedBeforeIsReplaced(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.undoCanaryByHand("{waves: [{selector: {matchLabels: {region: region-00}}}]}")
	// With nothing left to stop, the rollout ends.
	w.patch(w.child(1), `{"spec":{"suspend":true}}`)
	w.patch(w.child(2), `{"spec":{"suspend":true}}`)
	w.awaitEndOfRollout(v1alpha1.SuspendedReason)
	w.deployment("fleet", w.fleet, 1)
	w.patch(w.child(1), `{"spec":{"suspend":false}}`)
	w.patch(w.child(2), `{"spec":{"suspend":false}}`)
	w.vote("alice", w.set(), w.awaitDrafts(2))
	w.assertUpgraded("1")
}

func TestCanaryThatHasTheFixByHandLetsTheFixGo(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.failCanary()
	w.editFile(sitePath(0)+"/deployment.yaml", newImage, "upf:1.2.0")
	w.release("upf", "v3", w.upf("1.2.0"))
	w.applyRollout("v3", oneCanary, checked)
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool {
		return h.Spec.Upstream.Revision == "v3" && h.Status.Drift == nil
	})
	w.report(0, "well")
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.2.0")
	w.report(1, "well")
	w.awaitFile(sitePath(2)+"/deployment.yaml", "upf:1.2.0")
}

func TestRejectOutlivesTheNameOfItsSet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	veto := w.vote("bob", w.set(), w.awaitPlan(2, 2), reject)
	await(w, veto, v1alpha1.RejectedReason, nil)
	old := await(w, w.set(), v1alpha1.AwaitingApprovalReason, nil)
	w.delete(old)
	w.must(suite.cluster.Client.DeleteAllOf(w.ctx, &v1alpha1.Hydration{}, client.InNamespace(w.ns)))
	w.deployment("fleet", w.fleet, 0)

	// The new site's draft is none of those that were rejected, but has their blueprint.
	w.must(suite.cluster.Client.Create(w.ctx, w.site(2)))
	renamed := &v1alpha1.PackageVariantSet{ObjectMeta: w.meta("renamed"), Spec: old.Spec}
	w.must(suite.cluster.Client.Create(w.ctx, renamed))
	renamed = await(w, renamed, v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Counts.AwaitingApproval == 3
	})
	w.assertPushes(0)
	w.vote("alice", renamed, renamed.Status.Plan.Digest)
	w.awaitFile(sitePath(2)+"/deployment.yaml", oldImage)
	w.assertFolders(w.fleet, "main", sitePath(2))

	w.delete(veto)
	await(w, renamed, v1alpha1.PublishedReason, nil)
}
