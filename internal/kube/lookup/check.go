package lookup

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// inUseInterval is how often a version to delete is checked for users.
const inUseInterval = 5 * time.Second

// CheckDraft fails if repo must not take d, whoever approves it. It runs when d is drafted,
// and again before it is pushed.
func (r Reader) CheckDraft(
	ctx context.Context, repo *v1alpha1.Repository, d *draft.Draft, get blob.Getter, renderChart draft.ChartRenderer,
) error {
	if len(d.DeleteTags) > 0 {
		return r.checkUnused(ctx, d)
	}
	if a := repo.Spec.Artifacts; d.Orphan && a != nil && a.ApprovedOnly {
		return problem.Stall(v1alpha1.CannotOrphanReason, "an orphan's files are in no package, so Repository %q, which has "+
			"artifacts.approvedOnly, would mirror nothing more of the site: set deletionPolicy: delete, or keep the package", repo.Name)
	}
	if err := checkPoliciesStand(repo, d); err != nil {
		return err
	}
	return d.CheckSecrets(repo, get, renderChart)
}

// checkUnused asks the catalog of every Repository of d's remote: it holds the
// versions that sets and Hydrations want.
func (r Reader) checkUnused(ctx context.Context, d *draft.Draft) error {
	var repos v1alpha1.RepositoryList
	if err := r.Cache.List(ctx, &repos, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range repos.Items {
		repo := &repos.Items[i]
		if !ledger.SameRepository(repo.Spec.Git, d.Remote) || repo.Status.Catalog == nil {
			continue
		}
		c, err := r.Catalog(ctx, repo)
		if err != nil {
			return err
		}
		if tag := d.VersionInUse(c); tag != "" {
			return problem.Recheck(inUseInterval, problem.Stall(v1alpha1.VersionInUseReason,
				"%s is not deleted: it is in use through Repository %s", tag, client.ObjectKeyFromObject(repo)))
		}
	}
	return nil
}
