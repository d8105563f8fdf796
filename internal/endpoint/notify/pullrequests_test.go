package notify

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestPullRequestIsToldOnceAndAgainWhenAPersonClosesIt(t *testing.T) {
	const url = "https://git.example.com/acme/fleet/pulls/7"
	waitingFor := func(state v1alpha1.PullRequestState) *v1alpha1.PackageVariantSetStatus {
		return &v1alpha1.PackageVariantSetStatus{PullRequests: []v1alpha1.PullRequestLink{{URL: url, State: state}}}
	}
	none, open := &v1alpha1.PackageVariantSetStatus{}, waitingFor(v1alpha1.PullRequestOpen)
	for name, c := range map[string]struct {
		was, is *v1alpha1.PackageVariantSetStatus
		events  int
		warning bool
	}{
		"opened":    {was: none, is: open, events: 1},
		"unchanged": {was: open, is: open},
		"closed":    {was: open, is: waitingFor(v1alpha1.PullRequestDeclined), events: 1, warning: true},
		"merged":    {was: open, is: none},
	} {
		news, _ := Changes(c.was, c.is, nil, Told{})
		if len(news) != c.events {
			t.Errorf("%s: the events are %+v", name, news)
		}
		for _, e := range news {
			if e.Reason != PullRequest || e.Warning != c.warning || !strings.Contains(e.Message, url) {
				t.Errorf("%s: the event is %+v", name, e)
			}
		}
	}
}
