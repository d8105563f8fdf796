// Package policy decides what each Approval is worth before the gate counts it: which
// drafts it covers, whether its approver was checked, and whether a rule replaces it.
package policy

import (
	"errors"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Store reads what Approvals quote. It returns nil for a blob of another kind, and an
// error that wraps blob.ErrMissing for one that it lacks.
type Store interface {
	Plan(digest string) (*gate.Plan, error)
	Draft(digest string) (*draft.Draft, error)
}

// Subjects are the objects that Approvals can be about, by name.
type Subjects struct {
	Sets  map[string]*v1alpha1.PackageVariantSet
	Sites map[string]gate.Candidate
	// Others is as for gate.Cover.
	Others func(name string) *v1alpha1.Hydration
}

// Votes returns a vote for each open Approval whose subject is among subjects.
func Votes(approvals []*v1alpha1.Approval, subjects Subjects, store Store) ([]*gate.Vote, error) {
	var votes []*gate.Vote
	for _, a := range approvals {
		var (
			plan *gate.Plan
			err  error
		)
		set, site := subjects.Sets[a.Spec.Subject.Name], subjects.Sites[a.Spec.Subject.Name]
		switch kind := a.Spec.Subject.Kind; {
		case gate.Open(a) && kind == v1alpha1.PackageVariantSetKind && set != nil:
			plan, err = setPlan(a, set, store)
		case gate.Open(a) && kind == v1alpha1.HydrationKind && site.Hydration != nil:
			plan, err = draftPlan(a, site.Hydration, store)
		default:
			continue
		}
		lost := errors.Is(err, blob.ErrMissing)
		switch {
		case err != nil && !lost:
			return nil, err
		case plan == nil:
			votes = append(votes, &gate.Vote{Approval: a, Lost: lost})
		case a.Status.Covers == nil:
			votes = append(votes, gate.NewVote(a, gate.Cover(a, plan, subjects.Sites, subjects.Others)))
		default:
			votes = append(votes, gate.NewVote(a, plan))
		}
	}
	return votes, nil
}

// setPlan returns nil if a names no plan of set.
func setPlan(a *v1alpha1.Approval, set *v1alpha1.PackageVariantSet, store Store) (*gate.Plan, error) {
	digest := a.Spec.Digest
	if a.Status.Covers != nil {
		digest = a.Status.Covers.Digest
	}
	plan, err := store.Plan(digest)
	if err != nil || plan == nil {
		return nil, err
	}
	// A veto outlasts a set that is deleted and created again.
	vetoes := a.Spec.Decision == v1alpha1.Reject && len(plan.Entries) > 0
	if plan.UID != set.UID && !vetoes {
		return nil, nil
	}
	return plan, nil
}

// draftPlan returns a plan of the one draft that a names, or nil if that is none of h's.
func draftPlan(a *v1alpha1.Approval, h *v1alpha1.Hydration, store Store) (*gate.Plan, error) {
	if a.Status.Covers != nil {
		return store.Plan(a.Status.Covers.Digest)
	}
	if h.Status.Draft != nil && h.Status.Draft.Digest == a.Spec.Digest {
		return &gate.Plan{Entries: []gate.Entry{gate.EntryOf(h)}}, nil
	}
	d, err := store.Draft(a.Spec.Digest)
	if errors.Is(err, blob.ErrMissing) {
		return nil, nil // It is not the current draft, so nothing will rebuild it.
	}
	if err != nil || d == nil || d.UID != h.UID {
		return nil, err
	}
	return &gate.Plan{Entries: []gate.Entry{{
		Hydration: h.Name, Draft: a.Spec.Digest, Sequence: d.Sequence, Change: d.Change(), Effect: d.Effect(), Removal: d.Write == nil,
	}}}, nil
}
