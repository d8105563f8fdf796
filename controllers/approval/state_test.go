package approval

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

func TestLostPlanIsUnknownOnlyOnceTheSetHasAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		status     v1alpha1.PackageVariantSetStatus
		rebuilding bool
	}{
		"the set still names it": {v1alpha1.PackageVariantSetStatus{Plan: &v1alpha1.PlanStatus{Digest: "approved"}}, true},
		"the set is drafting":    {v1alpha1.PackageVariantSetStatus{Drafting: true}, true},
		"the set has another":    {v1alpha1.PackageVariantSetStatus{Plan: &v1alpha1.PlanStatus{Digest: "other"}}, false},
		"the set has failed":     {v1alpha1.PackageVariantSetStatus{}, false},
	} {
		a := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{Digest: "approved"}}
		state := subjectState{
			subject: &v1alpha1.PackageVariantSet{Status: c.status}, votes: map[*v1alpha1.Approval]*gate.Vote{a: {Approval: a, Lost: true}},
		}
		if got := state.rebuilding(a); got != c.rebuilding {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
