package packagevariantset

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

var configMaps = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}

const setSpec = `
upstream: {repo: blueprints, package: app, revision: v1}
targets:
  - objectSelector: {apiVersion: v1, kind: ConfigMap, matchLabels: {fleet: edge}}
    template:
      downstream: {repo: fleet, packageExpr: target.name + "/app"}
      injectors: [{nameExpr: target.name}, {name: shared}]
`

// world plays the caches and the other reconcilers for one set. It counts what a pass reads of the sites.
type world struct {
	ctx   context.Context
	store *store.Store
	clock *testingclock.FakePassiveClock
	// warm has had all events.
	warm *reconciler

	set        *v1alpha1.PackageVariantSet
	repos      map[string]*v1alpha1.Repository
	objects    map[string]*unstructured.Unstructured
	hydrations map[string]*v1alpha1.Hydration
	folders    map[string]*ledger.Folder
	scanner    ledger.Scanner

	mu      sync.Mutex
	reads   int
	applied map[string]*v1alpha1.Hydration
	deleted map[string]bool
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newWorld has published some sites.
func newWorld(ctx context.Context, sites int, spec string) *world {
	w := &world{
		ctx: ctx, store: store.InMemory(), clock: testingclock.NewFakePassiveClock(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)),
		set:     &v1alpha1.PackageVariantSet{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "app", UID: "app"}},
		objects: map[string]*unstructured.Unstructured{}, hydrations: map[string]*v1alpha1.Hydration{},
		folders: map[string]*ledger.Folder{},
		repos: map[string]*v1alpha1.Repository{
			"blueprints": {ObjectMeta: metav1.ObjectMeta{Name: "blueprints"}},
			"fleet":      {ObjectMeta: metav1.ObjectMeta{Name: "fleet"}, Spec: v1alpha1.RepositorySpec{Deployment: true}},
		},
	}
	w.warm = w.newReconciler()
	w.editSet(setSpec + spec)
	w.offer("first")
	w.scan()
	for i := range sites {
		w.putObject(fmt.Sprint("s", i), "edge", "")
	}
	w.converge()
	return w
}

// converge writes what the set asks for, and publishes all sites once more.
func (w *world) converge() {
	for w.pass(w.warm); len(w.applied) > 0; w.pass(w.warm) {
		w.write()
	}
	w.publish(slices.Collect(maps.Keys(w.hydrations))...)
	w.set = w.pass(w.warm).set
}

func (w *world) newReconciler() *reconciler {
	c := interceptor.NewClient(nil, interceptor.Funcs{Get: w.get, List: w.list, Patch: w.patch, Delete: w.delete})
	return &reconciler{Reader: lookup.Reader{Cache: c, Store: w.store}, client: c, inputs: w, clock: w.clock}
}

func (w *world) get(_ context.Context, _ client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch o := into.(type) {
	case *v1alpha1.Repository:
		*o = *w.repos[key.Name]
		return nil
	case *v1alpha1.Hydration:
		if w.reads++; w.hydrations[key.Name] != nil {
			*o = *w.hydrations[key.Name]
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (w *world) list(_ context.Context, _ client.WithWatch, into client.ObjectList, _ ...client.ListOption) error {
	switch list := into.(type) {
	case *v1alpha1.RepositoryList:
		list.Items = []v1alpha1.Repository{*w.repos["blueprints"], *w.repos["fleet"]}
	case *v1alpha1.PackageVariantSetList:
		list.Items = []v1alpha1.PackageVariantSet{*w.set}
	case *v1alpha1.HydrationList:
		for _, h := range w.hydrations {
			list.Items, w.reads = append(list.Items, *h), w.reads+1
		}
	}
	return nil
}

func (w *world) patch(_ context.Context, _ client.WithWatch, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.applied[o.GetName()] = &v1alpha1.Hydration{}
	return json.Unmarshal(must(patch.Data(o)), w.applied[o.GetName()])
}

func (w *world) delete(_ context.Context, _ client.WithWatch, o client.Object, _ ...client.DeleteOption) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deleted[o.GetName()] = true
	return nil
}

func (w *world) List(context.Context, schema.GroupVersionKind, string) ([]*unstructured.Unstructured, error) {
	w.reads += len(w.objects)
	return slices.Collect(maps.Values(w.objects)), nil
}

func (w *world) Get(_ context.Context, _ schema.GroupVersionKind, _, name string) (*unstructured.Unstructured, error) {
	w.reads++
	return w.objects[name], nil
}

func (*world) Confirm(context.Context, schema.GroupVersionKind, string) error { return nil }

// outcome is all that a pass does.
type outcome struct {
	set     *v1alpha1.PackageVariantSet
	err     string
	applied map[string]*v1alpha1.Hydration
	deleted map[string]bool
}

func (w *world) pass(r *reconciler) outcome {
	w.reads, w.applied, w.deleted = 0, map[string]*v1alpha1.Hydration{}, map[string]bool{}
	set, key := w.set.DeepCopy(), client.ObjectKeyFromObject(w.set)
	resetPlan(&set.Status)
	err := r.sync(w.ctx, reconcile.Request{NamespacedName: key}, set)
	clear(r.cacheOf(key).writes) // A new reconciler could not know of those.
	for i := range set.Status.Conditions {
		set.Status.Conditions[i].LastTransitionTime = metav1.Time{}
	}
	return outcome{set, fmt.Sprint(err), w.applied, w.deleted}
}

// write carries out what the last pass has asked for.
func (w *world) write() {
	for name, h := range w.applied {
		h.Generation = 1
		if was := w.hydrations[name]; was != nil {
			h.Generation, h.Status, h.Spec.Suspend = was.Generation+1, was.Status, was.Spec.Suspend
		}
		w.putHydration(h)
	}
	for name := range w.deleted {
		w.deleteHydration(name)
	}
}

func (w *world) editSet(patch string) {
	w.set = w.set.DeepCopy()
	w.set.Generation++
	must(0, yaml.Unmarshal([]byte(patch), &w.set.Spec))
}

func (w *world) putObject(name, fleet, value string) {
	o := &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"value": value}}}
	o.SetName(name)
	o.SetLabels(map[string]string{"fleet": fleet})
	w.objects[name] = o
	w.warm.noteInput(inputs.Change{Kind: configMaps, Readers: "team", Objects: []*unstructured.Unstructured{o}})
}

func (w *world) putHydration(h *v1alpha1.Hydration) {
	w.hydrations[h.Name] = h
	w.warm.forHydration(w.ctx, h)
}

func (w *world) deleteHydration(name string) {
	w.warm.forHydration(w.ctx, w.hydrations[name])
	delete(w.hydrations, name)
}

// offer makes v2 another blueprint. v1 stays as it is.
func (w *world) offer(content string) {
	blobs := blob.Set{}
	repo := w.repos["blueprints"].DeepCopy()
	repo.Status.Catalog = &v1alpha1.CatalogStatus{Digest: blobs.AddJSON(catalog.Catalog{
		Origin: catalog.OriginOf(&repo.Spec),
		Sources: []catalog.Source{
			{Want: catalog.Want{Package: "app", Revision: "v1"}, Digest: blob.SumJSON("v1")},
			{Want: catalog.Want{Package: "app", Revision: "v2"}, Digest: blob.SumJSON(content)},
		},
	})}
	w.repos[repo.Name] = repo
	must(0, w.store.Put(w.ctx, blobs))
}

// scan stores the ledger of the folders.
func (w *world) scan() {
	blobs, l := blob.Set{}, &ledger.Ledger{}
	for _, path := range slices.Sorted(maps.Keys(w.folders)) {
		l.Folders = append(l.Folders, w.folders[path])
	}
	repo := w.repos["fleet"].DeepCopy()
	repo.Status.Ledger = &v1alpha1.LedgerStatus{Digest: w.scanner.Add(l, blobs)}
	w.repos[repo.Name] = repo
	must(0, w.store.Put(w.ctx, blobs))
}

// answer gives a Hydration a draft of its inputs as they are now.
func (w *world) answer(name string) *v1alpha1.Hydration {
	h := w.hydrations[name].DeepCopy()
	s := &h.Status
	s.ObservedGeneration, s.Phase, s.Sequence = h.Generation, v1alpha1.PhaseDrafted, s.Sequence+1
	s.Blueprint = must(w.warm.BlueprintDigest(w.ctx, "team", h.Spec.Upstream))
	s.Inputs.Kinds = []string{"v1/ConfigMap"}
	s.Inputs.Objects = recipe.Echo(&h.Spec, s.Inputs, func(_ schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		return w.objects[name], nil
	})
	s.Inputs.Folder = w.echo(h)
	s.Draft = &v1alpha1.DraftStatus{
		Digest: blob.SumJSON([]any{name, s.Sequence}), Repo: "fleet", Blueprint: blob.Short(s.Blueprint, v1alpha1.ShortDigest),
	}
	w.putHydration(h)
	return h
}

func (w *world) echo(h *v1alpha1.Hydration) string {
	l := &ledger.Ledger{}
	if f := w.folders[h.Spec.Downstream.Package]; f != nil {
		l.Folders = append(l.Folders, f)
	}
	return l.Echo(h.Spec.Downstream.Package)
}

// publish commits new drafts of some Hydrations.
func (w *world) publish(names ...string) {
	for _, name := range names {
		h := w.answer(name)
		s, path := &h.Status, h.Spec.Downstream.Package
		if h.Spec.State == v1alpha1.Absent {
			delete(w.folders, path)
			s.Phase, s.Published, s.Inputs.Folder = v1alpha1.PhaseRemoved, nil, ""
			continue
		}
		owner := lock.Owner{Namespace: "team", Name: name}
		f := &ledger.Folder{
			Path: path, Files: s.Draft.Digest,
			Lock: &lock.Stamp{Owner: owner, Package: path, Draft: s.Draft.Digest, Output: s.Draft.Digest},
			Record: ledger.Record{
				Set: "app", Package: "app", Revision: h.Spec.Upstream.Revision, Blueprint: s.Draft.Blueprint, Rollback: h.Pin() != nil,
			},
		}
		if len(s.History) > 0 {
			f.Lock.Previous.Commit = s.History[0].Commit
		}
		if r := w.set.Status.Rollout; r != nil {
			f.Record.Rollout = &lock.Rollout{Since: r.Since.Time}
		}
		w.folders[path] = f
		s.Phase, s.Inputs.Folder = v1alpha1.PhasePublished, w.echo(h)
		s.Published = &v1alpha1.PublishedStatus{Digest: s.Draft.Digest, Repo: "fleet", Output: f.Files}
		s.History = slices.Insert(s.History, 0, v1alpha1.Publication{
			Commit: s.Draft.Digest, Time: metav1.NewMicroTime(w.clock.Now()), Revision: f.Record.Revision, Blueprint: f.Record.Blueprint,
		})
	}
	w.scan()
	w.clock.SetTime(w.clock.Now().Add(time.Minute))
}
