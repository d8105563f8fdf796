package hydration

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
)

// lostIndexInterval is how often the store is asked for an index of tags that it has lost.
const lostIndexInterval = 2 * time.Second

// awaitTag is the outcome of a pass that would make h Ready, but for its tag.
func awaitTag(before, h *v1alpha1.Hydration, view delivery.View) error {
	h.Status.Conditions = slices.Clone(before.Status.Conditions) // It was never Ready, so that must not count as a transition.
	a := h.Status.Artifact
	err := problem.Wait(v1alpha1.MirroringReason, "Git is up to date, and %s waits for %s", a.Reference, a.WaitsFor)
	if view.IndexLost {
		return problem.Recheck(lostIndexInterval, err) // It can come back under the same digest, and so with no event.
	}
	return err
}

// artifactsChanged wakes the Hydrations that have news from their site's tag.
func (r *reconciler) artifactsChanged(ctx context.Context, w waker, was, is *v1alpha1.Repository) {
	if is.Status.Artifacts == nil || was.Status.Artifacts != nil && was.Status.Artifacts.Digest == is.Status.Artifacts.Digest {
		return
	}
	moves := func(h *v1alpha1.Hydration) bool { return r.deliveryMoves(ctx, h) }
	before, _ := r.Artifacts(ctx, was)
	after, _ := r.Artifacts(ctx, is)
	l, _ := r.Ledger(ctx, is)
	if before == nil || after == nil || l == nil {
		w.by(ctx, index.ByDownstream, is.Name, moves)
		return
	}
	for _, site := range artifact.Changes(before, after) {
		w.by(ctx, index.BySite, index.SiteKey(is.Name, site), moves)
		// One that is to move away already names another site.
		for _, f := range l.Within(site) {
			if f.Lock == nil {
				continue
			}
			h, err := index.Get[v1alpha1.Hydration](ctx, r.Cache, client.ObjectKey(f.Lock.Owner))
			if err == nil && h.Spec.Downstream.SiteFolder() != site && moves(h) {
				w.wake(client.ObjectKeyFromObject(h))
			}
		}
	}
}
