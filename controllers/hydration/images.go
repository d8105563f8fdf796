package hydration

import (
	"context"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// imagesChanged wakes the Hydrations whose answers have changed, or all that pin
// images if that cannot be told.
func (r *reconciler) imagesChanged(ctx context.Context, q queue, was, is *v1alpha1.Repository) {
	if is.Status.Images == nil || was.Status.Images != nil && was.Status.Images.Digest == is.Status.Images.Digest {
		return
	}
	before, errBefore := r.Images(ctx, was)
	after, errAfter := r.Images(ctx, is)
	changed := map[images.Scope]bool{}
	waker{r.Cache, q, is.Namespace}.by(ctx, index.ByDownstream, is.Name, func(h *v1alpha1.Hydration) bool {
		if h.Spec.Images == nil {
			return false
		}
		scope := images.ScopeOf(h)
		if _, ok := changed[scope]; !ok {
			changed[scope] = errBefore != nil || errAfter != nil || !slices.Equal(before.Page(scope), after.Page(scope))
		}
		return changed[scope]
	})
}
