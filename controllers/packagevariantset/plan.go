package packagevariantset

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/store"
)

// plan stores the plan and the schedule of a fleet that has answered, and names
// them in the status.
func (r *reconciler) plan(ctx context.Context, set *v1alpha1.PackageVariantSet, cache *expansionCache, s *survey) error {
	if err := store.CheckPages(ctx, r.Store, &cache.writer.Pager); err != nil {
		return err
	}
	in := fleet.Input{
		Set: set, Progress: s.progress, Repositories: cache.repos, Ledgers: s.ledgers, Now: s.now, Writer: &cache.writer,
		Hydration: r.HydrationsByName(ctx, set.Namespace),
		Doubts:    func(h *v1alpha1.Hydration) bool { return r.clusters.Doubts(ctx, h, set) },
	}
	if set.Status.Counts.Lost > 0 {
		dependants, err := r.Dependants(ctx, set)
		if err != nil {
			return err
		}
		in.Dependants = order.RemovedFirst(dependants)
	}
	out := cache.table.roster.Plan(in)
	if err := r.Store.Put(ctx, out.Blobs); err != nil {
		return err
	}
	set.Status.Plan, set.Status.Rollout, set.Status.LastRollout = out.Plan, out.Status, out.LastRollout
	s.notes.Rollout, s.notes.Stopped = out.Message, out.Status != nil && out.Status.Stopped

	cache.next, cache.rollBack, cache.schedule = out.Next, out.Pins, &out.Schedule
	wasOutOfTurn := cache.outOfTurn
	cache.outOfTurn = len(out.OutOfTurn) > 0
	if len(cache.rollBack) > 0 || cache.outOfTurn != wasOutOfTurn {
		cache.next = r.clock.Now()
	}
	return nil
}

// storeFailedTargets keeps the whole list in the store, since status.failures names only a few.
func (r *reconciler) storeFailedTargets(ctx context.Context, set *v1alpha1.PackageVariantSet, failed []fleet.FailedTarget) error {
	if len(failed) == 0 {
		set.Status.FailedTargets = ""
		return nil
	}
	blobs := blob.Set{}
	digest := blobs.AddJSON(failed)
	if err := r.Store.Put(ctx, blobs); err != nil {
		return err
	}
	set.Status.FailedTargets = digest
	return nil
}
