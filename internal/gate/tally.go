package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Site is a Hydration with what its waiting draft takes.
type Site struct {
	*v1alpha1.Hydration
	// Required is the number of approvers. Each must be in a group of every
	// list in Groups.
	Required int32
	Groups   [][]string
	// Suspended is set while its set is.
	Suspended bool
	// Held is set while its wave or window is not open.
	Held bool
}

// NewSite applies the rule that a set or Hydration can only add to what its
// Repository asks. set is nil for a Hydration that has none, and automatic says
// whether the draft matches the policy's rule.
func NewSite(h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet, policy v1alpha1.ApprovalPolicy, automatic bool) Site {
	site := Site{Hydration: h}
	draft := h.Status.Draft
	quorums := []v1alpha1.Quorum{{Required: policy.Approvers(), Groups: policy.Groups}, h.Spec.Approval}
	if automatic && draft.Needs == "" {
		quorums[0].Required = 0
	} else if policy.Automatic != nil || draft.Needs != "" {
		site.Required = 1
	}
	if set != nil {
		quorums, site.Suspended = append(quorums, set.Spec.Approval), set.Spec.Suspend
	}
	for _, q := range quorums {
		site.Required = max(site.Required, q.Required)
		if len(q.Groups) > 0 {
			site.Groups = append(site.Groups, q.Groups)
		}
	}
	if draft.Covered && draft.Needs == "" {
		site.Required = 0
	}
	return site
}

// lacks returns a list of groups of which a names none, or nil.
func (s Site) lacks(a *v1alpha1.Approval) []string {
	for _, groups := range s.Groups {
		if !slices.ContainsFunc(groups, func(g string) bool { return slices.Contains(a.Spec.Groups, g) }) {
			return groups
		}
	}
	return nil
}

func (s Site) admits(a *v1alpha1.Approval) bool {
	return s.lacks(a) == nil && (s.Status.Draft.Needs != v1alpha1.NeedsAllowDeletions || a.Spec.AllowDeletions)
}

// Tally is the votes on one waiting draft.
type Tally struct {
	Site Site
	// people holds one vote for each approver.
	people    []*Vote
	automatic *Vote
	veto      *Vote
}

// Count returns the tally of each site that has a waiting draft. Approvers are
// counted per draft, whichever plan they approved it in.
func Count(sites map[string]Site, votes []Vote, now time.Time) map[string]*Tally {
	tallies := map[string]*Tally{}
	for name, site := range sites {
		if site.Waiting() {
			tallies[name] = &Tally{Site: site}
		}
	}
	for i := range votes {
		vote := &votes[i]
		if !Open(vote.Approval) || vote.expired(now) {
			continue
		}
		for _, entry := range vote.Entries {
			if t := tallies[entry.Hydration]; t != nil && vote.covers(entry, t.Site) {
				t.add(vote)
			}
		}
		if vote.Lost && vote.rejects() {
			for _, t := range tallies {
				if t.Site.OwningSet() == vote.Spec.Subject.Name {
					t.veto = vote
				}
			}
		}
	}
	return tallies
}

func (t *Tally) add(v *Vote) {
	same := slices.IndexFunc(t.people, func(p *Vote) bool { return p.Spec.Approver == v.Spec.Approver })
	switch {
	case v.rejects():
		t.veto = v
	case v.Spec.Automatic:
		t.automatic = v
	case v.Unverified != "", !t.Site.admits(v.Approval):
	case same < 0:
		t.people = append(t.people, v)
	case v.Spec.Emergency:
		t.people[same] = v
	}
}

// quorum returns the votes that approve the draft, or nil if they are too few.
func (t *Tally) quorum() []*Vote {
	switch {
	case t.veto != nil, t.Site.Suspended:
		return nil
	case len(t.people) >= max(1, int(t.Site.Required)):
		return t.people
	case t.Site.Required == 0 && t.automatic != nil:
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
		return t != nil && t.Site.Status.Draft.Digest == entry.Draft &&
			t.Site.Required == 0 && t.veto == nil && !t.Site.Suspended && t.quorum() == nil
	})
}

// obstacle says why the draft is not approved.
func (t *Tally) obstacle() string {
	if t.veto != nil {
		return strings.TrimSuffix(fmt.Sprintf("rejected by %s in Approval %s: %s", t.veto.Spec.Approver, t.veto.Name, t.veto.Spec.Comment), ": ")
	}
	if t.Site.Suspended {
		return "the set is suspended"
	}
	parts := []string{fmt.Sprintf("%d of %s", len(t.people), text.Count(max(1, t.Site.Required), "approver"))}
	for _, groups := range t.Site.Groups {
		parts = append(parts, "in "+strings.Join(groups, " or "))
	}
	if t.Site.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions {
		parts = append(parts, "with allowDeletions")
	}
	return strings.Join(parts, " ")
}
