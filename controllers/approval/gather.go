package approval

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
)

func (r *reconciler) gather(ctx context.Context, req request) (*subjectState, error) {
	state := &subjectState{req: req, now: r.clock.Now(), votes: map[*v1alpha1.Approval]*gate.Vote{}}
	if subject := r.Subject(ctx, req.Namespace, req.Subject); subject != nil && subject.GetDeletionTimestamp() == nil {
		state.subject = subject
	}
	var err error
	if state.approvals, err = r.Approvals(ctx, req.Namespace, req.Subject); err != nil || state.subject == nil {
		return state, err
	}
	set, _ := state.subject.(*v1alpha1.PackageVariantSet)
	hydrations, err := r.members(ctx, state)
	if err != nil {
		return nil, err
	}
	if state.sites, err = r.Candidates(ctx, req.Namespace, set, hydrations, state.now); err != nil {
		return nil, err
	}
	currentPlan := ""
	if set != nil {
		currentPlan = state.digest()
	}
	if err := r.restore(ctx, state.approvals, currentPlan); err != nil {
		return nil, err
	}
	votes, err := r.Votes(ctx, state.approvals, r.subjects(ctx, state))
	if err != nil {
		return nil, err
	}
	if err := r.addCovered(ctx, state, votes); err != nil {
		return nil, err
	}
	// A missing right does not pass by itself, so each Approval's status must name it.
	if err := lookup.Verify(ctx, r.live, votes); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	for _, vote := range votes {
		state.votes[vote.Approval] = vote
	}
	orphans, err := r.orphanVotes(ctx, req.Namespace)
	if err != nil {
		return nil, err
	}
	state.tallies = gate.Count(state.sites, append(votes, orphans...), state.now)
	return state, nil
}

func (r *reconciler) subjects(ctx context.Context, state *subjectState) policy.Subjects {
	subjects := policy.Subjects{Sites: state.sites}
	if set, ok := state.subject.(*v1alpha1.PackageVariantSet); ok {
		subjects.Sets = map[string]*v1alpha1.PackageVariantSet{set.Name: set}
		subjects.Others = r.ChildrenOf(ctx, set.Namespace, set.Name)
	}
	return subjects
}

// addCovered adds the sites of a set that some votes are about, although they have no waiting draft.
func (r *reconciler) addCovered(ctx context.Context, state *subjectState, votes []*gate.Vote) error {
	set, ok := state.subject.(*v1alpha1.PackageVariantSet)
	if !ok {
		return nil
	}
	var covered []*v1alpha1.Hydration
	child := r.ChildrenOf(ctx, set.Namespace, set.Name)
	for _, vote := range votes {
		for _, entry := range vote.Entries {
			if _, has := state.sites[entry.Hydration]; has {
				continue
			}
			if h := child(entry.Hydration); h != nil {
				covered = append(covered, h)
			}
		}
	}
	sites, err := r.Candidates(ctx, set.Namespace, set, covered, state.now)
	maps.Copy(state.sites, sites)
	return err
}

// members returns those of the subject's Hydrations that it takes to read the votes.
func (r *reconciler) members(ctx context.Context, state *subjectState) ([]*v1alpha1.Hydration, error) {
	if h, ok := state.subject.(*v1alpha1.Hydration); ok {
		return []*v1alpha1.Hydration{h}, nil
	}
	// While a fleet is drafted there is mostly nothing to count.
	if state.digest() == "" && !slices.ContainsFunc(state.approvals, gate.Open) {
		return nil, nil
	}
	return r.AtStake(ctx, state.req.Namespace, state.req.Name, state.approvals)
}
