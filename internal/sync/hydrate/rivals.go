package hydrate

import (
	"context"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// successor holds the removal of a folder that another Hydration wants. The site
// would be uninstalled between the two commits.
func (r *Drafter) successor(ctx context.Context, h *v1alpha1.Hydration, d *draft.Draft) error {
	if h.Spec.State != v1alpha1.Absent || d.Orphan {
		return nil
	}
	for _, path := range d.Paths() {
		others, err := index.Hydrations(ctx, r.Cache, h.Namespace, index.ByPath, index.PathKey(d.Repo, path))
		if err != nil {
			return err
		}
		if names := rivals(h, others); len(names) > 0 {
			return problem.Stall(v1alpha1.PathConflictReason,
				"%q is not removed, because Hydration %s wants it: let that adopt it", path, names[0])
		}
	}
	return nil
}

// rivals names those of others that want a folder.
func rivals(h *v1alpha1.Hydration, others []*v1alpha1.Hydration) []string {
	var names []string
	for _, other := range others {
		if other.Name != h.Name && other.Spec.State != v1alpha1.Absent && ledger.CheckDestination(other.Spec.Downstream.Package) == nil {
			names = append(names, other.Name)
		}
	}
	slices.Sort(names)
	return names
}

// conflict names the Hydrations that claim h's path, or one above or below it.
func (r *Drafter) conflict(ctx context.Context, h *v1alpha1.Hydration) error {
	if h.Spec.State == v1alpha1.Absent {
		return nil
	}
	to := h.Spec.Downstream
	others, err := index.Overlapping(ctx, r.Cache, h.Namespace, to.Repo, to.Package)
	names := rivals(h, others)
	if len(names) == 0 {
		return err
	}
	return problem.Stall(v1alpha1.PathConflictReason,
		"%q overlaps the path of Hydration %s: give each a folder of its own, or delete the old set if you are renaming one",
		to.Package, text.Names(names, len(names)))
}
