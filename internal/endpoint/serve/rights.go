package serve

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
)

// Rights has the manager ask repo's host what its credentials may do.
func (c *Client) Rights(ctx context.Context, repo *v1alpha1.Repository) (offer.Rights, error) {
	a, err := c.read(ctx, rightsView, repo, nil)
	if err != nil {
		return offer.Rights{}, err
	}
	return a.Rights, nil
}
