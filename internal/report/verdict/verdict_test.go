package verdict

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

var evening = time.Date(2027, 3, 26, 22, 0, 0, 0, time.FixedZone("CET", 3600))

// story is one site of a set whose draft waits.
type story struct {
	h     *v1alpha1.Hydration
	in    gate.Setting
	votes []*gate.Vote
	place rollout.Place
}

func newStory(required int32) *story {
	h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{
		Name: "a", Labels: map[string]string{v1alpha1.SetLabel: "upf"}, Annotations: map[string]string{v1alpha1.TargetAnnotation: "a"},
	}}
	h.Status.Phase, h.Status.Draft = v1alpha1.PhaseDrafted, &v1alpha1.DraftStatus{Digest: "d", Repo: "fleet"}
	repo := &v1alpha1.Repository{ObjectMeta: metav1.ObjectMeta{Name: "fleet"}}
	repo.Spec.Approval.Required = &required
	repo.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ReadyCondition, Status: metav1.ConditionTrue, Message: "all is held"}}
	return &story{h: h, in: gate.Setting{Set: &v1alpha1.PackageVariantSet{}, Repo: repo}}
}

func (s *story) vote(spec v1alpha1.ApprovalSpec) {
	plan := &gate.Plan{Terms: &gate.Terms{}, Entries: []gate.Entry{gate.EntryOf(s.h)}}
	s.votes = append(s.votes, gate.NewVote(&v1alpha1.Approval{Spec: spec}, plan))
}

func (s *story) approve(name string) { s.vote(v1alpha1.ApprovalSpec{Approver: name}) }

// inWave has alice approve a draft that is not in turn.
func (s *story) inWave(wave int32, wait rollout.Wait) {
	s.approve("alice")
	s.in.Set.Spec.Rollout, s.in.Plan, s.place = &v1alpha1.Rollout{}, &gate.Plan{}, rollout.Place{Wave: wave, Wait: wait}
}

func (s *story) verdict() Verdict {
	tallies := gate.Count(map[string]gate.Candidate{"a": gate.NewCandidate(s.h, s.in, evening)}, s.votes, evening)
	places := rollout.Places{{Place: s.place, Sites: []string{"a"}}}
	return Of(Input{Sites: []*v1alpha1.Hydration{s.h}, Tallies: tallies, Places: places}).Groups[0].Verdict
}

func TestVerdictSaysWhoHasDecidedAndWhatIsLeft(t *testing.T) {
	const push = `; waits for the push by Repository "fleet"`
	soon, tomorrow := evening.Add(62*time.Minute).UTC(), evening.Add(4*time.Hour).UTC()
	for _, c := range []struct {
		required int32
		tell     func(*story)
		want     string
	}{
		{2, func(s *story) { s.approve("alice"); s.approve("alice") }, "awaiting: awaits approval: 1 of 2 approvers; approved by alice"},
		{2, func(s *story) { s.approve("alice"); s.approve("bob") }, "approved: approved by alice, bob" + push},
		{0, func(*story) {}, "approved: needs no approver; waits for its turn, which comes once all sites are drafted"},
		{1, func(s *story) { s.approve("alice"); s.in.Repo.Status.Held = true },
			"approved: approved by alice" + push + ", which reports: all is held"},
		{1, func(s *story) { s.approve("alice"); s.in.Set.Spec.Suspend = true },
			"approved: approved by alice; waits for the set to be resumed"},
		{1, func(s *story) { s.in.Set = nil },
			"awaiting: awaits approval: 0 of 1 approver; waits for its set, which is gone, to be created again"},
		{1, func(s *story) {
			s.approve("alice")
			s.vote(v1alpha1.ApprovalSpec{Approver: "bob", Decision: v1alpha1.Reject, Comment: "no\x1b[2J"})
			s.vote(v1alpha1.ApprovalSpec{Approver: "eve", Decision: v1alpha1.Reject})
		}, `rejected: rejected by bob: no\x1b[2J; rejected by eve`},
		{1, func(s *story) { s.h.Status.Draft.Needs = v1alpha1.NeedsAllowDeletions; s.approve("alice") },
			"awaiting: awaits approval: 0 of 1 approver with allowDeletions; " +
				"alice's approval does not count, since it does not allow deletions"},
		{1, func(s *story) { s.in.Repo.Spec.Approval.Groups = []string{"noc"}; s.approve("alice") },
			"awaiting: awaits approval: 0 of 1 approver in noc; alice's approval does not count, since it is from outside those groups"},
		{1, func(s *story) { s.inWave(4, rollout.Wait{For: rollout.ForSoak, Earlier: true, Wave: 1, Until: soon}) },
			"approved: approved by alice; wave 4; waits for wave 1 to soak until 23:02 CET"},
		{1, func(s *story) { s.inWave(2, rollout.Wait{For: rollout.ForHealth, Earlier: true, Wave: 2, Until: soon}) },
			"approved: approved by alice; wave 2; waits for earlier sites to become healthy by 23:02 CET"},
		{1, func(s *story) {
			s.inWave(1, rollout.Wait{For: rollout.ForWindow, Detail: "a maintenance window", Until: tomorrow})
		},
			"approved: approved by alice; wave 1; waits for a maintenance window until 2027-03-27 02:00 CET"},
		{1, func(s *story) {
			s.inWave(2, rollout.Wait{For: rollout.ForSoak, Earlier: true, Wave: 1})
			s.in.Plan = nil
		},
			"approved: approved by alice; wave 2; waits for its turn, which comes once all sites are drafted"},
		{1, func(s *story) {
			s.inWave(2, rollout.Wait{For: rollout.ForPush, Earlier: true, Wave: 1})
			s.in.Repo.Spec.Freezes = []v1alpha1.Freeze{{Start: metav1.NewTime(evening), End: metav1.NewTime(soon), Reason: "vote"}}
		}, `approved: approved by alice; wave 2; waits for the end of the freeze "vote" of Repository "fleet" until 23:02 CET`},
		{1, func(s *story) {
			s.inWave(2, rollout.Wait{For: rollout.ForFix, Wave: 1})
			s.vote(v1alpha1.ApprovalSpec{Approver: "bob", Emergency: true})
		}, "approved: approved by alice, bob as an emergency; wave 2" + push},
		{1, func(s *story) { s.h.Status.Health = &v1alpha1.HealthStatus{State: v1alpha1.HealthTimedOut} },
			"unhealthy: awaits approval: 0 of 1 approver"},
	} {
		s := newStory(c.required)
		c.tell(s)
		v := s.verdict()
		if got := fmt.Sprintf("%s: %s", v.State, v.Message(evening)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestOnlyAVoteThatCountsIsWanted(t *testing.T) {
	s := newStory(2)
	s.in.Repo.Spec.Approval.Groups = []string{"noc"}
	s.h.Status.Draft.Needs = v1alpha1.NeedsAllowDeletions
	noc := []string{"noc"}
	s.vote(v1alpha1.ApprovalSpec{Approver: "alice", Groups: noc, AllowDeletions: true})
	for name, c := range map[string]struct {
		voter gate.Voter
		want  bool
	}{
		"a second person":   {gate.Voter{Name: "bob", Groups: noc, AllowDeletions: true}, true},
		"the same person":   {gate.Voter{Name: "alice", Groups: noc, AllowDeletions: true}, false},
		"an outsider":       {gate.Voter{Name: "bob", AllowDeletions: true}, false},
		"without deletions": {gate.Voter{Name: "bob", Groups: noc}, false},
	} {
		if got := s.verdict().Draft.Wants(c.voter); got != c.want {
			t.Errorf("%s: wanted is %t", name, got)
		}
	}
}
