package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,resourceNames=sluice-approvals,verbs=get

const policyName = "sluice-approvals"

// Verify marks the votes whose approver the admission policy cannot have checked:
// anyone can write any name while it is missing. live reads past the cache.
// If reading the policy is forbidden, the votes say so as well as the error.
func Verify(ctx context.Context, live client.Reader, votes []*gate.Vote) error {
	if !slices.ContainsFunc(votes, func(v *gate.Vote) bool { return !v.Spec.Automatic }) {
		return nil
	}
	var (
		policy  admissionv1.ValidatingAdmissionPolicy
		binding admissionv1.ValidatingAdmissionPolicyBinding
		key     = client.ObjectKey{Name: policyName}
	)
	err := errors.Join(live.Get(ctx, key, &policy), live.Get(ctx, key, &binding))
	forbidden := apierrors.IsForbidden(err)
	if err != nil && !forbidden && !apierrors.IsNotFound(err) {
		return fmt.Errorf("look for the admission policy: %w", err)
	}
	enforced := err == nil && binding.Spec.PolicyName == policyName && slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny)
	for _, v := range votes {
		switch {
		case v.Spec.Automatic:
		case forbidden:
			v.Unenforced = true
			v.Unverified = "the manager may not get the ValidatingAdmissionPolicy " + policyName + " or its binding, so no person's Approval is honoured: " +
				"allow that with a ClusterRoleBinding"
		case !enforced:
			v.Unenforced = true
			v.Unverified = "the ValidatingAdmissionPolicy " + policyName + " or its binding is missing, so no person's Approval is honoured: " +
				"apply config/admission, and approve again"
		case v.CreationTimestamp.Before(&policy.CreationTimestamp), v.CreationTimestamp.Before(&binding.CreationTimestamp):
			v.Unverified = "it is older than the admission policy, which never checked its approver: delete it, and approve again"
		}
	}
	if forbidden {
		return fmt.Errorf("look for the admission policy: %w", err)
	}
	return nil
}
