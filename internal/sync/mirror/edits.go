package mirror

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// trace reads just enough history to say who edited each folder of l, the ledger of commit,
// and to store what a merge starts from. Most edits are in the last commit.
func (r *Remotes) trace(ctx context.Context, m *Mirror, commit gittree.Snapshot, l *ledger.Ledger, blobs blob.Set) error {
	get := blobs.Over(r.Store.Getter(ctx))
	// An edit that was traced before this mirror may have lost its published files since.
	for _, f := range l.Folders {
		if m.ledger == "" && f.Edit != nil {
			if _, err := get.Files(f.Lock.Output); err != nil {
				f.Edit = nil
			}
		}
	}
	for depth := 2; len(l.Untraced()) > 0; depth *= 8 {
		// Only the edited folders are held, however many fleets the history has.
		history, whole, err := m.historyOf(ctx, commit, depth, gittree.NewScope(l.TracePaths()...))
		if err != nil {
			return m.Failed(v1alpha1.FetchFailedReason, "read the history of", err)
		}
		for _, f := range l.Untraced() {
			_, err := get.Files(f.Lock.Output)
			if err != nil && !errors.Is(err, blob.ErrMissing) {
				return err
			}
			l.Trace(f, history, whole, err == nil, blobs)
		}
	}
	return nil
}

// historyOf returns at least depth commits from one back, unless there are no more. Not every server
// hands out the history of a commit that is no tip, so if that fails it is cut out of the branch's.
func (m *Mirror) historyOf(
	ctx context.Context, commit gittree.Snapshot, depth int, scope *gittree.Scope,
) (history []gittree.Revision, whole bool, err error) {
	held := git.Held{Scope: scope, Commits: []gittree.Snapshot{commit, m.Tip}}
	history, whole, refusal := m.reader.History(ctx, commit.Commit, depth, held)
	if refusal == nil || commit.Commit == m.Tip.Commit {
		return history, whole, refusal
	}
	for deeper := 4 * depth; !whole; deeper *= 8 {
		if history, whole, err = m.reader.History(ctx, m.Tip.Commit, deeper, held); err != nil {
			return nil, false, err
		}
		i := slices.IndexFunc(history, func(r gittree.Revision) bool { return r.Commit == commit.Commit })
		if i >= 0 && (whole || len(history)-i >= depth) {
			return history[i:], whole, nil
		}
	}
	return nil, false, refusal
}
