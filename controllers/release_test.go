package controllers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func emergency(s *v1alpha1.ApprovalSpec) { s.Emergency, s.Comment = true, "Outage 4711" }

func TestApproversCanBeLimitedToGroups(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.patch(w.repo("fleet"), `{"spec":{"approval":{"groups":["noc","security"]}}}`)
	w.createSet(1)
	plan := w.awaitPlan(1, 1)
	noc := func(s *v1alpha1.ApprovalSpec) { s.Groups = []string{"noc"} }
	if err := suite.users["alice"].Create(w.ctx, w.approval("alice", w.set(), plan, noc)); !apierrors.IsForbidden(err) {
		t.Errorf("alice claimed a group that she is not in: %v", err)
	}
	await(w, w.vote("alice", w.set(), plan), v1alpha1.NotInGroupReason, nil, "does not count", "noc or security")
	w.vote("bob", w.set(), plan, noc)
	w.awaitPublished(1)
	if got := w.lock(sitePath(0)).Approvals; len(got) != 1 || got[0].Approver != "bob" {
		t.Errorf("the lock records %+v", got)
	}
}

func TestApprovalCoversTheSubsetThatWasInThePlan(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2)
	w.createSet(2)
	plan := w.awaitPlan(2, 2)
	a := w.vote("alice", w.set(), plan, func(s *v1alpha1.ApprovalSpec) {
		s.Selector, s.Comment = &v1alpha1.LabelSelector{MatchLabels: map[string]string{"region": "region-01"}}, "Change 42"
	})
	w.patch(w.child(0), `{"metadata":{"labels":{"region":"region-01"}}}`)
	w.vote("bob", w.set(), plan)
	w.awaitPlan(1, 2)
	w.assertFolders(w.fleet, "main", sitePath(1))
	if got := await(w, a, v1alpha1.PublishedReason, nil).Status.Counts; got.Drafts != 1 {
		t.Errorf("the counts are %+v", got)
	}
	if message := w.git("log", "-1", "--format=%B", "main"); !strings.Contains(message, "Change 42") {
		t.Error(message)
	}
}

func TestExpiredApprovalReleasesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2)
	w.createSet(1)
	plan := w.awaitPlan(1, 1)
	a := w.vote("alice", w.set(), plan, func(s *v1alpha1.ApprovalSpec) {
		s.ExpiresAt = new(metav1.NewTime(time.Now().Add(2 * time.Second)))
	})
	await(w, a, v1alpha1.ExpiredReason, nil)
	await(w, w.vote("bob", w.set(), plan), v1alpha1.AwaitingApprovalReason, nil, "1 of 2")
	w.assertPushes(0)
}

func TestNoPersonIsHonouredWithoutTheAdmissionPolicy(t *testing.T) {
	w := newWorld(t, 1)
	w.createSet(1)
	plan := w.awaitPlan(1, 1)
	w.delete(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: "sluice-approvals"}})
	restore := func() { w.must(suite.cluster.ApplyKustomization(w.ctx, "config/admission")) }
	defer restore()
	forged := w.approval("alice", w.set(), plan)
	w.eventually("the policy to go", func() error { return suite.users["eve"].Create(w.ctx, forged) })
	forged = await(w, forged, v1alpha1.UnverifiedReason, nil)
	w.assertSetQuotes(forged, v1alpha1.AwaitingApprovalReason, "apply config/admission")
	w.assertPushes(0)

	restore()
	w.eventually("the policy to return", func() error {
		probe := w.approval("alice", w.hydration("probe"), plan)
		if err := suite.users["eve"].Create(w.ctx, probe); !apierrors.IsForbidden(err) {
			return fmt.Errorf("eve's request gave %w", err)
		}
		return nil
	})
	w.reconcile(forged)
	await(w, forged, v1alpha1.UnverifiedReason, nil, "older than")
	w.assertPushes(0)
	w.vote("alice", w.set(), plan)
	w.awaitPublished(1)
}

func TestAutomaticApprovalCanBeNarrowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.patch(w.repo("fleet"), `{"spec":{"approval":{"automatic":{"initial":true}}}}`)
	w.createSet(2)
	w.awaitPublished(2)
	w.applySet("v2", "edge")
	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	w.awaitPlan(2, 2)
	w.patch(w.repo("fleet"), `{"spec":{"approval":{"automatic":{"initial":null,"when":"changes.all(c,"}}}}`)
	await(w, w.repo("fleet"), v1alpha1.InvalidRuleReason, nil)
	w.assertPushes(1)

	w.patch(w.repo("fleet"), `{"spec":{"approval":{"automatic":{"when":"changes.all(c, c.imageTag)"}}}}`)
	w.awaitPlan(1, 2)
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:1.1.0")
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.0.0")
}

// applyRollout writes the example's set with a rollout, if any, and more of its template.
func (w *world) applyRollout(revision, rollout, template string) {
	w.t.Helper()
	if rollout != "" {
		template += "\n  rollout: " + rollout
	}
	w.applyTargets("upf", revision, `
    - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
      template:
        downstream: {repo: fleet, packageExpr: '"clusters/" + target.labels.region + "/" + target.name + "/upf"'}
        injectors: [{nameExpr: target.name}]
        `+template)
}

func TestEachWaveIsOnePush(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSites(5)
	w.applyRollout("v1", "{waves: [{selector: {matchLabels: {region: region-03}}}, {percent: 40}], soak: 1s}", "")
	w.vote("alice", w.set(), w.awaitPlan(5, 5))
	await(w, w.set(), v1alpha1.PublishedReason, func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Rollout == nil })
	w.assertPushes(3)
	w.assertFolders(w.fleet, "main~2", sitePath(3))
	w.assertFolders(w.fleet, "main~", sitePath(0), sitePath(1), sitePath(3))
}

func TestWindowIsEachSitesOwnAndOnlyAnEmergencySkipsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSites(2)
	// Open from the last hour to the next but one in UTC, and so closed twelve zones away.
	w.applyRollout("v1",
		fmt.Sprintf(`{windows: [{schedule: "0 %d * * *", duration: 3h}], timeZoneExpr: 'target.name.endsWith("0") ? "UTC" : "Etc/GMT-12"'}`,
			(time.Now().UTC().Hour()+23)%24), "")
	plan := w.awaitPlan(2, 2)
	w.vote("alice", w.set(), plan)
	w.awaitSet(v1alpha1.ScheduledReason, v1alpha1.SetCounts{Targets: 2, Scheduled: 1, Published: 1},
		"1 site waiting for a maintenance window until")
	until := await(w, w.set(), v1alpha1.ScheduledReason, nil).Status.Rollout.Until
	if time.Until(until.Time) > 11*time.Hour || time.Until(until.Time) < 9*time.Hour {
		t.Errorf("the window opens at %s", until)
	}
	if err := suite.users["alice"].Create(w.ctx, w.approval("alice", w.set(), plan, emergency)); !apierrors.IsForbidden(err) {
		t.Errorf("alice may declare an emergency: %v", err)
	}
	w.assertPushes(1)

	w.vote("bob", w.set(), plan, emergency)
	w.awaitPublished(2)
	w.awaitFile(sitePath(1)+"/sluice.lock", `"emergency": true`)
	message := w.git("log", "-1", "--format=%B", "main")
	if !strings.Contains(message, "by bob as an EMERGENCY") || !strings.Contains(message, "Outage 4711") {
		t.Error(message)
	}
}

// With only the Repository reconciler running, nothing withdraws the release.
func TestReleaseThatMissesItsWindowWaitsForTheNext(t *testing.T) {
	w := newWorld(t, 1)
	w.createSites(1)
	w.applyRollout("v1", "{}", "")
	w.awaitPlan(1, 1)
	w.fleet.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { rw.WriteHeader(http.StatusBadGateway) })
	start := time.Now().Add(10 * time.Second).Truncate(time.Second)
	w.applyRollout("v1", fmt.Sprintf("{freezes: [{start: %q, end: 2999-01-01T00:00:00Z, reason: audit}]}", start.Format(time.RFC3339)), "")
	await(w, w.vote("alice", w.set(), w.awaitPlan(1, 1)), v1alpha1.PublishingReason, nil)

	restartManager(t, func() {
		w.eventually("the freeze", func() error {
			if time.Now().Before(start) {
				return fmt.Errorf("it starts at %s", start)
			}
			return nil
		})
		w.fleet.Intercept(nil)
	}, "repository")
	w.assertPushes(0)
	restartManager(t, func() {})
	closed := func(s *v1alpha1.PackageVariantSet) bool { return s.Status.Rollout.Until != nil }
	await(w, w.set(), v1alpha1.ScheduledReason, closed, `"audit"`, "2999")
	w.applyRollout("v1", "{freezes: []}", "")
	w.vote("alice", w.set(), w.awaitPlan(1, 1))
	w.awaitPublished(1)
}
