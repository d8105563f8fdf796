package rollout_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

func TestScheduleNamesTheHealthThatItRestsOn(t *testing.T) {
	since := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	before, during := rollout.Version{Time: since.Add(-time.Hour)}, rollout.Version{Time: since.Add(time.Minute)}
	paired := map[string]string{"pair": "a"}
	sites := []rollout.Participant{
		{Name: "gone", Present: during, Health: v1alpha1.HealthHealthy},
		{Name: "going", Present: during, Health: v1alpha1.HealthPending},
		{Name: "unchecked", Present: during},
		{Name: "next", Present: before, Labels: paired, Zone: time.UTC, Draft: "draft"},
		{Name: "partner", Present: before, Labels: paired, Health: v1alpha1.HealthHealthy},
		{Name: "bystander", Present: before, Health: v1alpha1.HealthHealthy},
	}
	last := &v1alpha1.RolloutStatus{Since: metav1.NewMicroTime(since), Wave: 1, Opened: metav1.NewMicroTime(since)}
	got := rollout.NewCrowd(must(rollout.Compile(v1alpha1.Rollout{PairLabel: "pair"}))).Decide(sites, last, since.Add(time.Hour)).Schedule
	want := rollout.Schedule{
		Slots: map[string]rollout.Slot{"next": {Draft: "draft"}}, Healthy: []string{"gone"}, Unfailed: []string{"going", "partner"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
