package mirror

import (
	"context"
	"maps"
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

// hold adds paths to what is kept of each commit that is fetched from now on. It reports whether any is new.
func (m *Mirror) hold(paths []string) bool {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.paths, paths))))
	if len(all) == len(m.paths) {
		return false
	}
	m.paths, m.scope = all, gittree.NewScope(all...)
	return true
}

// Poll reads the remote's refs, and what is new on its branch. A commit that was
// just pushed need not be fetched back.
func (m *Mirror) Poll(ctx context.Context, pushed ...gittree.Snapshot) error {
	news, err := m.reader.Poll(ctx, m.Spec.Branch, m.Held(pushed...))
	return m.take(news, err)
}

// take notes the outcome of a poll.
func (m *Mirror) take(news git.News, err error) error {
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

// polled is the connector of a pass.
func (r *Remotes) polled(ctx context.Context, repo *v1alpha1.Repository) (*Mirror, error) {
	m, err := r.connect(ctx, repo)
	if err != nil {
		return nil, err
	}
	m.polled = time.Now()
	if m.Server != nil && conditions.Requested(repo) {
		m.Server.Retry()
		maps.DeleteFunc(m.searches, func(_ string, s *search) bool { return s.running == nil && s.failures > 0 })
	}
	// A tip without a new folder of rules would show that as empty.
	if !r.Planning && m.hold(ownPaths(repo)) {
		m.Tip, m.recent, m.whole = gittree.Snapshot{}, nil, false
	}
	return m, m.Poll(ctx)
}
