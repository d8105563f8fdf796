package draft_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

func TestHistoryHasTheCommentsOfTheLock(t *testing.T) {
	s := newSite()
	must(0, s.decide())
	change := publish.Change{Draft: s.draft, Digest: blob.SumJSON(s.draft)}
	for _, comment := range []string{"", "CHG-1", "CHG-1", "two\nlines", strings.Repeat("x", 600), "fourth", "fifth"} {
		change.Approvals = append(change.Approvals, &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{Approver: "alice", Comment: comment}})
	}
	s.tip = must(publish.Build(s.tip, publish.Remote{}, s.ledger(), []publish.Change{change}, s.get(), gittree.Author{})).Commit.Snapshot
	check := func(when string) {
		t.Helper()
		if err := s.decide(); err != nil || s.draft != nil || len(s.h.Status.History) != 1 {
			t.Fatalf("%s: got %v, the draft %v and the history %v", when, err, s.draft, s.h.Status.History)
		}
		want := []string{"CHG-1", "two lines", strings.Repeat("x", 509) + "...", "fourth"}
		if diff := cmp.Diff(want, s.h.Status.History[0].Comments); diff != "" {
			t.Errorf("%s: %s", when, diff)
		}
	}
	check("after the push")
	s.h.Status.History[0].Comments = nil
	check("after an upgrade")
	s.h.Status = v1alpha1.HydrationStatus{}
	check("after the status is lost")
}
