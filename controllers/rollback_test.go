package controllers_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func (w *world) awaitSiteHealth(site int, state v1alpha1.HealthState) {
	w.t.Helper()
	w.eventually(fmt.Sprintf("site %d to be %s", site, state), func() error {
		h := w.children()[site].Status
		if h.Health == nil || h.Health.State != state || h.Published.Digest != w.lock(sitePath(site)).Draft {
			return fmt.Errorf("it is %+v", h.Health)
		}
		return nil
	})
}

func TestSetRollbackUndoesTheLastPublishedChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.release("upf", "v3", w.upf("3.0.0"))
	w.createSites(2)
	for _, revision := range []string{"v1", "v2"} {
		w.applySet(revision, "edge")
		w.vote("alice", w.set(), w.awaitPlan(2, 2))
		w.awaitPublished(2)
	}
	// Neither a newer draft nor a blueprint that is gone hides the change.
	for _, revision := range []string{"v3", "v9"} {
		w.applySet(revision, "edge")
		w.sluice("eve", "", "rollback set/upf", true, "Back from v2 to v1: upf-site-00000, upf-site-00001\n")
		w.sluice("eve", "", "unpin set/upf", true, "Unpinned")
	}

	w.applySet("v2", "edge")
	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	w.vote("alice", w.set(), w.awaitPlan(1, 2))
	w.awaitPublished(2)
	w.sluice("eve", "", "rollback set/upf -l region=region-00", false, "Unchanged at v2: upf-site-00000\nthe pin restores nothing")
	w.sluice("eve", "", "unpin set/upf", true, "Unpinned")
	w.sluice("eve", "", "rollback set/upf", true, "Back to earlier files of v2: upf-site-00001\nUnchanged at v2: upf-site-00000\n")
	w.sluice("alice", "", "approve set/upf --yes", true, "Approved")
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	if got := w.git("diff", "--name-only", "main~2", "main"); got != sitePath(1)+"/sluice.lock" {
		t.Errorf("since before the edit, Git differs in %q", got)
	}
}

func TestRollbackUndoesAPushThatNoSiteHasReportedYet(t *testing.T) {
	w := newFleet(t, 0)
	w.applyRollout("v1", "", checked+urgentFix)
	w.awaitFile(sitePath(2)+"/deployment.yaml", "minReadySeconds")
	w.awaitPublished(3)
	w.deployment("fleet", w.fleet, 1)
	w.applyRollout("v2", oneCanary, checked+urgentFix)
	digest := w.awaitPlan(3, 3)

	restartManager(t, func() {}, "repository", "packagevariantset", "approval")
	w.vote("alice", w.set(), digest)
	w.assertUpgraded("0")
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.eventually("the pins", func() error {
		if slices.ContainsFunc(w.children(), func(h v1alpha1.Hydration) bool { return h.Spec.FleetRollback == nil }) {
			return errors.New("a site has none")
		}
		return nil
	})

	restartManager(t, func() {})
	digest = w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 3, AwaitingApproval: 1, Published: 2, Pinned: 3})
	w.vote("alice", w.set(), digest)
	w.assertUpgraded("")
	if got := w.git("diff", "--name-only", "main~2", "main"); got != sitePath(0)+"/sluice.lock" {
		t.Errorf("since before the canary, Git differs in %q", got)
	}
}

func TestAutomaticRollbackSkipsWhatWasNeverHealthy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.release("upf", "v3", w.upf("3.0.0"))
	w.createSites(2)
	approve := func(revision, rollout string) {
		t.Helper()
		w.applyRollout(revision, rollout, fmt.Sprintf(reportedHealth, "1h"))
		w.sluice("alice", "", "approve set/upf --yes", true, "Approved")
	}
	approve("v1", "")
	w.awaitPublished(2)
	for site := range 2 {
		w.report(site, "well")
		w.awaitSiteHealth(site, v1alpha1.HealthHealthy)
	}
	for _, revision := range []string{"v2", "v3"} {
		approve(revision, "{waves: [{count: 1}], autoRollback: true}")
		w.awaitSet(v1alpha1.ScheduledReason, v1alpha1.SetCounts{
			Targets: 2, Published: 1, Scheduled: 1, Applied: 1, Healthy: 1,
		}, "healthy until")
	}
	w.report(0, "ill")
	w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Scheduled: 1, Pinned: 1, Applied: 1, Healthy: 1})
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:1.0.0")
	w.sluice("alice", "", "history set/upf", true, " no\n")

	w.sluice("eve", "", "unpin set/upf", true, "Unpinned")
	w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 1, Scheduled: 1, Applied: 1, Healthy: 1})
	w.assertPushes(4)
}

func TestFailedSiteKeepsTheStopAndItsOwnRollbackGoesFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.release("upf", "v3", w.upf("3.0.0"))
	w.createSites(3)
	health := fmt.Sprintf(reportedHealth, "1h")
	w.applyRollout("v1", "", health)
	w.vote("alice", w.set(), w.awaitPlan(3, 3))
	w.awaitPublished(3)
	w.report(1, "well")
	w.awaitSiteHealth(1, v1alpha1.HealthHealthy)
	w.applyRollout("v2", "{waves: [{count: 1}, {count: 1}]}", health)
	w.sluice("alice", "", "approve set/upf --yes", true, "Approved")
	for site, state := range []string{"well", "ill"} {
		w.awaitFile(sitePath(site)+"/deployment.yaml", "upf:1.1.0")
		w.report(site, state)
	}
	await(w, w.set(), v1alpha1.RolloutStoppedReason, nil)

	w.patch(w.site(1), `{"metadata":{"labels":{"fleet":null}}}`)
	w.awaitSet(v1alpha1.RolloutStoppedReason,
		v1alpha1.SetCounts{
			Targets: 2, Lost: 1, Published: 1, AwaitingApproval: 1, Scheduled: 1, Deletions: 1, Applied: 2, Healthy: 1, Unhealthy: 1,
		})
	w.assertPushes(3)

	w.patch(w.site(1), `{"metadata":{"labels":{"fleet":"edge"}}}`)
	w.applyRollout("v3", "{waves: [{count: 1}, {count: 1}]}", health)
	w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{Targets: 3, AwaitingApproval: 3, Applied: 2, Healthy: 1, Unhealthy: 1})
	w.sluice("eve", "", "rollback hydration/upf-site-00001 --to last-healthy", true, "Back from v2 to v1")
	w.sluice("alice", "", "approve hydration/upf-site-00001 --yes", true, "Approved")
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.0.0")

	// The set counts an Approval of one of its Hydrations.
	w.sluice("alice", "", "approve hydration/upf-site-00002 --yes", true, "Approved")
	w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{
		Targets: 3, AwaitingApproval: 1, Scheduled: 1, Published: 1, Pinned: 1, Applied: 1, Healthy: 1,
	})
}

func TestEditsOutlastARollbackWithoutTheStore(t *testing.T) {
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "one")))
	h := w.applyAlone("app", "app", "main", "app")
	await(w, h, v1alpha1.PublishedReason, nil)
	w.commit(w.fleet, files("app/a.yaml", configMap("a", "one")+"  extra: mine\n", "app/b.yaml", configMap("b", "added")))
	await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	holds := func(value string) {
		t.Helper()
		w.awaitFile("app/a.yaml", "value: "+value)
		w.must(w.folderHas("app", "extra: mine", "value: added")())
		published := w.lock("app").Draft
		await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Published.Digest == published })
	}
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "two")))
	holds("two")

	restartManager(t, func() { w.must(os.RemoveAll(storeDir())) })
	w.patch(h, `{"spec":{"rollback":{"to":"Previous"}}}`)
	holds("one")
	w.patch(h, `{"spec":{"rollback":null}}`)
	holds("two")
}
