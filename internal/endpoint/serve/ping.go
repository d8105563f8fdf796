package serve

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Ping returns nil if a manager is at repo's endpoint.
func (c *Client) Ping(ctx context.Context, repo *v1alpha1.Repository) error {
	return c.ping(ctx, repo.Status.Endpoint, repo)
}

// ping asks for a view of o that does not exist. Only a manager refuses that with its mark.
func (c *Client) ping(ctx context.Context, endpoint v1alpha1.Endpoint, o client.Object) error {
	if _, err := c.ask(ctx, endpoint, "ping", o, nil); errors.Is(err, ErrUnreachable) {
		return err
	}
	return nil
}
