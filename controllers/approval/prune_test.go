package approval

import (
	"slices"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestOnlyOldSpentApprovalsArePruned(t *testing.T) {
	now := time.Now()
	state := &subjectState{now: now, subject: &v1alpha1.PackageVariantSet{}}
	add := func(name string, age time.Duration, spent bool) {
		state.approvals = append(state.approvals, &v1alpha1.Approval{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(now.Add(-age))},
			Status:     v1alpha1.ApprovalStatus{Spent: spent},
		})
	}
	pruned := func() (names []string) {
		for _, a := range state.expendable() {
			names = append(names, a.Name)
		}
		return names
	}
	add("standing veto", 1000*time.Hour, false)
	add("old", 25*time.Hour, true)
	add("young", 23*time.Hour, true)
	for i := range keepSpent - 2 {
		add(strconv.Itoa(i), time.Hour, true)
	}
	if got := pruned(); got != nil {
		t.Errorf("of the last %d, %q go", keepSpent, got)
	}
	add("next", 0, true)
	add("last", 0, true)
	if got := pruned(); !slices.Equal(got, []string{"old"}) {
		t.Errorf("%q go", got)
	}
}
