package hydration

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// imagesChanged wakes the Hydrations whose answers have changed, or all that pin
// images if that cannot be told.
func (r *reconciler) imagesChanged(ctx context.Context, w waker, was, is *v1alpha1.Repository) {
	if is.Status.Images == nil || was.Status.Images != nil && was.Status.Images.Digest == is.Status.Images.Digest {
		return
	}
	before, errBefore := r.Images(ctx, was)
	after, errAfter := r.Images(ctx, is)
	w.by(ctx, index.ByDownstream, is.Name, func(h *v1alpha1.Hydration) bool {
		if h.Spec.Images == nil {
			return false
		}
		// One that waits for another site's question has stored no status.
		if errBefore != nil || errAfter != nil || r.unsettled(h) {
			return true
		}
		scope := images.ScopeOf(h)
		return images.AnswersDiffer(h.Status.Images, before.Page(scope), after.Page(scope))
	})
}
