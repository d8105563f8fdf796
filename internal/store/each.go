package store

import (
	"context"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// One query of Each ends at either bound.
const (
	batchBlobs = 512
	batchBytes = 8 << 20
)

// Each is Get for many blobs, in their order. It holds no connection while use
// runs, so a slow reader holds up no reconciler.
func (s *Store) Each(ctx context.Context, digests []string, use func(digest string, data []byte) error) error {
	for len(digests) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch, err := s.batch(ctx, digests[:min(batchBlobs, len(digests))])
		if err != nil {
			return s.failed("read", err)
		}
		for i, data := range batch {
			if data == nil || blob.Sum(data) != digests[i] {
				data, err = s.Get(ctx, digests[i])
			}
			if err == nil {
				err = use(digests[i], data)
			}
			if err != nil {
				return err
			}
		}
		digests = digests[len(batch):]
	}
	return nil
}

// batch reads the first of digests, at least one. A missing blob is nil.
func (s *Store) batch(ctx context.Context, digests []string) (batch [][]byte, _ error) {
	ctx, cancel := s.bound(ctx)
	defer cancel()
	table, ordered := s.list()
	query := `SELECT data FROM ` + table + ` LEFT JOIN blobs ON digest = value` + ordered //nolint:gosec // Both are constants.
	rows, err := s.db.QueryContext(ctx, query, jsonList(digests))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for size := 0; size < batchBytes && rows.Next(); {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return nil, err
		}
		batch, size = append(batch, data), size+len(data)
	}
	return batch, rows.Err()
}
