package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/store"
)

// SetVerdicts returns those of a set's sites, or only of those that have a waiting draft.
func (r Reader) SetVerdicts(ctx context.Context, set *v1alpha1.PackageVariantSet, waiting bool, now time.Time) (verdict.Verdicts, error) {
	by := index.BySet
	if waiting {
		by = index.ByWaiting
	}
	sites, err := index.Hydrations(ctx, r.Cache, set.Namespace, by, fanout.SetLabel(set.Name))
	if err != nil {
		return verdict.Verdicts{}, err
	}
	in, err := r.decided(ctx, set, sites, now)
	all := verdict.Of(in)
	if set.Status.SeveralPackages {
		all.Unit = "package"
	}
	return all, err
}

// SiteVerdict returns that of one Hydration.
func (r Reader) SiteVerdict(ctx context.Context, h *v1alpha1.Hydration, now time.Time) (verdict.Verdicts, error) {
	set, err := r.SetOf(ctx, h)
	if err != nil {
		return verdict.Verdicts{}, err
	}
	in, err := r.decided(ctx, set, []*v1alpha1.Hydration{h}, now)
	in.Failed = slices.DeleteFunc(slices.Clone(in.Failed), func(f fleet.FailedTarget) bool { return f.Hydration != h.Name })
	return verdict.Of(in), err
}

// SetOf returns h's set, or nil if it has none or that is gone.
func (r Reader) SetOf(ctx context.Context, h *v1alpha1.Hydration) (*v1alpha1.PackageVariantSet, error) {
	if h.OwningSet() == "" {
		return nil, nil
	}
	set, err := index.Get[v1alpha1.PackageVariantSet](ctx, r.Cache, client.ObjectKey{Namespace: h.Namespace, Name: h.OwningSet()})
	if err != nil || set.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return set, nil
}

// decided gathers what the reconcilers have decided about some sites of a set, or about one that has none.
func (r Reader) decided(
	ctx context.Context, set *v1alpha1.PackageVariantSet, sites []*v1alpha1.Hydration, now time.Time,
) (in verdict.Input, err error) {
	in.Sites = sites
	if slices.ContainsFunc(sites, (*v1alpha1.Hydration).Waiting) {
		if in.Tallies, err = r.tallies(ctx, set, sites, now); err != nil {
			return in, err
		}
		if in.PullRequests, err = r.pullRequests(ctx, sites[0].Namespace); err != nil {
			return in, err
		}
	}
	if set == nil {
		return in, nil
	}
	if status := set.Status.Rollout; status != nil {
		if in.Places, err = readIfStored[rollout.Places](ctx, r.Store, status.Places); err != nil {
			return in, err
		}
	}
	in.Failed, err = readIfStored[[]fleet.FailedTarget](ctx, r.Store, set.Status.FailedTargets)
	return in, err
}

// readIfStored returns the zero value for an empty digest, or a blob that the store has lost. A
// suspended set does not rebuild its blobs, and its sites still need their verdicts.
func readIfStored[T any](ctx context.Context, s *store.Store, digest string) (zero T, _ error) {
	if digest == "" {
		return zero, nil
	}
	value, err := store.Shared[T](ctx, s, digest)
	if errors.Is(err, blob.ErrMissing) {
		return zero, nil
	} else if err != nil {
		return zero, err
	}
	return *value, nil
}

// tallies counts as the Approval reconciler does. Only that one asks the admission policy whom to believe,
// so an approving vote counts once its status says so.
func (r Reader) tallies(
	ctx context.Context, set *v1alpha1.PackageVariantSet, sites []*v1alpha1.Hydration, now time.Time,
) (map[string]*gate.Tally, error) {
	namespace := sites[0].Namespace
	subject := v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: sites[0].Name}
	if set != nil {
		subject = v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: set.Name}
	}
	// Only waiting drafts have a tally.
	waiting := slices.DeleteFunc(slices.Clone(sites), func(h *v1alpha1.Hydration) bool { return !h.Waiting() })
	candidates, err := r.Candidates(ctx, namespace, set, waiting, now)
	if err != nil {
		return nil, err
	}
	approvals, err := r.Approvals(ctx, namespace, subject)
	if err != nil {
		return nil, err
	}
	approvals = slices.DeleteFunc(approvals, func(a *v1alpha1.Approval) bool {
		return a.Spec.Decision != v1alpha1.Reject && a.Status.ObservedGeneration != a.Generation
	})
	subjects := policy.Subjects{Sets: map[string]*v1alpha1.PackageVariantSet{subject.Name: set}, Sites: candidates}
	votes, err := r.Votes(ctx, approvals, subjects)
	if err != nil {
		return nil, err
	}
	for _, v := range votes {
		if v.Lost && v.Status.Counts != nil && v.Status.Counts.Drafts > 0 {
			return nil, fmt.Errorf("the plan of Approval %s: %w", v.Name, blob.ErrMissing)
		}
		if v.Status.Unverified {
			v.Unverified = "its status says so"
		}
	}
	rejects, err := r.OrphanedRejects(ctx, namespace)
	if err != nil {
		return nil, err
	}
	orphans, err := r.OrphanVotes(ctx, rejects)
	return gate.Count(candidates, append(votes, orphans...), now), err
}
