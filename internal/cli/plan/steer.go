package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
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
		Pinner: fleet.Pinner{Set: set, Members: e.withAnswers(set.Namespace, members)}, Namespace: ns,
		Blueprint: func(u v1alpha1.Upstream) (string, error) { return e.BlueprintDigest(ctx, set.Namespace, u) },
		Past:      func(l *ledger.Ledger, commit string) (*ledger.Ledger, error) { return e.Past(ctx, l, commit) },
	}
	if spec := set.Spec.Rollback; spec != nil {
		if steering.Selector, err = spec.Selector.AsSelector(); err != nil {
			return nil, fmt.Errorf("rollback.selector: %w", err)
		}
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

// withAnswers returns the members with what their Hydrations have made of the set's rollback in an earlier round.
func (e *expander) withAnswers(namespace string, members []fanout.Member) []fanout.Member {
	members = slices.Clone(members)
	for i, m := range members {
		if answer := e.pinned[lock.Owner{Namespace: namespace, Name: m.Name}]; answer != nil {
			members[i].Child = answer
		}
	}
	return members
}

// restore drafts the sites that their sets roll back, since a new site's version follows from theirs.
func (p *planner) restore(ctx context.Context) error {
	sites := p.sitesWhere((*v1alpha1.Hydration).HasSetRollback)
	if err := p.pass(ctx, sites); err != nil {
		return err
	}
	for _, site := range sites {
		p.pinned[draft.OwnerOf(site.Child)] = site.Child
	}
	return nil
}
