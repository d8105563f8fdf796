package hydrate

import (
	"context"
	"encoding/base64"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/archive"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// BenchmarkRollout drafts distinct sites, and passes over each again once Git holds it. It counts neither the
// commit nor the allocations of the render workers. Give it a number of sites, as in -benchtime 1000x.
func BenchmarkRollout(b *testing.B) {
	b.Run("first", func(b *testing.B) {
		newFleet(b).roll(b, "1.0.0")
	})
	b.Run("upgrade", func(b *testing.B) {
		f := newFleet(b)
		f.roll(b, "1.0.0")
		f.roll(b, "2.0.0")
	})
}

// fleet has b.N sites of the example blueprint, a SQLite store and a branch in memory.
type fleet struct {
	*Drafter
	repo    *v1alpha1.Repository
	objects configMaps
	sites   []*v1alpha1.Hydration
	tip     gittree.Snapshot
	ledger  *ledger.Ledger
}

// sitesMade keeps the sites of one run from finding the cached answers of an earlier one.
var sitesMade int

func newFleet(b *testing.B) *fleet {
	b.Helper()
	f := &fleet{repo: &v1alpha1.Repository{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "fleet"}}, objects: configMaps{}}
	f.repo.Spec.Deployment = true
	blobs := must(store.Open(b.Context(), filepath.Join(b.TempDir(), "store.db")))
	b.Cleanup(func() { must(0, blobs.Close()) })
	pool := must(worker.NewPool(worker.Defaults()))
	b.Cleanup(pool.Close)
	f.Drafter = NewDrafter(lookup.Reader{Cache: oneRepository{f.repo}, Store: blobs}, f.objects, pool)
	for range b.N {
		sitesMade++
		site := testbed.Site("ns", sitesMade)
		f.objects[site.Name] = must(runtime.DefaultUnstructuredConverter.ToUnstructured(site))
		h := hydration(site.Name)
		h.Spec.Injectors = []v1alpha1.Injector{{Name: site.Name}}
		f.sites = append(f.sites, h)
	}
	f.scan(b)
	return f
}

// roll takes all sites to an image tag. The timer is left with the passes of this call alone.
func (f *fleet) roll(b *testing.B, tag string) {
	b.Helper()
	files := tree.Files{}
	for name, data := range must(testbed.UPF(tag)) {
		files[filepath.Base(name)] = data
	}
	packed := base64.StdEncoding.EncodeToString(must(archive.Pack(files)))
	f.objects["blueprint"] = map[string]any{"binaryData": map[string]any{v1alpha1.ArchiveKey: packed}}
	b.ReportAllocs()
	b.ResetTimer()
	f.pass(b, v1alpha1.PhaseDrafted)
	b.StopTimer()
	f.commit(b)
	b.StartTimer()
	f.pass(b, v1alpha1.PhasePublished)
}

func (f *fleet) pass(b *testing.B, want v1alpha1.Phase) {
	b.Helper()
	for _, h := range f.sites {
		if err := f.Sync(b.Context(), h); h.Status.Phase != want {
			b.Fatalf("%s is in phase %s: %v", h.Name, h.Status.Phase, err)
		}
	}
}

func (f *fleet) commit(b *testing.B) {
	b.Helper()
	var changes []publish.Change
	for _, h := range f.sites {
		digest := h.Status.Draft.Digest
		changes = append(changes, publish.Change{Draft: must(store.Read[draft.Draft](b.Context(), f.Store, digest)), Digest: digest})
	}
	f.tip = must(publish.Build(f.tip, publish.Remote{}, f.ledger, changes, f.Store.Getter(b.Context()), gittree.Author{})).Commit.Snapshot
	f.scan(b)
}

func (f *fleet) scan(b *testing.B) {
	b.Helper()
	blobs := blob.Set{}
	f.ledger = new(ledger.Scanner).Scan(v1alpha1.GitRemote{}, f.tip, nil, nil, blobs)
	f.repo.Status.Ledger = &v1alpha1.LedgerStatus{Digest: blobs.AddJSON(f.ledger)}
	must(0, f.Store.Put(b.Context(), blobs))
	must(f.Ledger(b.Context(), f.repo)) // A fleet decodes its ledger once.
}

// configMaps holds the content of each by its name.
type configMaps map[string]map[string]any

func (c configMaps) Get(_ context.Context, _ schema.GroupVersionKind, _, name string) (*unstructured.Unstructured, error) {
	return &unstructured.Unstructured{Object: c[name]}, nil
}

// oneRepository is a cache in which no site has a neighbour. A fake client would cost more than the drafts do.
type oneRepository struct{ repo *v1alpha1.Repository }

func (c oneRepository) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	*into.(*v1alpha1.Repository) = *c.repo
	return nil
}

func (oneRepository) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }
