package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// Local is a repository or a folder on this machine, to read from. No Repository's
// address leads to one. The zero value is an empty repository.
type Local struct {
	// committed is nil for a plain folder.
	committed *Remote
	// files are those on disk, if any, and head is the commit that they were checked out from.
	files gittree.Snapshot
	head  string

	branches   []string
	everywhere bool
}

// OpenCommitted reads the commits of a checkout or a bare repository.
func OpenCommitted(dir string) *Local { return &Local{committed: &Remote{server: localServer(dir)}} }

// OpenFolder reads a plain folder, a bare repository, or the top of a checkout with
// the edits that are not committed yet.
func OpenFolder(ctx context.Context, dir string) (*Local, error) {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the folder %q does not exist", dir)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%q is not a folder", dir)
	case has(".git"):
		l := OpenCommitted(dir)
		return l, l.readWorktree(ctx, dir)
	case has("HEAD") && has("objects") && has("refs"):
		return OpenCommitted(dir), nil
	}
	files, err := readFolder(dir)
	return &Local{files: files}, err
}

// HasCommits reports whether l is a repository.
func (l *Local) HasCommits() bool { return l.committed != nil }

// Files names the files on disk as a commit, or is "" if there are none.
func (l *Local) Files() string { return l.files.Commit }

// Edited reports whether the files on disk differ from what was committed.
func (l *Local) Edited() bool { return l.files.Commit != l.head }

// ShowAs lists the files on disk as these branches, and with everywhere as every
// other branch and tag too.
func (l *Local) ShowAs(branches []string, everywhere bool) {
	l.branches, l.everywhere = branches, everywhere
}

// List also takes the branches of origin for a checkout's own, as a CI job has no others.
func (l *Local) List(ctx context.Context) (gittree.Refs, error) {
	refs := gittree.Refs{Branches: map[string]string{}, Tags: map[string]string{}}
	if l.committed != nil {
		if err := l.committed.call(ctx, uploadPack, func(advertised *packp.AdvRefs, _ sender) error {
			collectRefs(advertised, "refs/remotes/origin/", refs.Branches)
			collectRefs(advertised, "refs/heads/", refs.Branches)
			collectRefs(advertised, "refs/tags/", refs.Tags)
			return nil
		}); err != nil {
			return gittree.Refs{}, err
		}
	}
	if l.files.Commit == "" {
		return refs, nil
	}
	for _, name := range l.branches {
		refs.Branches[name] = l.files.Commit
	}
	if l.everywhere {
		for _, hashes := range []map[string]string{refs.Branches, refs.Tags} {
			for name := range hashes {
				hashes[name] = l.files.Commit
			}
		}
	}
	return refs, nil
}

// Poll returns the refs and a branch's tip.
func (l *Local) Poll(ctx context.Context, branch string, held Held) (news News, err error) {
	news.Refs, err = l.List(ctx)
	if hash := news.Refs.Branches[branch]; hash != "" {
		news.Tip, err = l.Fetch(ctx, hash, held)
	}
	return news, err
}

// Fetch returns the files of a commit, or those on disk for the hash that Files gives.
func (l *Local) Fetch(ctx context.Context, hash string, held Held) (gittree.Snapshot, error) {
	for _, known := range append([]gittree.Snapshot{l.files}, held.Commits...) {
		if known.Commit == hash {
			return known, nil
		}
	}
	if l.committed == nil {
		return gittree.Snapshot{}, gittree.ErrNoCommit
	}
	return l.committed.Fetch(ctx, hash, held)
}

// Search finds nothing, since Fetch has every commit of a local repository at hand.
func (*Local) Search(context.Context, string, *gittree.Scope, []string, []string) (gittree.Snapshot, error) {
	return gittree.Snapshot{}, gittree.ErrNoCommit
}

// History returns up to depth commits, as Remote.History does.
func (l *Local) History(ctx context.Context, hash string, depth int, held Held) (history []gittree.Revision, whole bool, err error) {
	history, hash = l.uncommitted(hash)
	if hash == "" {
		return history, true, nil
	}
	older, whole, err := l.committed.History(ctx, hash, depth, held)
	return append(history, older...), whole, err
}

// Ancestry returns the commits that hash reaches, as Remote.Ancestry does.
func (l *Local) Ancestry(ctx context.Context, hash string, depth int, held Held, maxBytes int64) ([]gittree.Revision, error) {
	history, hash := l.uncommitted(hash)
	if hash == "" {
		return history, nil
	}
	older, err := l.committed.Ancestry(ctx, hash, depth, held, maxBytes)
	return append(history, older...), err
}

// uncommitted starts the history of a hash, in which edits on disk count as one more commit.
// It also returns the commit that the history goes on with, or "" if there is none.
func (l *Local) uncommitted(hash string) (history []gittree.Revision, rest string) {
	if hash == l.files.Commit && l.Edited() {
		return []gittree.Revision{{Snapshot: l.files}}, l.head
	}
	return nil, hash
}
