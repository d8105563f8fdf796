package mirror

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// trace reads just enough history to say who edited each folder, and to store
// what a merge starts from. Most edits are in the last commit.
func (r *Remotes) trace(ctx context.Context, m *Mirror, l *ledger.Ledger, blobs blob.Set) error {
	for depth := 2; len(l.Untraced()) > 0; depth *= 8 {
		history, whole, err := m.reader.History(ctx, m.Tip.Commit, depth)
		if err != nil {
			return m.Failed(v1alpha1.FetchFailedReason, "read the history of", err)
		}
		for _, f := range l.Untraced() {
			stored, err := r.Store.Has(ctx, f.Lock.Output)
			if err != nil {
				return err
			}
			l.Trace(f, history, whole, stored, blobs)
		}
	}
	return nil
}
