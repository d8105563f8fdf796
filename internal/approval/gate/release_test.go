package gate

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestOnlyWhatIsLeftOfAReleaseFollowsIt(t *testing.T) {
	a, b, c := Released{Hydration: "a", Draft: "1"}, Released{Hydration: "b", Draft: "1"}, Released{Hydration: "c", Draft: "1"}
	to := func(repo string, drafts ...Released) map[string][]Released {
		return map[string][]Released{repo: drafts}
	}
	for name, test := range map[string]struct {
		next      Release
		published int
		want      bool
	}{
		"one is published":           {Release{Drafts: to("fleet", b)}, 1, true},
		"one is taken back":          {Release{Drafts: to("fleet", b)}, 0, false},
		"another takes its turn":     {Release{Drafts: to("fleet", c)}, 1, false},
		"one is rebuilt":             {Release{Drafts: to("fleet", Released{Hydration: "b", Draft: "2"})}, 1, false},
		"one goes elsewhere":         {Release{Drafts: to("other", b)}, 1, false},
		"it rests on other votes":    {Release{Drafts: to("fleet", b), Approvals: []types.UID{"bob"}}, 1, false},
		"one is being drafted again": {Release{Drafts: to("fleet", b), Partial: true}, 1, false},
	} {
		if got := test.next.Follows(&Release{Drafts: to("fleet", a, b)}, test.published); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
