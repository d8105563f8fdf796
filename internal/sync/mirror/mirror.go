package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Mirror is what is remembered of a remote between passes. It can be dropped
// at any time.
type Mirror struct {
	Spec v1alpha1.GitRemote
	// Refs and Tip are those of the last poll.
	Refs gittree.Refs
	Tip  gittree.Snapshot
	// Promise is that of the last Scan.
	Promise ledger.Promise
	// Server is nil if a local repository stands in for it.
	Server *git.Remote

	link   *link
	reader git.Reader
	// standIn names what is read in place of Spec, if anything.
	standIn string
	// paths are those that are held of each commit, and scope is theirs. It is nil for a plan.
	paths []string
	scope *gittree.Scope
	// polled is when the last pass began.
	polled time.Time
	// searches are by the hash that is wanted, and patience is how long a pass waits for one.
	searches map[string]*search
	patience time.Duration

	scanner ledger.Scanner
	// scanned is what the last ledger was read from, and its digest.
	scanned scanKey
	ledger  string
	// past holds the ledgers of the commits that rollbacks want.
	past map[string]string
	// recalled is the last history of folders that was stored.
	recalled recalled
	// drops is the store's Drops from before any of that was stored.
	drops int64
	// last is the newest commit that the branch is known to have had.
	last followed
	// recent are the commits that have been fetched or pushed since. whole is set if none is missing.
	recent []gittree.Revision
	whole  bool
}

// connect returns repo's mirror, with the credentials as they are now.
func (r *Remotes) connect(ctx context.Context, repo *v1alpha1.Repository) (*Mirror, error) {
	if err := checkRemote(repo.Spec.Git); err != nil {
		return nil, problem.Stall(v1alpha1.InvalidPathReason, "%w", err)
	}
	drops, err := r.Store.Drops(ctx)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKeyFromObject(repo)
	stored, _ := r.mirrors.Load(key)
	m, _ := stored.(*Mirror)
	switch {
	case m == nil || m.Spec.URL != repo.Spec.Git.URL:
		m = &Mirror{Spec: repo.Spec.Git, link: &link{}}
	case m.Spec != repo.Spec.Git:
		m = &Mirror{Spec: repo.Spec.Git, link: m.link}
	case m.drops != drops || r.storeLost(ctx, m):
		m = &Mirror{Spec: repo.Spec.Git, Tip: m.Tip, link: m.link, paths: m.paths, scope: m.scope, searches: m.searches, last: m.last}
	}
	if m.searches == nil {
		m.searches = map[string]*search{}
	}
	m.drops, m.patience = drops, patience
	if r.Planning {
		m.patience = time.Hour
	}
	r.mirrors.Store(key, m)
	m.reader, m.standIn = r.StandIns[key].Local, r.StandIns[key].URL
	if m.reader != nil {
		return m, nil
	}
	remote, err := r.dial(ctx, repo)
	m.Server, m.reader = remote, remote
	return m, err
}

// storeLost reports whether what m has stored must be stored again.
func (r *Remotes) storeLost(ctx context.Context, m *Mirror) bool {
	found, err := r.Store.Has(ctx, m.ledger)
	return m.ledger != "" && err == nil && !found
}

func checkRemote(remote v1alpha1.GitRemote) error {
	if dir := ledger.Directory(remote); dir != "" {
		if err := tree.CheckPath(dir); err != nil {
			return fmt.Errorf("spec.git.directory: %w", err)
		}
	}
	if err := gittree.CheckBranch(remote.Branch); err != nil {
		return fmt.Errorf("spec.git.branch: %w", err)
	}
	return nil
}

// Failed words an error of the remote, and gives it its reason.
func (m *Mirror) Failed(reason, verb string, err error) error {
	return remoteFailed(reason, verb, cmp.Or(m.standIn, m.Spec.URL), err)
}

func remoteFailed(reason, verb, url string, err error) error {
	url = text.WithoutLogin(url)
	if throttled, ok := errors.AsType[*access.ThrottledError](err); ok {
		return problem.NotBefore(throttled.Until, problem.Retry(v1alpha1.ThrottledReason, "%s: %w", url, throttled))
	}
	if errors.Is(err, git.ErrSHA256) {
		return problem.Stall(reason, "%s %s: %w", verb, url, err)
	}
	if access.Denied(err) && reason != v1alpha1.PushFailedReason {
		reason = v1alpha1.AuthenticationFailedReason
	}
	return problem.Retry(reason, "%s %s: %w", verb, url, err)
}
