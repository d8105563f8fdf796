package gate

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Vote is an Approval with the drafts that it covers. It serves one count.
type Vote struct {
	*v1alpha1.Approval
	// Plan is what the decision was made on. It is nil if the digest names no plan or
	// draft of the subject.
	Plan *Plan
	// Entries are those of Plan that the Approval's selector matches.
	Entries []Entry
	// Lost is set if Plan may be one that the store has lost. A Reject then vetoes the
	// whole subject, since nobody can tell which drafts it meant.
	Lost bool
	// Orphaned is set for a Reject whose subject is gone. The same folders can come back under
	// another name, so it counts for the drafts of every subject.
	Orphaned bool
	// Unverified says why the approver's name cannot be trusted. Such a vote can
	// still veto.
	Unverified string
	// Unenforced is set if that is for want of the admission policy, which may return.
	Unenforced bool

	selector labels.Selector
	// changes holds those of Entries, once refusesChange has needed them.
	changes map[string]bool
	// fleetTerms holds the loosened terms that concern all sites of a set.
	fleetTerms map[*v1alpha1.PackageVariantSet][]string
}

// NewVote returns a's vote on a plan, which Cover has returned.
func NewVote(a *v1alpha1.Approval, plan *Plan) *Vote {
	v := &Vote{Approval: a, Plan: plan, Entries: plan.Entries, fleetTerms: map[*v1alpha1.PackageVariantSet][]string{}}
	v.selector = selectorFor(a)
	if a.Spec.Selector != nil {
		v.Entries = slices.DeleteFunc(slices.Clone(plan.Entries), func(e Entry) bool { return !v.selector.Matches(labels.Set(e.Labels)) })
	}
	return v
}

// selectorFor returns a's. One that cannot be read approves nothing, and vetoes everything.
func selectorFor(a *v1alpha1.Approval) labels.Selector {
	selector, err := a.Spec.Selector.AsSelector()
	switch {
	case err == nil:
		return selector
	case a.Spec.Decision == v1alpha1.Reject:
		return labels.Everything()
	}
	return labels.Nothing()
}

// Check says why a vote cannot be judged, if that is so.
func (v *Vote) Check() error {
	subject := v.Spec.Subject
	switch {
	case v.Lost && v.rejects():
		return problem.Stall(v1alpha1.UnknownDigestReason,
			"the digest is no stored plan of %s %q, so this vetoes all its drafts until it is deleted", subject.Kind, subject.Name)
	case v.Unverified != "" && !v.rejects():
		return problem.Stall(v1alpha1.UnverifiedReason, "%s", v.Unverified)
	case v.Plan == nil:
		return problem.Stall(v1alpha1.UnknownDigestReason,
			"the digest is no stored plan or draft of %s %q: use the one in its status", subject.Kind, subject.Name)
	}
	return nil
}

// selected returns a Hydration's entry, if it is among Entries.
func (v *Vote) selected(hydration string) (Entry, bool) {
	entry, ok := v.Plan.entry(hydration)
	return entry, ok && v.selector.Matches(labels.Set(entry.Labels))
}

// about reports whether the site is the vote's subject, or belongs to it.
func (v *Vote) about(site Candidate) bool {
	if v.Spec.Subject.Kind == v1alpha1.HydrationKind {
		return site.Name == v.Spec.Subject.Name
	}
	return site.OwningSet() == v.Spec.Subject.Name
}

// vetoes reports whether a Reject's entry is the site's draft, or the same change under
// a later number, so that no passing error lifts the veto.
func (v *Vote) vetoes(entry Entry, site Candidate) bool {
	d := site.Status.Draft
	return entry.is(d) || d != nil && entry.Change != "" && d.Change == entry.Change
}

// refusesChange reports whether a Reject has a change among its entries, whoever drafted it.
func (v *Vote) refusesChange(change string) bool {
	if v.changes == nil {
		v.changes = map[string]bool{}
		for _, entry := range v.Entries {
			v.changes[entry.Change] = !entry.Spared
		}
	}
	return change != "" && v.changes[change]
}

// binds reports whether a Reject leaves the site's waiting draft to a person. That draft
// may hold what was refused, along with something else.
func (v *Vote) binds(site Candidate) bool {
	if v.Plan == nil {
		return false
	}
	entry, listed := v.Plan.entry(site.Name)
	switch {
	case v.Orphaned:
		return slices.Contains(v.Plan.Refused, upgrade(site.Hydration)) && v.selector.Matches(site.labels())
	case !listed: // It is new, or could not be drafted then.
		return v.about(site) && v.selector.Matches(site.labels())
	case !v.selector.Matches(labels.Set(entry.Labels)):
		return false
	}
	return !entry.Spared || slices.Contains(v.Plan.Refused, upgrade(site.Hydration))
}

// upgrade returns the blueprint that h's draft would move it to, or "".
func upgrade(h *v1alpha1.Hydration) string {
	d, history := h.Status.Draft, h.Status.History
	if d == nil || h.Pin() != nil || len(history) > 0 && history[0].Blueprint == d.Blueprint {
		return ""
	}
	return d.Blueprint
}

// outside reports whether a person approves whom the site's quorum does not count.
func (v *Vote) outside(site Candidate) bool {
	return !v.Spec.Automatic && lacks(site.Groups, v.Spec.Groups) != nil
}

func (v *Vote) rejects() bool { return v.Spec.Decision == v1alpha1.Reject }

func (v *Vote) expired(now time.Time) bool {
	return v.Spec.ExpiresAt != nil && !now.Before(v.Spec.ExpiresAt.Time)
}

// Open reports whether an Approval still has a say.
func Open(a *v1alpha1.Approval) bool { return !a.Status.Spent && a.DeletionTimestamp == nil }
