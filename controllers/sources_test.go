package controllers_test

import (
	"crypto/tls"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/chartserver"
)

// chartWorld is a world whose "blueprints" are a private repository of charts.
type chartWorld struct {
	*world
	charts *chartserver.Server
	url    string
}

func newChartWorld(t *testing.T, kind string, required int) chartWorld {
	t.Helper()
	w := chartWorld{world: newWorld(t, required), charts: chartserver.Start(t, &tls.Config{})}
	w.url = map[string]string{"index": w.charts.Index, "registry": w.charts.Registry}[kind]
	w.charts.Intercept(chartserver.Password("s3cret"))
	w.putSecret("charts", map[string][]byte{"ca.crt": w.charts.Certificate, "username": []byte("user"), "password": []byte("s3cret")})
	w.patch(w.repo("blueprints"), `{"spec":{"git":null,"helm":{"url":%q},"secretRef":{"name":"charts"}}}`, w.url)
	return w
}

func eachChartKind(t *testing.T, required int, test func(chartWorld)) {
	t.Helper()
	t.Parallel()
	for _, kind := range []string{"index", "registry"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newChartWorld(t, kind, required))
		})
	}
}

func (w chartWorld) applyChartSet(chart, revision string) {
	w.t.Helper()
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: upf}
spec:
  upstream: {repo: blueprints, package: %q, revision: %q}
  targets:
    - repositories: [{name: fleet, packageNames: [a/web, b/web, c/web]}]
`, chart, revision)
}

func (w chartWorld) assertPin(dir, version string, archive []byte) {
	w.t.Helper()
	pin := w.lock(dir).Inputs.Blueprint
	if pin.URL != w.url || pin.Revision != version || pin.Artifact != blob.Sum(archive) || pin.Commit != "" {
		w.t.Errorf("the lock of %s has %+v, want %s at %s", dir, pin, version, blob.Sum(archive))
	}
}

func TestNewChartArrivesAsADraft(t *testing.T) {
	eachChartKind(t, 1, func(w chartWorld) {
		first := w.charts.Publish("web", "1.0.0+build.1", "first")
		w.charts.Publish("web", "2.0.0", "next-major")
		w.applyChartSet("web", "^1")
		w.vote("alice", w.set(), w.awaitPlan(3, 3))
		w.awaitPublished(3)
		w.assertPin("b/web", "1.0.0+build.1", first)
		await(w.world, w.applyHydration("lone", "web", "1.x", "lone/web"), v1alpha1.AwaitingApprovalReason, nil)

		w.charts.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { rw.WriteHeader(http.StatusBadGateway) })
		await(w.world, w.repo("blueprints"), v1alpha1.FetchFailedReason, nil, "502")
		w.awaitPublished(3)
		w.charts.Intercept(chartserver.Password("rotated"))
		await(w.world, w.repo("blueprints"), v1alpha1.AuthenticationFailedReason, nil, "401")
		w.awaitPublished(3)
		w.charts.Intercept(nil)
		await(w.world, w.repo("blueprints"), v1alpha1.SyncedReason, nil)

		second := w.charts.Publish("web", "1.1.0", "second")
		plan := w.awaitPlan(3, 3)
		w.assertPushes(1)
		w.vote("alice", w.set(), plan)
		w.awaitPublished(3)
		w.awaitFile("c/web/templates/app.yaml", "second")
		w.assertPin("c/web", "1.1.0", second)
		if a, b := w.charts.Downloads(first), w.charts.Downloads(second); a != 1 || b != 1 {
			w.t.Errorf("the charts were downloaded %d and %d times", a, b)
		}
	})
}

func TestChartWhoseBytesChangeIsReported(t *testing.T) {
	eachChartKind(t, 1, func(w chartWorld) {
		first := w.charts.Publish("web", "1.0.0", "first")
		w.charts.Publish("web", "1.1.0-rc.1", "unstable")
		w.applyChartSet("web", "")
		w.vote("alice", w.set(), w.awaitPlan(3, 3))
		w.awaitPublished(3)
		w.assertPin("a/web", "1.0.0", first)
		want := []v1alpha1.TagStatus{
			{Name: "web/1.0.0", Commit: blob.Sum(first), MovedTo: blob.Sum(w.charts.Publish("web", "1.0.0", "swapped"))},
		}
		await(w.world, w.repo("blueprints"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
			return slices.Equal(r.Status.Tags, want)
		}, "moved while in use: web/1.0.0")
		w.awaitPlan(3, 3)
		w.assertPushes(1)
	})
}

func TestOneBadChartHoldsOnlyItself(t *testing.T) {
	eachChartKind(t, 0, func(w chartWorld) {
		w.charts.Publish("db", "1.0.0", "first")
		await(w.world, w.applyHydration("db", "db", "", "db/db"), v1alpha1.PublishedReason, nil)
		w.charts.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, "/db") || strings.Contains(r.URL.Path, "/cache") {
				rw.WriteHeader(http.StatusInternalServerError)
			} else {
				next.ServeHTTP(rw, r)
			}
		})
		w.charts.Publish("db", "1.1.0", "second")
		w.charts.Publish("cache", "1.0.0", "first")
		w.charts.Publish("web", "1.0.0", "first")
		// Until the Repository has tried this chart, the Hydration quotes its failure with the other.
		cache := w.applyHydration("cache", "cache", "", "cache/cache")
		w.reconcile(cache, w.repo("blueprints"), cache)
		await(w.world, cache, v1alpha1.RepositoryNotReadyReason, nil, "cache", "500")
		await(w.world, w.applyHydration("typo", "wbe", "", "typo/web"), v1alpha1.PackageNotFoundReason, nil, `no chart "wbe"`)
		await(w.world, w.applyHydration("future", "web", "9.0.0", "future/web"), v1alpha1.RevisionNotFoundReason, nil,
			"its versions are 1.0.0")
		await(w.world, w.applyHydration("web", "web", "1.0.0", "web/web"), v1alpha1.PublishedReason, nil)
		await(w.world, w.repo("blueprints"), v1alpha1.FetchFailedReason, nil, "500")
		await(w.world, w.hydration("db"), v1alpha1.PublishedReason, nil)

		w.charts.Intercept(nil)
		await(w.world, w.hydration("cache"), v1alpha1.PublishedReason, nil)
		w.awaitFile("db/db/templates/app.yaml", "second")
	})
}

func TestSetStaysWithTheChartThatCanBeRead(t *testing.T) {
	t.Parallel()
	w := newChartWorld(t, "index", 0)
	first := w.charts.Publish("web", "1.1.0", "first")
	w.applyChartSet("web", "^1")
	w.awaitPublished(3)
	w.charts.List("web", "1.2.0", []byte("damaged"), map[string]any{"digest": strings.Repeat("0", 64)})
	await(w.world, w.repo("blueprints"), v1alpha1.FetchFailedReason, nil, "web/1.2.0")
	w.assertPushes(1)
	await(w.world, w.set(), v1alpha1.PublishedReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Upstreams[0].Revision == "1.1.0"
	})
	w.assertPin("a/web", "1.1.0", first)
	w.charts.Publish("web", "1.2.0", "second")
	w.awaitFile("a/web/templates/app.yaml", "second")
}

func TestLoneRangeNeverGoesDownByItself(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	release := func(name, version string) {
		w.release(name, version, files(name+"/a.yaml", configMap("a", name+version)))
	}
	release("db", "v1.0.0")
	release("web", "v1.0.0")
	release("web", "v1.1.0")
	h := w.applyHydration("lone", "web", "^1", "lone/app")
	await(w, h, v1alpha1.PublishedReason, nil)
	w.blueprintGit(nil, "tag", "-d", "web/v1.1.0")
	await(w, h, v1alpha1.RevisionNotFoundReason, nil, "published version v1.1.0")
	w.assertPushes(1)

	release("web", "v1.2.0")
	w.awaitFile("lone/app/a.yaml", "webv1.2.0")
	w.applyHydration("lone", "db", "^1", "lone/app")
	w.awaitFile("lone/app/a.yaml", "dbv1.0.0")
	w.applyHydration("lone", "web", "^1", "lone/app")
	w.awaitFile("lone/app/a.yaml", "webv1.2.0")
	w.applyHydration("lone", "web", "~1.0", "lone/app")
	w.awaitFile("lone/app/a.yaml", "webv1.0.0")
}

func TestChartsAreListedAndFetched(t *testing.T) {
	eachChartKind(t, 0, func(w chartWorld) {
		w.charts.Publish("web", "1.0.0", "first")
		w.charts.Publish("web", "1.1.0", "second")
		w.applyChartSet("w*", "")
		if w.url == w.charts.Registry {
			// The set may first see the Repository as it was, in Git.
			await(w.world, w.set(), v1alpha1.PackageNotFoundReason, func(s *v1alpha1.PackageVariantSet) bool {
				return strings.Contains(s.Status.Ready().Message, "OCI registry")
			})
		} else {
			w.awaitPublished(3)
		}
		user := w.reader()
		for what, value := range map[string]string{"web@1.0.0": "first", "web": "second"} {
			if _, got := w.fetch(user, what, "(digest "); !strings.Contains(string(got["upf/values.yaml"]), value) {
				w.t.Errorf("%s has %s", what, got)
			}
		}
		w.sluice(user, "", "pkg get web@3.0.0", false, `has no version "3.0.0"`)
		await(w.world, w.applyHydration("lone", "web", "", "lone/web"), v1alpha1.PublishedReason, nil)
		w.sluice(user, "", "pkg list web", true, "1.1.0, 1.0.0")
	})
}

func TestLostStoreIsRefilledWithCharts(t *testing.T) {
	worlds := []chartWorld{newChartWorld(t, "index", 0), newChartWorld(t, "registry", 0)}
	for _, w := range worlds {
		w.charts.Publish("web", "1.0.0", "first")
		w.applyHydration("web", "web", "^1", "a/web")
		w.awaitFile("a/web/templates/app.yaml", "first")
	}
	restartManager(t, func() { worlds[0].must(os.RemoveAll(storeDir())) })
	for _, w := range worlds {
		w.patch(w.hydration("web"), `{"metadata":{"annotations":{%q:"now"}}}`, v1alpha1.ReconcileRequestAnnotation)
		await(w.world, w.hydration("web"), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool {
			return h.Status.LastHandledReconcileAt == "now"
		})
		w.assertPushes(1)
		w.patch(w.hydration("web"), `{"spec":{"helm":{"values":{"value":"mine"}}}}`)
		w.awaitFile("a/web/templates/app.yaml", "mine")
	}
}

func TestChartsThatHelmPackagedAndPushed(t *testing.T) {
	t.Parallel()
	w, charts, dir := newWorld(t, 0), chartserver.Start(t, nil), t.TempDir()
	program, err := testbed.Path("bin/helm")
	w.must(err)
	helm := func(args ...string) {
		cmd := exec.CommandContext(w.ctx, program, args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("helm %s: %v: %s", args, err, out)
		}
	}
	for name, data := range files(
		"db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 0.1.0\n",
		"db/notes.md", "from-subchart",
		"db/templates/db.yaml", configMap("db", `{{ .Files.Get "notes.md" }}`),
		"web/Chart.yaml",
		"apiVersion: v2\nname: web\nversion: 1.0.0+build.7\ndependencies: [{name: db, version: 0.1.0, repository: 'file://../db'}]\n",
		"web/.helmignore", "*.md\n",
		"web/templates/web.yaml", configMap("web", "{{ .Chart.Version }}"),
	) {
		w.must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		w.must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	helm("package", "db", "--destination", "web/charts")
	helm("package", "web", "--destination", "out")
	helm("push", "out/web-1.0.0+build.7.tgz", charts.Registry, "--plain-http")
	helm("repo", "index", "out")
	archive, err := os.ReadFile(filepath.Join(dir, "out/web-1.0.0+build.7.tgz"))
	w.must(err)
	charts.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/out/") {
			next = http.FileServer(http.Dir(dir))
		}
		next.ServeHTTP(rw, r)
	})
	for name, url := range map[string]string{"index": "http://" + charts.Host + "/out", "registry": charts.Registry} {
		w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: %[1]s}
spec: {helm: {url: %[2]q, plainHTTP: %[3]t}}
---
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: %[1]s}
spec: {upstream: {repo: %[1]s, package: web}, downstream: {repo: fleet, package: %[1]s/web}}
`, name, url, name == "registry")
		await(w, w.hydration(name), v1alpha1.PublishedReason, nil)
		w.must(w.folderHas(name+"/web", "value: from-subchart", "value: 1.0.0+build.7")())
		chartWorld{world: w, url: url}.assertPin(name+"/web", "1.0.0+build.7", archive)
	}
}

func TestSourcesThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	for spec, words := range map[string]string{
		`{helm: {url: "file:///charts"}}`:                               "must start with",
		`{helm: {url: "oci://a:b@127.0.0.1:1"}}`:                        "no credentials",
		`{helm: {url: "https://127.0.0.1:1", plainHTTP: true}}`:         "oci:// alone",
		`{helm: {url: "https://127.0.0.1:1"}, deployment: true}`:        "need git",
		`{git: {url: "https://127.0.0.1:1"}, refusePlainSecrets: true}`: "need deployment",
		`{sourceRef: {kind: HelmRepository, name: a}}`:                  "HelmChart",
		`{sourceRef: {kind: Bucket, name: other/a}}`:                    "should match",
		`{sourceRef: {kind: Bucket, name: a}, secretRef: {name: auth}}`: "own credentials",
	} {
		err := suite.cluster.Apply(w.ctx, w.ns,
			[]byte("apiVersion: sluice.dev/v1alpha1\nkind: Repository\nmetadata: {name: bad}\nspec: "+spec))
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: %v", spec, err)
		}
	}
}
