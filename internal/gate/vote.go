package gate

import (
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Vote is an Approval with the drafts that it covers.
type Vote struct {
	*v1alpha1.Approval
	Entries []Entry
	// AutoRollback is set if the plan says that the drafts may be undone.
	AutoRollback bool
	// Unknown is set if the digest names no plan or draft of the subject.
	Unknown bool
	// Lost is set if it may be a plan that the store has lost. A Reject then
	// vetoes the whole set, since nobody can tell which drafts it meant.
	Lost bool
	// Unverified says why the approver's name cannot be trusted. Such a vote can
	// still veto.
	Unverified string
	// Unenforced is set if that is for want of the admission policy, which may return.
	Unenforced bool
}

// Check says why a vote cannot be judged, if that is so.
func (v Vote) Check() error {
	subject := v.Spec.Subject
	switch {
	case v.Lost && v.rejects():
		return problem.Stall(v1alpha1.UnknownDigestReason,
			"the digest is no stored plan of %s %q, so this vetoes all its drafts until it is deleted", subject.Kind, subject.Name)
	case v.Unverified != "" && !v.rejects():
		return problem.Stall(v1alpha1.UnverifiedReason, "%s", v.Unverified)
	case v.Unknown:
		return problem.Stall(v1alpha1.UnknownDigestReason,
			"the digest is no stored plan or draft of %s %q: use the one in its status", subject.Kind, subject.Name)
	}
	return nil
}

// covers reports whether an entry of v is the site's draft. A Reject also covers
// the same change under a later number, so that no passing error lifts it.
func (v Vote) covers(entry Entry, site Site) bool {
	draft := site.Status.Draft
	return draft != nil && (draft.Digest == entry.Draft || v.rejects() && entry.Change != "" && draft.Change == entry.Change)
}

// outside reports whether a person approves whom the site's quorum does not count.
func (v Vote) outside(site Site) bool {
	return !v.rejects() && !v.Spec.Automatic && site.lacks(v.Approval) != nil
}

func (v Vote) rejects() bool { return v.Spec.Decision == v1alpha1.Reject }

func (v Vote) expired(now time.Time) bool {
	return v.Spec.ExpiresAt != nil && !now.Before(v.Spec.ExpiresAt.Time)
}

// Open reports whether an Approval still has a say.
func Open(a *v1alpha1.Approval) bool { return !a.Status.Spent && a.DeletionTimestamp == nil }
