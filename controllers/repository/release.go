package repository

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// startupGrace is how long after a start a release waits for the rest of its drafts. They come
// back one by one if the store was lost, and each push makes every cluster fetch the branch.
const startupGrace = time.Minute

// unspent selects the Approvals that still have a say.
var unspent = client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("status.spent", "true")}

// releases is what the cached Approvals release to one Repository.
type releases struct {
	// changes and hydrations are by the Hydration's name.
	changes    map[string]publish.Change
	hydrations map[string]*v1alpha1.Hydration
	// approvals are those that the releases rest on.
	approvals map[types.UID]bool
	// ledger is what they fit.
	ledger *ledger.Ledger
	// validation is the echo of the rules that they must have passed.
	validation string
	// unruled is set while those rules cannot be used.
	unruled bool
}

// released gathers the released drafts that fit l. behind is set if the cache
// or the store has yet to catch up with one.
func (r *reconciler) released(ctx context.Context, repo *v1alpha1.Repository, l *ledger.Ledger) (out releases, behind bool, err error) {
	var approvals v1alpha1.ApprovalList
	if err := r.Cache.List(ctx, &approvals, client.InNamespace(repo.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return out, false, err
	}
	out = releases{
		changes: map[string]publish.Change{}, hydrations: map[string]*v1alpha1.Hydration{}, approvals: map[types.UID]bool{},
		ledger: l, validation: lookup.ValidationEcho(repo, l), unruled: r.CheckRules(ctx, repo, l) != nil,
	}
	// waitOn notes a cache or a store that is behind, and passes any other error on.
	waitOn := func(err error) error {
		if errors.Is(err, blob.ErrMissing) || errors.Is(err, conditions.ErrStale) {
			behind = true
			return nil
		}
		return err
	}
	partial := false
	incomplete := gate.Incomplete(approvals.Items, r.clock.Now())
	for i := range approvals.Items {
		release, err := r.Release(ctx, &approvals.Items[i])
		if err != nil {
			if err := waitOn(err); err != nil {
				return out, false, err
			}
			continue
		}
		if slices.ContainsFunc(release.Approvals, func(uid types.UID) bool { return incomplete[uid] }) {
			behind = behind || len(release.Drafts[repo.Name]) > 0
			continue
		}
		for _, entry := range release.Drafts[repo.Name] {
			if err := waitOn(r.collect(ctx, repo, entry, &out)); err != nil {
				return out, false, err
			}
		}
		for _, uid := range release.Approvals {
			out.approvals[uid] = true
		}
		partial = partial || release.Partial && len(release.Drafts[repo.Name]) > 0
	}
	if (behind || partial) && r.clock.Since(r.started()) < startupGrace {
		return releases{}, true, nil
	}
	return out, behind, nil
}

// collect adds an entry's draft, if it is still its Hydration's and fits the ledger.
func (r *reconciler) collect(ctx context.Context, repo *v1alpha1.Repository, entry gate.Released, out *releases) error {
	if out.changes[entry.Hydration].Digest == entry.Draft {
		return nil
	}
	h, err := index.Get[v1alpha1.Hydration](ctx, r.Cache, client.ObjectKey{Namespace: repo.Namespace, Name: entry.Hydration})
	switch {
	case apierrors.IsNotFound(err) && entry.Removal:
		return nil
	case apierrors.IsNotFound(err), err == nil && (h.Status.Sequence < entry.Sequence || h.Phase() == v1alpha1.PhaseDrafting):
		return fmt.Errorf("draft %s: %w", entry.Draft, conditions.ErrStale)
	case err != nil || !h.Waiting() || h.Status.Draft.Digest != entry.Draft:
		return err
	case slices.ContainsFunc(out.ledger.OwnedBy(draft.OwnerOf(h)), func(f *ledger.Folder) bool { return f.Lock.Draft == entry.Draft }):
		return nil // It is in Git, and its Hydration is about to say so.
	case h.Spec.Downstream.Repo == repo.Name && h.Status.Inputs.Validation != out.validation:
		return fmt.Errorf("draft %s was checked against other rules: %w", entry.Draft, conditions.ErrStale)
	}
	return r.addChange(ctx, repo, h, out)
}

// addChange adds h's waiting draft, if it fits the ledger and passes the Repository's checks.
func (r *reconciler) addChange(ctx context.Context, repo *v1alpha1.Repository, h *v1alpha1.Hydration, out *releases) error {
	digest := h.Status.Draft.Digest
	d, err := store.Read[draft.Draft](ctx, r.Store, digest)
	if err != nil || d.UID != h.UID || d.Repo != repo.Name || !d.Fits(out.ledger) {
		return err
	} else if out.unruled && !d.Restores(out.ledger) {
		return nil // The Repository's status says why.
	}
	err = r.CheckDraft(ctx, repo, d, r.Store.Getter(ctx), r.workers.ChartRenderer(ctx))
	if problem.IsStalled(err) {
		return nil // Its Hydration is about to say so.
	} else if err != nil {
		return err
	}
	out.changes[h.Name] = publish.Change{Draft: d, Digest: digest, Set: h.OwningSet()}
	out.hydrations[h.Name] = h
	return nil
}

// confirm counts the votes again, with the Approvals, the sets and the
// Repository as the API server has them now. It is the point of no return. behind is set
// if a set has yet to see the tip, or a site's last report.
func (r *reconciler) confirm(
	ctx context.Context, repo *v1alpha1.Repository, released releases,
) (changes []publish.Change, behind bool, err error) {
	var (
		current   v1alpha1.Repository
		sets      v1alpha1.PackageVariantSetList
		approvals v1alpha1.ApprovalList
	)
	if err := errors.Join(
		r.live.Get(ctx, client.ObjectKeyFromObject(repo), &current),
		r.live.List(ctx, &sets, client.InNamespace(repo.Namespace)),
		r.live.List(ctx, &approvals, client.InNamespace(repo.Namespace), unspent),
	); err != nil {
		return nil, false, fmt.Errorf("confirm the release: %w", err)
	}
	if current.UID != repo.UID || current.Generation != repo.Generation || current.DeletionTimestamp != nil {
		return nil, false, nil // The change brings another pass.
	}

	active := map[string]*v1alpha1.PackageVariantSet{}
	for i := range sets.Items {
		if set := &sets.Items[i]; set.DeletionTimestamp == nil {
			active[set.Name] = set
		}
	}
	sites, repos := map[string]gate.Candidate{}, map[string]*v1alpha1.Repository{current.Name: &current}
	for name, h := range released.hydrations {
		if set := active[h.OwningSet()]; set != nil || h.OwningSet() == "" {
			if sites[name], err = r.Candidate(ctx, h, set, repos, r.clock.Now()); err != nil {
				return nil, false, err
			}
		}
	}
	clusters := lookup.Clusters{Reader: r.Reader, Report: r.inputs.Health, Started: r.started, Clock: r.clock}
	if r.pushesOf(repo).doubted, err = clusters.Recheck(ctx, sites); err != nil {
		return nil, false, err
	}
	var counted []*v1alpha1.Approval
	for i := range approvals.Items {
		if a := &approvals.Items[i]; released.approvals[a.UID] || a.Spec.Decision == v1alpha1.Reject {
			counted = append(counted, a)
		}
	}
	votes, err := r.Votes(ctx, counted, policy.Subjects{Sets: active, Sites: sites})
	if err == nil {
		err = lookup.Verify(ctx, r.live, votes)
	}
	if err != nil {
		return nil, false, err
	}
	changes, behind = gate.Confirm(released.changes, sites, votes, released.ledger, r.clock.Now())
	return changes, behind, r.place(ctx, released, changes)
}
