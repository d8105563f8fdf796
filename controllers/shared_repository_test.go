package controllers_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// noise does not compress.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func (w *world) awaitTip(name, commit string) {
	w.t.Helper()
	await(w, w.repo(name), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Commit == commit })
}

// Time is counted in requests here, so that a busy machine changes nothing. That clock does not see
// the random pauses between tries, so each try starts a fifth of a second later in the writer's rhythm.
func TestAChangeLandsBesideAWriterWhoCommitsEverySecond(t *testing.T) {
	t.Parallel()
	for _, directory := range []string{"", "ours"} {
		w := newWorld(t, 1)
		w.patch(w.repo("fleet"), `{"spec":{"git":{"directory":%q}}}`, directory)
		w.createSet(2)
		plan := w.awaitPlan(2, 2)
		var mu sync.Mutex
		var elapsed time.Duration
		var theirs, tries int
		w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			mu.Lock()
			defer mu.Unlock()
			if r.Context().Err() != nil {
				return // A poll that was given up has taken nobody's time.
			}
			elapsed += 400 * time.Millisecond
			if r.URL.Query().Get("service") == "git-receive-pack" {
				tries++
				elapsed = elapsed.Truncate(time.Second) + time.Second + time.Duration(tries%5)*200*time.Millisecond
			}
			for ; theirs < int(elapsed.Seconds()); theirs++ {
				_, _ = w.fleet.Commit("main", "Another team's change", files(fmt.Sprint("theirs/", theirs), "x"))
			}
			next.ServeHTTP(rw, r)
		})
		w.vote("alice", w.set(), plan)
		w.awaitPublished(2)
		w.fleet.Intercept(nil)
		mu.Lock()
		if got := len(w.folder("theirs")); got != theirs || got == 0 {
			t.Errorf("%d of the other writer's %d files are left", got, theirs)
		}
		mu.Unlock()
		if got, want := w.children()[0].Status.Published.Commit, w.git("log", "--format=%H", "--author=Sluice", "main"); got != want {
			t.Errorf("a site was published by %s, and Sluice's commits are %q", got, want)
		}
	}
}

func TestACommitTooLargeForTheWritersPausesLandsInParts(t *testing.T) {
	t.Parallel()
	const wave, sites = 100, 170
	w := newWorld(t, 1)
	w.commit(w.fleet, files("theirs/first", "x"))
	w.createSites(sites)
	w.applyRollout("v1", fmt.Sprintf("{waves: [{count: %d}]}", wave), "")
	plan := w.awaitPlan(sites, sites)
	var whole, theirs atomic.Int64
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			// The writer's pause is enough to receive four fifths of the first wave, and so all of the second.
			if whole.CompareAndSwap(0, int64(len(body))); int64(len(body)) > whole.Load()*4/5 {
				_, _ = w.fleet.Commit("main", "Another team's change", files(fmt.Sprint("theirs/", theirs.Add(1)), "x"))
			}
		}
		next.ServeHTTP(rw, r)
	})
	w.vote("alice", w.set(), plan)
	w.awaitPublished(sites)
	if got := w.git("rev-list", "--count", "--author=Sluice", "main"); got != "3" {
		t.Errorf("Sluice made %s commits, where the first wave takes two and the second one", got)
	}
	if got, want := len(w.folder("theirs")), int(theirs.Load())+1; got != want {
		t.Errorf("%d of the other writer's %d files are left", got, want)
	}
}

func TestOthersFilesAreDownloadedOnce(t *testing.T) {
	t.Parallel()
	const size = 8 << 20
	w := newWorld(t, 0)
	w.patch(w.repo("fleet"), `{"spec":{"git":{"directory":"ours"}}}`)
	w.commit(w.fleet, map[string][]byte{"theirs/large": noise(size)})
	w.createSet(2)
	w.awaitPublished(2)
	fork := w.git("rev-parse", "main")
	// Whoever reads the history back to the fork downloads this.
	w.commit(w.fleet, map[string][]byte{"theirs/gone": noise(2 * size)[size:]})
	w.commit(w.fleet, files("theirs/gone", ""))
	w.patch(w.site(0), `{"data":{"size":"large"}}`)
	w.awaitFile("ours/"+sitePath(0)+"/deployment.yaml", "replicas: 6")
	w.awaitPublished(2)
	sent := w.fleet.CountDownloads()

	w.awaitTip("fleet", w.commit(w.fleet, files("theirs/line", "1")))
	amended := w.git("commit-tree", "-p", "main~", "-m", "Amended", "main^{tree}")
	w.git("update-ref", "refs/heads/main", amended)
	w.awaitTip("fleet", amended)
	// A merge, either way round, of a branch that is older than Sluice's commit.
	for i, parents := range [][2]string{{"main", "side"}, {"side", "main"}} {
		side := w.git("commit-tree", "-p", fork, "-m", fmt.Sprint("Side ", i), fork+"^{tree}")
		w.git("update-ref", "refs/heads/side", side)
		merge := w.git("commit-tree", "-p", parents[0], "-p", parents[1], "-m", "Merge", "main^{tree}")
		w.git("update-ref", "refs/heads/main", merge)
		w.awaitTip("fleet", merge)
	}
	edited := "ours/" + sitePath(0) + "/notes.yaml"
	w.commit(w.fleet, files(edited, configMap("notes", "x")))
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	w.applySet("v2", "edge")
	w.awaitFile("ours/"+sitePath(1)+"/deployment.yaml", "upf:1.1.0")
	w.patch(w.child(1), `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitFile("ours/"+sitePath(1)+"/deployment.yaml", "upf:1.0.0")

	if got := sent.Load(); got > size/16 {
		t.Errorf("%d bytes were downloaded beside a file of %d", got, size)
	}
	if got := w.folder("theirs"); !bytes.Equal(got["large"], noise(size)) || len(got) != 2 {
		t.Errorf("the others have %d files, and the large one has %d bytes", len(got), len(got["large"]))
	}
}

func TestABlueprintReachesOutsideTheDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files(
		"apps/web/kustomization.yaml", "resources: [../../bases/web]\n",
		"bases/web/kustomization.yaml", "resources: [a.yaml, ../../more]\n", "bases/web/a.yaml", configMap("a", "one"),
		"more/kustomization.yaml", "resources: [b.yaml]\n", "more/b.yaml", configMap("b", "two"),
	))
	w.patch(w.repo("blueprints"), `{"spec":{"git":{"directory":"apps"}}}`)
	w.applyHydration("web", "web", "main", "site/web")
	w.eventually("both bases", w.folderHas("site/web", "one", "two"))
	w.commit(w.blueprints, files("more/b.yaml", configMap("b", "three")))
	w.eventually("the changed base", w.folderHas("site/web", "one", "three"))
}

func TestACommitThatCannotBeHadHoldsItsSiteAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(3)
	w.awaitPublished(3)
	first := w.git("rev-parse", "main")
	w.applySet("v2", "edge")
	for i := range 3 {
		w.awaitFile(sitePath(i)+"/deployment.yaml", "upf:1.1.0")
	}

	// A search is a download without a depth.
	var searches atomic.Int32
	var broken atomic.Bool
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		search := strings.HasSuffix(r.URL.Path, "/git-upload-pack") && !bytes.Contains(body, []byte("deepen"))
		if search {
			searches.Add(1)
		}
		if broken.Load() && (search || bytes.Contains(body, []byte("want "+first))) {
			http.Error(rw, "out of memory", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(rw, r)
	})
	resize := func(size string) {
		w.patch(w.site(2), `{"data":{"size":%q}}`, size)
		replicas := map[string]string{"small": "2", "medium": "3", "large": "6"}[size]
		w.awaitFile(sitePath(2)+"/deployment.yaml", "replicas: "+replicas)
	}

	w.patch(w.child(0), `{"spec":{"rollback":{"to":%q}}}`, strings.Repeat("ab", 20))
	await(w, w.child(0), v1alpha1.NothingToRestoreReason, nil)
	for i, size := range []string{"small", "medium"} {
		w.commit(w.fleet, files(fmt.Sprint("theirs/", i), "x"))
		resize(size)
	}
	// Were a search due again, it would have started by then.
	time.Sleep(6 * time.Second)
	if got := searches.Load(); got != 1 {
		t.Errorf("the history was searched %d times", got)
	}

	broken.Store(true)
	w.sluice("eve", "", "rollback hydration/"+w.child(1).Name+" --to "+first, false, "takes effect once its commit can be fetched")
	await(w, w.child(1), v1alpha1.FetchFailedReason, nil, first, "500")
	resize("large")
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	broken.Store(false)
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.0.0")
}

// Over SSH, Git by default hands out only the commits that a ref names.
func TestARollbackKeepsAnEditWhereOnlyTipsAreServed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(2)
	w.awaitPublished(2)
	w.commit(w.fleet, files(sitePath(0)+"/notes.yaml", configMap("notes", "kept")))
	await(w, w.child(0), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })
	edited := w.git("rev-parse", "main")
	w.applySet("v2", "edge")
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:1.1.0")
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("want "+edited)) {
			http.Error(rw, "not our ref", http.StatusBadRequest)
			return
		}
		next.ServeHTTP(rw, r)
	})
	w.patch(w.child(0), `{"spec":{"rollback":{"to":%q}}}`, edited)
	w.eventually("the edited version", w.folderHas(sitePath(0), "upf:1.0.0", "kept"))
}

func TestADraftThatComesBackHoldsItsYoungerRival(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.release("shared", "v1", files("shared/a.yaml", configMap("shared", "x")))
	a := w.applyHydration("a", "shared", "v1", "site/a")
	await(w, a, v1alpha1.AwaitingApprovalReason, nil)
	w.patch(a, `{"spec":{"suspend":true}}`)
	await(w, a, v1alpha1.SuspendedReason, nil)
	b := w.applyHydration("b", "shared", "v1", "site/b")
	await(w, b, v1alpha1.AwaitingApprovalReason, nil)
	w.patch(a, `{"spec":{"suspend":false}}`)
	await(w, b, v1alpha1.DuplicateObjectReason, nil)
}

// Past 256 sites, the ledger and the plan lie in pages.
func TestAFleetInPagesIsReviewedAndPublished(t *testing.T) {
	t.Parallel()
	const sites = 300
	w := newWorld(t, 1)
	w.createSet(sites)
	w.awaitPlan(sites, sites)
	w.sluice("alice", "", "approve set/upf --yes", true, "300 sites")
	w.awaitPublished(sites)
	w.patch(w.site(7), `{"data":{"size":"large"}}`)
	plan := w.awaitPlan(1, sites)
	w.sluice("alice", "", "diff set/upf", true, "299")
	a := w.vote("alice", w.set(), plan)
	await(w, a, v1alpha1.PublishedReason, func(a *v1alpha1.Approval) bool {
		return a.Status.Spent && *a.Status.Counts == v1alpha1.ApprovalCounts{Drafts: sites, Published: sites}
	})
	if got := w.awaitPublished(sites); got != plan {
		t.Errorf("publishing has changed the plan from %s to %s", plan, got)
	}
	w.assertPushes(2)
}
