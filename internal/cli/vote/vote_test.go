package vote

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
)

func TestApprovingAgainOnlyExtendsOrRenews(t *testing.T) {
	scheduled := subject.State{Digest: "now", Scheduled: 2, Unpublished: 2}
	for name, c := range map[string]struct {
		earlier v1alpha1.ApprovalSpec
		want    int32
	}{
		"current":      {v1alpha1.ApprovalSpec{Decision: v1alpha1.Approve, Digest: "now"}, 0},
		"expiring":     {v1alpha1.ApprovalSpec{Decision: v1alpha1.Approve, Digest: "now", ExpiresAt: new(metav1.Now())}, 2},
		"another plan": {v1alpha1.ApprovalSpec{Decision: v1alpha1.Approve, Digest: "before"}, 2},
		"a veto":       {v1alpha1.ApprovalSpec{Decision: v1alpha1.Reject, Digest: "before"}, 0},
	} {
		got := Request{Decision: v1alpha1.Approve}.Affected(scheduled, []v1alpha1.Approval{{Spec: c.earlier}})
		if got != c.want {
			t.Errorf("%s: got %d drafts, want %d", name, got, c.want)
		}
	}
}

func TestOnlyDeletionsNeedTheFlagOrAVeto(t *testing.T) {
	now := subject.State{Digest: "now", Waiting: 1, Unpublished: 1, Deletions: 1}
	if _, err := (Request{Decision: v1alpha1.Approve}).Check(subject.Ref{}, now, 1); !strings.Contains(fmt.Sprint(err),
		"--allow-deletions") {
		t.Errorf("a plain approval gives %v", err)
	}
	for _, r := range []Request{{Decision: v1alpha1.Approve, AllowDeletions: true}, {Decision: v1alpha1.Reject}} {
		if needed, err := r.Check(subject.Ref{}, now, 1); !needed || err != nil {
			t.Errorf("%+v gives %t and %v", r, needed, err)
		}
	}
}

func TestApprovalOfNoSiteIsVoid(t *testing.T) {
	r := Request{Selector: &v1alpha1.LabelSelector{MatchLabels: map[string]string{"region": "wset"}}}
	a := &v1alpha1.Approval{}
	a.Status.Counts = &v1alpha1.ApprovalCounts{}
	if message, void, err := r.Outcome(a, subject.State{}); message != "no site of the plan has region=wset" || !void || err != nil {
		t.Errorf("got %q, %t and %v", message, void, err)
	}
}
