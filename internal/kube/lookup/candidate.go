package lookup

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Candidate returns what h's draft takes, and whether it is its turn. set is nil for a
// Hydration that has none, and repos are by name. A blob that is missing gives the
// stricter answer.
func (r Reader) Candidate(
	ctx context.Context, h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet, repos map[string]*v1alpha1.Repository, now time.Time,
) (gate.Candidate, error) {
	in := gate.Setting{Set: set}
	if h.Status.Draft != nil {
		in.Repo = repos[h.Status.Draft.Repo]
	}
	var ruleErr, turnErr, orderErr error
	if h.Waiting() {
		orderErr = r.AddOrder(ctx, h, &in)
		turnErr = r.addTurn(ctx, h, &in, now)
	}
	if h.Waiting() && in.Repo != nil {
		in.Matches, ruleErr = r.Matches(ctx, in.Repo.Spec.Approval.Automatic, h.Status.Draft.Digest)
	}
	for _, err := range []error{ruleErr, turnErr, orderErr} {
		if err != nil && !errors.Is(err, blob.ErrMissing) {
			return gate.Candidate{}, err
		}
	}
	return gate.NewCandidate(h, in, now), nil
}

// Candidates calls Candidate for some Hydrations of one set, which may be nil, and returns them by name.
func (r Reader) Candidates(
	ctx context.Context, namespace string, set *v1alpha1.PackageVariantSet, hydrations []*v1alpha1.Hydration, now time.Time,
) (map[string]gate.Candidate, error) {
	repos, err := r.Repositories(ctx, namespace)
	if err != nil {
		return nil, err
	}
	sites := make(map[string]gate.Candidate, len(hydrations))
	for _, h := range hydrations {
		if sites[h.Name], err = r.Candidate(ctx, h, set, repos, now); err != nil {
			return nil, err
		}
	}
	return sites, nil
}

// addTurn adds what a set's rollout says of h's draft.
func (r Reader) addTurn(ctx context.Context, h *v1alpha1.Hydration, in *gate.Setting, now time.Time) error {
	set := in.Set
	if set == nil || set.Spec.Rollout == nil || !set.HasPlan() || set.Status.Rollout == nil || set.Status.Rollout.Schedule == "" {
		return nil
	}
	plan, err := store.Shared[gate.Plan](ctx, r.Store, set.Status.Plan.Digest)
	if err != nil {
		return err
	}
	schedule, err := store.Shared[rollout.Schedule](ctx, r.Store, set.Status.Rollout.Schedule)
	if err != nil {
		return err
	}
	d := h.Status.Draft
	in.Plan, in.Planned, in.Folders = plan, schedule.Planned, schedule.Folders[d.Repo]
	in.AfterOutOfTurn = plan.Terms != nil && len(plan.Terms.OutOfTurn) > 0
	in.InTurn, in.Restores = schedule.Admits(h.Name, d.Digest, now), schedule.Calls(h)
	return nil
}
