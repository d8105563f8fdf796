package controllers_test

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const (
	oneCanary = "{waves: [{count: 1}]}"
	oldImage  = "upf:1.0.0"
	newImage  = "upf:1.1.0"
)

var checked = fmt.Sprintf(reportedHealth, "1h")

// newFleet publishes v1 to three sites with a health check, and then sets the quorum.
func newFleet(t *testing.T, required int) *world {
	t.Helper()
	w := newWorld(t, 0)
	w.createSites(3)
	w.applyRollout("v1", "", checked)
	w.awaitPublished(3)
	w.deployment("fleet", w.fleet, required)
	return w
}

// upgraded returns the sites that have the new image in Git, such as "0 2".
func (w *world) upgraded() string {
	w.t.Helper()
	var sites []string
	for i := range 3 {
		if strings.Contains(w.git("show", "main:"+sitePath(i)+"/deployment.yaml"), newImage) {
			sites = append(sites, fmt.Sprint(i))
		}
	}
	return strings.Join(sites, " ")
}

// assertUpgraded waits for just these sites to have the new image, and checks that it stays so.
func (w *world) assertUpgraded(want string) {
	w.t.Helper()
	check := func() error {
		if got := w.upgraded(); got != want {
			return fmt.Errorf("the sites %q have the new image, want %q", got, want)
		}
		return nil
	}
	w.eventually("the new image", check)
	w.awaitPolls(w.fleet, 3)
	w.must(check())
}

func oneDrifted(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Drifted == 1 }

// failCanary takes v2 to the first site, which fails with it.
func (w *world) failCanary() {
	w.t.Helper()
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.report(0, "ill")
	await(w, w.set(), v1alpha1.RolloutStoppedReason, nil)
}

func TestCanaryThatCannotBeDraftedHoldsTheRest(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.editFile(sitePath(0)+"/deployment.yaml", oldImage, "upf:hotfix")
	w.applyRollout("v2", oneCanary, checked)
	oneFailed := func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Failed == 1 }
	await(w, w.set(), v1alpha1.ScheduledReason, oneFailed, "later waves wait for upf-site-00000", "suspend the Hydration", "sluice resolve")
	w.assertUpgraded("")

	// The next site takes its place, and is a canary like any other.
	w.patch(w.child(0), `{"spec":{"suspend":true}}`)
	w.assertUpgraded("1")
	w.report(1, "well")
	w.assertUpgraded("1 2")
}

func TestHealthWithoutTheChangeIsNoProof(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.failCanary()
	w.editFile(sitePath(0)+"/deployment.yaml", newImage, oldImage)
	w.report(0, "well")
	w.awaitSiteHealth(0, v1alpha1.HealthHealthy)
	await(w, w.set(), v1alpha1.RolloutStoppedReason, oneDrifted, "health proves nothing for upf-site-00000")
	w.assertUpgraded("")

	// Nor does that report count once the change is back.
	w.editFile(sitePath(0)+"/deployment.yaml", oldImage, newImage)
	w.awaitSiteHealth(0, v1alpha1.HealthPending)
	w.assertUpgraded("0")
}

func TestRevertedWaveSendsOneSiteAhead(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", "{waves: [{count: 2}]}", checked)
	w.assertUpgraded("0 1")
	for w.upgraded() != "" {
		w.git("update-ref", "refs/heads/main", "main~")
	}
	stopped := await(w, w.set(), v1alpha1.RolloutStoppedReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Counts.AwaitingApproval >= 2
	})
	w.vote("alice", w.set(), stopped.Status.Plan.Digest)
	w.eventually("one site", func() error {
		if w.upgraded() == "" {
			return errors.New("none has the new image")
		}
		return nil
	})
	first, err := strconv.Atoi(w.upgraded())
	w.must(err)
	w.assertUpgraded(strconv.Itoa(first))
	w.report(first, "well")
	w.awaitFile(sitePath(1-first)+"/deployment.yaml", newImage)
}

func TestLaterDraftThatKeepsAnUndoIsNoProof(t *testing.T) {
	t.Parallel()
	for name, forgets := range map[string]bool{"with its status": false, "without its status": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newFleet(t, 0)
			w.applyRollout("v2", oneCanary, checked)
			w.failCanary()
			w.editFile(sitePath(0)+"/deployment.yaml", newImage, oldImage)
			await(w, w.set(), v1alpha1.RolloutStoppedReason, oneDrifted, "health proves nothing")
			w.patch(w.site(0), `{"data":{"size":"large"}}`)
			await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 3 })
			if forgets {
				w.delete(w.child(0))
				await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 1 })
			}
			w.report(0, "well")
			w.assertUpgraded("1")
		})
	}
}

func TestEditThatUndoesAnEarlierPublicationIsNoProof(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.patch(w.site(0), `{"data":{"size":"large"}}`)
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 3 })
	w.delete(w.child(0))
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 1 })

	w.editFile(sitePath(0)+"/deployment.yaml", newImage, oldImage)
	w.report(0, "well")
	await(w, w.set(), v1alpha1.RolloutStoppedReason, oneDrifted, "health proves nothing")
	w.assertUpgraded("")
}

func TestEditThatLeavesTheChangeAloneHoldsNothing(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.editFile(sitePath(0)+"/deployment.yaml", "value: info", "value: debug")
	w.report(0, "well")
	w.assertUpgraded("0 1 2")
}

func TestWavesAreOfTheSitesThatChange(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 1)
	w.applyRollout("v1", "{waves: [{selector: {matchLabels: {region: region-00}}}, {percent: 50}]}",
		checked+"\n        revisionExpr: 'target.name.endsWith(\"0\") ? \"v1\" : \"v2\"'")
	w.awaitPlan(2, 3)
	w.sluice("alice", "", "approve set/upf --yes", true, `No site changes in the wave "region=region-00"`)
	w.assertUpgraded("1")
}

func TestStopOutlivesTheSetItsHydrationsAndTheStore(t *testing.T) {
	w := newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.failCanary()
	restartManager(t, func() {
		w.must(os.RemoveAll(storeDir()))
		w.delete(w.set())
		w.must(suite.cluster.Client.DeleteAllOf(w.ctx, &v1alpha1.Hydration{}, client.InNamespace(w.ns)))
		w.applyRollout("v2", oneCanary, checked)
	})
	stopped := await(w, w.set(), v1alpha1.RolloutStoppedReason, nil, "upf-site-00000 failed")
	// A new Hydration takes a person, which must not be what holds the others.
	w.vote("alice", w.set(), stopped.Status.Plan.Digest)
	w.assertUpgraded("0")

	w.patch(w.site(0), `{"metadata":{"labels":{"fleet":null}}}`)
	await(w, w.set(), v1alpha1.RolloutStoppedReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Deletions == 1 })
	w.delete(w.child(0))
	await(w, w.set(), v1alpha1.RolloutStoppedReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Counts.Deletions == 0
	}, "has no Hydration")
	w.assertUpgraded("0")
}

func TestOldVerdictOpensNoWave(t *testing.T) {
	w := newFleet(t, 0)
	w.applyRollout("v2", "{waves: [{count: 1}], soak: 1h}", checked)
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.report(0, "well")
	await(w, w.set(), v1alpha1.ScheduledReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Counts.Healthy == 1 }, "soaking")
	defer restartManager(t, func() {})
	restartManager(t, func() {
		w.report(0, "ill")
		w.applyRollout("v2", oneCanary, checked)
	}, "repository", "packagevariantset", "approval")
	await(w, w.set(), v1alpha1.ScheduledReason, nil, "waiting for 1 site to become healthy")
	w.assertUpgraded("0")
}

func TestRevertedWaveStopsTheRollout(t *testing.T) {
	t.Parallel()
	w := newFleet(t, 0)
	w.applyRollout("v2", oneCanary, checked)
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.awaitSiteHealth(0, v1alpha1.HealthPending)
	old, err := w.fleet.Files("main~", "")
	w.must(err)
	w.commit(w.fleet, old)
	await(w, w.set(), v1alpha1.RolloutStoppedReason, nil, "edited or reverted in Git")
	w.assertUpgraded("")
}

func TestSoakAndHealthTimeoutFollowTheClock(t *testing.T) {
	w := newFleet(t, 0)
	defer suite.clock.ahead.Store(0)
	pass := func(d time.Duration, o client.Object) {
		suite.clock.ahead.Add(int64(d))
		w.patch(o, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.ReconcileRequestAnnotation, suite.clock.Now())
	}
	w.applyRollout("v2", "{waves: [{count: 1}, {count: 1}], soak: 24h}", checked)
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
	w.report(0, "well")
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool {
		return len(h.Status.History) == 2 && h.Status.Health.State == v1alpha1.HealthHealthy
	})
	pass(23*time.Hour, w.set())
	w.assertUpgraded("0")
	pass(2*time.Hour, w.set())
	w.assertUpgraded("0 1")

	await(w, w.child(1), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 2 })
	pass(2*time.Hour, w.child(1))
	w.awaitSiteHealth(1, v1alpha1.HealthTimedOut)
	await(w, w.set(), v1alpha1.RolloutStoppedReason, nil)
}
