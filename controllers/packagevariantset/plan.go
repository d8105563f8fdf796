package packagevariantset

import (
	"context"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/gate"
	"github.com/sluice-gitops/sluice/internal/rollout"
)

// plan stores the plan and the schedule of a fleet that has answered, and names
// them in the status.
func (r *reconciler) plan(ctx context.Context, set *v1alpha1.PackageVariantSet, m *memo, s *survey, summary *fleet.Summary) error {
	blobs, plan := blob.Set{}, gate.Plan{UID: set.UID, Entries: summary.Entries}
	var decision rollout.Decision
	if m.policy != nil {
		plan.AutoRollback = set.Spec.Rollout.AutoRollback
		decision = m.policy.Decide(fleet.RolloutSites(s.sites, s.progress), set.Status.Rollout, time.Now())
	}
	if decision.Status != nil {
		decision.Status.Schedule = blobs.AddJSON(decision.Schedule)
	}
	digest := blobs.AddJSON(plan)
	if err := r.Store.Put(ctx, blobs); err != nil {
		return err
	}
	set.Status.Plan, set.Status.Rollout = &v1alpha1.PlanStatus{Digest: digest}, decision.Status
	s.notes.Rollout, s.notes.Stopped = decision.Message, decision.Status != nil && decision.Status.Stopped

	if m.next, m.rollBack = decision.Next, fleet.Fallbacks(s.sites, decision.RollBack); len(m.rollBack) > 0 {
		m.next = time.Now()
	}
	return nil
}
