package repository

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// place tells each change which packages share its site, and what they want of the
// objects that it gives up.
func (r *reconciler) place(ctx context.Context, released releases, changes []publish.Change) error {
	for i := range changes {
		c := &changes[i]
		h := released.hydrations[c.Owner.Name]
		c.To = h.Spec.Downstream
		for _, from := range site.Sources(c.Draft, c.To) {
			there := *h
			there.Spec.Downstream = from
			neighbours, err := index.Neighbours(ctx, r.Cache, &there, released.ledger)
			if err != nil {
				return err
			}
			if from.Folder() == c.To.Folder() {
				for _, n := range neighbours {
					c.Neighbours = append(c.Neighbours, n.Path)
				}
			}
			handovers, err := r.handovers(ctx, c, from, neighbours, released.ledger)
			if errors.Is(err, blob.ErrMissing) {
				c.Unchecked = true
			} else if err != nil {
				return err
			}
			c.Handovers = append(c.Handovers, handovers...)
		}
	}
	return nil
}

// handovers returns what neighbours want of the objects that c takes out of one folder,
// and the Namespace and the CRDs that c needs of them.
func (r *reconciler) handovers(
	ctx context.Context, c *publish.Change, from v1alpha1.Downstream, neighbours []site.Neighbour, l *ledger.Ledger,
) ([]site.Handover, error) {
	neighbours = slices.DeleteFunc(neighbours, func(n site.Neighbour) bool { return slices.Contains(c.Paths(), n.Path) })
	writes := c.Write != nil && c.Write.Path == from.Package
	borrowed := ""
	if writes && c.Write.Inputs.RestoredFrom == "" {
		borrowed = c.Write.Inputs.BorrowedNamespace
	}
	if len(neighbours) == 0 && borrowed == "" {
		return nil, nil
	}
	get := r.Store.Getter(ctx)
	departure, err := site.Departing(c.Draft, c.To, from, l, get)
	var kinds site.Kinds
	if err == nil && writes {
		kinds, err = site.NewKinds(c.Write, get)
	}
	if err != nil || departure.Empty() && borrowed == "" && len(kinds) == 0 {
		return nil, err
	}
	past := &ledger.Ledger{}
	if c.Write != nil {
		if past, err = r.Past(ctx, l, c.Write.Inputs.RestoredFrom); err != nil {
			return nil, err
		}
	}
	others := make([]site.Other, len(neighbours))
	for i, n := range neighbours {
		if others[i], err = r.other(ctx, c.Repo, n); err != nil {
			return nil, err
		}
		if others[i].Hydration != "" {
			others[i].Had = site.Files(past, n.Path)
		}
	}
	handovers, errObjects := departure.Handovers(l, others, get)
	definitions, errDefinitions := site.Definitions(kinds, l, others, get)
	handovers = append(handovers, definitions...)
	if err := errors.Join(errObjects, errDefinitions); err != nil || borrowed == "" {
		return handovers, err
	}
	namespace, err := site.Borrow(borrowed, l, others, get)
	return append(handovers, namespace), err
}

// other reads what a neighbour means to publish in repo, and has its next change
// wake that Repository.
func (r *reconciler) other(ctx context.Context, repo string, n site.Neighbour) (site.Other, error) {
	other := site.Other{Path: n.Path}
	if !n.MayTake(repo) {
		return other, nil
	}
	// Read it again after subscribing, so that no change falls between the two.
	key := client.ObjectKeyFromObject(n.Hydration)
	r.awaited.Store(key, repo)
	h, err := index.Get[v1alpha1.Hydration](ctx, r.Cache, key)
	if err != nil {
		return other, client.IgnoreNotFound(err)
	}
	n.Hydration = h
	if !n.MayTake(repo) {
		return other, nil
	}

	// A blueprint that cannot be had has no digest, here as in the Hydration's status.
	source, _, _ := r.Source(ctx, h.Namespace, h.Spec.Upstream)
	other.Hydration, other.Refused = h.Name, h.Status.RefusedOutput
	get := func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		return r.inputs.Get(ctx, kind, h.Namespace, name)
	}
	objects := recipe.Echo(&h.Spec, h.Status.Inputs, get)
	other.Unanswered = !site.Answered(h, source.Digest, objects)
	digest := draft.Pending(h)
	if digest == "" {
		return other, nil
	}
	theirs, err := store.Read[draft.Draft](ctx, r.Store, digest)
	switch {
	case errors.Is(err, blob.ErrMissing):
		other.Unanswered = true
	case err != nil:
		return other, err
	case theirs.Repo == repo:
		other.Draft = theirs
	}
	return other, nil
}

// answerChanged lets through all that other reads of a Hydration.
var answerChanged = changed(func(h *v1alpha1.Hydration) any {
	s := &h.Status
	return []any{h.UID, h.Generation, s.ObservedGeneration, s.Blueprint, s.Draft, s.RefusedOutput, s.Phase, s.Inputs.Objects}
})

// awaitedEvents wakes a Repository that may hold a draft for a Hydration's sake.
// So holding takes no polling.
func (r *reconciler) awaitedEvents() handler.EventHandler {
	wake := func(h client.Object, q queue) {
		stored, _ := r.awaited.LoadAndDelete(client.ObjectKeyFromObject(h))
		if repo, found := stored.(string); found {
			q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: h.GetNamespace(), Name: repo}}, debounce)
		}
	}
	return handler.Funcs{
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { wake(e.ObjectNew, q) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { wake(e.Object, q) },
	}
}
