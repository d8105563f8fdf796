package git

import (
	"context"
	"errors"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// History returns up to depth commits from hash back along first parents, and
// whether the last of them has no parent.
func (r *Remote) History(ctx context.Context, hash string, depth int) (history []gittree.Revision, whole bool, err error) {
	at := plumbing.NewHash(hash)
	objects, err := r.shallow(ctx, at, depth, unbounded)
	if err != nil {
		return nil, false, err
	}
	l := gittree.NewLoader(objects)
	for len(history) < depth {
		commit, err := object.GetCommit(objects, at)
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			return history, true, nil // The server's own copy is shallow.
		} else if err != nil {
			return nil, false, err
		}
		revision, err := l.Revision(commit)
		if err != nil {
			return nil, false, err
		}
		history = append(history, revision)
		if len(commit.ParentHashes) == 0 {
			return history, true, nil
		}
		at = commit.ParentHashes[0]
	}
	return history, false, nil
}

// ErrTooLarge says that a stretch of history takes more memory than it was given.
var ErrTooLarge = errors.New("the history is too large")

// Ancestry returns hash's commit, and then those that it reaches through any
// parent, depth commits deep. It stops with ErrTooLarge once their objects come to
// more than maxBytes. It counts them unpacked, since the commits of a fleet are
// so alike that a small pack can fill the memory.
func (r *Remote) Ancestry(ctx context.Context, hash string, depth int, maxBytes int64) ([]gittree.Revision, error) {
	tip := plumbing.NewHash(hash)
	objects, err := r.shallow(ctx, tip, depth, maxBytes)
	if err != nil {
		return nil, err
	}
	l := gittree.NewLoader(objects)
	var history []gittree.Revision
	queued := map[plumbing.Hash]bool{tip: true}
	for queue := []plumbing.Hash{tip}; len(queue) > 0; queue = queue[1:] {
		commit, err := object.GetCommit(objects, queue[0])
		if errors.Is(err, plumbing.ErrObjectNotFound) && queue[0] != tip {
			continue // It lies beyond the depth.
		} else if err != nil {
			return nil, err
		}
		revision, err := l.Revision(commit)
		if err != nil {
			return nil, err
		}
		history = append(history, revision)
		for _, parent := range commit.ParentHashes {
			if !queued[parent] {
				queued[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return history, nil
}

// unbounded leaves a download only the limit on the size of its pack.
const unbounded = math.MaxInt64

// boundedStorage refuses objects once they come to more bytes than it has left.
type boundedStorage struct {
	*memory.Storage
	left int64
}

func (s *boundedStorage) SetEncodedObject(o plumbing.EncodedObject) (plumbing.Hash, error) {
	s.left -= o.Size()
	if s.left < 0 {
		return plumbing.ZeroHash, ErrTooLarge
	}
	return s.Storage.SetEncodedObject(o)
}
