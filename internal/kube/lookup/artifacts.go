package lookup

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Artifacts returns what a Repository knows of the registry that its spec names, or nil if that is nothing yet.
func (r Reader) Artifacts(ctx context.Context, repo *v1alpha1.Repository) (*artifact.Index, error) {
	status := repo.Status.Artifacts
	if repo.Spec.Artifacts == nil || status == nil || status.Destination != artifact.DestinationOf(repo).String() {
		return nil, nil
	}
	return store.Shared[artifact.Index](ctx, r.Store, status.Digest)
}

// Delivery returns what is known of the way from Git to h's cluster. It leaves out what
// cannot be read: without that, no tag counts as moved, and no report as proof.
func (r Reader) Delivery(ctx context.Context, h *v1alpha1.Hydration) (v delivery.View) {
	repo, err := r.Repository(ctx, h.Namespace, delivery.RepoOf(h))
	if err != nil {
		return v
	}
	v.Repo = repo
	if repo.Spec.Artifacts != nil || h.Spec.Health != nil {
		v.Ledger, _ = r.Ledger(ctx, repo)
		v.Index, err = r.Artifacts(ctx, repo)
		v.IndexLost = err != nil
	}
	return v
}
