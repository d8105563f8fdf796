package hydration

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// concerned reports whether another package's change can change h's status.
func concerned(h *v1alpha1.Hydration) bool {
	return draft.Pending(h) != "" || hasDuplicate(h) || h.CreatedNamespace() != "" || len(h.Status.Findings) > 0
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
				r.wakeNeighbours(ctx, q, e.ObjectOld)
			}
			if was != is {
				r.wakeNeighbours(ctx, q, e.ObjectNew)
			}
		},
		DeleteFunc: func(ctx context.Context, e event.TypedDeleteEvent[*v1alpha1.Hydration], q queue) {
			r.drafter.Forget(client.ObjectKeyFromObject(e.Object))
			r.reported.Delete(client.ObjectKeyFromObject(e.Object))
			r.wakeNeighbours(ctx, q, e.Object)
		},
	}
}

// wakeNeighbours also wakes h itself, unless it is alone: a change during its
// last pass may have found it not yet concerned.
func (r *reconciler) wakeNeighbours(ctx context.Context, q queue, h *v1alpha1.Hydration) {
	w, to := waker{r.Cache, q, h.Namespace}, h.Spec.Downstream
	near, err := index.Near(ctx, r.Cache, h.Namespace, to)
	var wake []*v1alpha1.Hydration
	alone := true
	for _, other := range near {
		together := site.Together(to, other.Spec.Downstream)
		// One that is held may have taken h's folder for a part of its site.
		// One that keeps an object only so that it is not pruned gives it up when h asks for it.
		if together && (concerned(other) || hasDuplicate(h)) || hasDuplicate(other) {
			wake = append(wake, other)
		}
		alone = alone && !together
	}
	if hasDuplicate(h) || !alone && concerned(h) {
		wake = append(wake, h)
	}
	w.add(ctx, wake, err)
	if l, err := r.LedgerOf(ctx, h.Namespace, to.Repo); err == nil {
		for _, f := range l.OwnedBy(draft.OwnerOf(h)) {
			if f.Path != to.Package {
				w.around(ctx, to.Repo, []string{f.Path})
			}
		}
	}
}

// around wakes the Hydrations whose site holds one of the paths.
func (w waker) around(ctx context.Context, repo string, paths []string) {
	seen := map[string]bool{}
	for _, path := range paths {
		for _, key := range index.Above(repo, path) {
			if !seen[key] {
				seen[key] = true
				w.by(ctx, index.BySite, key, concerned)
			}
		}
	}
}
