package controllers_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

func TestAdmissionBindsAnApprovalToItsCaller(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	digest := blob.Sum(nil)
	automatic := func(s *v1alpha1.ApprovalSpec) { s.Automatic = true }
	bobs := w.vote("bob", w.set(), digest, reject)
	changed := bobs.DeepCopy()
	for want, err := range map[string]error{
		"must be the caller, alice": suite.users["alice"].Create(w.ctx, w.approval("bob", w.set(), digest)),
		"sluice-approver":           suite.users["eve"].Create(w.ctx, w.approval("eve", w.set(), digest)),
		"only the manager":          suite.users["alice"].Create(w.ctx, w.approval("alice", w.set(), digest, automatic)),
		"only its approver":         suite.users["alice"].Delete(w.ctx, bobs),
		"cannot be changed": suite.cluster.Client.Patch(w.ctx, changed,
			client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"decision":"Approve"}}`))),
		"approver is required": suite.users["alice"].Create(w.ctx, w.approval("alice", w.set(), digest, func(s *v1alpha1.ApprovalSpec) {
			s.Approver = ""
		})),
	} {
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
	await(w, bobs, v1alpha1.SubjectNotFoundReason, nil)
	w.must(suite.users["bob"].Delete(w.ctx, bobs))
}

func TestQuorumCountsDistinctPeopleAcrossPlans(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2)
	w.createSet(3)
	first := w.awaitPlan(3, 3)
	w.vote("alice", w.set(), first)
	again := await(w, w.vote("alice", w.set(), first), v1alpha1.AwaitingApprovalReason, nil, "1 of 2 approvers")
	auto := w.approval("", w.set(), first, func(s *v1alpha1.ApprovalSpec) { s.Automatic = true })
	auto.GenerateName = "auto-"
	w.must(suite.cluster.Client.Create(w.ctx, auto))
	await(w, auto, v1alpha1.AwaitingApprovalReason, nil)
	w.assertSetQuotes(again, v1alpha1.AwaitingApprovalReason, "1 of 2 approvers")
	w.assertPushes(0)

	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	second := await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Plan.Digest != first
	}).Status.Plan.Digest
	w.vote("bob", w.set(), second)
	w.awaitPlan(1, 3)
	if got := w.folder(sitePath(1)); len(got) > 0 {
		t.Fatal("a draft that only bob approved is in Git")
	}

	h := await(w, w.child(1), v1alpha1.AwaitingApprovalReason, nil)
	w.vote("alice", h, h.Status.Draft.Digest)
	w.awaitPublished(3)
	if got := w.lock(sitePath(1)).Approvals; len(got) != 2 || got[0].Approver == got[1].Approver {
		t.Errorf("the lock records %+v", got)
	}
}

func TestApprovalDoesNotCoverLaterEdit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	old := w.awaitPlan(2, 2)
	w.applySet("v2", "edge")
	w.awaitPlan(2, 2)
	// Not even once the spec is back where it was.
	w.applySet("v1", "edge")
	w.awaitPlan(2, 2)
	if a := await(w, w.vote("alice", w.set(), old), v1alpha1.OutdatedReason, nil); a.Status.Counts.Outdated != 2 {
		t.Errorf("the counts are %+v", a.Status.Counts)
	}
	await(w, w.vote("alice", w.set(), blob.Sum(nil)), v1alpha1.UnknownDigestReason, nil)
	await(w, w.vote("alice", w.child(0), await(w, w.child(1), v1alpha1.AwaitingApprovalReason, nil).Status.Draft.Digest),
		v1alpha1.UnknownDigestReason, nil)
	w.assertPushes(0)
}

func TestApprovalRecordsAPushThatNewDraftsDidNotStop(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	plan := w.awaitPlan(2, 2)
	pushing, proceed := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(pushing) })
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			arrive()
			select {
			case <-proceed:
			case <-t.Context().Done():
			}
		}
		next.ServeHTTP(rw, r)
	})
	a := w.vote("alice", w.set(), plan)
	<-pushing
	for i := range 2 {
		w.patch(w.site(i), `{"data":{"size":"large"}}`)
	}
	await(w, a, v1alpha1.OutdatedReason, nil)
	close(proceed)
	await(w, a, v1alpha1.PublishedReason, func(a *v1alpha1.Approval) bool {
		return a.Status.Spent && *a.Status.Counts == v1alpha1.ApprovalCounts{Drafts: 2, Published: 2}
	})
	w.awaitPlan(2, 2)
	w.assertPushes(1)
}

func TestSpentApprovalReleasesNothingAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSites(1)
	for _, revision := range []string{"v1", "v2", "v1"} {
		w.applySet(revision, "edge")
		w.vote("alice", w.set(), w.awaitPlan(1, 1))
		w.awaitPublished(1)
	}
	w.applySet("v2", "edge")
	w.awaitPlan(1, 1)
	w.assertPushes(3)
}

func TestRejectVetoesUntilItIsWithdrawn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	plan := w.awaitPlan(2, 2)
	h := await(w, w.child(0), v1alpha1.AwaitingApprovalReason, nil)
	veto := w.vote("bob", h, h.Status.Draft.Digest, reject)
	onePublished := func(a *v1alpha1.Approval) bool { return a.Status.Counts.Published == 1 }
	await(w, w.vote("alice", w.set(), plan), v1alpha1.AwaitingApprovalReason, onePublished, "rejected by bob")
	w.assertSetQuotes(veto, v1alpha1.AwaitingApprovalReason, "rejected by bob")
	w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 1, Published: 1})
	w.assertPushes(1)
	w.must(suite.users["bob"].Delete(w.ctx, veto))
	w.awaitPublished(2)
}

func TestSetAndHydrationCanOnlyRaiseTheQuorum(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	w.awaitPlan(2, 2)
	w.patch(w.set(), `{"spec":{"approval":{"required":0}}}`)
	w.patch(w.child(0), `{"spec":{"approval":{"required":2}}}`)
	w.awaitPlan(2, 2)
	w.assertPushes(0)

	w.patch(w.set(), `{"spec":{"approval":{"required":1}}}`)
	plan := w.awaitPlan(2, 2)
	w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":0}}}`)
	w.assertPushes(0)

	w.vote("alice", w.set(), plan)
	w.awaitPlan(1, 2)
	w.vote("bob", w.set(), plan)
	w.awaitPublished(2)
}

func TestAutomaticApprovalsArePruned(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(1)
	for i := range 5 {
		w.patch(w.site(0), `{"data":{"mnc":"9%d"}}`, i)
		w.awaitFile(sitePath(0)+"/config.yaml", fmt.Sprintf(`mnc: "9%d"`, i))
	}
	if got := w.lock(sitePath(0)).Approvals; len(got) != 1 || !got[0].Automatic {
		t.Errorf("the lock records %+v", got)
	}
	w.eventually("three Approvals to be left", func() error {
		var list v1alpha1.ApprovalList
		if err := suite.cluster.Client.List(w.ctx, &list, client.InNamespace(w.ns)); err != nil || len(list.Items) == 3 {
			return err
		}
		return fmt.Errorf("there are %d", len(list.Items))
	})
}

// Without the Approval reconciler, a release stays in status whatever happens
// to its grounds. The Repository must notice by itself.
func TestRepositoryConfirmsAReleaseBeforeItPushes(t *testing.T) {
	undo := map[string]func(w *world, plan string, alices *v1alpha1.Approval){
		"withdrawn":     func(w *world, _ string, alices *v1alpha1.Approval) { w.delete(alices) },
		"rejected":      func(w *world, plan string, _ *v1alpha1.Approval) { w.vote("alice", w.set(), plan, reject) },
		"quorum raised": func(w *world, _ string, _ *v1alpha1.Approval) { w.deployment("fleet", w.fleet, 3) },
		"set deleted":   func(w *world, _ string, _ *v1alpha1.Approval) { w.delete(w.set()) },
		"untouched":     func(*world, string, *v1alpha1.Approval) {},
	}
	worlds := map[string]*world{}
	var later []func()
	for name, do := range undo {
		w := newWorld(t, 2)
		w.createSet(1)
		plan := w.awaitPlan(1, 1)
		w.fleet.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
			rw.WriteHeader(http.StatusServiceUnavailable)
		})
		alices := w.vote("alice", w.set(), plan)
		await(w, w.vote("bob", w.set(), plan), v1alpha1.PublishingReason, nil)
		fleet := await(w, w.repo("fleet"), v1alpha1.FetchFailedReason, nil)
		w.assertSetQuotes(fleet, v1alpha1.PublishingReason, `Repository "fleet"`, "503")
		worlds[name] = w
		later = append(later, func() { do(w, plan, alices); w.fleet.Intercept(nil) })
	}
	restartManager(t, func() {
		for _, do := range later {
			do()
		}
	}, "repository")
	defer restartManager(t, func() {})
	for name, w := range worlds {
		w.awaitPolls(w.fleet, 3)
		if got := len(w.folder("")) > 0; got != (name == "untouched") {
			t.Errorf("%s: pushed is %v", name, got)
		}
	}
}

func TestVetoOutlastsAPassingErrorAndTheSet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(1)
	veto := w.vote("bob", w.set(), w.awaitPlan(1, 1), reject)
	w.applySet("typo", "edge")
	await(w, w.set(), v1alpha1.RevisionNotFoundReason, nil)
	await(w, veto, v1alpha1.RejectedReason, func(a *v1alpha1.Approval) bool { return a.Status.Counts.Waiting == 0 }, "vetoes 0")
	w.applySet("v1", "edge")
	w.awaitPlan(1, 1)
	w.deployment("fleet", w.fleet, 0)
	w.assertPushes(0)

	// As `kubectl delete --cascade=orphan` does.
	w.delete(w.set())
	w.patch(w.child(0), `{"metadata":{"ownerReferences":null}}`)
	w.assertPushes(0)
	w.applySet("v1", "edge")
	w.awaitPlan(1, 1)
	w.assertPushes(0)

	w.applySet("v2", "edge")
	plan := w.awaitPlan(1, 1)
	w.assertPushes(0)
	w.vote("alice", w.set(), plan)
	w.awaitPublished(1)
	await(w, veto, v1alpha1.OutdatedReason, nil)
}
