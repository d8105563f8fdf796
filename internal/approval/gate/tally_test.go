package gate

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func waiting(needs v1alpha1.Need) *v1alpha1.Hydration {
	h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Name: "a", OwnerReferences: []metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.PackageVariantSetKind, Name: "set", Controller: new(true),
	}}}}
	h.Status.Sequence, h.Status.Draft = 2, &v1alpha1.DraftStatus{Digest: "d2", Sequence: 2, Repo: "fleet", Needs: needs}
	h.Status.Phase = v1alpha1.PhaseDrafted
	return h
}

func vote(spec v1alpha1.ApprovalSpec) *Vote {
	spec.Subject.Name = "set"
	return NewVote(&v1alpha1.Approval{Spec: spec}, &Plan{Terms: &Terms{}, Entries: []Entry{{Hydration: "a", Draft: "d2", Sequence: 2}}})
}

func requiring(approvers int32) *v1alpha1.Repository {
	return &v1alpha1.Repository{ObjectMeta: metav1.ObjectMeta{Name: "fleet"}, Spec: v1alpha1.RepositorySpec{
		Approval: v1alpha1.ApprovalPolicy{Required: &approvers},
	}}
}

func TestWhatReleasesADraft(t *testing.T) {
	var (
		alice     = vote(v1alpha1.ApprovalSpec{Approver: "alice"})
		aliceAll  = vote(v1alpha1.ApprovalSpec{Approver: "alice", AllowDeletions: true})
		bob       = vote(v1alpha1.ApprovalSpec{Approver: "bob"})
		automatic = vote(v1alpha1.ApprovalSpec{Automatic: true, Approver: "carol", AllowDeletions: true})
		reject    = vote(v1alpha1.ApprovalSpec{Approver: "bob", Decision: v1alpha1.Reject})
		lostVeto  = &Vote{Approval: reject.Approval, Lost: true}
		leaving   = vote(bob.Spec)
	)
	leaving.DeletionTimestamp = &metav1.Time{}
	for name, c := range map[string]struct {
		required int32
		needs    v1alpha1.Need
		votes    []*Vote
		want     bool
	}{
		"no vote, even where none is required": {0, "", nil, false},
		"automatic":                            {0, "", []*Vote{automatic}, true},
		"automatic is no person":               {2, "", []*Vote{alice, automatic}, false},
		"automatic where a person is needed":   {0, v1alpha1.NeedsPerson, []*Vote{automatic}, false},
		"automatic never deletes":              {0, v1alpha1.NeedsAllowDeletions, []*Vote{automatic}, false},
		"two people":                           {2, "", []*Vote{alice, bob}, true},
		"one person twice":                     {2, "", []*Vote{alice, aliceAll}, false},
		"an Approval that is being deleted":    {2, "", []*Vote{alice, leaving}, false},
		"deletion allowed":                     {0, v1alpha1.NeedsAllowDeletions, []*Vote{alice, aliceAll}, true},
		"deletion allowed by half the quorum":  {2, v1alpha1.NeedsAllowDeletions, []*Vote{aliceAll, bob}, false},
		"veto":                                 {0, "", []*Vote{reject, alice, automatic}, false},
		"veto of a lost plan":                  {1, "", []*Vote{alice, lostVeto}, false},
	} {
		sites := map[string]Candidate{"a": NewCandidate(waiting(c.needs), Setting{Repo: requiring(c.required)}, time.Time{})}
		if got := Count(sites, c.votes, time.Time{})["a"].Releasing() != nil; got != c.want {
			t.Errorf("%s: released is %v", name, got)
		}
	}
}

func TestApprovalIsNotSpentWhileItsPushMayBeUnderWay(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	sites := map[string]Candidate{"a": {Hydration: waiting(""), Required: 1}}
	for name, end := range map[string]func(*Vote){
		"replaced": func(v *Vote) { v.Entries = []Entry{{Hydration: "a", Draft: "d1", Sequence: 1}} },
		"expired":  func(v *Vote) { v.Spec.ExpiresAt = &metav1.Time{Time: start} },
	} {
		v := vote(v1alpha1.ApprovalSpec{Approver: "alice"})
		v.Status.Counts = &v1alpha1.ApprovalCounts{Drafts: 1, Released: 1}
		end(v)
		for _, after := range []time.Duration{0, pushGrace - time.Second, pushGrace} {
			now := start.Add(after)
			got := Judge(v, sites, Count(sites, []*Vote{v}, now), now)
			if got.Spent != (after == pushGrace) || got.Release != nil {
				t.Errorf("%s, after %s: got %+v", name, after, got)
			}
			v.Status, _ = got.Status(v, v.Status)
		}
	}
}

func TestAnExpiredApprovalTakesNoCreditForUnchangedSites(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	sites := map[string]Candidate{"a": {Hydration: waiting(""), Required: 1}}
	v := vote(v1alpha1.ApprovalSpec{Approver: "alice", ExpiresAt: &metav1.Time{Time: now}})
	v.Plan.Settled = 29
	j := Judge(v, sites, Count(sites, []*Vote{v}, now), now)
	if _, _, err := j.Ready(); err == nil || err.Error() != "it expired with 0 of 1 draft in Git" {
		t.Errorf("got %v", err)
	}
}

func TestStaleCacheNeverSpendsAnApproval(t *testing.T) {
	sites := map[string]Candidate{"a": {Hydration: waiting(""), Required: 1}}
	for name, c := range map[string]struct {
		entry Entry
		age   time.Duration
		spent bool
	}{
		"a later draft than the cache has": {Entry{Hydration: "a", Draft: "d3", Sequence: 3}, time.Hour, false},
		"an earlier draft":                 {Entry{Hydration: "a", Draft: "d1", Sequence: 1}, 0, true},
		"a Hydration not yet cached":       {Entry{Hydration: "b"}, 0, false},
		"a Hydration long gone":            {Entry{Hydration: "b"}, time.Hour, true},
	} {
		v := vote(v1alpha1.ApprovalSpec{Approver: "alice"})
		v.Entries = []Entry{c.entry}
		got := Judge(v, sites, Count(sites, []*Vote{v}, time.Time{}), v.CreationTimestamp.Add(c.age))
		if got.Spent != c.spent || got.Release != nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestApprovalWaitsForARecreatedHydrationOnlyUntilItHasADraft(t *testing.T) {
	voted := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for phase, outdated := range map[v1alpha1.Phase]bool{
		v1alpha1.PhaseDrafting: false, v1alpha1.PhaseFailed: false, v1alpha1.PhaseDrafted: true, v1alpha1.PhasePublished: true,
	} {
		h, v := waiting(""), vote(v1alpha1.ApprovalSpec{Approver: "alice"})
		h.CreationTimestamp, h.Status.Phase = metav1.NewTime(voted.Add(time.Minute)), phase
		v.CreationTimestamp, v.Entries = metav1.NewTime(voted), []Entry{{Hydration: "a", Draft: "d5", Sequence: 5}}
		sites := map[string]Candidate{"a": {Hydration: h, Required: 1}}
		got := Judge(v, sites, Count(sites, []*Vote{v}, voted), voted.Add(time.Hour))
		if got.Spent != outdated || (got.Counts.Outdated == 1) != outdated || got.Release != nil {
			t.Errorf("%s: got %+v", phase, got)
		}
	}
}

func TestDeletedVersionCountsAsPublished(t *testing.T) {
	h, v := waiting(""), vote(v1alpha1.ApprovalSpec{Approver: "alice", AllowDeletions: true})
	h.Spec.AsBlueprint = &v1alpha1.BlueprintOutput{DeleteVersions: []string{"v2"}}
	h.Status.Draft = &v1alpha1.DraftStatus{Digest: "deletion", Sequence: 4, Repo: h.Spec.Downstream.Repo}
	v.Entries = []Entry{EntryOf(h)}

	// The deletion leaves no lock, so the status goes back to the folder's draft.
	h.Status.Phase, h.Status.Sequence = v1alpha1.PhasePublished, 4
	h.Status.Draft = &v1alpha1.DraftStatus{Digest: "folder", Sequence: 2}
	h.Status.Published = &v1alpha1.PublishedStatus{Digest: "folder", Sequence: 4}
	sites, now := map[string]Candidate{h.Name: {Hydration: h, Required: 1}}, time.Time{}
	if got := Judge(v, sites, Count(sites, []*Vote{v}, now), now); got.Counts.Published != 1 || got.Counts.Outdated != 0 {
		t.Errorf("got %+v", got.Counts)
	}
}
