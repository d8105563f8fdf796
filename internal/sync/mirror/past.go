package mirror

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// past returns the ledger's digest for each commit that a rollback wants, or ""
// if the remote has no such commit.
func (r *Remotes) past(ctx context.Context, m *Mirror, hydrations []*v1alpha1.Hydration) (map[string]string, error) {
	past := map[string]string{}
	for _, h := range hydrations {
		if h.Status.Rollback != nil {
			past[h.Status.Rollback.Commit] = ""
		}
	}
	var scanner ledger.Scanner
	for _, hash := range slices.Sorted(maps.Keys(past)) {
		// A commit that was absent can have come with a new tip.
		if digest, ok := m.past[hash]; ok && (digest != "" || m.scanned.commit == m.Tip.Commit) {
			past[hash] = digest
			continue
		}
		commit, err := m.reader.Find(ctx, hash)
		if errors.Is(err, gittree.ErrNoCommit) {
			continue
		} else if err != nil {
			return nil, m.Failed(v1alpha1.FetchFailedReason, "fetch from", err)
		}
		blobs := blob.Set{}
		l := scanner.Scan(m.Spec, commit, nil, nil, blobs)
		// A rollback must tell a folder's edits from its render, or the next change would drop them.
		if err := r.trace(ctx, m, commit.Commit, l, blobs); err != nil {
			return nil, err
		}
		past[hash] = blobs.AddJSON(l)
		if err := r.Store.Put(ctx, blobs); err != nil {
			return nil, err
		}
	}
	m.past = past
	return past, nil
}
