package cli

import (
	"context"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/cli/vote"
)

// approvalLister answers every list with the same Approvals.
type approvalLister struct {
	client.Client
	items []v1alpha1.Approval
	lists int
}

func (l *approvalLister) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	l.lists++
	list.(*v1alpha1.ApprovalList).Items = l.items
	return nil
}

func TestApprovingListsTheApprovalsOnce(t *testing.T) {
	upf := v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: "upf"}
	api := &approvalLister{items: []v1alpha1.Approval{
		{Spec: v1alpha1.ApprovalSpec{Subject: upf, Decision: v1alpha1.Approve, Approver: "alice", ExpiresAt: new(metav1.Now())}},
		{Spec: v1alpha1.ApprovalSpec{Subject: upf, Decision: v1alpha1.Reject, Approver: "bob"}},
		{Spec: v1alpha1.ApprovalSpec{Subject: v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: "upf"}, Decision: v1alpha1.Reject,
			Approver: "eve"}},
	}}
	s := &subjectClient{Ref: subject.Ref{Subject: upf}, api: api}
	o := decideOptions{Request: vote.Request{Decision: v1alpha1.Approve}}
	if affected, err := o.affected(t.Context(), s, subject.State{Scheduled: 2}); affected != 2 || err != nil {
		t.Errorf("got %d drafts to extend and the error %v, want 2", affected, err)
	}
	if notes := s.objections(t.Context()); len(notes) != 1 || !strings.Contains(notes[0], "Rejected by bob") {
		t.Errorf("got the vetoes %q, want bob's alone", notes)
	}
	if api.lists != 1 {
		t.Errorf("the Approvals were listed %d times", api.lists)
	}
}
