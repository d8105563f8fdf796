package controllers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const urgentFix = `
        patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 77}]'}]`

func TestAFixDuringAPauseKeepsEachSiteOnItsVersion(t *testing.T) {
	t.Parallel()
	// A branch has moved on since, so only its commit still gives the old version.
	for _, revisions := range [][2]string{{"v1", "v2"}, {"main", "main"}} {
		t.Run(revisions[0], func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 0)
			w.commit(w.blueprints, w.upf("1.0.0"))
			w.createSites(3)
			w.applyRollout(revisions[0], "", checked)
			w.awaitPublished(3)
			w.applyRollout(revisions[0], oneCanary, checked)
			w.awaitPublished(3)
			w.commit(w.blueprints, w.upf("1.1.0"))
			w.applyRollout(revisions[1], oneCanary, checked)
			w.assertUpgraded("0")

			w.sluice("eve", "", "pause set/upf", true, "paused, so each site keeps its version")
			w.report(0, "well")
			await(w, w.set(), v1alpha1.PublishedReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Rollout == nil })
			w.assertPublished(w.planOffline(false))
			w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
			w.applyRollout(revisions[1], oneCanary, checked+urgentFix)
			plan := w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 4, AwaitingApproval: 4, Applied: 1, Healthy: 1})
			w.vote("bob", w.set(), plan, emergency)
			for i := range 4 {
				w.awaitFile(sitePath(i)+"/deployment.yaml", "minReadySeconds: 77")
			}
			w.assertUpgraded("0")
			w.must(w.folderHas(sitePath(3), oldImage)())

			w.sluice("eve", "", "resume set/upf", true, "Resumed")
			// The three got the fix in one commit, so any of them may be the next canary.
			for i := 1; i < 4; i++ {
				w.eventually("the new image", func() error {
					for j := range 4 {
						w.report(j, "well")
					}
					return w.folderHas(sitePath(i), newImage)()
				})
			}
			w.must(w.folderHas(sitePath(2), "minReadySeconds: 77")())
		})
	}
}

func TestANewSiteUnderAPauseDoesNotGetTheVersionThatFailed(t *testing.T) {
	t.Parallel()
	const twoCanaries = "{waves: [{count: 2}]}"
	w := newFleet(t, 0)
	w.release("upf", "v3", w.upf("3.0.0"))
	w.applyRollout("v2", twoCanaries, checked)
	w.failCanary()
	w.assertUpgraded("0 1")
	w.patch(w.set(), `{"spec":{"paused":true}}`)
	// The set moves on, so that the canaries are behind too. The fix reaches them before the new site comes.
	w.applyRollout("v3", twoCanaries, checked+urgentFix)
	w.sluice("bob", "", "approve set/upf --yes --emergency -m fix", true, "Approved")
	w.awaitFile(sitePath(2)+"/deployment.yaml", "minReadySeconds")

	w.must(suite.cluster.Client.Create(w.ctx, w.site(3)))
	await(w, w.child(3), v1alpha1.AwaitingApprovalReason, func(h *v1alpha1.Hydration) bool { return h.Status.Draft.Revision == "v1" })
	if got := string(w.planOffline(false)[sitePath(3)+"/deployment.yaml"]); !strings.Contains(got, oldImage) {
		t.Errorf("the plan gives it:\n%s", got)
	}
}

func TestAStopOutlastsTheDraftsThatItHeld(t *testing.T) {
	t.Parallel()
	const canaryByLabel = "{waves: [{selector: {matchLabels: {region: region-00}}}]}"
	settled := func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Rollout == nil }
	pause := func(w *world) {
		w.sluice("eve", "", "pause set/upf", true, "Paused")
		await(w, w.set(), v1alpha1.PublishedReason, settled)
		w.patch(w.set(), `{"spec":{"paused":false}}`)
	}
	rollBack := func(w *world) {
		w.patch(w.child(0), `{"spec":{"rollback":{"to":"Previous"}}}`)
		w.awaitFile(sitePath(0)+"/deployment.yaml", oldImage)
		w.report(0, "well")
		w.awaitHealth(w.child(0), v1alpha1.HealthHealthy, "")
	}
	for name, accident := range map[string]func(*world){
		"a rollback, and a pause": func(w *world) {
			rollBack(w)
			pause(w)
		},
		"a fix in Git, and a pause": func(w *world) {
			w.editFile(sitePath(0)+"/deployment.yaml", newImage, oldImage)
			w.report(0, "well")
			w.awaitHealth(w.child(0), v1alpha1.HealthHealthy, "")
			pause(w)
		},
		"a rollback, giving up, and the same version again": func(w *world) {
			rollBack(w)
			w.applyRollout("v1", canaryByLabel, checked)
			await(w, w.set(), v1alpha1.PublishedReason, settled)
			w.applyRollout("v2", canaryByLabel, checked)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newFleet(t, 0)
			w.applyRollout("v2", canaryByLabel, checked)
			w.failCanary()
			accident(w)
			await(w, w.set(), v1alpha1.RolloutStoppedReason, nil, "upf-site-00000")
			w.must(w.folderHas(sitePath(1), oldImage)())
			w.must(w.folderHas(sitePath(2), oldImage)())
		})
	}
}

func TestAPauseHoldsWhatWasApprovedBeforeIt(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 1)
	w.applyRollout("v1", oneCanary, checked+urgentFix)
	w.vote("alice", w.set(), w.awaitPlan(3, 3))
	w.awaitFile(sitePath(0)+"/deployment.yaml", "minReadySeconds")
	w.sluice("eve", "", "pause set/upf", true, "would go with a fix")
	w.report(0, "well")
	w.awaitCounts(w.set(), v1alpha1.AwaitingApprovalReason,
		v1alpha1.SetCounts{Targets: 3, Published: 1, AwaitingApproval: 2, Applied: 1, Healthy: 1}, "paused since")
	w.assertPushes(2)
	w.sluice("eve", "", "resume set/upf", true, "Resumed")
	w.awaitFile(sitePath(2)+"/deployment.yaml", "minReadySeconds")
}

func TestAPauseHoldsTheVersionWhileItsSetIsInvalid(t *testing.T) {
	t.Parallel()
	w := newShops(t, 0)
	w.releaseObjects("app", "v1", "app")
	w.releaseObjects("app", "v2", "app")
	w.awaitBothShops(w.applyShopSet("app", "app", "v1", "", ""))
	set := w.applyShopSet("app", "app", "v2", ", approval: {required: 1}", "")
	w.awaitCounts(set, v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2})
	w.setShops(shopsHeader + oslo + oslo + bergen)
	await(w, set, v1alpha1.InvalidInventoryReason, nil)
	w.patch(set, `{"spec":{"paused":true}}`)

	h := await(w, w.hydration("app-oslo"), v1alpha1.AwaitingApprovalReason, nil)
	await(w, w.vote("bob", h, h.Status.Draft.Digest, emergency), v1alpha1.ScheduledReason, nil, "the pause has yet to reach the site")
	w.setShops(shopsHeader + oslo + bergen)
	w.awaitBothShops(set)
	w.assertPushes(1)
}

func TestASilentSiteIsPassedOverAndProvesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSites(4)
	health := func(site int) string {
		return fmt.Sprintf(`
    - objectSelector: {apiVersion: v1, kind: ConfigMap, name: %s}
      template:
        downstream: {repo: fleet, packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/upf"'}
        injectors: [{nameExpr: target.name}]
        `+reportedHealth, w.site(site).Name, map[bool]string{true: "1s", false: "1h"}[site == 0])
	}
	w.applyTargets("upf", "v1", health(0)+health(1)+health(2)+health(3)+"\n  rollout: {waves: [{count: 1}], maxSilent: 25%}")
	w.awaitCounts(w.set(), v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 4, Published: 2, Scheduled: 2, Unhealthy: 1},
		"wave 1 of 2: waiting for 1 site", "passed over as silent: upf-site-00000")
	w.assertPushes(2)
	w.report(1, "well")
	w.awaitFile(sitePath(3)+"/deployment.yaml", oldImage)
	w.report(0, "well")
	await(w, w.set(), v1alpha1.PublishedReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Counts.Healthy == 2 && s.Status.Rollout.Silent == 0
	})
}

func TestMoreSilentSitesThanAllowedStopTheRollout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSites(4)
	w.applyRollout("v1", "{waves: [{count: 1}], maxSilent: 1}", fmt.Sprintf(reportedHealth, "1s"))
	w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{Targets: 4, Published: 2, Scheduled: 2, Unhealthy: 2},
		"upf-site-00001 is silent beyond what maxSilent allows")
	w.assertPushes(2)
}
