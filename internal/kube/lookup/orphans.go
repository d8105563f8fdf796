package lookup

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Orphaned reports whether a is a standing Reject that has outlived its subject.
func (r Reader) Orphaned(ctx context.Context, a *v1alpha1.Approval) bool {
	if a.Spec.Decision != v1alpha1.Reject || !gate.Open(a) || a.Status.Covers == nil {
		return false
	}
	subject := r.Subject(ctx, a.Namespace, a.Spec.Subject)
	return subject == nil || subject.GetDeletionTimestamp() != nil
}

// OrphanedRejects returns all such Rejects of a namespace.
func (r Reader) OrphanedRejects(ctx context.Context, namespace string) ([]*v1alpha1.Approval, error) {
	rejects, err := index.Approvals(ctx, r.Cache, namespace, index.AnyReject)
	slices.SortFunc(rejects, oldestFirst)
	return slices.DeleteFunc(rejects, func(a *v1alpha1.Approval) bool { return !r.Orphaned(ctx, a) }), err
}

// OrphanVotes returns their votes, which count for the drafts of every subject.
func (r Reader) OrphanVotes(ctx context.Context, rejects []*v1alpha1.Approval) ([]*gate.Vote, error) {
	var votes []*gate.Vote
	for _, a := range rejects {
		plan, err := store.Shared[gate.Plan](ctx, r.Store, a.Status.Covers.Digest)
		if errors.Is(err, blob.ErrMissing) {
			continue // Nothing says what it refused.
		} else if err != nil {
			return nil, err
		}
		vote := gate.NewVote(a, plan)
		vote.Orphaned = true
		votes = append(votes, vote)
	}
	return votes, nil
}
