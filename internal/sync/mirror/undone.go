package mirror

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Limits on the history that is searched for what people have undone.
const (
	maxHistoryDepth = 512
	maxHistoryBytes = 128 << 20
)

// followed is a commit, and a ledger of it that knows what is undone.
type followed struct {
	commit gittree.Snapshot
	ledger *ledger.Ledger
}

// follow notes in l, the tip's ledger, what people have undone. It reads no history
// where the polls have brought every commit since the last one.
func (r *Remotes) follow(ctx context.Context, repo *v1alpha1.Repository, m *Mirror, l *ledger.Ledger, merged []string) error {
	previous, err := r.lastLedger(ctx, repo, m)
	if err != nil {
		return err
	}
	known := ledger.Known{Merged: merged, Tagged: repo.Status.TaggedCommit, Whole: m.whole}
	if repo.Status.Ledger != nil {
		known.Checkpoint = repo.Status.Ledger.Checkpoint
	}
	complete := l.Follow(previous, m.history(), known)
	known.Whole = false
	// The tip's parent is read whatever its size, so that a revert at the tip is never missed.
	maxBytes := int64(math.MaxInt64)
	for depth := 2; !complete && depth <= maxHistoryDepth; depth *= 4 {
		history, err := m.reader.Ancestry(ctx, m.Tip.Commit, depth, m.Held(), maxBytes)
		if errors.Is(err, git.ErrTooLarge) {
			break
		} else if err != nil {
			return m.Failed(v1alpha1.FetchFailedReason, "read the history of", err)
		}
		complete, maxBytes = l.Follow(previous, history, known), maxHistoryBytes
	}
	return nil
}

// checkpoint returns the one for repo's status, given the tip's ledger. One that is
// too long leaves the last in place.
func checkpoint(repo *v1alpha1.Repository, m *Mirror, l *ledger.Ledger) v1alpha1.Checkpoint {
	if repo.Spec.PullRequest == nil || m.Tip.Commit == "" || l.Unsearched {
		return v1alpha1.Checkpoint{}
	}
	header := l.Checkpoint(nil, l.Promise.Missing(m.Refs.Tags, repo.Status.TaggedCommit))
	if len(header) <= v1alpha1.MaxCheckpoint {
		return v1alpha1.Checkpoint{Commit: m.Tip.Commit, Header: header}
	}
	return cmp.Or(repo.Status.Ledger, &v1alpha1.LedgerStatus{}).Checkpoint
}

// lastLedger returns the ledger of the newest commit that the branch is known to
// have had, or nil if that is forgotten.
func (r *Remotes) lastLedger(ctx context.Context, repo *v1alpha1.Repository, m *Mirror) (*ledger.Ledger, error) {
	status := repo.Status.Ledger
	if m.last.ledger != nil || status == nil {
		return m.last.ledger, nil
	}
	l, err := store.Shared[ledger.Ledger](ctx, r.Store, cmp.Or(status.Acknowledged, status.Digest))
	if errors.Is(err, blob.ErrMissing) {
		return nil, nil
	}
	return l, err
}

// Acknowledge remembers a commit that the server has accepted, but that was not
// read back as the tip. A rewind would leave no trace of it in Git. It must be
// built on the tip of the last Scan, or come from Rebase.
func (r *Remotes) Acknowledge(ctx context.Context, repo *v1alpha1.Repository, m *Mirror, pushed gittree.Snapshot) error {
	scanner := m.scanner
	l := scanner.Scan(m.Spec, pushed, nil, m.last.ledger, blob.Set{})
	l.Follow(m.last.ledger, append(m.history(), gittree.Revision{Snapshot: pushed}), ledger.Known{Whole: m.whole})
	m.last = followed{pushed, l}
	m.scanned = scanKey{} // Even the same tip now means something else.

	blobs := blob.Set{}
	digest := scanner.Add(l, blobs)
	if err := r.Store.Put(ctx, blobs); err != nil {
		return err
	}
	repo.Status.Ledger.Acknowledged = digest
	return nil
}
