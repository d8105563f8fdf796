package controllers_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// newHandover has site/a published with the ConfigMap shared, and site/b without.
// Version v2 of each is the other way round.
func newHandover(t *testing.T, required int) *world {
	w := newWorld(t, 0)
	w.releaseObjects("a", "v2", "a")
	w.releaseObjects("b", "v2", "b", "shared")
	w.releaseObjects("a", "v1", "a", "shared")
	w.releaseObjects("b", "v1", "b")
	for _, name := range []string{"a", "b"} {
		await(w, w.applyHydration(name, name, "main", "site/"+name), v1alpha1.PublishedReason, nil)
	}
	// Only a watch can now wake the Repository.
	w.patch(w.repo("fleet"), `{"spec":{"interval":"1h","approval":{"required":%d}}}`, required)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	return w
}

func holdsADraft(r *v1alpha1.Repository) bool { return r.Status.Held }

func (w *world) assertHandedOver() {
	w.t.Helper()
	w.awaitFile("site/b/objects.yaml", "name: shared")
	if diff := cmp.Diff([]string{"site/a/objects.yaml", "site/b/objects.yaml"}, w.holders("shared")); diff != "" {
		w.t.Error(diff)
	}
	if diff := cmp.Diff([]string{"site/a/objects.yaml"}, w.holders("a")); diff != "" {
		w.t.Errorf("the giver's other object did not stay:\n%s", diff)
	}
}

func TestGiverWaitsForItsTakerWithoutPolling(t *testing.T) {
	t.Parallel()
	w := newHandover(t, 1)
	// Before the giver has a draft, the taker would be held as a duplicate, and the giver would say that.
	a := await(w, w.applyHydration("a", "a", "v2", "site/a"), v1alpha1.AwaitingApprovalReason, nil)
	b := w.applyHydration("b", "b", "v2", "site/b")
	const words = "approve that draft too, or suspend its Hydration"
	await(w, b, v1alpha1.AwaitingApprovalReason, nil)
	await(w, a, v1alpha1.AwaitingApprovalReason, overlaps("site/b", v1alpha1.OverlapTakes), words)
	w.approveDraft(a)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft, `the draft of a hands ConfigMap shared to "site/b"`, words)

	// The other Repository's polls are the clock.
	w.awaitPolls(w.blueprints, 4)
	var requests atomic.Int32
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.Add(1)
		next.ServeHTTP(rw, r)
	})
	w.awaitPolls(w.blueprints, 8)
	if n := requests.Load(); n > 1 {
		t.Errorf("holding took %d requests", n)
	}
	w.approveDraft(b)
	w.assertHandedOver()
	fleet := await(w, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return !r.Status.Held })
	if message := fleet.Status.Ready().Message; strings.Contains(message, "hands") {
		t.Errorf("the Repository still says %q", message)
	}
}

func TestRefusedNeighbourHoldsOnlyWhatItWants(t *testing.T) {
	t.Parallel()
	w := newHandover(t, 0)
	w.releaseObjects("a", "v3", "a", "shared", "spare")
	w.releaseObjects("b", "v3", "a", "b", "shared")
	await(w, w.applyHydration("b", "b", "v3", "site/b"), v1alpha1.DuplicateObjectReason, nil)
	for _, revision := range []string{"v3", "v1"} {
		await(w, w.applyHydration("a", "a", revision, "site/a"), v1alpha1.PublishedReason, nil)
	}

	a := w.applyHydration("a", "a", "v2", "site/a")
	await(w, a, v1alpha1.AwaitingApprovalReason, overlaps("site/b", v1alpha1.OverlapTakes), "Hydration b is no longer held")
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft, "Hydration b is no longer held")
	w.patch(w.hydration("b"), `{"spec":{"suspend":true}}`)
	await(w, a, v1alpha1.PublishedReason, nil)
}

func TestGiverWaitsForANeighbourThatHasNotAnswered(t *testing.T) {
	w := newHandover(t, 1)
	a := await(w, w.applyHydration("a", "a", "v2", "site/a"), v1alpha1.AwaitingApprovalReason, nil)
	func() {
		defer restartManager(t, func() {})
		restartManager(t, func() { w.releaseObjects("b", "v3", "b", "shared") }, "repository", "approval")
		await(w, w.repo("blueprints"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
			tip, err := w.blueprints.Git("rev-parse", "main")
			return err == nil && r.Status.Commit == tip
		})
		w.approveDraft(a)
		await(w, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft, "until Hydration b has said whether it takes that")
	}()
	w.approveDraft(await(w, w.hydration("b"), v1alpha1.AwaitingApprovalReason, overlaps("site/a", v1alpha1.OverlapGivesUp), "it takes"))
	w.assertHandedOver()
}

func TestOneCommitMovesAnObjectAutomatically(t *testing.T) {
	t.Parallel()
	w := newHandover(t, 0)
	w.commit(w.blueprints,
		files("a/objects.yaml", configMap("a", "x"), "b/objects.yaml", configMap("b", "x")+"---\n"+configMap("shared", "x")))
	w.assertHandedOver()
}

func TestGiverWaitsForANeighbourWithAnError(t *testing.T) {
	t.Parallel()
	w := newHandover(t, 0)
	await(w, w.applyHydration("b", "b", "typo", "site/b"), v1alpha1.RevisionNotFoundReason, nil)
	w.applyHydration("a", "a", "v2", "site/a")
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft, "until Hydration b has said")
	w.applyHydration("b", "b", "v2", "site/b")
	w.assertHandedOver()
}

func TestRollbackDoesNotPruneWhatOnlyMoved(t *testing.T) {
	t.Parallel()
	w := newHandover(t, 0)
	w.commit(w.blueprints,
		files("a/objects.yaml", configMap("a", "x"), "b/objects.yaml", configMap("b", "x")+"---\n"+configMap("shared", "x")))
	w.assertHandedOver()
	for _, name := range []string{"a", "b"} {
		await(w, w.hydration(name), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return len(h.Status.History) == 2 })
	}
	w.patch(w.hydration("b"), `{"spec":{"rollback":{"to":"Previous"}}}`)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft, `would remove ConfigMap shared, which moved there from "site/a"`)
	w.patch(w.hydration("a"), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitFile("site/a/objects.yaml", "name: shared")
}
