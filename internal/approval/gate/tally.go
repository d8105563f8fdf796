package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Tally is the votes on one waiting draft.
type Tally struct {
	Site Candidate
	// people holds one vote for each approver.
	people    []*Vote
	automatic *Vote
	// vetoes are the Rejects of this draft, and refusal is the latest that binds its site.
	vetoes  []*Vote
	refusal *Vote
	// uncounted holds the approving votes that have a flaw.
	uncounted []Uncounted
}

// Count returns the tally of each site that has a waiting draft. Approvers are
// counted per draft, whichever plan they approved it in.
func Count(sites map[string]Candidate, votes []*Vote, now time.Time) map[string]*Tally {
	tallies := map[string]*Tally{}
	for name, site := range sites {
		if site.Waiting() {
			tallies[name] = &Tally{Site: site}
		}
	}
	votes = slices.DeleteFunc(slices.Clone(votes), func(v *Vote) bool { return !Open(v.Approval) || v.expired(now) })
	// Rejects come first, since they decide which of a person's votes is worth the most.
	for _, vote := range votes {
		if vote.rejects() {
			for _, t := range tallies {
				t.reject(vote)
			}
		}
	}
	for _, vote := range votes {
		for _, entry := range vote.Entries {
			if t := tallies[entry.Hydration]; t != nil && !vote.rejects() && entry.is(t.Site.Status.Draft) {
				t.approve(vote, entry)
			}
		}
	}
	return tallies
}

func (t *Tally) reject(v *Vote) {
	entry, listed := v.selected(t.Site.Name)
	switch {
	case v.Orphaned && v.refusesChange(t.Site.Status.Draft.Change), v.Lost && v.about(t.Site), listed && v.vetoes(entry, t.Site):
		t.vetoes = append(t.vetoes, v)
	case v.binds(t.Site) && t.later(v):
		t.refusal = v
	}
}

// later reports whether v is no older than every Reject that binds the site.
func (t *Tally) later(v *Vote) bool {
	return t.refusal == nil || !v.CreationTimestamp.Before(&t.refusal.CreationTimestamp)
}

func (t *Tally) approve(v *Vote, entry Entry) {
	switch {
	case v.Spec.Automatic:
		t.automatic = v
	case v.Unverified != "":
		t.discount(v, Unverified)
	case v.outside(t.Site):
		t.discount(v, NotInGroup)
	case t.Site.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions && !v.Spec.AllowDeletions:
		t.discount(v, NoDeletions)
	case len(v.loosened(entry, t.Site)) > 0:
		t.discount(v, TermsLoosened)
	case t.Site.paused() && !v.Plan.Terms.Paused:
		t.discount(v, BeforePause)
	default:
		t.addPerson(v)
	}
}

func (t *Tally) discount(v *Vote, flaw Flaw) {
	t.uncounted = append(t.uncounted, Uncounted{v.Spec.Approver, flaw})
}

func (t *Tally) addPerson(v *Vote) {
	named := t.Site.policy().NamedSessions
	i := slices.IndexFunc(t.people, func(p *Vote) bool { return person(p.Spec.Approver, named) == person(v.Spec.Approver, named) })
	if i < 0 {
		t.people = append(t.people, v)
		return
	}
	had := t.people[i]
	other := v
	if t.later(v) && (v.Spec.Emergency || !t.later(had)) {
		t.people[i], other = v, had
	}
	if had.Spec.Approver != v.Spec.Approver {
		t.discount(other, SameRole)
	}
}

// unattended reports whether the draft needs no person. It does if one has approved it on stricter terms than it has now.
func (t *Tally) unattended() bool {
	lapsed := slices.ContainsFunc(t.uncounted, func(u Uncounted) bool { return u.Flaw == TermsLoosened })
	return t.Site.Required == 0 && len(t.vetoes) == 0 && t.refusal == nil && !lapsed
}

// approving returns the votes that approve the draft, or nil if they are too few.
func (t *Tally) approving() []*Vote {
	switch {
	case len(t.vetoes) > 0:
		return nil
	case len(t.people) >= int(t.Site.Required) && slices.ContainsFunc(t.people, t.later):
		return t.people
	case t.unattended() && t.automatic != nil:
		return []*Vote{t.automatic}
	}
	return nil
}

// quorum is like approving, but no vote counts while the set is suspended.
func (t *Tally) quorum() []*Vote {
	if t.Site.suspended() {
		return nil
	}
	return t.approving()
}

// Releasing returns the votes that let the draft go now, or nil if it must wait.
func (t *Tally) Releasing() []*Vote {
	votes := t.quorum()
	isEmergency := func(v *Vote) bool { return v.Spec.Emergency && !v.Spec.Automatic }
	if t.Site.Awaited.Firm || t.Site.Held && !slices.ContainsFunc(votes, isEmergency) {
		return nil
	}
	return votes
}

// WantAutomatic reports whether an automatic Approval of entries would approve a draft.
func WantAutomatic(entries []Entry, tallies map[string]*Tally) bool {
	return slices.ContainsFunc(entries, func(entry Entry) bool {
		t := tallies[entry.Hydration]
		return t != nil && entry.is(t.Site.Status.Draft) && t.awaitsAutomatic()
	})
}

// AwaitsAutomatic reports whether any draft lacks only an automatic Approval.
func AwaitsAutomatic(tallies map[string]*Tally) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(tallies)), (*Tally).awaitsAutomatic)
}

func (t *Tally) awaitsAutomatic() bool {
	return t.unattended() && !t.Site.suspended() && t.quorum() == nil
}

// obstacle says why the draft is not approved.
func (t *Tally) obstacle() string {
	if len(t.vetoes) == 0 && t.Site.suspended() {
		return "the set is suspended"
	}
	return t.Standing().String()
}
