package serve

import (
	"context"
	"errors"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Ping returns nil if a manager is at repo's endpoint, whatever it has to say.
func (c *Client) Ping(ctx context.Context, repo *v1alpha1.Repository) error {
	if _, err := c.ask(ctx, repo.Status.Endpoint, catalogView, repo, nil); errors.Is(err, ErrUnreachable) {
		return err
	}
	return nil
}
