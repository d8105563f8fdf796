package lookup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Approvals returns those of a subject, and of a set also those of its Hydrations. The oldest comes first.
func (r Reader) Approvals(ctx context.Context, namespace string, subject v1alpha1.Subject) ([]*v1alpha1.Approval, error) {
	approvals, err := index.Approvals(ctx, r.Cache, namespace, index.SubjectKey(subject))
	if err != nil {
		return nil, err
	}
	if subject.Kind == v1alpha1.PackageVariantSetKind {
		single, err := index.Approvals(ctx, r.Cache, namespace, v1alpha1.HydrationKind)
		if err != nil {
			return nil, err
		}
		child := r.ChildrenOf(ctx, namespace, subject.Name)
		single = slices.DeleteFunc(single, func(a *v1alpha1.Approval) bool { return child(a.Spec.Subject.Name) == nil })
		approvals = append(approvals, single...)
	}
	slices.SortFunc(approvals, oldestFirst)
	return approvals, nil
}

// ChildrenOf finds the Hydrations of a set.
func (r Reader) ChildrenOf(ctx context.Context, namespace, set string) func(name string) *v1alpha1.Hydration {
	label := fanout.SetLabel(set)
	return func(name string) *v1alpha1.Hydration {
		h := cached[v1alpha1.Hydration](ctx, r.Cache, namespace, name)
		if h == nil || fanout.SetLabel(h.OwningSet()) != label {
			return nil
		}
		return h
	}
}

// AtStake returns the Hydrations of a set that it takes to read its Approvals as votes: those with a waiting draft, and
// those that have an open Approval of their own. After one site's change that is one, however large the fleet.
func (r Reader) AtStake(ctx context.Context, namespace, set string, approvals []*v1alpha1.Approval) ([]*v1alpha1.Hydration, error) {
	found, err := index.Hydrations(ctx, r.Cache, namespace, index.ByWaiting, fanout.SetLabel(set))
	child := r.ChildrenOf(ctx, namespace, set)
	for _, a := range approvals {
		switch {
		case !gate.Open(a):
		case a.Spec.Subject.Kind == v1alpha1.HydrationKind:
			if h := child(a.Spec.Subject.Name); h != nil {
				found = append(found, h)
			}
		case a.Status.Covers == nil:
			// A plan that the store lacks may be back in a moment.
			if plan, err := store.Shared[gate.Plan](ctx, r.Store, a.Spec.Digest); err != nil || !gate.Narrow(a, plan) {
				return index.Hydrations(ctx, r.Cache, namespace, index.BySet, fanout.SetLabel(set))
			}
		}
	}
	return found, err
}

func oldestFirst(a, b *v1alpha1.Approval) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
}

// Votes returns a vote for each open Approval whose subject is among subjects.
func (r Reader) Votes(ctx context.Context, approvals []*v1alpha1.Approval, subjects policy.Subjects) ([]*gate.Vote, error) {
	return policy.Votes(approvals, subjects, quoted{ctx, r.Store})
}

// Matches reports whether a rule for automatic approval, which may be nil, matches a draft.
func (r Reader) Matches(ctx context.Context, rule *v1alpha1.AutomaticRule, digest string) (bool, error) {
	return policy.Matches(rule, digest, quoted{ctx, r.Store}, r.Store.Getter(ctx))
}

// quoted is a policy.Store for one call.
type quoted struct {
	ctx   context.Context
	store *store.Store
}

func (q quoted) Plan(digest string) (*gate.Plan, error) {
	return nilIfMalformed(store.Shared[gate.Plan](q.ctx, q.store, digest))
}

func (q quoted) Draft(digest string) (*draft.Draft, error) {
	return nilIfMalformed(store.Read[draft.Draft](q.ctx, q.store, digest))
}

// nilIfMalformed is for digests that people type, which can name a blob of any kind.
func nilIfMalformed[T any](value *T, err error) (*T, error) {
	if errors.Is(err, store.ErrMalformed) {
		return nil, nil
	}
	return value, err
}

// Release returns what an Approval lets go to Git now, which may be nothing.
func (r Reader) Release(ctx context.Context, a *v1alpha1.Approval) (*gate.Release, error) {
	if a.Status.Release == nil || !gate.Open(a) {
		return &gate.Release{}, nil
	}
	return store.Shared[gate.Release](ctx, r.Store, a.Status.Release.Digest)
}
