package packagevariantset

import (
	"context"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/store"
)

const workers = 4

// Setup adds the PackageVariantSet reconciler to a manager.
func Setup(mgr manager.Manager, s *store.Store, clk clock.PassiveClock, watcher *inputs.Watcher) error {
	r := &reconciler{
		clock:   clk,
		started: requeue.NewStart(clk),
		Reader:  lookup.Reader{Cache: mgr.GetClient(), Store: s},
		client:  mgr.GetClient(),
		status:  &conditions.Writer{Client: mgr.GetClient()},
		inputs:  watcher,
	}
	r.clusters = lookup.Clusters{Reader: r.Reader, Report: watcher.Health, Started: r.started, Clock: clk}
	if err := r.notifier.setUp(mgr, r.status); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.PackageVariantSet{}, builder.WithPredicates(requeue.Asked)).
		Watches(&v1alpha1.PackageVariantSet{}, requeue.Handler(&r.pacer, r.forRelated)).
		Watches(&v1alpha1.PackageVariantSet{}, requeue.Handler(&r.pacer, r.forSiblings)).
		Watches(&v1alpha1.PackageVariantSet{}, requeue.Handler(&r.pacer, r.forNamespace), builder.WithPredicates(requeue.Asked)).
		Watches(&v1alpha1.Hydration{}, requeue.Handler(&r.pacer, r.forHydration)).
		Watches(&v1alpha1.Approval{}, requeue.Handler(&r.pacer, r.forApproval)).
		Watches(&v1alpha1.Repository{}, requeue.Handler(&r.pacer, r.forNamespace)).
		WatchesRawSource(source.Func(func(ctx context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			watcher.Subscribe(func(change inputs.Change) {
				r.noteInput(change)
				for _, req := range append(r.forInput(change), r.forReaders(ctx, change)...) {
					r.pacer.Add(q, req)
				}
			})
			return nil
		})).
		WatchesRawSource(requeue.AfterDrop(s, r.Cache, &v1alpha1.PackageVariantSetList{}, requeue.Itself)).
		WatchesRawSource(r.started.Source()).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: requeue.Backoff[reconcile.Request]()}).
		Complete(r)
}

func named(namespace, name string) []reconcile.Request {
	if name == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

// forHydration also notes the event for the pass that it asks for.
func (r *reconciler) forHydration(_ context.Context, h *v1alpha1.Hydration) []reconcile.Request {
	if cache := r.cacheOf(client.ObjectKey{Namespace: h.Namespace, Name: h.OwningSet()}); cache != nil {
		cache.journal.noteHydration(h.Name)
	}
	return named(h.Namespace, h.OwningSet())
}

// noteInput tells all sets of a namespace, since only a pass knows which objects their sites read.
func (r *reconciler) noteInput(change inputs.Change) {
	for cache := range r.cachesIn(change.Readers) {
		switch {
		case change.Report:
		case len(change.Objects) == 0:
			cache.journal.noteAll()
		default:
			cache.journal.noteInput(objectKey{change.Kind, change.Objects[0].GetName()})
		}
	}
}

func (r *reconciler) forApproval(ctx context.Context, a *v1alpha1.Approval) []reconcile.Request {
	return named(a.Namespace, r.setOf(ctx, a))
}

// setOf returns the set that an Approval's subject is or belongs to, or "".
func (r *reconciler) setOf(ctx context.Context, a *v1alpha1.Approval) string {
	if a.Spec.Subject.Kind == v1alpha1.PackageVariantSetKind {
		return a.Spec.Subject.Name
	}
	if h := r.HydrationsByName(ctx, a.Namespace)(a.Spec.Subject.Name); h != nil {
		return h.OwningSet()
	}
	return ""
}

// forNamespace wakes all sets of a namespace. An expression can name any Repository, and
// another set's spec can close a cycle, or by its end leave folders to take over.
func (r *reconciler) forNamespace(_ context.Context, o client.Object) (requests []reconcile.Request) {
	for cache := range r.cachesIn(o.GetNamespace()) {
		requests = append(requests, reconcile.Request{NamespacedName: cache.key})
	}
	return requests
}

// forSiblings wakes the sets that were split from the same one, since a failure in one of them stops the others.
func (r *reconciler) forSiblings(ctx context.Context, set *v1alpha1.PackageVariantSet) (requests []reconcile.Request) {
	if len(set.Status.FormerNames) == 0 {
		return nil
	}
	all, _ := r.Sets(ctx, set.Namespace) // On failure, their next passes find it.
	for i := range all {
		if other := &all[i]; other.Name != set.Name && sets.New(other.Status.FormerNames...).HasAny(set.Status.FormerNames...) {
			requests = append(requests, named(set.Namespace, other.Name)...)
		}
	}
	return requests
}

// forRelated keeps a set's message current about what its drafts wait for.
func (r *reconciler) forRelated(ctx context.Context, set *v1alpha1.PackageVariantSet) (requests []reconcile.Request) {
	for _, name := range r.Related(ctx, set.Namespace, set.Name) {
		requests = append(requests, named(set.Namespace, name)...)
	}
	return requests
}

func (r *reconciler) forInput(change inputs.Change) (requests []reconcile.Request) {
	for cache := range r.cachesIn(change.Readers) {
		selects := func(o *unstructured.Unstructured) bool { return cache.program.Selects(change.Kind, o) }
		if slices.ContainsFunc(change.Objects, selects) || len(change.Objects) == 0 && slices.Contains(cache.program.Kinds(), change.Kind) {
			requests = append(requests, reconcile.Request{NamespacedName: cache.key})
		}
	}
	return requests
}

// forReaders takes a plan away as soon as an object changes that its sites read, and not
// only once the first of them has answered.
func (r *reconciler) forReaders(ctx context.Context, change inputs.Change) []reconcile.Request {
	if len(change.Objects) == 0 {
		return nil
	}
	name := change.Objects[0].GetName()
	readers, _ := index.Hydrations(ctx, r.Cache, change.Readers, index.ByInput, name) // Their answers wake the set too.
	owners := sets.New[reconcile.Request]()
	for _, h := range readers {
		owners.Insert(named(h.Namespace, h.OwningSet())...)
	}
	return owners.UnsortedList()
}

// cachesIn returns those of a namespace. A set that has none yet has not read anything, so it cannot miss an event.
func (r *reconciler) cachesIn(namespace string) iter.Seq[*expansionCache] {
	return func(yield func(*expansionCache) bool) {
		for _, stored := range r.caches.Range {
			if cache, _ := stored.(*expansionCache); cache.key.Namespace == namespace && !yield(cache) {
				return
			}
		}
	}
}
