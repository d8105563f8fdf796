package lookup

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/pins"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Pins returns the images that a Repository has answered for, which may be none.
func (r Reader) Pins(ctx context.Context, repo *v1alpha1.Repository) (*pins.Book, error) {
	if repo.Status.Images == nil {
		return &pins.Book{}, nil
	}
	book, err := store.Shared[pins.Book](ctx, r.Store, repo.Status.Images.Digest)
	if err != nil {
		return nil, unanswered(repo, err)
	}
	return book, nil
}
