package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

func TestSelectorFlag(t *testing.T) {
	for in, want := range map[string]string{
		"b=2,a==1": "a=1,b=2", "a!=1": "a notin (1)", "a in (2,1),!b,c": "a in (1,2),!b,c",
		"": "it is empty", " ": "it is empty", "a>1": "compares numbers", "a=b=c": "found '='",
	} {
		var f selectorFlag
		if err := f.Set(in); err == nil && f.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q and %v, want %q", in, &f, err, want)
		}
	}
	var f selectorFlag
	if err := f.Set("a=1,a=2"); err != nil || len(f.selector.MatchLabels)+len(f.selector.MatchExpressions) != 2 {
		t.Errorf("a term is lost: %+v, %v", f.selector, err)
	}
}

func published(history ...v1alpha1.Publication) v1alpha1.Hydration {
	return v1alpha1.Hydration{Status: v1alpha1.HydrationStatus{History: history}}
}

func TestCompleteACommit(t *testing.T) {
	one, two := "abcd1"+strings.Repeat("0", 35), "abcd2"+strings.Repeat("0", 35)
	sites := []v1alpha1.Hydration{published(v1alpha1.Publication{Commit: one}, v1alpha1.Publication{Commit: two}), published(v1alpha1.Publication{Commit: one})}
	for to, want := range map[string]string{"abcd1": one, "abcd": "more digits", "ffff": "all 40 digits", strings.Repeat("f", 40): strings.Repeat("f", 40)} {
		if got, err := new(subject).complete(to, sites); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s: got %q and %v, want %q", to, got, err, want)
		}
	}
}

func TestAutomaticRollbackIsTheSets(t *testing.T) {
	site := v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{v1alpha1.SetLabel: "upf"}, Annotations: map[string]string{v1alpha1.TargetAnnotation: "a"},
	}}
	site.Spec.FleetRollback = &v1alpha1.FleetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}, Rollout: "1"}
	set := &v1alpha1.PackageVariantSet{Status: v1alpha1.PackageVariantSetStatus{Counts: &v1alpha1.SetCounts{Pinned: 1}}}
	s, sites := new(subject), []v1alpha1.Hydration{site}
	for _, o := range []conditions.Object{site.DeepCopy(), set.DeepCopy()} {
		if err := s.pin(o, sites, v1alpha1.SetRollback{Rollback: site.Spec.FleetRollback.Rollback}); !strings.Contains(fmt.Sprint(err), "automatic rollback") {
			t.Errorf("%T: got %v", o, err)
		}
	}
	for _, o := range []conditions.Object{site.DeepCopy(), set.DeepCopy()} {
		healthy := v1alpha1.SetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackLastHealthy}}
		if first, second := s.pin(o, sites, healthy), s.pin(o, sites, healthy); first != nil || !strings.Contains(fmt.Sprint(second), "already pinned") {
			t.Errorf("%T: last-healthy gives %v, and then %v", o, first, second)
		}
	}
	if err := s.removePin(&site); !strings.Contains(fmt.Sprint(err), "sluice unpin set/upf") {
		t.Errorf("got %v", err)
	}
	if err := s.removePin(set); err != nil || set.Annotations[v1alpha1.ReconcileRequestAnnotation] == "" {
		t.Errorf("got %v and %v", set.Annotations, err)
	}
}

func TestHistoryOfASet(t *testing.T) {
	at := metav1.NewMicroTime(time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC))
	first := v1alpha1.Publication{Commit: "1111", Time: at, Revision: "v1", Health: v1alpha1.HealthHealthy}
	second := v1alpha1.Publication{Commit: "2222", Time: at, Revision: "v2", Approvers: []string{"bob", "al\tice"}, Emergency: true, Health: v1alpha1.HealthTimedOut}
	back := v1alpha1.Publication{Commit: "3333", Time: metav1.NewMicroTime(at.Add(time.Hour)), Revision: "v1", Approvers: []string{"bob"}, Rollback: true}
	well := second
	well.Health = v1alpha1.HealthHealthy

	var out strings.Builder
	commits := groupByCommit([]v1alpha1.Hydration{published(back, second, first), published(well, first)}, func(*v1alpha1.Hydration) string { return "set/upf" })
	if err := printHistory(&out, &text.Table{Skip: 2}, commits, true); err != nil {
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
