package hydration

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/hydrate"
	"github.com/sluice-gitops/sluice/internal/testbed/fakecache"
)

// recorder notes every request, also a repeated one.
type recorder struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	names []string
}

func (q *recorder) Add(req reconcile.Request) { q.names = append(q.names, req.Name) }

func (q *recorder) expect(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(q.names))); diff != "" {
		t.Errorf("the wrong Hydrations get a pass:\n%s", diff)
	}
}

// inSite returns one of the set "app" that has nothing to wait for.
func inSite(name string) *v1alpha1.Hydration {
	h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, ResourceVersion: "1"}}
	h.Labels = map[string]string{v1alpha1.SetLabel: "app"}
	h.Spec.Downstream = v1alpha1.Downstream{Repo: "fleet", Package: "site/" + name}
	return h
}

// newReconciler has "running" in the middle of a pass, and has written a status of "written" that the cache lacks.
// Both are like the template.
func newReconciler(t *testing.T, blobs blob.Set, template func(string) *v1alpha1.Hydration, others ...client.Object) *reconciler {
	t.Helper()
	running, written := template("running"), template("written")
	cache := fakecache.New(append(others, running, written)...)
	server := fake.NewClientBuilder().WithScheme(cache.Scheme()).WithObjects(written).WithStatusSubresource(written).Build()
	r := &reconciler{Reader: lookup.Reader{Cache: cache, Store: store.InMemory()}, status: &conditions.Writer{Client: server}}
	r.drafter = hydrate.NewDrafter(r.Reader, nil, nil)
	r.unstored.Store(client.ObjectKeyFromObject(running), true)
	next := written.DeepCopy()
	next.Status.Sequence++
	if err := r.status.Write(t.Context(), written, next); err != nil {
		t.Fatal(err)
	}
	if err := r.Store.Put(t.Context(), blobs); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestNewDraftWakesOnlyTheNeighboursThatItMayReach(t *testing.T) {
	const (
		plain = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
		crd   = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.example.com}\n" +
			"spec: {group: example.com, names: {kind: A}, scope: Namespaced}\n"
	)
	for name, c := range map[string]struct {
		object   string
		overlaps []v1alpha1.Overlap
		want     []string
	}{
		"an object of its own": {object: plain},
		"a CRD":                {object: crd, want: []string{"running", "waiting", "written"}},
		"another's object": {
			object: plain, overlaps: []v1alpha1.Overlap{{Path: "site/waiting"}}, want: []string{"new", "running", "waiting", "written"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			blobs, before, after, waiting := blob.Set{}, inSite("new"), inSite("new"), inSite("waiting")
			output := blobs.AddFiles(tree.Files{"a.yaml": []byte(c.object)})
			after.Status.Draft = &v1alpha1.DraftStatus{Digest: blobs.AddJSON(draft.Draft{Write: &draft.Write{Output: output}})}
			after.Status.Overlaps = c.overlaps
			waiting.Status.Draft = &v1alpha1.DraftStatus{Digest: blob.Sum(nil)}
			r, q := newReconciler(t, blobs, inSite, after, waiting, inSite("published")), &recorder{}
			r.neighbourEvents().Update(t.Context(), event.TypedUpdateEvent[*v1alpha1.Hydration]{ObjectOld: before, ObjectNew: after}, q)
			q.expect(t, c.want...)
		})
	}
}

func TestNewDigestWakesOnlyTheSitesThatMayHaveItsImage(t *testing.T) {
	pin := func(tag, content string) images.Ref {
		return images.Ref{Name: "registry.example.com/app", Tag: tag, Digest: blob.Sum([]byte(content))}
	}
	pinning := func(name, tag string) *v1alpha1.Hydration {
		h := inSite(name)
		h.Spec.Images, h.Status.Images = &v1alpha1.Images{}, &v1alpha1.ImagesStatus{Pins: []images.Ref{pin(tag, "first")}}
		return h
	}
	blobs, moved := blob.Set{}, pinning("moved", "2")
	answering := func(content string) *v1alpha1.Repository {
		page := images.Page{{Ref: pin("1", "first")}, {Ref: pin("2", content)}}
		resolved, status := images.NewResolved(map[images.Scope]images.Page{images.ScopeOf(moved): page})
		status.Digest = blobs.AddJSON(resolved)
		return &v1alpha1.Repository{ObjectMeta: metav1.ObjectMeta{Name: "fleet"}, Status: v1alpha1.RepositoryStatus{Images: &status}}
	}
	was, is := answering("first"), answering("second")
	onFirstTag := func(name string) *v1alpha1.Hydration { return pinning(name, "1") }
	r, q := newReconciler(t, blobs, onFirstTag, moved, onFirstTag("same"), inSite("unpinned")), &recorder{}
	r.imagesChanged(t.Context(), r.waker(q, "ns"), was, is)
	q.expect(t, "moved", "running", "written")
}

func TestOneEventBringsOnePass(t *testing.T) {
	r, q := newReconciler(t, nil, inSite), &recorder{}
	w := r.waker(q, "ns")
	w.by(t.Context(), index.ByDownstream, "fleet", nil)
	w.overlapping(t.Context(), "fleet", "site")
	w.wake(client.ObjectKey{Namespace: "ns", Name: "running"})
	q.expect(t, "running", "written")
}
