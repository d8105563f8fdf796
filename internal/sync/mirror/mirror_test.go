package mirror

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/testbed/fakecache"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

const app = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a Repository with the package app, of which one Hydration wants v1.
type fixture struct {
	*Remotes
	t      *testing.T
	remote *gitserver.Repo
	repo   *v1alpha1.Repository
}

func newFixture(t *testing.T) *fixture {
	server := must(gitserver.Start(t.TempDir()))
	t.Cleanup(server.Close)
	f := &fixture{t: t, remote: must(server.Create("repo"))}
	must(f.remote.Commit("main", "Add", map[string][]byte{"app/app.yaml": []byte(app)}))
	must(0, f.remote.Tag("app/v1", "main"))
	f.repo = &v1alpha1.Repository{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "repo"}}
	f.repo.Spec.Git, f.repo.Spec.Deployment = v1alpha1.GitRemote{URL: f.remote.URL, Branch: "main"}, true
	h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "one"}}
	h.Spec.Upstream = v1alpha1.Upstream{Repo: "repo", Package: "app", Revision: "v1"}
	f.Remotes = &Remotes{Reader: lookup.Reader{Cache: fakecache.New(h), Store: store.InMemory()}}
	return f
}

func (f *fixture) sync() error {
	_, err := f.Sync(f.t.Context(), f.repo, func(m *Mirror) error {
		_, err := f.Scan(f.t.Context(), f.repo, m)
		return err
	})
	return err
}

// assertStored follows the status to the wanted blueprint and to the ledger.
func (f *fixture) assertStored() {
	f.t.Helper()
	ctx := f.t.Context()
	source, _ := must(f.Catalog(ctx, f.repo)).Source(catalog.Want{Package: "app", Revision: "v1"})
	if got := must(catalog.ReadBlueprint(f.Store.Getter(ctx), source.Digest)).Files["app.yaml"]; string(got) != app {
		f.t.Errorf("the blueprint has %q", got)
	}
	if got := must(f.Ledger(ctx, f.repo)).ForeignFile("app"); got != "app/app.yaml" {
		f.t.Errorf("the ledger has %q", got)
	}
}

func TestOutageKeepsTheCatalogAndTheLedger(t *testing.T) {
	f := newFixture(t)
	must(0, f.sync())
	f.remote.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	err := f.sync()
	if class, reason := problem.Of(err); class != problem.Transient || reason != v1alpha1.FetchFailedReason || !f.repo.Status.Unread {
		t.Errorf("got %s: %v", reason, err)
	}
	f.assertStored()
}

func TestLostStoreIsFilledUnderTheSameDigests(t *testing.T) {
	f := newFixture(t)
	must(0, f.sync())
	before := f.repo.Status.DeepCopy()
	f.Store = store.InMemory()
	must(0, f.sync())
	if after := f.repo.Status; after.Catalog.Digest != before.Catalog.Digest || after.Ledger.Digest != before.Ledger.Digest {
		t.Errorf("got %+v, want %+v", after, before)
	}
	f.assertStored()
}

func TestEachIndependentFailureIsReported(t *testing.T) {
	f := newFixture(t)
	f.repo.Spec.Approval.Automatic = &v1alpha1.AutomaticRule{When: "path +"}
	_, err := f.Sync(t.Context(), f.repo, func(*Mirror) error { return problem.Retry(v1alpha1.PushFailedReason, "no push") })
	if _, reason := problem.Of(err); reason != v1alpha1.PushFailedReason || !strings.Contains(err.Error(), "no push; approval.automatic") {
		t.Errorf("got %s: %v", reason, err)
	}
}
