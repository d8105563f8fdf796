package controllers_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func loosened(a *v1alpha1.Approval) bool { return len(a.Status.Loosened) > 0 }

// assertLoosened checks what an Approval of the set says once the sites have answered the set's spec.
func (w *world) assertLoosened(a *v1alpha1.Approval, term string) {
	w.t.Helper()
	awaitStatus(w, w.set(), "have a whole plan", func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Counts.Pending == 0
	})
	w.reconcile(w.set(), a)
	await(w, a, v1alpha1.AwaitingApprovalReason, loosened, term)
}

func TestLoosenedTermsTakeTheQuorumAgain(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 1)
	w.applyRollout("v2", oneCanary, checked)
	a := w.vote("alice", w.set(), w.awaitPlan(3, 3))
	w.failCanary()

	w.patch(w.child(0), `{"spec":{"suspend":true}}`)
	await(w, a, v1alpha1.AwaitingApprovalReason, loosened, "without proof from the suspended upf-site-00000")
	w.patch(w.child(0), `{"spec":{"suspend":false}}`)
	w.applyRollout("v2", oneCanary, "")
	w.assertLoosened(a, "the health check of upf-site-00000")
	w.applyRollout("v2", "", checked)
	w.assertLoosened(a, "spec.rollout is gone")
	w.applyRollout("v2", oneCanary, checked)
	await(w, w.set(), v1alpha1.RolloutStoppedReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Scheduled == 2 })
	w.applyRollout("v2", "{waves: [{count: 1}], maxFailures: 1}", checked)
	w.assertLoosened(a, "rollout.maxFailures was 0, and is 1")
	w.assertUpgraded("0")

	w.sluice("alice", "", "approve set/upf --yes", true, "Loosened since alice approved in approval/"+a.Name+": rollout.maxFailures was 0")
	w.assertUpgraded("0 1 2")
}

func TestLoweredQuorumReleasesNothingInAnApproversName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	h := await(w, w.applyHydration("one", "plain", "v1", "a", "approval: {required: 2}"), v1alpha1.AwaitingApprovalReason, nil)
	w.sluice("alice", "", "approve hydration/one --yes", true, "1 of 2 approvers")
	w.patch(h, `{"spec":{"approval":null}}`)
	w.assertPushes(0)
	w.sluice("alice", "", "approve hydration/one --yes", true, "approval.required was 2, and is 0")
	w.awaitFile("a/a.yaml", "one")
}

func TestQuorumLoweredInAnOutageReleasesNothing(t *testing.T) {
	w := newWorld(t, 1)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	h := await(w, w.applyHydration("one", "plain", "v1", "a", "approval: {required: 2}"), v1alpha1.AwaitingApprovalReason, nil)
	var a *v1alpha1.Approval
	restartManager(t, func() {
		a = w.vote("alice", h, h.Status.Draft.Digest)
		w.patch(w.hydration("one"), `{"spec":{"approval":null}}`)
	})
	await(w, a, v1alpha1.AwaitingApprovalReason, loosened, "a spec changed before the manager had seen the Approval")
	w.assertPushes(0)
}

func TestApprovalAfterAChangeInAnOutageStands(t *testing.T) {
	w := newWorld(t, 1)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	h := await(w, w.applyHydration("one", "plain", "v1", "a", "approval: {required: 2}"), v1alpha1.AwaitingApprovalReason, nil)
	restartManager(t, func() {
		w.patch(w.hydration("one"), `{"spec":{"approval":null}}`)
		w.vote("alice", h, h.Status.Draft.Digest)
	})
	w.awaitFile("a/a.yaml", "one")
}

func TestEditorAloneChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	for _, version := range []string{"v1", "v2"} {
		w.release("plain", version, files("plain/a.yaml", configMap("a", version)))
		await(w, w.applyHydration("one", "plain", version, "a/a"), v1alpha1.PublishedReason, nil)
		await(w, w.applyHydration("two", "plain", version, "b/b"), v1alpha1.PublishedReason, nil)
	}
	w.deployment("fleet", w.fleet, 2)
	w.editFile("b/b/a.yaml", "v2", "hotfix")
	pushes := w.fleet.Pushes()

	w.patch(w.hydration("one"), `{"spec":{"fleetRollback":{"to":"Previous","rollout":"x"}}}`)
	w.patch(w.hydration("two"), `{"spec":{"driftPolicy":"revert"}}`)
	await(w, w.hydration("one"), v1alpha1.AwaitingApprovalReason, nil)
	await(w, w.hydration("two"), v1alpha1.AwaitingApprovalReason, nil)
	w.assertPushes(pushes)
}

func TestRepositorysFreezeBindsEverything(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.patch(w.repo("fleet"),
		`{"spec":{"interval":"1h","freezes":[{"start":"2000-01-01T00:00:00Z","end":"2999-01-01T00:00:00Z","reason":"audit"}]}}`)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	h := await(w, w.applyHydration("one", "plain", "v1", "a/a"), v1alpha1.AwaitingApprovalReason, nil)
	w.createSet(1)
	await(w, w.set(), v1alpha1.ScheduledReason, nil, `the freeze "audit" of Repository "fleet" until 2999`)
	await(w, w.vote("alice", h, h.Status.Draft.Digest), v1alpha1.ScheduledReason, nil, `the freeze "audit"`)
	if n := w.fleet.Pushes(); n != 0 {
		t.Fatalf("got %d pushes", n)
	}

	w.vote("bob", h, h.Status.Draft.Digest, emergency)
	w.awaitFile("a/a/a.yaml", "one")
	// Its end needs no event and no poll.
	w.patch(w.repo("fleet"), `{"spec":{"freezes":[{"start":"2000-01-01T00:00:00Z","end":%q}]}}`,
		time.Now().Add(3*time.Second).UTC().Format(time.RFC3339))
	w.awaitPublished(1)
}

func TestRejectLeavesOtherDraftsOfItsSitesToAPerson(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 1)
	w.applyRollout("v2", "", checked)
	veto := w.vote("bob", w.set(), w.awaitPlan(3, 3), reject)
	veto = await(w, veto, v1alpha1.RejectedReason, nil)
	w.deployment("fleet", w.fleet, 0)
	vetoed := await(w, w.child(1), v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest
	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	await(w, w.child(1), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool { return h.Status.Draft.Digest != vetoed })
	w.reconcile(w.child(1), veto)
	await(w, veto, v1alpha1.RejectedReason, nil, "vetoes 2 waiting drafts")
	w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
	plan := w.awaitPlan(4, 4)
	w.assertPushes(1)

	w.vote("alice", w.set(), plan)
	w.assertUpgraded("1")
}

func TestReplacedPodHaltsNoRolloutAndWidensNoReject(t *testing.T) {
	// The drafts of one follow a branch, and neither decision is of the current plan.
	rolling, rejected := newFleet(t, 1), newFleet(t, 1)
	rolling.applyRollout("main", oneCanary, checked)
	a := rolling.vote("alice", rolling.set(), rolling.awaitPlan(3, 3))
	rolling.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	rolling.patch(rolling.site(2), `{"data":{"mnc":"77"}}`)
	rolling.commit(rolling.blueprints, files("upf/README.md", "Words only."))
	await(rolling, a, v1alpha1.ScheduledReason, func(a *v1alpha1.Approval) bool { return a.Status.Counts.Outdated == 1 })

	w := rejected
	w.patch(w.site(0), `{"data":{"mnc":"77"}}`)
	veto := await(w, w.vote("bob", w.set(), w.awaitPlan(1, 3), reject), v1alpha1.RejectedReason, nil)
	w.patch(w.site(1), `{"data":{"mnc":"78"}}`)
	w.awaitPlan(2, 3)

	restartManager(t, func() { w.must(os.RemoveAll(storeDir())) })
	w.deployment("fleet", w.fleet, 0)
	w.awaitFile(sitePath(1)+"/config.yaml", `mnc: "78"`)
	w.awaitPlan(1, 3)
	w.reconcile(veto)
	await(w, veto, v1alpha1.RejectedReason, func(a *v1alpha1.Approval) bool {
		return a.Status.Counts.Waiting == 1
	}, "vetoes 1 waiting draft")

	w = rolling
	w.report(0, "well")
	w.assertUpgraded("0 1")
	await(w, a, v1alpha1.PublishedReason, nil)
	w.eventually("the plan's copies to go", func() error {
		var copies appsv1.ControllerRevisionList
		if err := suite.cluster.Client.List(w.ctx, &copies, client.InNamespace(w.ns)); err != nil || len(copies.Items) == 0 {
			return err
		}
		return fmt.Errorf("there are %d", len(copies.Items))
	})
}
