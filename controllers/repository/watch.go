package repository

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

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
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

const (
	// workers are many, so that slow remotes hold up no other.
	workers = 1024
	// debounce lets a burst of releases or wants arrive, to be served by one pass.
	debounce = 200 * time.Millisecond
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the Repository reconciler to a manager.
func Setup(
	mgr manager.Manager, s *store.Store, clk clock.PassiveClock, watcher *inputs.Watcher, pool *worker.Pool,
	files serve.Options, webhookAddress string,
) error {
	r := &reconciler{
		clock:   clk,
		started: requeue.NewStart(clk),
		Reader:  lookup.Reader{Cache: mgr.GetClient(), Store: s},
		live:    mgr.GetAPIReader(),
		inputs:  watcher,
		workers: pool,
		status:  &conditions.Writer{Client: mgr.GetClient(), Stored: conditions.RecordChanges(mgr.GetEventRecorder(conditions.Reporter))},
	}
	r.remotes = &mirror.Remotes{Reader: r.Reader, Live: r.live, Flux: watcher.GetTrusted}
	files.Tracing = serve.Tracing{Workers: pool, Inputs: watcher, Live: r.live}
	if err := r.serve(mgr, files); err != nil {
		return err
	}
	r.images = newImageResolver(r.Reader, r.remotes)
	if err := r.images.setup(mgr); err != nil {
		return err
	}
	asked := builder.WithPredicates(requeue.Asked)
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.Repository{}, asked).
		Watches(&v1alpha1.Repository{}, handler.EnqueueRequestsFromMapFunc(r.neighbours), asked).
		Watches(&v1alpha1.PackageVariantSet{}, wake(r.askedBySet), builder.WithPredicates(predicate.Or(requeue.Asked, upstreamsChanged))).
		Watches(&v1alpha1.Hydration{}, wake(r.askedByHydration), builder.WithPredicates(predicate.Or(requeue.Asked, rollbackChanged))).
		Watches(&v1alpha1.Hydration{}, r.awaitedEvents(), builder.WithPredicates(answerChanged)).
		Watches(&v1alpha1.Approval{}, wake(r.releasedTo), builder.WithPredicates(releaseChanged, r.releaseHasNews())).
		Watches(&v1alpha1.Approval{}, r.wakeProposers(), builder.WithPredicates(releaseChanged)).
		Watches(&v1alpha1.PackageVariantSet{}, r.wakeProposers(), builder.WithPredicates(predicate.Or(requeue.Asked, stopChanged))).
		Watches(&v1alpha1.Hydration{}, r.wakeProposers(), builder.WithPredicates(requeue.Asked, hasNoSet)).
		WatchesRawSource(source.Func(r.fluxChanges)).
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error {
			r.queue = q
			return nil
		})).
		WatchesRawSource(r.images.repositoriesDue.source(0)).
		WatchesRawSource(requeue.AfterDrop(s, r.Cache, &v1alpha1.RepositoryList{}, requeue.Itself)).
		WatchesRawSource(r.started.Source()).
		WatchesRawSource(r.listen(mgr, webhookAddress)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: requeue.Backoff[reconcile.Request]()}).
		Complete(r)
}

// wake enqueues the Repositories that a new or changed object names.
func wake[T client.Object](names func(context.Context, T) []string) handler.EventHandler {
	add := func(ctx context.Context, o client.Object, q queue) {
		typed, _ := o.(T)
		for _, name := range names(ctx, typed) {
			q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: o.GetNamespace(), Name: name}}, debounce)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			if !e.IsInInitialList {
				add(ctx, e.Object, q)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, e.ObjectNew, q) },
	}
}

// wakeProposers enqueues the Repositories of a namespace that have a pull request which is not merged.
// Unlike a push, that has to hear of all that takes a release away.
func (r *reconciler) wakeProposers() handler.EventHandler {
	add := func(ctx context.Context, o client.Object, q queue) {
		repos, _ := r.Repositories(ctx, o.GetNamespace()) // On failure, the next poll finds it.
		for _, repo := range repos {
			if slices.ContainsFunc(repo.Status.PullRequests, func(pr v1alpha1.PullRequestStatus) bool { return !pr.State.IsMerged() }) {
				q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(repo)}, debounce)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { add(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, e.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, e.Object, q) },
	}
}

// neighbours follows an overlap of two Repositories, as it starts and ends.
func (r *reconciler) neighbours(ctx context.Context, o client.Object) []reconcile.Request {
	repo, _ := o.(*v1alpha1.Repository)
	others, _ := r.remotes.Overlapping(ctx, repo) // On failure, the next poll finds it.
	var requests []reconcile.Request
	for _, other := range others {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(other)})
	}
	return requests
}

// changed lets through the updates in which one part of an object differs.
func changed[T client.Object](part func(T) any) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		was, _ := e.ObjectOld.(T)
		is, _ := e.ObjectNew.(T)
		return !reflect.DeepEqual(part(was), part(is))
	}}
}

var (
	upstreamsChanged = changed(func(s *v1alpha1.PackageVariantSet) any { return s.Status.Upstreams })
	rollbackChanged  = changed(func(h *v1alpha1.Hydration) any { return h.Status.Rollback })
	releaseChanged   = changed(func(a *v1alpha1.Approval) any { return a.Status.Release })
	stopChanged      = changed(func(s *v1alpha1.PackageVariantSet) any { return s.Status.Rollout != nil && s.Status.Rollout.Stopped })
	hasNoSet         = predicate.NewPredicateFuncs(func(o client.Object) bool { return o.GetLabels()[v1alpha1.SetLabel] == "" })
)

// askedBySet also names the Repositories that the set may publish to, since only it knows which those are.
// A rollback can need the history of its folders, and a tag that is behind keeps to its windows.
func (r *reconciler) askedBySet(ctx context.Context, set *v1alpha1.PackageVariantSet) []string {
	names := set.Sources()
	repos, _ := r.Repositories(ctx, set.Namespace) // On failure, the next poll finds it.
	for name, repo := range repos {
		if behind := repo.Status.Artifacts != nil && repo.Status.Artifacts.Behind > 0; behind || set.Spec.Rollback != nil {
			names = append(names, name)
		}
	}
	return names
}

// askedByHydration names only the Repositories that owe an answer, so that a
// fleet's children cost no poll.
func (r *reconciler) askedByHydration(ctx context.Context, h *v1alpha1.Hydration) []string {
	var names []string
	source, _, _ := r.Source(ctx, h.Namespace, h.Spec.Upstream)
	requested := h.Annotations[v1alpha1.ReconcileRequestAnnotation] != h.Status.LastHandledReconcileAt
	if requested || source.Want != catalog.WantOf(h.Spec.Upstream) {
		names = append(names, h.Spec.Upstream.Repo)
	}
	to := h.Spec.Downstream
	l, err := r.LedgerOf(ctx, h.Namespace, to.Repo)
	if h.Spec.AdoptionPolicy == v1alpha1.AdoptExisting && (err != nil || l.ForeignFile(to.Package) != "") {
		names = append(names, to.Repo)
	}
	f := l.PublishedBy(h)
	// A folder's site is in the Hydration's spec alone, so another one makes no commit that would bring a pass.
	mirrored := r.Delivery(ctx, h)
	if h.Status.Rollback != nil || h.Spec.AsBlueprint != nil || f != nil && (draft.LacksHistory(h, f) || mirrored.Unlisted(h)) {
		names = append(names, h.Spec.Downstream.Repo)
	}
	return names
}

func (r *reconciler) releasedTo(ctx context.Context, a *v1alpha1.Approval) []string {
	release, err := r.Release(ctx, a)
	if err != nil {
		repos, _ := r.Repositories(ctx, a.Namespace) // Failing both, the next poll finds it.
		return slices.Collect(maps.Keys(repos))
	}
	return slices.Collect(maps.Keys(release.Drafts))
}

// releaseHasNews leaves out the updates that only count a push. A fleet takes minutes to report
// one, and each pass meanwhile would poll the remote and look at every site.
func (r *reconciler) releaseHasNews() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		was, _ := e.ObjectOld.(*v1alpha1.Approval)
		is, _ := e.ObjectNew.(*v1alpha1.Approval)
		if was.Status.Counts == nil || is.Status.Counts == nil {
			return true
		}
		before, errBefore := r.Release(context.Background(), was)
		after, errAfter := r.Release(context.Background(), is)
		return errBefore != nil || errAfter != nil || !after.Follows(before, int(is.Status.Counts.Published-was.Status.Counts.Published))
	}}
}
