package gate

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func TestApprovalOfADraftIsVoidIfItsSpecMayHaveChangedSince(t *testing.T) {
	// The Approval was created at noon, with the resource version 100.
	for name, c := range map[string]struct {
		version  string
		seen     bool
		seenAt   time.Duration
		reworked bool
		void     bool
	}{
		"seen long before":                      {version: "999", seen: true, seenAt: -time.Hour},
		"changed earlier in that second":        {version: "99", seen: true},
		"changed later in that second":          {version: "101", seen: true, void: true},
		"changed before, and seen after":        {version: "99", seen: true, seenAt: time.Minute},
		"changed before, and not seen yet":      {version: "99"},
		"changed after, and not seen yet":       {version: "1000", void: true},
		"an Approval that has been written to":  {version: "99", seen: true, reworked: true, void: true},
		"a version that cannot be put in order": {version: "abc", void: true},
	} {
		a := &v1alpha1.Approval{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(noon), ResourceVersion: "100"}}
		if c.reworked {
			a.Status.ObservedGeneration = 1
		}
		h := waiting("")
		h.Generation, h.ResourceVersion = 2, c.version
		if c.seen {
			h.ResourceVersion = "5000"
			h.Status.Summary = v1alpha1.Summary{
				ObservedGeneration: 2, ObservedAt: new(metav1.NewTime(noon.Add(c.seenAt))), ObservedVersion: c.version,
			}
		}
		covered := Cover(a, &Plan{Entries: []Entry{EntryOf(h)}}, map[string]Candidate{"a": {Hydration: h}}, nil)
		if covered.Terms.Unknown != c.void {
			t.Errorf("%s: void is %t", name, covered.Terms.Unknown)
		}
	}
}

func TestRejectLeavesOtherDraftsToALaterApproval(t *testing.T) {
	at := func(v *Vote, offset time.Duration) *Vote {
		v.CreationTimestamp = metav1.NewTime(noon.Add(offset))
		return v
	}
	refused := &Plan{Entries: []Entry{{Hydration: "a", Draft: "d1", Sequence: 1, Change: "refused"}}}
	reject := at(NewVote(&v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{Decision: v1alpha1.Reject}}, refused), 0)
	for name, c := range map[string]struct {
		change string
		vote   *Vote
		want   bool
	}{
		"automatic":             {"other", at(vote(v1alpha1.ApprovalSpec{Automatic: true}), time.Minute), false},
		"an earlier person":     {"other", at(vote(v1alpha1.ApprovalSpec{Approver: "alice"}), -time.Minute), false},
		"a later person":        {"other", at(vote(v1alpha1.ApprovalSpec{Approver: "alice"}), time.Minute), true},
		"the same change again": {"refused", at(vote(v1alpha1.ApprovalSpec{Approver: "alice"}), time.Minute), false},
	} {
		h := waiting("")
		h.Status.Draft.Change = c.change
		sites := map[string]Candidate{"a": NewCandidate(h, Setting{Repo: requiring(0)}, noon)}
		if got := Count(sites, []*Vote{reject, c.vote}, noon)["a"].Releasing() != nil; got != c.want {
			t.Errorf("%s: released is %t", name, got)
		}
	}
}

func TestOnlyAPersonsEmergencyPassesAFreeze(t *testing.T) {
	repo := requiring(0)
	repo.Spec.Freezes = []v1alpha1.Freeze{{Start: metav1.NewTime(noon), End: metav1.NewTime(noon.Add(time.Hour))}}
	for name, c := range map[string]struct {
		spec v1alpha1.ApprovalSpec
		at   time.Duration
		want bool
	}{
		"in the freeze":          {v1alpha1.ApprovalSpec{Approver: "alice"}, 0, false},
		"at its end":             {v1alpha1.ApprovalSpec{Approver: "alice"}, time.Hour, true},
		"an emergency":           {v1alpha1.ApprovalSpec{Approver: "alice", Emergency: true}, 0, true},
		"an automatic emergency": {v1alpha1.ApprovalSpec{Automatic: true, Emergency: true}, 0, false},
		"expired by its end":     {v1alpha1.ApprovalSpec{Approver: "alice", ExpiresAt: &repo.Spec.Freezes[0].End}, time.Hour, false},
	} {
		now := noon.Add(c.at)
		sites := map[string]Candidate{"a": NewCandidate(waiting(""), Setting{Repo: repo}, now)}
		if got := Count(sites, []*Vote{vote(c.spec)}, now)["a"].Releasing() != nil; got != c.want {
			t.Errorf("%s: released is %t", name, got)
		}
	}
}
