package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=sluice-approvals,verbs=get

// Verify has the admission policy's state mark the votes of people. live reads past the
// cache. If reading the policy is forbidden, the votes say so as well as the error.
func Verify(ctx context.Context, live client.Reader, votes []*gate.Vote) error {
	if !slices.ContainsFunc(votes, func(v *gate.Vote) bool { return !v.Spec.Automatic }) {
		return nil
	}
	var admission policy.Admission
	key := client.ObjectKey{Name: policy.AdmissionName}
	err := errors.Join(
		client.IgnoreNotFound(live.Get(ctx, key, &admission.Policy)),
		client.IgnoreNotFound(live.Get(ctx, key, &admission.Binding)),
	)
	admission.Forbidden = apierrors.IsForbidden(err)
	if err == nil || admission.Forbidden {
		admission.Verify(votes)
	}
	if err != nil {
		return fmt.Errorf("look for the admission policy: %w", err)
	}
	return nil
}
