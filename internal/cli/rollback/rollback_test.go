package rollback

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

func published(history ...v1alpha1.Publication) v1alpha1.Hydration {
	return v1alpha1.Hydration{Status: v1alpha1.HydrationStatus{History: history}}
}

func TestCompleteACommit(t *testing.T) {
	one, two := "abcd1"+strings.Repeat("0", 35), "abcd2"+strings.Repeat("0", 35)
	sites := []v1alpha1.Hydration{published(v1alpha1.Publication{Commit: one}, v1alpha1.Publication{Commit: two}),
		published(v1alpha1.Publication{Commit: one})}
	for to, want := range map[string]string{
		"abcd1": one, "abcd": "more digits", "ffff": "all 40 digits", strings.Repeat("f", 40): strings.Repeat("f", 40),
	} {
		if got, err := Complete(subject.Ref{}, to, sites); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s: got %q and %v, want %q", to, got, err, want)
		}
	}
}

func TestReportNamesWhatASiteHadWhenItWasPinned(t *testing.T) {
	v1, v2 := v1alpha1.Publication{Commit: "1", Revision: "v1"}, v1alpha1.Publication{Commit: "2", Revision: "v2"}
	v3, back := v1alpha1.Publication{Commit: "3", Revision: "v3"}, v1alpha1.Publication{Commit: "4", Revision: "v2", Rollback: true}
	// The site had yet to report v3 when the command read it.
	before := []v1alpha1.Hydration{published(v2, v1)}
	for phase, after := range map[v1alpha1.Phase]v1alpha1.Hydration{
		v1alpha1.PhaseDrafted: published(v3, v2, v1), v1alpha1.PhasePublished: published(back, v3, v2, v1),
	} {
		after.Status.Phase, after.Status.Draft = phase, &v1alpha1.DraftStatus{}
		after.Status.Rollback = &v1alpha1.RollbackStatus{Revision: "v2"}
		var out strings.Builder
		err := Report(&out, subject.Ref{}, subject.State{}, before, []v1alpha1.Hydration{after})
		if err != nil || !strings.HasPrefix(out.String(), "Back from v3 to v2") {
			t.Errorf("%s: got %q and %v", phase, &out, err)
		}
	}
}

func TestAutomaticRollbackIsTheSets(t *testing.T) {
	site := v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{v1alpha1.SetLabel: "upf"}, Annotations: map[string]string{v1alpha1.TargetAnnotation: "a"},
	}}
	site.Spec.FleetRollback = &v1alpha1.FleetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}, Rollout: "1"}
	set := &v1alpha1.PackageVariantSet{Status: v1alpha1.PackageVariantSetStatus{Counts: &v1alpha1.SetCounts{Pinned: 1}}}
	s := subject.Ref{Program: "sluice"}
	sites := []v1alpha1.Hydration{site}
	for _, o := range []conditions.Object{site.DeepCopy(), set.DeepCopy()} {
		if err := Pin(s, o, sites, v1alpha1.SetRollback{Rollback: site.Spec.FleetRollback.Rollback}); !strings.Contains(fmt.Sprint(err),
			"automatic rollback") {
			t.Errorf("%T: got %v", o, err)
		}
	}
	for _, o := range []conditions.Object{site.DeepCopy(), set.DeepCopy()} {
		healthy := v1alpha1.SetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackLastHealthy}}
		if first, second := Pin(s, o, sites, healthy), Pin(s, o, sites, healthy); first != nil ||
			!strings.Contains(fmt.Sprint(second), "already pinned") {
			t.Errorf("%T: last-healthy gives %v, and then %v", o, first, second)
		}
	}
	if err := Unpin(s, &site, time.Now()); !strings.Contains(fmt.Sprint(err), "sluice unpin set/upf") {
		t.Errorf("got %v", err)
	}
	if err := Unpin(s, set, time.Now()); err != nil || set.Annotations[v1alpha1.ReconcileRequestAnnotation] == "" {
		t.Errorf("got %v and %v", set.Annotations, err)
	}
}
