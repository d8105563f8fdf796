package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// steer gives the members the versions that a pause or a rollback keeps them on, and returns their pins.
func (e *expander) steer(
	ctx context.Context, set *v1alpha1.PackageVariantSet, members []fanout.Member, ns fanout.Namespace,
) (pins []*v1alpha1.FleetRollback, err error) {
	pins = make([]*v1alpha1.FleetRollback, len(members))
	if set.Spec.Rollback == nil && !set.Spec.Paused {
		return pins, nil
	}
	steering := &fleet.Steering{
		Pinner: fleet.Pinner{Set: set, Members: slices.Clone(members)}, Namespace: ns,
		Blueprint: func(u v1alpha1.Upstream) (string, error) { return e.BlueprintDigest(ctx, set.Namespace, u) },
	}
	if spec := set.Spec.Rollback; spec != nil {
		if steering.Selector, err = spec.Selector.AsSelector(); err != nil {
			return nil, fmt.Errorf("rollback.selector: %w", err)
		}
	}
	if err := e.readPinnedCommit(ctx, set.Spec.Rollback, steering.Members, ns); err != nil {
		return nil, err
	}
	all, asked := make([]int, len(members)), fleet.Tally[v1alpha1.ResolvedUpstream]{}
	for i := range all {
		all[i] = i
	}
	if err := steering.Recall(all, func(l *ledger.Ledger) (ledger.Recalled, error) { return e.Recalled(ctx, l) }); err != nil {
		return nil, err
	}
	for i := range members {
		m := &members[i]
		if m.Variant == nil || m.Variant.Err != nil {
			continue
		}
		course, err := steering.Steer(i)
		m.Variant, pins[i] = course.Variant, course.Pin
		asked.AddEach(course.Asked, 1)
		if problem.IsPending(err) {
			e.waits = true
		} else if err != nil {
			m.Variant = &fanout.Variant{Target: m.Target(), Err: err}
		}
	}
	set.Status.Upstreams = fleet.Upstreams(set.Status.Upstreams, asked)
	e.cache.put(set.DeepCopy())
	return pins, nil
}

// readPinnedCommit gives the members what their Hydrations would find in the commit that a set's rollback stands for,
// unless that is the previous one. A new site's version follows from that. pin may be nil.
func (e *expander) readPinnedCommit(ctx context.Context, pin *v1alpha1.SetRollback, members []fanout.Member, ns fanout.Namespace) error {
	if pin == nil || pin.To == v1alpha1.RollbackPrevious {
		return nil
	}
	for i, m := range members {
		present := ns.FolderOf(m)
		if m.Child == nil || m.Child.Spec.Rollback != nil || present == nil {
			continue
		}
		commit := pin.To
		if resolved := m.Child.Status.Rollback; resolved != nil && resolved.To == pin.To {
			commit = resolved.Commit
		} else if pin.To == v1alpha1.RollbackLastHealthy {
			continue
		}
		digest, answered := ns.Ledger(m.Destination().Repo).Past[commit]
		if e.waits = e.waits || !answered; digest == "" {
			continue
		}
		past, err := store.Shared[ledger.Ledger](ctx, e.Store, digest)
		if err != nil {
			return err
		}
		f := past.Folder(m.Destination().Package)
		if !f.IsPackage() {
			continue
		}
		h := *m.Child
		h.Spec.FleetRollback = &v1alpha1.FleetRollback{Rollback: pin.Rollback}
		h.Status.Rollback = &v1alpha1.RollbackStatus{To: pin.To, Commit: commit, Revision: f.Record.Revision}
		if f.Files == present.Files {
			h.Status.ObservedGeneration, h.Status.Phase = h.Generation, v1alpha1.PhasePublished
		}
		members[i].Child = &h
	}
	return nil
}
