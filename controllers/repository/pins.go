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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// leisure is how long a change that no site waits for may go unseen.
const leisure = 2 * time.Second

// scope is a set, or a lone Hydration.
type scope struct {
	namespace string
	images.Scope
}

// pinboard is where the passes meet the resolver. Pins are decided by scope and
// outside any pass: a set can span Repositories, and a registry can hang.
type pinboard struct {
	// due holds the scopes to decide again.
	due workqueue.TypedDelayingInterface[scope]
	// pages holds each decided scope's pins.Page.
	pages sync.Map
}

// syncPins names the answers for all that publish to repo. It needs no remote,
// so a Git outage keeps none of a set's sites on an old pin.
func (r *reconciler) syncPins(ctx context.Context, repo *v1alpha1.Repository) error {
	hydrations, err := index.Hydrations(ctx, r.Cache, repo.Namespace, index.ByDownstream, repo.Name)
	if err != nil {
		return err
	}
	pages := map[images.Scope]images.Page{}
	for _, h := range hydrations {
		if h.Spec.Images != nil && h.Spec.Downstream.Repo == repo.Name && repo.Spec.Deployment {
			pages[images.ScopeOf(h)] = nil
		}
	}
	if len(pages) == 0 {
		repo.Status.Images = nil
		return nil
	}
	for s := range pages {
		r.pinboard.due.AddAfter(scope{repo.Namespace, s}, leisure)
		if page, decided := r.pinboard.pages.Load(scope{repo.Namespace, s}); decided {
			pages[s], _ = page.(images.Page)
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
	book, status := images.NewResolved(pages)
	status.Digest = blobs.AddJSON(book)
	if stored, _ := r.Store.Has(ctx, status.Digest); !stored {
		if err := r.Store.Put(ctx, blobs); err != nil {
			return err
		}
	}
	repo.Status.Images = &status
	return nil
}

// watchImages starts the resolver, and tells it what the Hydrations ask.
func (r *reconciler) watchImages(b *builder.Builder) *builder.Builder {
	r.pinboard.due = workqueue.NewTypedDelayingQueue[scope]()
	note := func(o client.Object, delay time.Duration) {
		h, _ := o.(*v1alpha1.Hydration)
		if h.Spec.Images == nil {
			return
		}
		if summary := h.Status.Images; summary != nil && slices.ContainsFunc(summary.Pins, func(p images.Ref) bool { return p.Digest == "" }) {
			delay = 0
		}
		r.pinboard.due.AddAfter(scope{h.Namespace, images.ScopeOf(h)}, max(delay, settle))
	}
	return b.Watches(&v1alpha1.Hydration{}, handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { note(e.Object, settle) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { note(e.Object, leisure) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			was, _ := e.ObjectOld.(*v1alpha1.Hydration)
			is, _ := e.ObjectNew.(*v1alpha1.Hydration)
			if was.Generation != is.Generation || images.ScopeOf(was) != images.ScopeOf(is) || !reflect.DeepEqual(was.Status.Images, is.Status.Images) {
				note(was, leisure)
				note(is, leisure)
			}
		},
	}).WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
		context.AfterFunc(ctx, r.pinboard.due.ShutDown)
		go (&resolver{r: r, passes: q, states: map[scope]*scopeState{}}).run(ctx)
		return nil
	}))
}
