package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Tally is the votes on one waiting draft.
type Tally struct {
	Site Candidate
	// people holds one vote for each approver.
	people    []*Vote
	automatic *Vote
	// veto is a Reject of this draft, and refusal the latest that binds its site.
	veto, refusal *Vote
	// lapsed is set if a person has approved it on stricter terms than it has now.
	lapsed bool
	// sessions is set if two names were counted as one person.
	sessions bool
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
	case v.Orphaned && v.refusesChange(t.Site.Status.Draft.Change):
		t.veto = v
	case v.Lost && v.about(t.Site), listed && v.vetoes(entry, t.Site):
		t.veto = v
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
	case v.Unverified != "", !t.Site.admits(v.Approval):
	case len(v.loosened(entry, t.Site)) > 0:
		t.lapsed = true
	default:
		t.addPerson(v)
	}
}

func (t *Tally) addPerson(v *Vote) {
	named := t.Site.policy().NamedSessions
	i := slices.IndexFunc(t.people, func(p *Vote) bool { return person(p.Spec.Approver, named) == person(v.Spec.Approver, named) })
	if i < 0 {
		t.people = append(t.people, v)
		return
	}
	had := t.people[i]
	t.sessions = t.sessions || had.Spec.Approver != v.Spec.Approver
	if t.later(v) && (v.Spec.Emergency || !t.later(had)) {
		t.people[i] = v
	}
}

// unattended reports whether the draft needs no person.
func (t *Tally) unattended() bool {
	return t.Site.Required == 0 && t.veto == nil && t.refusal == nil && !t.lapsed
}

// quorum returns the votes that approve the draft, or nil if they are too few.
func (t *Tally) quorum() []*Vote {
	switch {
	case t.veto != nil, t.Site.suspended():
		return nil
	case len(t.people) >= int(t.Site.Required) && slices.ContainsFunc(t.people, t.later):
		return t.people
	case t.unattended() && t.automatic != nil:
		return []*Vote{t.automatic}
	}
	return nil
}

// Releasing returns the votes that let the draft go now, or nil if it must wait.
func (t *Tally) Releasing() []*Vote {
	votes := t.quorum()
	if t.Site.Held && !slices.ContainsFunc(votes, func(v *Vote) bool { return v.Spec.Emergency && !v.Spec.Automatic }) {
		return nil
	}
	return votes
}

// WantAutomatic reports whether an automatic Approval of entries would approve a draft.
func WantAutomatic(entries []Entry, tallies map[string]*Tally) bool {
	return slices.ContainsFunc(entries, func(entry Entry) bool {
		t := tallies[entry.Hydration]
		return t != nil && entry.is(t.Site.Status.Draft) && t.unattended() && !t.Site.suspended() && t.quorum() == nil
	})
}

// obstacle says why the draft is not approved.
func (t *Tally) obstacle() string {
	if t.veto != nil {
		message := fmt.Sprintf("rejected by %s in Approval %s: %s", t.veto.Spec.Approver, t.veto.Name, t.veto.Spec.Comment)
		return strings.TrimSuffix(message, ": ")
	}
	if t.Site.suspended() {
		return "the set is suspended"
	}
	parts := []string{fmt.Sprintf("%d of %s", len(t.people), text.Count(max(1, t.Site.Required), "approver"))}
	for _, groups := range t.Site.Groups {
		parts = append(parts, "in "+strings.Join(groups, " or "))
	}
	if t.Site.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions {
		parts = append(parts, "with allowDeletions")
	}
	if !slices.ContainsFunc(t.people, t.later) && t.refusal != nil {
		parts = append(parts, "with one later than the Reject "+t.refusal.Name)
	}
	if t.sessions {
		parts = append(parts, "(the sessions of one AWS role count once, unless the Repository's approval.namedSessions has it)")
	}
	return strings.Join(parts, " ")
}
