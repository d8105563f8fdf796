package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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

	scanner ledger.Scanner
	// scanned is what the last ledger was read from, and its digest.
	scanned scanKey
	ledger  string
	// past is the last ledger's Past.
	past map[string]string
	// drops is the store's Drops from before any of that was stored.
	drops int64
	// last is the newest commit that the branch is known to have had.
	last followed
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
		m = &Mirror{Spec: repo.Spec.Git, Tip: m.Tip, link: m.link, last: m.last}
	}
	m.drops = drops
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

// Poll reads the remote's refs, and its tip if that has moved. A commit that was
// just pushed need not be fetched back.
func (m *Mirror) Poll(ctx context.Context, pushed ...gittree.Snapshot) error {
	refs, err := m.reader.List(ctx)
	if err != nil {
		return m.Failed(v1alpha1.FetchFailedReason, "read", err)
	}
	hash := refs.Branches[m.Spec.Branch]
	for _, known := range append(pushed, m.Tip, gittree.Snapshot{}) {
		if known.Commit == hash {
			m.Refs, m.Tip = refs, known
			return nil
		}
	}
	tip, err := m.reader.Fetch(ctx, hash)
	if err != nil {
		return m.Failed(v1alpha1.FetchFailedReason, "fetch from", err)
	}
	m.Refs, m.Tip = refs, tip
	return nil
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
