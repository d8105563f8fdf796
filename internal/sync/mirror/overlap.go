package mirror

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Overlapping returns the other deployment Repositories, of any namespace, whose
// directory is at, above or below repo's. The oldest comes first.
func (r *Remotes) Overlapping(ctx context.Context, repo *v1alpha1.Repository) ([]*v1alpha1.Repository, error) {
	if !repo.Spec.Deployment {
		return nil, nil
	}
	var list v1alpha1.RepositoryList
	onBranch := client.MatchingFields{index.ByBranch: index.BranchKey(repo.Spec.Git)}
	if err := r.Cache.List(ctx, &list, onBranch, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var others []*v1alpha1.Repository
	for i := range list.Items {
		other := &list.Items[i]
		if other.UID != repo.UID && ledger.Overlap(repo.Spec.Git, other.Spec.Git) {
			others = append(others, other)
		}
	}
	slices.SortFunc(others, oldestFirst)
	return others, nil
}

func oldestFirst(a, b *v1alpha1.Repository) int {
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		strings.Compare(a.Namespace, b.Namespace),
		strings.Compare(a.Name, b.Name),
	)
}

// conflict describes an overlap, which would let two quorums rule one folder.
// The oldest Repository goes on publishing, and any other yields.
func (r *Remotes) conflict(ctx context.Context, repo *v1alpha1.Repository) (yields bool, err error) {
	others, err := r.Overlapping(ctx, repo)
	if len(others) == 0 {
		return err != nil, err
	}
	yields, outcome := oldestFirst(others[0], repo) < 0, "only this one publishes"
	if yields {
		outcome = "this one publishes nothing"
	}
	return yields, problem.Stall(v1alpha1.PathConflictReason, "its directory overlaps that of Repository %s on branch %s, so %s",
		client.ObjectKeyFromObject(others[0]), repo.Spec.Git.Branch, outcome)
}
