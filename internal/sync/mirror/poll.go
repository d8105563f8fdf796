package mirror

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// ownPaths returns what a Repository reads of its remote, unless a blueprint refers to more.
func ownPaths(repo *v1alpha1.Repository) []string {
	dir := ledger.Directory(repo.Spec.Git)
	paths := []string{dir}
	// A lock above the directory makes all of that a site's folder.
	for _, parent := range tree.Parents(dir) {
		paths = append(paths, path.Join(parent, lock.FileName))
	}
	for _, rules := range []string{repo.Spec.Validation.CRDs, repo.Spec.Validation.Policies} {
		if rules != "" {
			paths = append(paths, ledger.RulePath(rules))
		}
	}
	return paths
}

// Held returns what no download need bring again.
func (m *Mirror) Held(more ...gittree.Snapshot) git.Held {
	return git.Held{Scope: m.scope, Commits: append(slices.Clip(more), m.Tip)}
}

// hold adds paths to what is kept of each commit, and fetches them for the tip.
func (m *Mirror) hold(ctx context.Context, paths []string) error {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.paths, paths))))
	if len(all) == len(m.paths) {
		return nil
	}
	was := m.Tip.Commit
	// If the fetch fails, as it does for a tip that has been rewritten, the next poll starts afresh.
	m.paths, m.scope, m.Tip, m.recent, m.whole = all, gittree.NewScope(all...), gittree.Snapshot{}, nil, false
	if was == "" {
		return nil
	}
	tip, err := m.reader.Fetch(ctx, was, m.Held())
	if err != nil {
		return m.Failed(v1alpha1.FetchFailedReason, "fetch from", err)
	}
	m.Tip = tip
	return nil
}

// Poll reads the remote's refs, and what is new on its branch. A commit that was
// just pushed need not be fetched back.
func (m *Mirror) Poll(ctx context.Context, pushed ...gittree.Snapshot) error {
	news, err := m.reader.Poll(ctx, m.Spec.Branch, m.Held(pushed...))
	if err != nil && news.Refs.Branches == nil {
		return m.Failed(v1alpha1.FetchFailedReason, "read", err)
	} else if err != nil {
		return m.Failed(v1alpha1.FetchFailedReason, "fetch from", err)
	}
	m.carrySearches(m.Tip.Commit, news)
	m.recent, m.whole = append(m.recent, news.Commits...), m.whole && news.Whole
	// Only a Scan has use for them, and forgets them.
	if m.last.ledger == nil || len(m.recent) > maxHistoryDepth {
		m.recent, m.whole = nil, false
	}
	m.Refs, m.Tip = news.Refs, news.Tip
	return nil
}

// history returns the commits at hand. If m.whole is set, they are all that the tip has gained since the last Scan.
func (m *Mirror) history() []gittree.Revision {
	return append(slices.Clip(m.recent), gittree.Revision{Snapshot: m.last.commit}, gittree.Revision{Snapshot: m.Tip})
}

// PollRefs reads all refs but the branch, so that the last Scan still describes Tip. It reports whether the branch has left that.
func (m *Mirror) PollRefs(ctx context.Context) (moved bool, err error) {
	refs, err := m.reader.List(ctx)
	if err != nil {
		return false, m.Failed(v1alpha1.FetchFailedReason, "read", err)
	}
	moved = refs.Branches[m.Spec.Branch] != m.Tip.Commit
	delete(refs.Branches, m.Spec.Branch)
	if m.Tip.Commit != "" {
		refs.Branches[m.Spec.Branch] = m.Tip.Commit
	}
	m.Refs = refs
	return moved, nil
}

// Rebase polls, and returns c on top of the new tip. c was built on the tip of the last Scan, and rests on some
// paths besides the ledger's. It returns nil unless others have changed only files that are their own.
func (m *Mirror) Rebase(ctx context.Context, c *gittree.Commit, paths []string) *gittree.Commit {
	// The poll that follows every push reports a failure.
	if m.Poll(ctx) != nil || !m.whole || !m.last.ledger.Untouched(m.Tip.Commit, m.history(), paths) {
		return nil
	}
	next, err := c.Onto(m.Tip)
	if err != nil {
		return nil
	}
	return next
}

// polled is the connector of a pass.
func (r *Remotes) polled(ctx context.Context, repo *v1alpha1.Repository) (*Mirror, error) {
	m, err := r.connect(ctx, repo)
	if err != nil {
		return nil, err
	}
	m.polled = time.Now()
	if m.Server != nil && conditions.Requested(repo) {
		m.Server.Retry()
	}
	if !r.Planning {
		if err := m.hold(ctx, ownPaths(repo)); err != nil {
			return m, err
		}
	}
	return m, m.Poll(ctx)
}
