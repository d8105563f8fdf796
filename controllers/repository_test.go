package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestCatalogAndRevisions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.release("apps/plain", "v9", files("apps/plain/a.yaml", configMap("a", "tag")))
	commit := w.commit(w.blueprints, files("apps/plain/a.yaml", configMap("a", "commit")))
	w.commit(w.blueprints, files("apps/plain/a.yaml", configMap("a", "annotated")))
	_, err := w.blueprints.Git("-c", "user.name=A", "-c", "user.email=a@example.com", "tag", "-a", "-m", "v10", "apps/plain/v10", "main")
	w.must(err)
	w.commit(w.blueprints, files("apps/plain/a.yaml", configMap("a", "default"), "untagged/Kptfile", "kind: Kptfile\n"))
	_, err = w.blueprints.Commit("feature/x", "On a branch", files("apps/plain/a.yaml", configMap("a", "branch")))
	w.must(err)

	for name, revision := range map[string]string{"tag": "v9", "annotated": "v10", "commit": commit, "branch": "feature/x", "default": ""} {
		w.applyAlone(name, "apps/plain", revision, name)
		w.awaitFile(name+"/a.yaml", "value: "+name)
	}
	repo := await(w, w.repo("blueprints"), v1alpha1.SyncedReason, nil)
	want := []v1alpha1.Package{
		{Name: "apps/plain", Versions: []string{"v10", "v9"}}, {Name: "untagged"}, {Name: "upf", Versions: []string{"v2", "v1"}},
	}
	if diff := cmp.Diff(want, repo.Status.Catalog.Packages); diff != "" {
		t.Error(diff)
	}
}

func TestMissingBranchAndDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	main := w.commit(w.fleet, files("README.md", "Not ours."))
	w.patch(w.repo("fleet"), `{"spec":{"git":{"branch":"env/prod","directory":"/wet/"}}}`)
	await(w, w.repo("fleet"), v1alpha1.SyncedReason, nil, "does not exist yet")
	w.createSet(1)
	w.awaitPublished(1)
	got := w.git("ls-tree", "--name-only", "env/prod:wet/"+sitePath(0))
	if !strings.Contains(got, "sluice.lock") || w.git("rev-parse", "main") != main {
		t.Errorf("the folder has %q", got)
	}

	w.patch(w.repo("fleet"), `{"spec":{"git":{"directory":"a/../.."}}}`)
	await(w, w.repo("fleet"), v1alpha1.InvalidPathReason, nil, "spec.git.directory")
}

func TestPasswordSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.fleet.RequireAuth("robot", "right-password")
	await(w, w.repo("fleet"), v1alpha1.AuthenticationFailedReason, nil, "authentication required")
	w.patch(w.repo("fleet"), `{"spec":{"secretRef":{"name":"git-auth"}}}`)
	fleet := await(w, w.repo("fleet"), v1alpha1.AuthenticationFailedReason, nil, `"git-auth" not found`)

	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: git-auth}, stringData: {username: robot, password: %s}}"
	w.apply(secret, "wrong-password")
	w.reconcile(fleet)
	repo := await(w, fleet, v1alpha1.AuthenticationFailedReason, nil, "authentication required")
	if strings.Contains(repo.Status.Ready().Message, "wrong-password") {
		t.Error("the status shows the password")
	}
	w.apply(secret, "right-password")
	w.createSet(1)
	w.awaitPublished(1)
}

func TestUnreachableRepositoryHoldsItsHydrations(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.patch(w.repo("blueprints"), `{"spec":{"git":{"url":%q}}}`, w.blueprints.URL+"-typo")
	w.createSet(1)
	blueprints := await(w, w.repo("blueprints"), v1alpha1.FetchFailedReason, nil)
	await(w, w.set(), v1alpha1.RepositoryNotReadyReason, nil, `"blueprints"`, "not found", blueprints.Status.Ready().Message)
	w.patch(w.repo("blueprints"), `{"spec":{"git":{"url":%q}}}`, w.blueprints.URL)
	w.awaitPublished(1)
}

func TestSiteIsNotReadyOnTheWordOfALostStore(t *testing.T) {
	w := newWorld(t, 0)
	w.createSet(1)
	w.awaitPublished(1)
	w.blueprints.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusInternalServerError)
	})
	restartManager(t, func() { w.must(os.RemoveAll(storeDir())) })
	await(w, w.child(0), v1alpha1.RepositoryNotReadyReason, nil, "blueprints")
	w.blueprints.Intercept(nil)
	w.awaitPublished(1)
	w.assertPushes(1)
}

func TestPushBelievesOnlyTheTip(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault   func(w *world, rw http.ResponseWriter, r *http.Request, next http.Handler)
		commits string
	}{
		"dropped with an empty 200": {func(*world, http.ResponseWriter, *http.Request, http.Handler) {}, "1"},
		"landed with its reply lost": {func(_ *world, rw http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			rw.WriteHeader(http.StatusBadGateway)
		}, "1"},
		"overtaken by another writer": {func(w *world, rw http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, err := w.fleet.Commit("main", "First", files("README.md", "Mine.")); err != nil {
				w.t.Error(err)
			}
			next.ServeHTTP(rw, r)
		}, "2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 0)
			w.onFirstPush(func(rw http.ResponseWriter, r *http.Request, next http.Handler) { c.fault(w, rw, r, next) })
			w.createSet(2)
			w.awaitPublished(2)
			if got := w.git("rev-list", "--count", "main"); got != c.commits {
				t.Errorf("main has %s commits, want %s", got, c.commits)
			}
			tip := w.git("rev-parse", "main")
			await(w, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool { return r.Status.Commit == tip })
		})
	}
}

func (w *world) onFirstPush(fault func(http.ResponseWriter, *http.Request, http.Handler)) {
	var once sync.Once
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		serve := func() { next.ServeHTTP(rw, r) }
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			once.Do(func() { serve = func() { fault(rw, r, next) } })
		}
		serve()
	})
}

func TestEditBetweenDraftAndPushIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(2)
	w.awaitPublished(2)
	edited := sitePath(0) + "/config.yaml"
	w.onFirstPush(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, err := w.fleet.Commit("main", "Night fix", files(edited, configMap("upf", "by-hand"))); err != nil {
			t.Error(err)
		}
		next.ServeHTTP(rw, r)
	})
	w.applySet("v2", "edge")
	w.awaitSet(v1alpha1.PublishedReason, v1alpha1.SetCounts{Targets: 2, Published: 2, Drifted: 1})
	w.awaitFile(edited, "by-hand")
	w.awaitFile(sitePath(0)+"/deployment.yaml", "upf:1.1.0")
}
