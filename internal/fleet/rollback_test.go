package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
)

// publish plays pushes, each as "SITES BLUEPRINT PLAN" and perhaps a word: a state
// of health, or pinned or unpinned for a rollback. The commits count from 0.
func publish(pushes ...string) []*v1alpha1.Hydration {
	sites := []*v1alpha1.Hydration{{}, {}, {}}
	for i, push := range pushes {
		words := append(strings.Fields(push), "")
		for _, name := range words[0] {
			h := sites[name-'a']
			p := v1alpha1.Publication{
				Commit: fmt.Sprint(i), Time: metav1.NewMicroTime(time.UnixMilli(int64(i))), Blueprint: words[1], Plans: words[2:3],
			}
			if h.Name, p.Rollback = string(name), strings.HasSuffix(words[3], "pinned"); !p.Rollback {
				p.Health = v1alpha1.HealthState(words[3])
			} else if words[3] == "pinned" {
				h.Spec.Rollback = &v1alpha1.Rollback{}
			}
			h.Status.History = append([]v1alpha1.Publication{p}, h.Status.History...)
		}
	}
	return sites
}

func TestWhatUndoingTheLastChangeLeaves(t *testing.T) {
	for name, c := range map[string]struct {
		pushes []string
		want   string
	}{
		"a change in three waves":     {[]string{"abc v1 P", "a v2 Q", "b v2 Q", "c v2 Q"}, "a:0 b:0 c:0"},
		"a change that was stopped":   {[]string{"abc v1 P", "abc v2 Q", "a v3 R"}, "a:1 b:1 c:1"},
		"an edit of one site":         {[]string{"abc v1 P", "abc v2 Q", "b v2 R"}, "a:1 b:1 c:1"},
		"a new template, in waves":    {[]string{"abc v1 P", "abc v2 Q", "a v2 R", "b v2 R"}, "a:1 b:1 c:1"},
		"one blueprint in two plans":  {[]string{"abc v1 P", "a v2 Q", "bc v2 R"}, "a:0 b:0 c:0"},
		"an edit amid a change":       {[]string{"abc v1 P", "ab v2 Q", "a v2 R", "c v2 Q"}, "a:0 b:0 c:0"},
		"a site that catches up":      {[]string{"abc v1 P", "abc v2 Q", "c v1 R unpinned", "c v2 S"}, "a:1 b:1 c:2"},
		"a pin is not a change":       {[]string{"abc v1 P", "abc v2 Q", "c v1 R pinned"}, "a:0 b:0 c:0"},
		"a pin outside of the change": {[]string{"abc v1 P", "abc v2 Q", "c v1 R pinned", "a v3 S"}, "a:1 b:1 c:2"},
		"an upgrade with a new site":  {[]string{"ab v1 P", "a v2 Q", "bc v2 R"}, "a:0 b:0 c:"},
		"a new site with an upgrade":  {[]string{"bc v1 P", "c v2 Q", "ab v2 R"}, "a: b:0 c:0"},
		"a site added amid a change":  {[]string{"ab v1 P", "a v2 Q", "c v2 R", "b v2 S"}, "a:0 b:0 c:"},
		"a revert, as Git shows it":   {[]string{"abc v1 P", "a v2 Q", "b v2 Q", "b v1 P"}, "a:0 b:0 c:0"},
		"a rollback that was lifted":  {[]string{"abc v1 P", "abc v2 Q", "ab v1 R unpinned"}, "a:2 b:2 c:0"},
		"a rollback that is reverted": {[]string{"abc v1 P", "abc v2 Q", "abc v1 R pinned", "abc v2 Q"}, "a:0 b:0 c:0"},
		"a new site":                  {[]string{"ab v1 P", "ab v2 Q", "c v2 R"}, "a:1 b:1 c:"},
	} {
		if got := fmt.Sprint(fleet.BeforeLastChange(publish(c.pushes...))); got != "map["+c.want+"]" {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestFailedRolloutGoesBackToWhatWasHealthy(t *testing.T) {
	for want, pushes := range map[string][]string{
		"a:0": {"a v1 P Healthy", "a v2 Q Pending", "a v3 R Unhealthy"},
		"a:1": {"a v1 P Healthy", "a v2 Q Healthy", "a v3 R Healthy"},
		"a:2": {"a v1 P Pending", "a v2 Q TimedOut", "a v3 R Pending", "a v4 S Unhealthy"},
		"":    {"a v1 P Unhealthy"},
	} {
		if got := fmt.Sprint(fleet.Fallbacks([]*fleet.Site{{Last: publish(pushes...)[0]}}, []string{"a"})); got != "map["+want+"]" {
			t.Errorf("%q: got %s, want %s", pushes, got, want)
		}
	}
}
