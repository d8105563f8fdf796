package mirror

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// past returns a ledger's Past and Unread, for the commits that rollbacks want. previous, which may be nil, is the last ledger.
func (r *Remotes) past(
	ctx context.Context, m *Mirror, hydrations []*v1alpha1.Hydration, previous *ledger.Ledger,
) (past, unread map[string]string, _ error) {
	wanted := map[string]bool{}
	for _, h := range hydrations {
		if h.Status.Rollback != nil {
			wanted[h.Status.Rollback.Commit] = true
		}
	}
	past, unread = map[string]string{}, map[string]string{}
	read := map[string]string{}
	var scanner ledger.Scanner
	for _, hash := range slices.Sorted(maps.Keys(wanted)) {
		digest, err := m.past[hash], error(nil)
		if digest == "" {
			digest, err = r.readPast(ctx, m, hash, &scanner)
		}
		_, reason := problem.Of(err)
		switch {
		case err == nil:
			past[hash], read[hash] = digest, digest
		case errors.Is(err, gittree.ErrNoCommit):
			past[hash] = ""
		case errors.Is(err, errSearching):
			// After a restart the last answer stands, so that no site's status changes.
			if previous != nil {
				if digest, answered := previous.Past[hash]; answered {
					past[hash] = digest
				}
			}
		case reason == v1alpha1.FetchFailedReason, reason == v1alpha1.AuthenticationFailedReason, reason == v1alpha1.ThrottledReason:
			unread[hash] = err.Error()
		default:
			return nil, nil, err
		}
	}
	m.past = read
	return past, unread, nil
}

// readPast stores the ledger of a commit, and returns its digest.
func (r *Remotes) readPast(ctx context.Context, m *Mirror, hash string, scanner *ledger.Scanner) (string, error) {
	commit, err := m.find(ctx, hash)
	if err != nil {
		return "", err
	}
	// Only what is stored may count as read.
	blobs, next := blob.Set{}, *scanner
	l := next.Scan(m.Spec, commit, nil, nil, blobs)
	// A rollback must tell a folder's edits from its render, or the next change would drop them.
	if err := r.trace(ctx, m, commit, l, blobs); err != nil {
		return "", err
	}
	digest := next.Add(l, blobs)
	if err := r.Store.Put(ctx, blobs); err != nil {
		return "", err
	}
	*scanner = next
	delete(m.searches, hash)
	return digest, nil
}
