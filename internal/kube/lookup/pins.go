package lookup

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Images returns the images that a Repository has answered for, which may be none.
func (r Reader) Images(ctx context.Context, repo *v1alpha1.Repository) (*images.Resolved, error) {
	if repo.Status.Images == nil {
		return &images.Resolved{}, nil
	}
	book, err := store.Shared[images.Resolved](ctx, r.Store, repo.Status.Images.Digest)
	if err != nil {
		return nil, unanswered(repo, err)
	}
	return book, nil
}
