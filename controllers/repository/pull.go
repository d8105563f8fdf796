package repository

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
	"github.com/sluice-gitops/sluice/internal/sync/pulls"
)

// proposals is what one Repository's pull requests keep between passes.
type proposals struct {
	pulls.Memory
	// host and repo are those of the last pass. Once the spec no longer names that
	// host, they are the only way left to take a green status away.
	host offer.Host
	repo *v1alpha1.Repository
}

// pullRequestPass prepares a pass, and keeps it in mind.
func (r *reconciler) pullRequestPass(ctx context.Context, repo *v1alpha1.Repository) (*pulls.Pass, error) {
	key := client.ObjectKeyFromObject(repo)
	stored, _ := r.proposals.Load(key)
	p, _ := stored.(*proposals)
	if p == nil || p.repo.Spec.Git.URL != repo.Spec.Git.URL {
		r.dropProposals(ctx, key)
		p = &proposals{}
	}
	host, err := r.remotes.Host(ctx, repo, *repo.Spec.PullRequest)
	if err != nil {
		r.dropProposals(ctx, key)
		return nil, err
	}
	if conditions.Requested(repo) {
		host.Retry()
	}
	p.host, p.repo = host, repo
	r.proposals.Store(key, p)
	return &pulls.Pass{Memory: &p.Memory, Repo: repo, Host: host, Now: r.clock.Now, Spacing: spacing(repo)}, nil
}

// dropProposals stops looking after a Repository's pull requests, and leaves none of them green.
func (r *reconciler) dropProposals(ctx context.Context, key client.ObjectKey) {
	stored, _ := r.proposals.LoadAndDelete(key)
	if p, ok := stored.(*proposals); ok {
		pass := pulls.Pass{Memory: &p.Memory, Repo: p.repo.DeepCopy(), Host: p.host, Now: r.clock.Now}
		if err := pass.Hold(ctx); err != nil {
			log.FromContext(ctx).Error(err, "a pull request may have kept its green status")
		}
	}
}

// syncPullRequests publishes what is released by pull request, and describes the tip.
func (r *reconciler) syncPullRequests(ctx context.Context, repo *v1alpha1.Repository, m branch) (pulls.Outcome, error) {
	pass, err := r.pullRequestPass(ctx, repo)
	if err != nil {
		_, errScan := r.scan(ctx, repo, m, nil)
		return pulls.Outcome{}, problem.Join(err, errScan)
	}
	namespace := &pullFleet{r: r, repo: repo, m: m}
	pass.Git, pass.Fleet = pullGit{r, repo, m}, namespace
	outcome, err := pass.Sync(ctx)
	if len(namespace.unwantedTags) > 0 {
		// A pull request cannot delete a tag, and the branch's protection is not about those.
		err = problem.Join(err, m.delete(ctx, gittree.Refs{Tags: namespace.unwantedTags}))
		outcome.Again = time.Millisecond
	}
	return outcome, problem.Join(mirror.HostFailed(repo, err), r.syncTags(ctx, repo, m))
}

// holdPullRequests is for a pass that did not get as far as its pull requests.
func (r *reconciler) holdPullRequests(ctx context.Context, repo *v1alpha1.Repository) error {
	if !hasOpenPullRequest(repo) {
		return nil
	}
	pass, err := r.pullRequestPass(ctx, repo)
	if err != nil {
		return err
	}
	return mirror.HostFailed(repo, pass.Hold(ctx))
}

func hasOpenPullRequest(repo *v1alpha1.Repository) bool {
	return slices.ContainsFunc(repo.Status.PullRequests, func(pr v1alpha1.PullRequestStatus) bool { return pr.State.IsOpen() })
}

// abandonPullRequests ends those of a Repository that has gone back to pushing. A host closes one whose branch is deleted.
func (m branch) abandonPullRequests(ctx context.Context, repo *v1alpha1.Repository) error {
	own := map[string]string{}
	for _, name := range offer.Branches(repo, m.Refs.Branches) {
		own[name] = m.Refs.Branches[name]
	}
	if len(own) > 0 {
		if err := m.delete(ctx, gittree.Refs{Branches: own}); err != nil {
			return err
		}
	}
	unmerged := func(pr v1alpha1.PullRequestStatus) bool { return !pr.State.IsMerged() }
	repo.Status.PullRequests = slices.DeleteFunc(repo.Status.PullRequests, unmerged)
	return nil
}

var errRefKept = errors.New("the server reported no error, but has kept the ref")

// delete deletes refs. Like push, it believes only what it reads back.
func (m branch) delete(ctx context.Context, refs gittree.Refs) error {
	pushErr := m.Server.Delete(ctx, refs)
	if _, err := m.PollRefs(ctx); err != nil {
		return err
	}
	kept := func(unwanted, existing map[string]string) bool {
		for name, hash := range unwanted {
			if existing[name] == hash {
				return true
			}
		}
		return false
	}
	if !kept(refs.Branches, m.Refs.Branches) && !kept(refs.Tags, m.Refs.Tags) {
		return nil
	} else if pushErr == nil {
		pushErr = errRefKept
	}
	return m.Failed(v1alpha1.PushFailedReason, "delete a branch or a tag of", pushErr)
}

// awaitedPullRequests ends a Repository's message.
func awaitedPullRequests(repo *v1alpha1.Repository) string {
	if awaited := repo.Status.AwaitedPullRequests(); len(awaited) > 0 {
		return "; drafts wait for " + fleet.NamePullRequests(awaited)
	}
	return ""
}
