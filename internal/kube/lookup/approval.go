package lookup

import (
	"context"
	"errors"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Votes returns a vote for each open Approval whose subject is among sets or
// sites, which are by name.
func (r Reader) Votes(ctx context.Context, approvals []*v1alpha1.Approval, sets map[string]*v1alpha1.PackageVariantSet, sites map[string]gate.Candidate) ([]*gate.Vote, error) {
	var votes []*gate.Vote
	for _, a := range approvals {
		var (
			plan *gate.Plan
			err  error
		)
		set, site := sets[a.Spec.Subject.Name], sites[a.Spec.Subject.Name]
		switch kind := a.Spec.Subject.Kind; {
		case gate.Open(a) && kind == v1alpha1.PackageVariantSetKind && set != nil:
			plan, err = r.setPlan(ctx, a, set)
		case gate.Open(a) && kind == v1alpha1.HydrationKind && site.Hydration != nil:
			plan, err = r.draftPlan(ctx, a, site.Hydration)
		default:
			continue
		}
		lost := errors.Is(err, blob.ErrMissing)
		switch {
		case err != nil && !lost && !errors.Is(err, store.ErrMalformed):
			return nil, err
		case plan == nil:
			votes = append(votes, &gate.Vote{Approval: a, Lost: lost})
		case a.Status.Covers == nil && !a.Spec.Automatic:
			votes = append(votes, gate.NewVote(a, gate.Cover(a, plan, sites)))
		default:
			votes = append(votes, gate.NewVote(a, plan))
		}
	}
	return votes, nil
}

// setPlan returns nil if a names no plan of set.
func (r Reader) setPlan(ctx context.Context, a *v1alpha1.Approval, set *v1alpha1.PackageVariantSet) (*gate.Plan, error) {
	digest := a.Spec.Digest
	if a.Status.Covers != nil {
		digest = a.Status.Covers.Digest
	}
	plan, err := store.Shared[gate.Plan](ctx, r.Store, digest)
	// A veto outlasts a set that is deleted and created again.
	if err != nil || plan.UID != set.UID && (a.Spec.Decision != v1alpha1.Reject || len(plan.Entries) == 0) {
		return nil, err
	}
	return plan, nil
}

// draftPlan returns a plan of the one draft that a names, or nil if that is none of h's.
func (r Reader) draftPlan(ctx context.Context, a *v1alpha1.Approval, h *v1alpha1.Hydration) (*gate.Plan, error) {
	if a.Status.Covers != nil {
		return store.Shared[gate.Plan](ctx, r.Store, a.Status.Covers.Digest)
	}
	if h.Status.Draft != nil && h.Status.Draft.Digest == a.Spec.Digest {
		return &gate.Plan{Entries: []gate.Entry{gate.EntryOf(h)}}, nil
	}
	d, err := store.Read[draft.Draft](ctx, r.Store, a.Spec.Digest)
	if errors.Is(err, blob.ErrMissing) {
		return nil, nil // It is not the current draft, so nothing will rebuild it.
	} else if err != nil || d.UID != h.UID {
		return nil, err
	}
	return &gate.Plan{Entries: []gate.Entry{{
		Hydration: h.Name, Draft: a.Spec.Digest, Sequence: d.Sequence, Change: d.Change(), Effect: d.Effect(), Removal: d.Write == nil,
	}}}, nil
}

// Release returns what an Approval lets go to Git now, which may be nothing.
func (r Reader) Release(ctx context.Context, a *v1alpha1.Approval) (*gate.Release, error) {
	if a.Status.Release == nil || !gate.Open(a) {
		return &gate.Release{}, nil
	}
	return store.Shared[gate.Release](ctx, r.Store, a.Status.Release.Digest)
}
