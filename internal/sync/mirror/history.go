package mirror

import (
	"context"
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/git"
)

// History returns up to depth commits from the one in repo's status back, with the files of one
// folder, and whether there is no older one. It holds up no pass.
func (r *Remotes) History(ctx context.Context, repo *v1alpha1.Repository, folder string, depth int) ([]gittree.Revision, bool, error) {
	if repo.Spec.Suspend {
		return nil, false, fmt.Errorf("the Repository %q is suspended", repo.Name)
	}
	remote, err := r.dial(ctx, repo)
	if err != nil {
		return nil, false, err
	}
	history, whole, err := remote.History(ctx, repo.Status.Commit, depth, git.Held{Scope: gittree.NewScope(folder)})
	if err != nil {
		return nil, false, remoteFailed(v1alpha1.FetchFailedReason, "read the history of", repo.Spec.Git.URL, err)
	}
	return history, whole, nil
}
