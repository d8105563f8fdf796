package controllers_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// A ConfigMap plays each cluster's report.
const reportedHealth = `health: {source: Object, nameExpr: '"report-" + target.name', timeout: %s, rule: {apiVersion: v1, kind: ConfigMap,
          revision: object.data.commit, healthy: 'object.data.state == "well"', failed: 'object.data.state == "ill"'}}`

func (w *world) report(site int, state string) {
	w.t.Helper()
	w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: report-%s}, data: {commit: %q, state: %s}}",
		w.site(site).Name, w.git("rev-parse", "main"), state)
}

func (w *world) awaitHealth(h *v1alpha1.Hydration, state v1alpha1.HealthState, words string) {
	w.t.Helper()
	w.awaitHealthStatus(h, func(s *v1alpha1.HealthStatus) bool { return s.State == state }, words)
}

// awaitHealthStatus waits until ok accepts a published site's health, and then checks its Healthy condition.
func (w *world) awaitHealthStatus(h *v1alpha1.Hydration, ok func(*v1alpha1.HealthStatus) bool, words string) {
	w.t.Helper()
	h = await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Health != nil && ok(h.Status.Health) })
	healthy := meta.FindStatusCondition(h.Status.Conditions, v1alpha1.HealthyCondition)
	if healthy == nil || healthy.Reason != string(h.Status.Health.State) {
		w.t.Fatalf("the site is %s, and its condition is %+v", h.Status.Health.State, healthy)
	}
	w.assertSays(healthy.Message, words)
}

func TestOnlyARevisionThatHoldsTheOutputOpensTheNextWave(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.fleet, files("README.md", "Before Sluice."))
	w.createSites(2)
	w.report(0, "well")
	w.applyRollout("v1", "{waves: [{count: 1}]}", fmt.Sprintf(reportedHealth, "1h"))
	w.awaitSet(v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Scheduled: 1},
		"wave 1 of 2: waiting for 1 site to become healthy")
	w.assertPushes(1)

	// A cluster can skip our commit.
	w.commit(w.fleet, files("README.md", "After Sluice."))
	w.report(0, "well")
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Applied: 1, Healthy: 1}, "wave 2 of 2")
	w.report(1, "well")
	await(w, w.set(), v1alpha1.PublishedReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Rollout == nil && meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.HealthyCondition)
	})
}

func TestSilentSiteTimesOutAndSpendsTheBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSites(3)
	w.applyRollout("v1", "{waves: [{count: 1}, {count: 1}], maxFailures: 1}", fmt.Sprintf(reportedHealth, "1s"))
	w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{Targets: 3, Published: 2, Scheduled: 1, Unhealthy: 2},
		"stopped in wave 2 of 3")
	w.awaitHealth(w.child(0), v1alpha1.HealthTimedOut, "there is no ConfigMap")
	w.assertPushes(2)
	w.report(0, "well")
	w.awaitFile(sitePath(2)+"/deployment.yaml", "upf:1.0.0")
}

func TestRollbackIsCoveredOnlyIfThePlanSaidSo(t *testing.T) {
	t.Parallel()
	for _, said := range []bool{true, false} {
		t.Run(fmt.Sprint(said), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1)
			health := fmt.Sprintf(reportedHealth, "1h")
			w.createSites(2)
			w.applyRollout("v1", "", health)
			w.vote("alice", w.set(), w.awaitPlan(2, 2))
			w.awaitPublished(2)
			w.applyRollout("v2", fmt.Sprintf("{waves: [{count: 1}], autoRollback: %v}", said), health)
			w.vote("alice", w.set(), w.awaitPlan(2, 2))
			w.awaitHealth(w.child(0), v1alpha1.HealthPending, "")
			w.applyRollout("v2", "{waves: [{count: 1}], autoRollback: true}", health)
			w.report(0, "ill")
			if !said {
				plan := w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{
					Targets: 2, AwaitingApproval: 1, Scheduled: 1, Applied: 1, Unhealthy: 1, Pinned: 1,
				})
				w.assertPushes(2)
				w.vote("alice", w.set(), plan)
			}
			w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Scheduled: 1, Pinned: 1})
			w.report(0, "well")
			w.awaitSet(v1alpha1.RolloutStoppedReason, v1alpha1.SetCounts{
				Targets: 2, Published: 1, Scheduled: 1, Pinned: 1, Applied: 1, Healthy: 1,
			})
			w.assertPushes(3)
			if got := w.git("diff", "--name-only", "main~2", "main"); got != sitePath(0)+"/sluice.lock" {
				t.Errorf("since before the rollout, Git differs in %q", got)
			}

			w.release("upf", "v3", w.upf("fixed"))
			w.applyRollout("v3", "{waves: [{count: 1}], autoRollback: true}", health)
			w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2, Applied: 1, Healthy: 1})
		})
	}
}

func TestRollbackNeedsNoBlueprintAndStaysPinned(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("upf", "v3", w.upf("3.0.0"))
	w.createSites(2)
	for _, revision := range []string{"v1", "v2", "v3"} {
		w.applyRollout(revision, "", fmt.Sprintf(reportedHealth, "1h"))
		if w.awaitPublished(2); revision == "v1" {
			w.report(0, "well")
			w.awaitHealth(w.child(0), v1alpha1.HealthHealthy, "")
		}
	}
	v2 := w.git("rev-parse", "main~")
	w.deployment("fleet", w.fleet, 1)
	w.delete(w.repo("blueprints"))
	w.patch(w.child(0), `{"spec":{"rollback":{"to":"LastHealthy"}}}`)
	w.patch(w.child(1), `{"spec":{"rollback":{"to":%q}}}`, strings.Repeat("ab", 20))
	await(w, w.child(1), v1alpha1.NothingToRestoreReason, nil, "no commit abab")
	w.patch(w.child(1), `{"spec":{"rollback":{"to":%q}}}`, v2)
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.vote("alice", w.set(), w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 2, Pinned: 2}))
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:1.0.0")
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.1.0")
	if inputs := w.lock(sitePath(1)).Inputs; inputs.RestoredFrom != v2 || inputs.Blueprint.Revision != "v2" {
		t.Errorf("the lock pins %+v", inputs)
	}
	history := await(w, w.child(0), v1alpha1.PublishedReason, nil).Status.History
	if len(history) != 4 || !history[0].Rollback || !slices.Equal(history[0].Approvers, []string{"alice"}) || history[1].Revision != "v3" ||
		history[3].Health != v1alpha1.HealthHealthy {
		t.Errorf("the history is %+v", history)
	}
	w.assertPushes(4)
}

func TestSetRollbackLeavesSitesThatTheChangeHasNotReached(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("upf", "v3", w.upf("3.0.0"))
	w.createSites(2)
	for _, revision := range []string{"v1", "v2"} {
		w.applySet(revision, "edge")
		w.awaitPublished(2)
	}
	w.applyRollout("v3", "{waves: [{count: 1}], soak: 1h}", "")
	w.awaitSet(v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Published: 1, Scheduled: 1}, "soaking until")
	w.patch(w.set(), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Pinned: 2})
	for i := range 2 {
		w.awaitFile(sitePath(i)+"/deployment.yaml", "upf:1.1.0")
	}
	w.patch(w.set(), `{"spec":{"rollback":null,"rollout":null}}`)
	w.awaitPublished(2)
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:3.0.0")
}

// sendEvent reports on the tip as Flux does, and returns the answer's status.
func (w *world) sendEvent(site, key, severity string) int {
	w.t.Helper()
	reason := map[string]string{"info": "ReconciliationSucceeded", "error": "HealthCheckFailed"}[severity]
	body := fmt.Appendf(nil,
		`{"involvedObject":{"kind":"Kustomization"},"severity":%q,"reason":%q,"message":"It says so.",
			"timestamp":%q,"metadata":{"revision":"main@sha1:%s"}}`, severity, reason, time.Now().Format(time.RFC3339Nano),
		w.git("rev-parse", "main"))
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(body)
	req, err := http.NewRequestWithContext(w.ctx, http.MethodPost,
		"http://"+suite.healthAddress+"/flux/"+w.ns+"/"+site, bytes.NewReader(body))
	w.must(err)
	req.Header.Set("X-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	res, err := http.DefaultClient.Do(req)
	w.must(err)
	w.must(res.Body.Close())
	return res.StatusCode
}

func TestHealthArrivesByASignedWebhook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("plain", "v1", files("plain/a.yaml", configMap("a", "one")))
	for _, name := range []string{"edge", "unrelated"} {
		w.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {token: key}}", name)
	}
	h := w.applyHydration("one", "plain", "v1", "app", "health: {source: Webhook, name: edge}")
	w.awaitHealth(h, v1alpha1.HealthPending, "no event")
	if a, b := w.sendEvent("edge", "wrong", "info"), w.sendEvent("unrelated", "key", "info"); a < 400 || b < 400 {
		t.Errorf("a wrong key gives %d, and a Secret that no check names %d", a, b)
	}
	w.sendEvent("edge", "key", "error")
	w.awaitHealth(h, v1alpha1.HealthUnhealthy, "It says so.")
	w.sendEvent("edge", "key", "info")
	w.awaitHealth(h, v1alpha1.HealthHealthy, "")
}

// Whatever a site sends while the manager is down is lost, a failure too.
func TestWebhooksOutageNeitherOpensAWaveNorFailsASite(t *testing.T) {
	w := newWorld(t, 0)
	w.createSites(3)
	canary, second := w.site(0).Name, w.site(1).Name
	for _, site := range []string{canary, second} {
		w.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {token: key}}", site)
	}
	w.applyRollout("v1", "{waves: [{count: 1}, {count: 1}], soak: 10m}", "health: {source: Webhook, timeout: 15m}")
	w.awaitHealth(w.child(0), v1alpha1.HealthPending, "no event")
	defer restartManager(t, func() { suite.clock.ahead.Store(0) })
	outage := func() { restartManager(t, func() { suite.clock.ahead.Add(int64(time.Hour)) }) }

	outage()
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return time.Until(h.Status.Health.Since.Time) > 0 })
	w.awaitHealth(w.child(0), v1alpha1.HealthPending, "no event")
	w.sendEvent(canary, "key", "info")
	w.awaitHealth(w.child(0), v1alpha1.HealthHealthy, "")

	outage()
	w.assertPushes(1)
	openEnded := func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Rollout.Until == nil }
	await(w, w.set(), v1alpha1.ScheduledReason, openEnded, "upf-"+canary+" must report good health again")
	w.sendEvent(canary, "key", "info")
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.0.0")

	// A report can also be lost while the manager runs, so one from just before the soak's end is no proof.
	w.awaitHealth(w.child(1), v1alpha1.HealthPending, "no event")
	w.sendEvent(second, "key", "info")
	w.awaitHealth(w.child(1), v1alpha1.HealthHealthy, "")
	suite.clock.ahead.Add(int64(8 * time.Minute))
	w.sendEvent(second, "key", "info")
	await(w, w.child(1), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool {
		return h.Status.Health.ReportedAt.After(h.Status.Health.Since.Time)
	})
	suite.clock.ahead.Add(int64(3 * time.Minute))
	w.reconcile(w.set())
	await(w, w.set(), v1alpha1.ScheduledReason, nil, "upf-"+second+" must report good health again")
	w.assertPushes(2)
	w.sendEvent(second, "key", "info")
	w.awaitFile(sitePath(2)+"/deployment.yaml", "upf:1.0.0")
}
