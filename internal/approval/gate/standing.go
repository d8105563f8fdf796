package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Standing says who has decided on a waiting draft, and what it takes.
type Standing struct {
	// Approved is set if the draft has its quorum, or needs none, and nobody vetoes it.
	Approved bool `json:"approved"`
	// Approvers are the people whose Approvals count.
	Approvers []string `json:"approvers,omitempty"`
	// Emergency is set if one of them has declared one.
	Emergency bool   `json:"emergency,omitempty"`
	Vetoes    []Veto `json:"vetoes,omitempty"`
	// Uncounted are the other people who have approved it.
	Uncounted []Uncounted `json:"uncounted,omitempty"`

	// Required is the number of approvers. Each must be in a group of every list in Groups.
	Required int32      `json:"required"`
	Groups   [][]string `json:"groups,omitempty"`
	// AllowDeletions is set if only Approvals with that field count.
	AllowDeletions bool `json:"allowDeletions,omitempty"`
	// LaterThan names someone who has rejected an earlier draft of the site, if no Approval has come since.
	LaterThan string `json:"laterThan,omitempty"`
}

// Veto is one person's Reject.
type Veto struct {
	By      string `json:"by"`
	Comment string `json:"comment,omitempty"`
}

// Uncounted is a person whose Approval does not count for a draft.
type Uncounted struct {
	Approver string `json:"approver"`
	Flaw     Flaw   `json:"flaw"`
}

// Flaw is why an Approval does not count.
type Flaw string

// The flaws.
const (
	Unverified    Flaw = "Unverified"
	NotInGroup    Flaw = "NotInGroup"
	NoDeletions   Flaw = "NoDeletions"
	TermsLoosened Flaw = "TermsLoosened"
	BeforePause   Flaw = "BeforePause"
	SameRole      Flaw = "SameRole"
)

var flaws = map[Flaw]string{
	Unverified:    "the admission policy has not checked it",
	NotInGroup:    "it is from outside those groups",
	NoDeletions:   "it does not allow deletions",
	TermsLoosened: "the terms have been loosened since",
	BeforePause:   "the set has been paused since",
	SameRole:      "the sessions of one AWS role count once, unless the Repository's approval.namedSessions has it",
}

// Standing sums up the tally for people.
func (t *Tally) Standing() Standing {
	s := Standing{
		Approved: t.approving() != nil || t.unattended(), Groups: t.Site.Groups,
		AllowDeletions: t.Site.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions,
	}
	if !t.unattended() {
		s.Required = max(1, t.Site.Required)
	}
	for _, v := range t.people {
		s.Approvers = append(s.Approvers, v.Spec.Approver)
		s.Emergency = s.Emergency || v.Spec.Emergency
	}
	for _, v := range t.vetoes {
		if !s.RejectedBy(v.Spec.Approver) {
			s.Vetoes = append(s.Vetoes, Veto{v.Spec.Approver, v.Spec.Comment})
		}
	}
	for _, u := range t.uncounted {
		if !slices.Contains(s.Approvers, u.Approver) && !slices.Contains(s.Uncounted, u) {
			s.Uncounted = append(s.Uncounted, u)
		}
	}
	if t.refusal != nil && !slices.ContainsFunc(t.people, t.later) {
		s.LaterThan = t.refusal.Spec.Approver
	}
	return s
}

// RejectedBy reports whether a person vetoes the draft.
func (s Standing) RejectedBy(name string) bool {
	return slices.ContainsFunc(s.Vetoes, func(v Veto) bool { return v.By == name })
}

// Voter is someone who is about to approve.
type Voter struct {
	Name           string
	Groups         []string
	AllowDeletions bool
}

// Wants reports whether a new Approval by a voter would bring the draft nearer to Git.
func (s Standing) Wants(v Voter) bool {
	switch {
	case s.Approved, len(s.Vetoes) > 0, s.AllowDeletions && !v.AllowDeletions, lacks(s.Groups, v.Groups) != nil:
		return false
	}
	return s.LaterThan != "" || !slices.Contains(s.Approvers, v.Name)
}

// String says, for example, "awaits approval: 1 of 2 approvers in noc; approved by alice".
func (s Standing) String() string {
	if len(s.Vetoes) > 0 {
		var vetoes []string
		for _, v := range s.Vetoes {
			vetoes = append(vetoes, strings.TrimSuffix("rejected by "+v.By+": "+v.Comment, ": "))
		}
		return strings.Join(vetoes, "; ")
	}
	approvedBy := "approved by " + strings.Join(s.Approvers, ", ")
	switch {
	case s.Approved && len(s.Approvers) == 0:
		return "needs no approver"
	case s.Approved && s.Emergency:
		return approvedBy + " as an emergency"
	case s.Approved:
		return approvedBy
	}
	parts := []string{"awaits approval: " + s.quorum()}
	if len(s.Approvers) > 0 {
		parts = append(parts, approvedBy)
	}
	for _, u := range s.Uncounted {
		parts = append(parts, fmt.Sprintf("%s's approval does not count, since %s", u.Approver, flaws[u.Flaw]))
	}
	return strings.Join(parts, "; ")
}

func (s Standing) quorum() string {
	parts := []string{fmt.Sprintf("%d of %s", len(s.Approvers), text.Count(s.Required, "approver"))}
	for _, groups := range s.Groups {
		parts = append(parts, "in "+strings.Join(groups, " or "))
	}
	if s.AllowDeletions {
		parts = append(parts, "with allowDeletions")
	}
	if s.LaterThan != "" {
		return strings.Join(parts, " ") + ", and it takes an approval made after " + s.LaterThan + "'s Reject"
	}
	return strings.Join(parts, " ")
}
