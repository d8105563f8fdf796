package policy

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

// AdmissionName names the ValidatingAdmissionPolicy that binds an Approval to its caller,
// and its binding.
const AdmissionName = "sluice-approvals"

// Admission is what the API server says of that policy. Each object is empty if it is missing.
type Admission struct {
	Policy  admissionv1.ValidatingAdmissionPolicy
	Binding admissionv1.ValidatingAdmissionPolicyBinding
	// Forbidden is set if the manager may not read them.
	Forbidden bool
}

// Verify marks the votes whose approver the admission policy cannot have checked:
// anyone can write any name while it is missing.
func (a *Admission) Verify(votes []*gate.Vote) {
	binding := a.Binding.Spec
	enforced := a.Policy.Name != "" && binding.PolicyName == AdmissionName && slices.Contains(binding.ValidationActions, admissionv1.Deny)
	for _, v := range votes {
		switch {
		case v.Spec.Automatic:
		case a.Forbidden:
			v.Unenforced = true
			v.Unverified = "the manager may not get the ValidatingAdmissionPolicy " + AdmissionName + " or its binding, " +
				"so no person's Approval is honoured: allow that with a ClusterRoleBinding"
		case !enforced:
			v.Unenforced = true
			v.Unverified = "the ValidatingAdmissionPolicy " + AdmissionName + " or its binding is missing, " +
				"so no person's Approval is honoured: apply config/admission, and approve again"
		case v.CreationTimestamp.Before(&a.Policy.CreationTimestamp), v.CreationTimestamp.Before(&a.Binding.CreationTimestamp):
			v.Unverified = "it is older than the admission policy, which never checked its approver: delete it, and approve again"
		}
	}
}
