package approval

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
)

func (r *reconciler) gather(ctx context.Context, req request) (*subjectState, error) {
	state := &subjectState{req: req, now: r.clock.Now(), votes: map[*v1alpha1.Approval]*gate.Vote{}}
	set, hydrations, err := r.members(ctx, state)
	if err != nil {
		return nil, err
	}
	if state.approvals, err = r.Approvals(ctx, req.Namespace, req.Subject, hydrations); err != nil || state.subject == nil {
		return state, err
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
	subjects := policy.Subjects{Sets: map[string]*v1alpha1.PackageVariantSet{req.Name: set}, Sites: state.sites}
	votes, err := r.Votes(ctx, state.approvals, subjects)
	if err != nil {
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

// members finds the subject and its Hydrations.
func (r *reconciler) members(ctx context.Context, state *subjectState) (*v1alpha1.PackageVariantSet, []*v1alpha1.Hydration, error) {
	key := client.ObjectKey{Namespace: state.req.Namespace, Name: state.req.Name}
	if state.req.Kind == v1alpha1.HydrationKind {
		h := &v1alpha1.Hydration{}
		if err := r.Cache.Get(ctx, key, h); err != nil || h.DeletionTimestamp != nil {
			return nil, nil, client.IgnoreNotFound(err)
		}
		state.subject = h
		return nil, []*v1alpha1.Hydration{h}, nil
	}
	set := &v1alpha1.PackageVariantSet{}
	if err := r.Cache.Get(ctx, key, set); client.IgnoreNotFound(err) != nil {
		return nil, nil, err
	} else if err == nil && set.DeletionTimestamp == nil {
		state.subject = set
	}
	// While a fleet is drafted there is mostly nothing to count, and listing it is dear.
	if state.subject != nil && state.digest() == "" && !r.anyOpen(ctx, state.req) {
		return set, nil, nil
	}
	children, err := index.Hydrations(ctx, r.Cache, key.Namespace, index.BySet, fanout.SetLabel(key.Name))
	return set, children, err
}

// anyOpen reports whether an open Approval may be of a set or of its Hydrations.
func (r *reconciler) anyOpen(ctx context.Context, req request) bool {
	return slices.ContainsFunc([]string{index.SubjectKey(req.Subject), v1alpha1.HydrationKind}, func(key string) bool {
		approvals, err := index.Approvals(ctx, r.Cache, req.Namespace, key)
		return err != nil || slices.ContainsFunc(approvals, gate.Open)
	})
}
