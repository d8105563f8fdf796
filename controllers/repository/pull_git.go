package repository

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// pullGit is a mirror as a pulls.Git.
type pullGit struct {
	r    *reconciler
	repo *v1alpha1.Repository
	m    branch
}

func (g pullGit) Tip() gittree.Snapshot          { return g.m.Tip }
func (g pullGit) Branches() map[string]string    { return g.m.Refs.Branches }
func (g pullGit) Poll(ctx context.Context) error { return g.m.Poll(ctx) }

func (g pullGit) Moved(ctx context.Context) (bool, error) { return g.m.PollRefs(ctx) }

func (g pullGit) Scan(ctx context.Context, merged []string) (*ledger.Ledger, error) {
	return g.r.scan(ctx, g.repo, g.m, merged)
}

func (g pullGit) Read(ctx context.Context, commit string) (base, head gittree.Snapshot, err error) {
	history, err := g.m.Server.Ancestry(ctx, commit, 2, g.m.Held(), math.MaxInt64)
	if err != nil {
		return base, head, g.m.Failed(v1alpha1.FetchFailedReason, "read a pull request's commit from", err)
	}
	// A commit without a parent changes nothing that Sluice offers.
	return history[min(1, len(history)-1)].Snapshot, history[0].Snapshot, nil
}

func (g pullGit) Create(ctx context.Context, name string, c *gittree.Commit) (refused bool, err error) {
	start := time.Now()
	defer func() { metrics.Pushes.Observe(start, err) }()
	pushErr := g.m.Server.CreateBranch(ctx, name, c)
	if _, err := g.m.PollRefs(ctx); err != nil || g.m.Refs.Branches[name] == c.Commit {
		return false, err
	} else if pushErr == nil {
		pushErr = errDropped
	}
	err = g.m.Failed(v1alpha1.PushFailedReason, "push a pull request's branch to", pushErr)
	return errors.Is(pushErr, git.ErrRefused), fmt.Errorf("%w; Sluice must be able to create branches below sluice/", err)
}

func (g pullGit) Delete(ctx context.Context, name string) error {
	return g.m.delete(ctx, gittree.Refs{Branches: map[string]string{name: g.m.Refs.Branches[name]}})
}
