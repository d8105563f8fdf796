package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/report/status"
)

func (w *world) suspendFleet(suspend bool) {
	w.t.Helper()
	w.patch(w.repo("fleet"), `{"spec":{"suspend":%t}}`, suspend)
}

func (w *world) awaitDoubt(hydration string) {
	w.t.Helper()
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return r.Status.Held && strings.Contains(r.Status.Ready().Message, fmt.Sprintf("%q is in doubt", hydration))
	})
}

// After a restart, the Repository can be first to run. Here it is the only one.
func TestReleasedWaveWaitsForACanaryThatHasFailedSince(t *testing.T) {
	w := newWorld(t, 0)
	w.createSites(2)
	w.applyRollout("v1", "{waves: [{count: 1}]}", fmt.Sprintf(reportedHealth, "1h"))
	w.awaitHealth(w.child(0), v1alpha1.HealthPending, "")
	w.suspendFleet(true)
	w.report(0, "well")
	w.awaitSet(v1alpha1.PublishingReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Released: 1, Applied: 1, Healthy: 1})

	defer restartManager(t, func() {})
	restartManager(t, func() {
		w.report(0, "ill")
		w.suspendFleet(false)
	}, "repository")
	w.awaitDoubt(w.child(0).Name)

	// The failure is in the Hydration's status, and the set has yet to see that.
	restartManager(t, func() {}, "repository", "hydration")
	w.awaitHealth(w.child(0), v1alpha1.HealthUnhealthy, "")
	w.reconcile(w.repo("fleet"))
	w.awaitDoubt(w.child(0).Name)

	restartManager(t, func() {})
	await(w, w.set(), v1alpha1.RolloutStoppedReason, nil)
	w.assertPushes(1)
	w.report(0, "well")
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.0.0")
}

func TestReleasedDraftWaitsForADependencyThatHasFailedSince(t *testing.T) {
	w := newShops(t, 0)
	w.releaseObjects("base", "v1", "base")
	w.releaseObjects("app", "v1", "app")
	w.applyShopSet("base", "base", "v1", "", ", "+checked)
	app := w.applyShopSet("app", "app", "v1", afterBase, "")
	w.awaitCounts(app, v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Scheduled: 2}, "waits for set/base to be healthy")
	w.suspendFleet(true)
	w.reportShop("oslo", "well")
	w.reportShop("bergen", "well")
	w.awaitCounts(app, v1alpha1.PublishingReason, v1alpha1.SetCounts{Targets: 2, Released: 2})

	defer restartManager(t, func() {})
	restartManager(t, func() {
		w.reportShop("oslo", "ill")
		w.suspendFleet(false)
	}, "repository")
	w.awaitDoubt("base-oslo")
	w.awaitFile("clusters/bergen/app/objects.yaml", "app")
	w.assertFolders(w.fleet, "main", "clusters/bergen/app", "clusters/bergen/base", "clusters/oslo/base")
}

func TestRecreatedHydrationStillShieldsItsPartner(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSites(2)
	check := fmt.Sprintf(reportedHealth, "1h")
	w.applyRollout("v1", "", check)
	w.vote("alice", w.set(), w.awaitPlan(2, 2))
	w.awaitHealth(w.child(1), v1alpha1.HealthPending, "")
	w.report(0, "well")
	w.report(1, "ill")
	w.applyRollout("v2", "{pairLabel: fleet}", check)
	waiting := v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2, Applied: 2, Healthy: 1, Unhealthy: 1}
	before := w.awaitSet(v1alpha1.AwaitingApprovalReason, waiting)

	w.delete(w.child(1))
	h := await(w, w.child(1), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool {
		return h.Status.Health != nil && len(h.Status.History) > 0
	})
	if state, inGit := h.Status.Health.State, status.RevisionInGit(h); state != v1alpha1.HealthUnhealthy || inGit != "v1" {
		t.Errorf("the new Hydration is %s, with %q in Git", state, inGit)
	}
	set := await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Plan.Digest != before && *s.Status.Counts == waiting
	})
	w.vote("alice", set, set.Status.Plan.Digest)
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.1.0")
	w.must(w.folderHas(sitePath(0), "upf:1.0.0")())
}
