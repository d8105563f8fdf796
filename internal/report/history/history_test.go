package history

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

func published(site string, history ...v1alpha1.Publication) v1alpha1.Hydration {
	h := v1alpha1.Hydration{Status: v1alpha1.HydrationStatus{History: history}}
	h.Spec.Downstream.Package = "sites/" + site + "/upf"
	return h
}

func TestCommentsAreSaidOnceAndStayText(t *testing.T) {
	at := metav1.NewMicroTime(time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC))
	first := v1alpha1.Publication{Commit: "1111", Time: at}
	second := func(comments ...string) v1alpha1.Publication {
		return v1alpha1.Publication{Commit: "2222", Time: at, Approvers: []string{"bob"}, Comments: comments}
	}
	commits := Group([]v1alpha1.Hydration{published("a", second("CHG-1"), first), published("b", second("CHG-1", "a\n\x1b[2J"), first)},
		func(*v1alpha1.Hydration) string { return "set/upf" })
	var out strings.Builder
	if err := Print(&out, &text.Table{Skip: 2}, commits, false); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(`COMMIT   TIME                   REVISION   APPROVERS   EMERGENCY   ROLLBACK   HEALTHY   COMMENT
2222     2026-03-01T02:00:00Z   -          bob         -           -          -         CHG-1; a \x1b[2J
1111     2026-03-01T02:00:00Z   -          automatic   -           -          -         -
`, out.String()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"CHG-1", "a\n\x1b[2J"}, Entries(commits)[0].Comments); diff != "" {
		t.Error(diff)
	}
}

func TestHistoryOfASet(t *testing.T) {
	at := metav1.NewMicroTime(time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC))
	first := v1alpha1.Publication{Commit: "1111", Time: at, Revision: "v1", Health: v1alpha1.HealthHealthy}
	second := v1alpha1.Publication{Commit: "2222", Time: at, Revision: "v2", Approvers: []string{"bob", "al\tice"}, Emergency: true,
		Health: v1alpha1.HealthTimedOut}
	back := v1alpha1.Publication{Commit: "3333", Time: metav1.NewMicroTime(at.Add(time.Hour)), Revision: "v1", Approvers: []string{"bob"},
		Rollback: true}
	well := second
	well.Health = v1alpha1.HealthHealthy

	var out strings.Builder
	commits := Group([]v1alpha1.Hydration{published("a", back, second, first), published("b", well, first)},
		func(*v1alpha1.Hydration) string { return "set/upf" })
	if err := Print(&out, &text.Table{Skip: 2}, commits, true); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(`COMMIT   TIME                   SITES   REVISION   APPROVERS     EMERGENCY   ROLLBACK   HEALTHY
3333     2026-03-01T03:00:00Z   1       v1         bob           -           yes        -
2222     2026-03-01T02:00:00Z   2       v2         al ice, bob   yes         -          1 of 2, 1 failed
1111     2026-03-01T02:00:00Z   2       v1         automatic     -           -          yes
`, out.String()); diff != "" {
		t.Error(diff)
	}
}
