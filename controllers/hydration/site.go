package hydration

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// concerned reports whether another package's change can change h's status.
func (r *reconciler) concerned(h *v1alpha1.Hydration) bool {
	// A chart can fail for lack of a CRD.
	failed := h.Status.Phase == v1alpha1.PhaseFailed
	return draft.Pending(h) != "" || failed || hasDuplicate(h) || h.CreatedNamespace() != "" || len(h.Status.Findings) > 0 || r.unsettled(h)
}

// hasDuplicate reports whether h is blocked because another package of its site has one of its objects.
func hasDuplicate(h *v1alpha1.Hydration) bool { return h.Status.RefusedOutput != "" }

// footprint is all of a Hydration that its neighbours depend on.
type footprint struct {
	to                     v1alpha1.Downstream
	draft, output, refused string
}

func footprintOf(h *v1alpha1.Hydration) footprint {
	f := footprint{to: h.Spec.Downstream, draft: draft.Pending(h), refused: h.Status.RefusedOutput}
	if h.Status.Published != nil {
		f.output = h.Status.Published.Output
	}
	return f
}

// neighbourEvents wakes the packages of a site when one of them changes.
func (r *reconciler) neighbourEvents() handler.TypedEventHandler[*v1alpha1.Hydration, reconcile.Request] {
	return handler.TypedFuncs[*v1alpha1.Hydration, reconcile.Request]{
		UpdateFunc: func(ctx context.Context, e event.TypedUpdateEvent[*v1alpha1.Hydration], q queue) {
			was, is := footprintOf(e.ObjectOld), footprintOf(e.ObjectNew)
			if was.to != is.to {
				r.wakeNeighbours(ctx, q, e.ObjectOld, r.concerned)
			}
			if was != is {
				r.wakeNeighbours(ctx, q, e.ObjectNew, r.reachedByStep(ctx, e.ObjectOld, e.ObjectNew))
			}
		},
		DeleteFunc: func(ctx context.Context, e event.TypedDeleteEvent[*v1alpha1.Hydration], q queue) {
			r.drafter.Forget(client.ObjectKeyFromObject(e.Object))
			r.wakeNeighbours(ctx, q, e.Object, r.concerned)
		},
	}
}

// reachedByStep returns which neighbours must look again after a Hydration's footprint has changed.
// In a rollout every package is drafted and then published, and those two steps concern hardly any other.
func (r *reconciler) reachedByStep(ctx context.Context, before, after *v1alpha1.Hydration) func(*v1alpha1.Hydration) bool {
	was, is := footprintOf(before), footprintOf(after)
	if was.to != is.to || site.Entangled(before) || site.Entangled(after) {
		return r.concerned
	}
	switch published := after.Status.Published; {
	case was.draft != "" && is.draft == "" && published != nil && published.Digest == was.draft:
		return site.Entangled // The ledger has told the others.
	// A draft that comes back after a pause can outrank a neighbour's, and then notes no overlap.
	case !draft.Unpublished(&before.Status) && is.draft != "" && was.output == is.output:
		return r.reachedBy(after.Status.Inputs.Validation != "", func() (site.Effect, error) {
			d, err := r.drafter.NeighbourDraft(ctx, is.draft)
			if err != nil {
				return site.Effect{}, err
			} else if d.Write == nil || len(d.Leave) > 0 {
				return site.Effect{}, errors.ErrUnsupported
			}
			return site.EffectOf(r.Store.Getter(ctx), d.Write.Base.Files, d.Write.Output)
		})
	}
	return r.concerned
}

// reachedByCommit is reachedByStep for a path that differs between two ledgers. It returns nil for all who are concerned.
func (r *reconciler) reachedByCommit(
	ctx context.Context, before, after *ledger.Ledger, path string, hasRules bool,
) func(*v1alpha1.Hydration) bool {
	// What people have committed was compared with no neighbour.
	f := after.Folder(path)
	if _, undone := after.Undone[path]; undone || !f.IsPackage() || f.Edited() {
		return nil
	}
	// The packages of a site that has vanished wait for each other.
	if !maps.EqualFunc(before.Gone, after.Gone, slices.Equal) {
		return nil
	}
	reached := r.reachedBy(hasRules, func() (site.Effect, error) {
		return site.EffectOf(r.Store.Getter(ctx), site.Files(before, path), f.Files)
	})
	// The folder's own Hydration is woken by its path.
	return func(h *v1alpha1.Hydration) bool { return h.Spec.Downstream.Package != path && reached(h) }
}

// reachedBy returns which neighbours a change concerns. It works out the effect only if it has to,
// and without one it answers as for any change.
func (r *reconciler) reachedBy(hasRules bool, effectOf func() (site.Effect, error)) func(*v1alpha1.Hydration) bool {
	effectOf = sync.OnceValues(effectOf)
	return func(h *v1alpha1.Hydration) bool {
		if concerned := r.concerned(h); !concerned || site.Entangled(h) {
			return concerned
		}
		effect, err := effectOf()
		return err != nil || effect.Reaches(h, hasRules)
	}
}

// wakeNeighbours wakes those that reached picks. It also wakes h itself if that is entangled,
// since a neighbour's step during its last pass may have found it not yet so.
func (r *reconciler) wakeNeighbours(ctx context.Context, q queue, h *v1alpha1.Hydration, reached func(*v1alpha1.Hydration) bool) {
	w, to := r.waker(q, h.Namespace), h.Spec.Downstream
	near, err := index.Near(ctx, r.Cache, h.Namespace, to)
	var wake []*v1alpha1.Hydration
	for _, other := range near {
		together := site.Together(to, other.Spec.Downstream)
		// One that is held may have taken h's folder for a part of its site.
		// One that keeps an object only so that it is not pruned gives it up when h asks for it.
		if together && (hasDuplicate(h) || reached(other)) || hasDuplicate(other) {
			wake = append(wake, other)
		}
	}
	if site.Entangled(h) {
		wake = append(wake, h)
	}
	w.add(ctx, wake, err)
	if l, err := r.LedgerOf(ctx, h.Namespace, to.Repo); err == nil {
		for _, f := range l.OwnedBy(draft.OwnerOf(h)) {
			if f.Path != to.Package {
				w.around(ctx, to.Repo, f.Path, r.concerned)
			}
		}
	}
}
