package approval

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

// approveAutomatically approves the subject's current digest, if that would release a draft
// that needs no approver.
func (r *reconciler) approveAutomatically(ctx context.Context, state *subjectState) error {
	digest := state.digest()
	if digest == "" || !gate.AwaitsAutomatic(state.tallies) {
		return nil
	}
	a := &v1alpha1.Approval{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: state.req.Namespace,
			Name:      text.Name(state.req.Name, 200) + "-auto-" + blob.Short(digest, 12),
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: state.req.Kind, Name: state.req.Name, UID: state.subject.GetUID(),
			}},
		},
		Spec: v1alpha1.ApprovalSpec{Subject: state.req.Subject, Digest: digest, Decision: v1alpha1.Approve, Automatic: true},
	}
	votes, err := r.Votes(ctx, []*v1alpha1.Approval{a}, r.subjects(ctx, state))
	if err != nil {
		return err
	}
	if votes[0].Lost {
		return problem.Poll("the set has yet to store its plan again")
	}
	if !gate.WantAutomatic(votes[0].Entries, state.tallies) {
		return nil
	}
	if err := r.client.Create(ctx, a); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("approve automatically: %w", err)
	}
	return nil
}
