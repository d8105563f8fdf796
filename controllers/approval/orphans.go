package approval

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

// orphanVotes returns the votes of a namespace's Rejects whose subject is gone.
func (r *reconciler) orphanVotes(ctx context.Context, namespace string) ([]*gate.Vote, error) {
	rejects, err := r.OrphanedRejects(ctx, namespace)
	if err != nil {
		return nil, err
	}
	if err := r.restore(ctx, rejects, ""); err != nil {
		return nil, err
	}
	return r.OrphanVotes(ctx, rejects)
}

// forOrphan wakes every subject with a waiting draft, since any of them may be bound by a.
func (r *reconciler) forOrphan(ctx context.Context, a *v1alpha1.Approval) []request {
	if !r.Orphaned(ctx, a) {
		return nil
	}
	var requests []request
	repos, _ := r.Repositories(ctx, a.Namespace) // A cache's list does not fail.
	for _, repo := range repos {
		requests = append(requests, r.forRepository(ctx, repo)...)
	}
	return requests
}
