package packagevariantset

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
)

// plan stores the plan and the schedule of a fleet that has answered, and names
// them in the status.
func (r *reconciler) plan(ctx context.Context, set *v1alpha1.PackageVariantSet, m *expansionCache, s *survey, summary *fleet.Summary) error {
	out := fleet.Plan(fleet.Input{
		Set: set, Policy: m.policy, Sites: s.sites, Summary: summary, Progress: s.progress,
		Repositories: m.repos, Ledgers: s.ledgers, Now: r.clock.Now(),
	})
	if err := r.Store.Put(ctx, out.Blobs); err != nil {
		return err
	}
	set.Status.Plan, set.Status.Rollout, set.Status.LastRollout = out.Plan, out.Status, out.LastRollout
	s.notes.Rollout, s.notes.Stopped = out.Message, out.Status != nil && out.Status.Stopped

	m.next, m.rollBack, m.schedule = out.Next, out.Pins, &out.Schedule
	if len(m.rollBack) > 0 {
		m.next = r.clock.Now()
	}
	return nil
}
