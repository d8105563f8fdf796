package mirror

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/forge"
	"github.com/sluice-gitops/sluice/internal/remote/git"
)

// Host returns the API that a policy names for repo, with the credentials as they are now.
func (r *Remotes) Host(ctx context.Context, repo *v1alpha1.Repository, policy v1alpha1.PullRequestPolicy) (forge.Host, error) {
	address, err := git.ParseURL(repo.Spec.Git.URL)
	if err != nil {
		return nil, problem.Stall(v1alpha1.FetchFailedReason, "spec.git.url: %w", err)
	}
	secret, proxy, err := r.credentials(ctx, repo)
	if err != nil {
		return nil, err
	}
	l := r.linkOf(repo)
	l.mu.Lock()
	defer l.mu.Unlock()
	if digest := blob.SumJSON([]any{secret, proxy, policy.Provider, policy.APIURL}); digest != l.hostKey {
		host, err := forge.New(address, forge.Options{
			Provider: policy.Provider, APIURL: policy.APIURL, Secret: secret, Proxy: proxy, Hosts: &r.hosts,
		})
		if err != nil {
			return nil, problem.Retry(v1alpha1.AuthenticationFailedReason, "spec.pullRequest: %w", err)
		}
		l.host, l.hostKey = host, digest
	}
	return l.host, nil
}

// HostFailed words an error of repo's API, and gives it its reason. One that has a reason keeps it.
func HostFailed(repo *v1alpha1.Repository, err error) error {
	if _, worded := errors.AsType[*problem.Error](err); err == nil || worded {
		return err
	}
	return remoteFailed(v1alpha1.PullRequestFailedReason, "publish by pull request to", repo.Spec.Git.URL, err)
}

// Rights asks what repo's credentials may do, and changes nothing. It holds up no pass.
func (r *Remotes) Rights(ctx context.Context, repo *v1alpha1.Repository) (offer.Rights, error) {
	if repo.Spec.Suspend || !repo.Spec.Deployment {
		return offer.Rights{}, fmt.Errorf("the Repository %q is suspended, or takes no deployments", repo.Name)
	}
	remote, err := r.dial(ctx, repo)
	if err != nil {
		return offer.Rights{}, err
	}
	refs, err := remote.List(ctx)
	if err != nil {
		return offer.Rights{}, remoteFailed(v1alpha1.FetchFailedReason, "read", repo.Spec.Git.URL, err)
	}
	tip := refs.Branches[repo.Spec.Git.Branch]
	var rights offer.Rights
	if policy := repo.Spec.PullRequest; policy == nil {
		rights = r.guessRights(ctx, repo)
	} else if rights, err = r.apiRights(ctx, repo, *policy, tip); err != nil {
		rights.APIError = err.Error()
	}
	// A server lists the refs for a push only to those who may make one.
	if _, err := remote.Atomic(ctx); err != nil {
		rights.GitError = err.Error()
	}
	rights.NoBranch = tip == ""
	return rights, nil
}

// apiRights also reads a pull request and a status, since a token can have a scope for each. tip may be "".
func (r *Remotes) apiRights(
	ctx context.Context, repo *v1alpha1.Repository, policy v1alpha1.PullRequestPolicy, tip string,
) (offer.Rights, error) {
	host, err := r.Host(ctx, repo, policy)
	if err != nil {
		return offer.Rights{}, err
	}
	branch := repo.Spec.Git.Branch
	rights, err := host.Rights(ctx, branch)
	if err != nil || tip == "" || rights.PullRequests == offer.No {
		return rights, err
	}
	if _, err := host.Find(ctx, branch, branch); err != nil && !errors.Is(err, offer.ErrNoPullRequest) {
		return rights, err
	}
	_, err = host.Check(ctx, tip)
	return rights, err
}

// guessRights tries each API on the host of a Repository that names no provider.
func (r *Remotes) guessRights(ctx context.Context, repo *v1alpha1.Repository) offer.Rights {
	for _, provider := range []v1alpha1.Provider{v1alpha1.Gitea, v1alpha1.GitLab, v1alpha1.GitHub} {
		host, err := r.Host(ctx, repo, v1alpha1.PullRequestPolicy{Provider: provider})
		if err != nil {
			continue
		}
		if rights, err := host.Rights(ctx, repo.Spec.Git.Branch); err == nil {
			return rights
		}
	}
	return offer.Rights{}
}
