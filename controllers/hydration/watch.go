package hydration

import (
	"context"
	"path"
	"reflect"
	"slices"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/hydrate"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

// Reconciles mostly wait for the API server. One group gets only some of them, since
// all of its own may be waiting for a render that does not end.
const (
	maxReconciles      = 32
	maxGroupReconciles = 8
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the Hydration reconciler to a manager. It receives clusters' events
// at healthAddress, unless that is "".
func Setup(
	mgr manager.Manager, s *store.Store, clk clock.PassiveClock, watcher *inputs.Watcher, pool *worker.Pool, healthAddress string,
) error {
	reader := lookup.Reader{Cache: mgr.GetClient(), Store: s}
	drafter := hydrate.NewDrafter(reader, watcher, pool)
	drafter.Clock = clk
	drafter.Live = mgr.GetAPIReader()
	r := &reconciler{
		clock:   clk,
		started: requeue.NewStart(clk),
		Reader:  reader,
		status:  &conditions.Writer{Client: mgr.GetClient(), Stored: conditions.RecordChanges(mgr.GetEventRecorder(conditions.Reporter))},
		inputs:  watcher, drafter: drafter,
	}
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.Hydration{}, builder.WithPredicates(requeue.Asked, r.cancelRenders())).
		Watches(&v1alpha1.PackageVariantSet{}, handler.Funcs{DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
			drafter.CancelSet(e.Object)
		}}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &v1alpha1.Hydration{}, r.rivalEvents())).
		WatchesRawSource(source.Kind(mgr.GetCache(), &v1alpha1.Hydration{}, r.neighbourEvents())).
		WatchesRawSource(source.Kind(mgr.GetCache(), &v1alpha1.Hydration{}, r.healthEvents())).
		WatchesRawSource(source.Kind(mgr.GetCache(), &v1alpha1.Repository{}, r.repositoryEvents())).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			watcher.Subscribe(func(change inputs.Change) { r.inputChanged(ctx, q, change) })
			return nil
		})).
		WatchesRawSource(requeue.AfterDrop(s, r.Cache, &v1alpha1.HydrationList{}, requeue.Itself)).
		WatchesRawSource(r.started.Source()).
		WatchesRawSource(r.listen(mgr, healthAddress)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: maxReconciles,
			RateLimiter:             requeue.Backoff[reconcile.Request](),
			NewQueue:                requeue.FairQueue(r.groupOf, maxGroupReconciles),
		}).
		Complete(r)
}

func (r *reconciler) groupOf(req reconcile.Request) hydrate.Group {
	h, err := index.Get[v1alpha1.Hydration](context.Background(), r.Cache, req.NamespacedName)
	if err != nil {
		return hydrate.Group{} // Any turn will do for one that is gone.
	}
	return hydrate.GroupOf(h)
}

// cancelRenders ends a Hydration's render before an event queues its next pass. It lets
// every event through, so it belongs behind the predicates that choose them.
func (r *reconciler) cancelRenders() predicate.Predicate {
	cancel := func(o client.Object) bool {
		r.drafter.Cancel(client.ObjectKeyFromObject(o))
		return true
	}
	return predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool { return cancel(e.ObjectNew) },
		DeleteFunc: func(e event.DeleteEvent) bool { return cancel(e.Object) },
	}
}

// rivalEvents wakes the other side of a path conflict, as it starts and ends.
func (r *reconciler) rivalEvents() handler.TypedEventHandler[*v1alpha1.Hydration, reconcile.Request] {
	wake := func(ctx context.Context, q queue, h *v1alpha1.Hydration) {
		w, to := r.waker(q, h.Namespace), h.Spec.Downstream
		w.overlapping(ctx, to.Repo, to.Package)
		// A folder can have another owner than the Hydration that wants it.
		l, err := r.LedgerOf(ctx, h.Namespace, to.Repo)
		if err != nil {
			return
		}
		if f := l.Folder(to.Package); f != nil && f.Lock != nil {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKey(f.Lock.Owner)})
		}
		for _, f := range l.OwnedBy(draft.OwnerOf(h)) {
			w.overlapping(ctx, to.Repo, f.Path)
		}
	}
	return handler.TypedFuncs[*v1alpha1.Hydration, reconcile.Request]{
		CreateFunc: func(ctx context.Context, e event.TypedCreateEvent[*v1alpha1.Hydration], q queue) {
			if !e.IsInInitialList {
				wake(ctx, q, e.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.TypedUpdateEvent[*v1alpha1.Hydration], q queue) {
			if was, is := e.ObjectOld.Spec, e.ObjectNew.Spec; was.Downstream != is.Downstream || was.State != is.State {
				wake(ctx, q, e.ObjectOld)
				wake(ctx, q, e.ObjectNew)
			}
		},
		DeleteFunc: func(ctx context.Context, e event.TypedDeleteEvent[*v1alpha1.Hydration], q queue) {
			wake(ctx, q, e.Object)
		},
	}
}

func (r *reconciler) repositoryEvents() handler.TypedEventHandler[*v1alpha1.Repository, reconcile.Request] {
	all := func(ctx context.Context, q queue, repo *v1alpha1.Repository) {
		w := r.waker(q, repo.Namespace)
		w.by(ctx, index.ByUpstream, repo.Name, nil)
		w.by(ctx, index.ByDownstream, repo.Name, nil)
	}
	return handler.TypedFuncs[*v1alpha1.Repository, reconcile.Request]{
		CreateFunc: func(ctx context.Context, e event.TypedCreateEvent[*v1alpha1.Repository], q queue) {
			all(ctx, q, e.Object)
		},
		DeleteFunc: func(ctx context.Context, e event.TypedDeleteEvent[*v1alpha1.Repository], q queue) {
			all(ctx, q, e.Object)
		},
		UpdateFunc: func(ctx context.Context, e event.TypedUpdateEvent[*v1alpha1.Repository], q queue) {
			was, is := e.ObjectOld, e.ObjectNew
			if was.Generation != is.Generation || was.Status.ObservedGeneration != is.Status.ObservedGeneration ||
				was.Status.Unread != is.Status.Unread || was.Status.Stalled() != is.Status.Stalled() ||
				!reflect.DeepEqual(was.Status.Encryption, is.Status.Encryption) {
				all(ctx, q, is)
				return
			}
			w := r.waker(q, is.Namespace)
			r.catalogChanged(ctx, w, was, is)
			r.ledgerChanged(ctx, w, was, is)
			r.imagesChanged(ctx, w, was, is)
			r.artifactsChanged(ctx, w, was, is)
		},
	}
}

// catalogChanged wakes the Hydrations whose blueprint has changed, or all of
// them if that cannot be told.
func (r *reconciler) catalogChanged(ctx context.Context, w waker, was, is *v1alpha1.Repository) {
	if is.Status.Catalog == nil || was.Status.Catalog != nil && was.Status.Catalog.Digest == is.Status.Catalog.Digest {
		return
	}
	var keep func(*v1alpha1.Hydration) bool
	before, errBefore := r.Catalog(ctx, was)
	after, errAfter := r.Catalog(ctx, is)
	if errBefore == nil && errAfter == nil {
		changed := catalog.Changes(before, after)
		keep = func(h *v1alpha1.Hydration) bool { return slices.Contains(changed, catalog.WantOf(h.Spec.Upstream)) }
	}
	w.by(ctx, index.ByUpstream, is.Name, keep)
}

// ledgerChanged wakes the Hydrations whose folder in Git has changed, or all of them if
// that cannot be told.
func (r *reconciler) ledgerChanged(ctx context.Context, w waker, was, is *v1alpha1.Repository) {
	if is.Status.Ledger == nil || was.Status.Ledger != nil && was.Status.Ledger.Digest == is.Status.Ledger.Digest {
		return
	}
	before, errBefore := r.Ledger(ctx, was)
	after, errAfter := r.Ledger(ctx, is)
	if errBefore != nil || errAfter != nil || before.Rules != after.Rules {
		w.by(ctx, index.ByDownstream, is.Name, nil)
		return
	}
	// A new tip can be the one that a site has reported, or that a rollback
	// wants. A blueprint's tags are in no folder.
	w.by(ctx, index.ByDownstream, is.Name, func(h *v1alpha1.Hydration) bool {
		recalled := after.Recalled != before.Recalled && after.Recalled != "" && len(h.Status.History) <= 1
		return h.Pin() != nil || h.Spec.AsBlueprint != nil || recalled || r.deliveryMoves(ctx, h)
	})
	paths, owners := ledger.Changes(before, after)
	hasRules := lookup.ValidationEcho(is, after) != ""
	// The files of one folder all have the same neighbours.
	swept := map[string]bool{}
	for _, name := range paths {
		w.overlapping(ctx, is.Name, name)
		if reached := r.reachedByCommit(ctx, before, after, name, hasRules); reached != nil {
			w.around(ctx, is.Name, name, reached)
		} else if dir := path.Dir(name); !swept[dir] {
			swept[dir] = true
			w.around(ctx, is.Name, name, r.concerned)
		}
	}
	for _, owner := range owners {
		if owner.Namespace == is.Namespace {
			w.wake(client.ObjectKey(owner))
		}
	}
}

func (r *reconciler) inputChanged(ctx context.Context, q queue, change inputs.Change) {
	name := index.AnyInput
	if len(change.Objects) > 0 {
		name = change.Objects[0].GetName()
	}
	var keep func(*v1alpha1.Hydration) bool
	// A site reports each commit of its branch, and that is news for few of its packages.
	if change.Report && len(change.Objects) > 0 {
		keep = func(h *v1alpha1.Hydration) bool { return r.deliveryMoves(ctx, h) }
	}
	r.waker(q, change.Readers).by(ctx, index.ByInput, name, keep)
}
