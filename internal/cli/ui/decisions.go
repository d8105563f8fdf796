package ui

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
)

// The page lists all people whose decisions are in force, and some of the rest.
const maxSpentStances, maxDecisions = 5, 3

// stance is what one person has approved, or rejected. It is in force, or spent.
type stance struct {
	Approver string            `json:"approver"`
	Decision v1alpha1.Decision `json:"decision"`
	Open     bool              `json:"open"`
	// Time is that of the newest of Decisions. More counts those that are left out.
	Time      time.Time  `json:"time"`
	Decisions []decision `json:"decisions"`
	More      int        `json:"more,omitempty"`
	// Own names the Approvals, if the user can withdraw them.
	Own []string `json:"own,omitempty"`
}

type decision struct {
	Change   string `json:"change,omitempty"`
	Site     string `json:"site,omitempty"`
	Selector string `json:"selector,omitempty"`
	Comment  string `json:"comment,omitempty"`
	// Message is left out where the sites' verdicts say more.
	Message string `json:"message,omitempty"`
}

// stances returns people's decisions on a set and its sites: those in force first, and the newest first.
func (s snapshot) stances(set string, sites map[string]row) []stance {
	approvals := slices.DeleteFunc(slices.Clone(s.approvals), func(a *v1alpha1.Approval) bool {
		subject := a.Spec.Subject
		_, ours := sites[subject.Name]
		if subject.Kind == v1alpha1.PackageVariantSetKind {
			ours = subject.Name == set
		}
		return !ours || a.Spec.Automatic
	})
	slices.SortFunc(approvals, func(a, b *v1alpha1.Approval) int {
		if order := b.CreationTimestamp.Compare(a.CreationTimestamp.Time); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	})
	var open, spent []stance
	for _, a := range approvals {
		if gate.Open(a) {
			open = s.addTo(open, a)
		} else {
			spent = s.addTo(spent, a)
		}
	}
	return append(open, spent[:min(maxSpentStances, len(spent))]...)
}

func (s snapshot) addTo(all []stance, a *v1alpha1.Approval) []stance {
	i := slices.IndexFunc(all, func(st stance) bool { return st.Approver == a.Spec.Approver && st.Decision == a.Spec.Decision })
	if i < 0 {
		i = len(all)
		all = append(all, stance{Approver: a.Spec.Approver, Decision: a.Spec.Decision, Open: gate.Open(a), Time: a.CreationTimestamp.Time})
	}
	st := &all[i]
	switch d := decisionOf(a); {
	case slices.Contains(st.Decisions, d):
	case len(st.Decisions) < maxDecisions:
		st.Decisions = append(st.Decisions, d)
	default:
		st.More++
	}
	if st.Open && st.Approver == s.session.User {
		st.Own = append(st.Own, a.Name)
	}
	return all
}

func decisionOf(a *v1alpha1.Approval) decision {
	d := decision{Change: a.Status.Change, Comment: a.Spec.Comment}
	if a.Spec.Subject.Kind == v1alpha1.HydrationKind {
		d.Site = a.Spec.Subject.Name
	}
	if selector, err := a.Spec.Selector.AsSelector(); err == nil {
		d.Selector = selector.String()
	}
	if !gate.Open(a) || a.Status.Stalled() || len(a.Status.Loosened) > 0 || d.Change == "" {
		d.Message = a.Status.Ready().Message
	}
	if strings.Contains(d.Message, d.Change) {
		d.Change = ""
	}
	return d
}
