package git

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// History returns up to depth commits from hash back along first parents, and
// whether the last of them has no parent.
func (r *Remote) History(ctx context.Context, hash string, depth int, held Held) (history []gittree.Revision, whole bool, err error) {
	tip := plumbing.NewHash(hash)
	err = r.download(ctx, query{Held: held, wants: []plumbing.Hash{tip}, depth: depth, maxBytes: maxPackBytes}, func(d download) error {
		history, whole, err = d.firstParents(tip, depth)
		return err
	})
	return history, whole, err
}

func (d download) firstParents(at plumbing.Hash, depth int) (history []gittree.Revision, whole bool, _ error) {
	for len(history) < depth {
		if found, err := d.Has(at); err != nil {
			return nil, false, err
		} else if !found {
			return history, true, nil // The server's own copy is shallow.
		}
		revision, err := d.Load(at)
		if err != nil {
			return nil, false, err
		}
		history = append(history, revision)
		if len(revision.Parents) == 0 {
			return history, true, nil
		}
		at = plumbing.NewHash(revision.Parents[0])
	}
	return history, false, nil
}

// Ancestry returns hash's commit, and then those that it reaches through any parent, depth
// commits deep. It stops with ErrTooLarge once what it adds to held comes to more than maxBytes.
func (r *Remote) Ancestry(ctx context.Context, hash string, depth int, held Held, maxBytes int64) (history []gittree.Revision, err error) {
	tip := plumbing.NewHash(hash)
	q := query{Held: held, wants: []plumbing.Hash{tip}, depth: depth, maxBytes: min(maxBytes, maxPackBytes)}
	err = r.download(ctx, q, func(d download) error {
		history, err = d.ancestry(tip, d.Load)
		return err
	})
	return history, err
}

// ancestry returns tip's commit, and those at hand that it reaches.
func (d download) ancestry(tip plumbing.Hash, load func(plumbing.Hash) (gittree.Revision, error)) (history []gittree.Revision, _ error) {
	seen := map[string]bool{}
	for queue := []plumbing.Hash{tip}; len(queue) > 0; queue = queue[1:] {
		revision, err := load(queue[0])
		if err != nil {
			return nil, err
		}
		history = append(history, revision)
		for _, parent := range revision.Parents {
			found, err := d.Has(plumbing.NewHash(parent))
			if err != nil {
				return nil, err
			} else if found && !seen[parent] {
				seen[parent] = true
				queue = append(queue, plumbing.NewHash(parent))
			}
		}
	}
	return history, nil
}
