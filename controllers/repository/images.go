package repository

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
)

// longDebounce is how long a change that no site waits for may go unseen.
const longDebounce = 2 * time.Second

// imageResolver finds the digests of images for the Repository reconciler, which alone
// writes them to a status. It works outside that reconciler's passes, because a set can
// span Repositories and a registry can hang. It has two queues: one of scopes, which
// decides what to ask, and one of lookups, which asks.
type imageResolver struct {
	lookup.Reader
	remotes *mirror.Remotes
	// states holds each decided scope's *scopeState. It can be dropped at any time,
	// since statuses and locks hold every digest.
	states sync.Map
	// retries spaces out the tries of a lookup that fails.
	retries workqueue.TypedRateLimiter[imageLookup]

	scopesDue       trigger[scope]
	lookupsDue      trigger[imageLookup]
	repositoriesDue trigger[reconcile.Request]
}

func newImageResolver(reader lookup.Reader, remotes *mirror.Remotes) *imageResolver {
	return &imageResolver{
		Reader: reader, remotes: remotes, retries: requeue.Backoff[imageLookup](),
		scopesDue: make(trigger[scope]), lookupsDue: make(trigger[imageLookup]), repositoriesDue: make(trigger[reconcile.Request]),
	}
}

func (v *imageResolver) setup(mgr manager.Manager) error {
	scopes := builder.TypedControllerManagedBy[scope](mgr).
		Named("imagescope").
		WatchesRawSource(source.TypedKind(mgr.GetCache(), &v1alpha1.Hydration{}, hydrationScopes())).
		WatchesRawSource(source.TypedKind(mgr.GetCache(), &v1alpha1.Repository{}, v.repositoryScopes())).
		WatchesRawSource(v.scopesDue.source(debounce)).
		WithOptions(controller.TypedOptions[scope]{RateLimiter: requeue.Backoff[scope]()})
	lookups := builder.TypedControllerManagedBy[imageLookup](mgr).
		Named("imagelookup").
		WatchesRawSource(v.lookupsDue.source(0)).
		WithOptions(controller.TypedOptions[imageLookup]{MaxConcurrentReconciles: workers})
	return errors.Join(
		scopes.Complete(reconcile.TypedFunc[scope](v.reconcileScope)),
		lookups.Complete(reconcile.TypedFunc[imageLookup](v.reconcileLookup)),
	)
}

type scopeQueue = workqueue.TypedRateLimitingInterface[scope]

// hydrationScopes follows what Hydrations ask about their images.
func hydrationScopes() handler.TypedEventHandler[*v1alpha1.Hydration, scope] {
	add := func(q scopeQueue, h *v1alpha1.Hydration, delay time.Duration) {
		if h.Spec.Images == nil {
			return
		}
		if h.Status.Images != nil && slices.ContainsFunc(h.Status.Images.Pins, func(p images.Ref) bool { return p.Digest == "" }) {
			delay = debounce // The site is waiting.
		}
		q.AddAfter(scope{h.Namespace, images.ScopeOf(h)}, delay)
	}
	return handler.TypedFuncs[*v1alpha1.Hydration, scope]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[*v1alpha1.Hydration], q scopeQueue) {
			delay := longDebounce // A new site has asked nothing yet.
			if e.IsInInitialList {
				delay = debounce
			}
			add(q, e.Object, delay)
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[*v1alpha1.Hydration], q scopeQueue) {
			add(q, e.Object, longDebounce)
		},
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[*v1alpha1.Hydration], q scopeQueue) {
			was, is := e.ObjectOld, e.ObjectNew
			sameSpec := was.Generation == is.Generation && images.ScopeOf(was) == images.ScopeOf(is)
			if !sameSpec || !reflect.DeepEqual(was.Status.Images, is.Status.Images) {
				add(q, was, longDebounce)
				add(q, is, longDebounce)
			}
		},
	}
}

// repositoryScopes follows the Repositories' credentials, requests and ledgers.
func (v *imageResolver) repositoryScopes() handler.TypedEventHandler[*v1alpha1.Repository, scope] {
	add := func(ctx context.Context, q scopeQueue, repo *v1alpha1.Repository) {
		scopes, _ := v.scopesOf(ctx, repo) // A cache's index does not fail.
		for s := range scopes {
			q.AddAfter(scope{repo.Namespace, s}, longDebounce)
		}
	}
	return handler.TypedFuncs[*v1alpha1.Repository, scope]{
		CreateFunc: func(ctx context.Context, e event.TypedCreateEvent[*v1alpha1.Repository], q scopeQueue) {
			add(ctx, q, e.Object)
		},
		DeleteFunc: func(ctx context.Context, e event.TypedDeleteEvent[*v1alpha1.Repository], q scopeQueue) {
			add(ctx, q, e.Object)
		},
		UpdateFunc: func(ctx context.Context, e event.TypedUpdateEvent[*v1alpha1.Repository], q scopeQueue) {
			add(ctx, q, e.ObjectNew)
		},
	}
}

// scopesOf returns the scopes that pin images, and publish to repo.
func (v *imageResolver) scopesOf(ctx context.Context, repo *v1alpha1.Repository) (map[images.Scope]bool, error) {
	hydrations, err := index.Hydrations(ctx, v.Cache, repo.Namespace, index.ByDownstream, repo.Name)
	scopes := map[images.Scope]bool{}
	for _, h := range hydrations {
		if h.Spec.Images != nil && h.Spec.Downstream.Repo == repo.Name {
			scopes[images.ScopeOf(h)] = true
		}
	}
	return scopes, err
}

// syncImages names in repo's status the answers for all that publish to it. It needs no
// remote, so a Git outage keeps none of a set's sites on an old digest.
func (r *reconciler) syncImages(ctx context.Context, repo *v1alpha1.Repository) error {
	scopes, err := r.images.scopesOf(ctx, repo)
	if err != nil {
		return err
	}
	if len(scopes) == 0 || !repo.Spec.Deployment {
		repo.Status.Images = nil
		return nil
	}
	pages := map[images.Scope]images.Page{}
	for s := range scopes {
		if state := r.images.stateOf(scope{repo.Namespace, s}); state != nil {
			pages[s] = state.current().page
			continue
		}
		// What was said before stands, until the resolver brings another pass.
		previous, err := r.Images(ctx, repo)
		if errors.Is(err, blob.ErrMissing) {
			return nil
		} else if err != nil {
			return err
		}
		pages[s] = previous.Page(s)
	}
	blobs := blob.Set{}
	resolved, status := images.NewResolved(pages)
	status.Digest = blobs.AddJSON(resolved)
	if stored, _ := r.Store.Has(ctx, status.Digest); !stored {
		if err := r.Store.Put(ctx, blobs); err != nil {
			return err
		}
	}
	repo.Status.Images = &status
	return nil
}

// trigger lets one controller add a request to another's queue.
type trigger[Request comparable] chan event.TypedGenericEvent[Request]

// source adds each request to a controller's queue after a delay.
func (t trigger[Request]) source(delay time.Duration) source.TypedSource[Request] {
	return source.TypedChannel(t, handler.TypedFuncs[Request, Request]{
		GenericFunc: func(_ context.Context, e event.TypedGenericEvent[Request], q workqueue.TypedRateLimitingInterface[Request]) {
			q.AddAfter(e.Object, delay)
		},
	})
}

func (t trigger[Request]) send(ctx context.Context, req Request) {
	select {
	case t <- event.TypedGenericEvent[Request]{Object: req}:
	case <-ctx.Done():
	}
}
