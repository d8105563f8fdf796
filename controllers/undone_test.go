package controllers_test

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// revertTip does what `git revert` does to the last commit.
func (w *world) revertTip() {
	w.t.Helper()
	w.git("update-ref", "refs/heads/main", w.git("commit-tree", "-p", "main", "-m", "Revert", "main~^{tree}"))
}

func (w *world) rewindTip() { w.git("update-ref", "refs/heads/main", "main~") }

// vanishAfterPush lets one push through, and has Git gone until the Repository says so.
func (w *world) vanishAfterPush(cause func()) {
	w.t.Helper()
	var pushed atomic.Bool
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if pushed.Load() {
			rw.WriteHeader(http.StatusBadGateway)
			return
		}
		pushed.Store(strings.HasSuffix(r.URL.Path, "/git-receive-pack"))
		next.ServeHTTP(rw, r)
	})
	cause()
	await(w, w.repo("fleet"), v1alpha1.FetchFailedReason, nil)
}

// awaitUndone waits for a draft that knows of an undo, and checks that no push follows.
func (w *world) awaitUndone(name string, pushes int) *v1alpha1.Hydration {
	w.t.Helper()
	undone := func(h *v1alpha1.Hydration) bool { return len(h.Status.Draft.Undone) > 0 }
	h := await(w, w.hydration(name), v1alpha1.AwaitingApprovalReason, undone, "someone undid")
	w.assertPushes(pushes)
	return h
}

func TestPushThatWasUndoneDuringAnOutageIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, undo := range map[string]func(*world){"revert": (*world).revertTip, "rewind": (*world).rewindTip} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 0)
			w.releaseObjects("a", "v1", "a")
			w.releaseObjects("a", "v2", "a")
			await(w, w.applyHydration("a", "a", "v1", "site/a"), v1alpha1.PublishedReason, nil)
			w.vanishAfterPush(func() { w.applyHydration("a", "a", "v2", "site/a") })
			undo(w)
			w.fleet.Intercept(nil)
			h := w.awaitUndone("a", 2)
			w.vote("alice", h, h.Status.Draft.Digest)
			await(w, h, v1alpha1.PublishedReason, nil)

			// And so is a removal.
			h = await(w, w.applyHydration("a", "a", "v2", "site/a", "state: Absent"), v1alpha1.AwaitingApprovalReason, nil)
			w.vanishAfterPush(func() { w.vote("alice", h, h.Status.Draft.Digest, allowDeletions) })
			undo(w)
			w.fleet.Intercept(nil)
			w.awaitUndone("a", 4)
			w.awaitFile("site/a/objects.yaml", "av2")
		})
	}
}

func TestRevertBeforeTheReadBackStands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.releaseObjects("a", "v1", "a")
	w.commit(w.fleet, files("README.md", "Sites."))
	var pushed atomic.Bool
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if pushed.Swap(strings.HasSuffix(r.URL.Path, "/git-receive-pack")) {
			if _, err := w.fleet.Commit("main", "Revert", files("site", "")); err != nil {
				t.Error(err)
			}
		}
		next.ServeHTTP(rw, r)
	})
	w.applyHydration("a", "a", "v1", "site/a")
	w.awaitUndone("a", 1)
}

func TestUndoOutlivesAllThatSluiceForgets(t *testing.T) {
	w := newWorld(t, 0)
	w.releaseObjects("a", "v1", "a")
	w.commit(w.fleet, files("README.md", "Sites."))
	loseStore := func() { w.must(os.RemoveAll(storeDir())) }

	// Only the Repository's status knows of a push that was rewound.
	w.vanishAfterPush(func() { w.applyHydration("a", "a", "v1", "site/a") })
	restartManager(t, func() {
		w.rewindTip()
		w.fleet.Intercept(nil)
	})
	h := w.awaitUndone("a", 1)
	restartManager(t, loseStore)
	if diff := cmp.Diff(h, w.awaitUndone("a", 1)); diff != "" {
		t.Errorf("a lost store changed the Hydration:\n%s", diff)
	}
	w.vote("alice", h, h.Status.Draft.Digest)
	await(w, h, v1alpha1.PublishedReason, nil)

	// Only Git knows of a revert before the management cluster was rebuilt.
	restartManager(t, func() {
		w.revertTip()
		for notes := range strings.FieldsSeq("a b c d e f g h i j") {
			w.commit(w.fleet, files("README.md", notes))
		}
		loseStore()
		w.delete(h)
		w.delete(w.repo("fleet"))
		w.deployment("fleet", w.fleet, 0)
		w.applyHydration("renamed", "a", "v1", "site/a")
	})
	w.awaitUndone("renamed", 2)
}
