package rollout_test

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

func TestOnlyBystandersAreLeftOutOfADecision(t *testing.T) {
	since := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	before, within := rollout.Version{Time: since.Add(-time.Hour)}, rollout.Version{Time: since.Add(time.Hour)}
	edited := rollout.Version{Time: before.Time, Rollout: &lock.Rollout{Since: before.Time, Undone: true}}
	crowd := rollout.NewCrowd(must(rollout.Compile(v1alpha1.Rollout{PairLabel: "pair"})))
	sites := []rollout.Participant{
		{Name: "bystander", Present: before, Labels: labels{"pair": "other"}},
		{Name: "edited", Present: edited},
		{Name: "fixed", Present: before, Suspect: within},
		{Name: "member", Present: within},
		{Name: "partner", Present: before, Labels: labels{"pair": "drafted"}},
		{Name: "pinned", Present: before, Pin: rollout.OwnPin},
	}
	for i := range sites {
		crowd.Add(i, &sites[i])
	}
	for _, c := range []struct {
		since time.Time
		want  []string
	}{
		{since, []string{"edited", "fixed", "member", "partner", "pinned"}},
		{since.Add(2 * time.Hour), []string{"edited", "partner", "pinned"}},
		// The locks can resume an earlier rollout.
		{since, []string{"edited", "fixed", "member", "partner", "pinned"}},
	} {
		var got []string
		last := &v1alpha1.RolloutStatus{Since: metav1.NewMicroTime(c.since)}
		for _, i := range crowd.Concerned([]k8slabels.Set{{"pair": "drafted"}}, last, since.Add(3*time.Hour)) {
			got = append(got, sites[i].Name)
		}
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("a rollout since %s concerns %q, want %q", c.since, got, c.want)
		}
	}
}
