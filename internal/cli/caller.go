package cli

import (
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// whoAmI returns the user whom the API server takes the caller for.
func whoAmI(ctx context.Context, api client.Writer) (authenticationv1.UserInfo, error) {
	self := &authenticationv1.SelfSubjectReview{}
	if err := api.Create(ctx, self); err != nil {
		return authenticationv1.UserInfo{}, fmt.Errorf("ask the API server who you are: %w", err)
	}
	return self.Status.UserInfo, nil
}

// canI reports whether the API server would let the caller do something.
func canI(ctx context.Context, api client.Writer, what authorizationv1.ResourceAttributes) (bool, error) {
	access := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &what}}
	if err := api.Create(ctx, access); err != nil {
		return false, fmt.Errorf("ask the API server what you may do: %w", err)
	}
	return access.Status.Allowed, nil
}
