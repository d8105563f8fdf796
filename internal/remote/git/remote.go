package git

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// Limits on the commits that come along with a new tip.
const (
	maxNews      = 512
	maxNewsBytes = 64 << 20
)

// Reader is a repository to read from: a Remote, or a Local.
type Reader interface {
	List(ctx context.Context) (gittree.Refs, error)
	Poll(ctx context.Context, branch string, held Held) (News, error)
	Fetch(ctx context.Context, hash string, held Held) (gittree.Snapshot, error)
	Search(ctx context.Context, hash string, scope *gittree.Scope, tips, skip []string) (gittree.Snapshot, error)
	History(ctx context.Context, hash string, depth int, held Held) (history []gittree.Revision, whole bool, err error)
	Ancestry(ctx context.Context, hash string, depth int, held Held, maxBytes int64) ([]gittree.Revision, error)
}

// List returns the remote's refs. An empty repository has none.
func (r *Remote) List(ctx context.Context) (refs gittree.Refs, err error) {
	err = r.call(ctx, uploadPack, func(server *packp.AdvRefs, _ sender) error {
		refs = refsOf(server)
		return nil
	})
	return refs, err
}

func refsOf(server *packp.AdvRefs) gittree.Refs {
	refs := gittree.Refs{Branches: map[string]string{}, Tags: map[string]string{}}
	collectRefs(server, "refs/heads/", refs.Branches)
	collectRefs(server, "refs/tags/", refs.Tags)
	return refs
}

func collectRefs(advertised *packp.AdvRefs, prefix string, into map[string]string) {
	for name, hash := range advertised.References {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			into[short] = hash.String()
		}
	}
}

// News is what a poll has found.
type News struct {
	Refs gittree.Refs
	// Tip is the zero value if the branch does not exist.
	Tip gittree.Snapshot
	// Commits are some that the tip reaches. Whole is set if they are all those that no held commit reaches.
	Commits []gittree.Revision
	Whole   bool
}

// Poll lists the refs, and downloads what a branch has gained since the held commits. Both
// happen in one exchange, since not every server hands out a commit that is no longer a tip.
func (r *Remote) Poll(ctx context.Context, branch string, held Held) (news News, err error) {
	q := query{Held: held, depth: 1, skip: held.hashes(), maxBytes: maxPackBytes}
	if len(q.skip) > 0 {
		q.depth = maxNews
	}
	err = r.call(ctx, uploadPack, func(server *packp.AdvRefs, send sender) error {
		news.Refs = refsOf(server)
		hash := news.Refs.Branches[branch]
		for _, known := range append(slices.Clip(held.Commits), gittree.Snapshot{}) {
			if known.Commit == hash {
				news.Tip, news.Whole = known, true
				return nil
			}
		}
		q.wants = []plumbing.Hash{plumbing.NewHash(hash)}
		return q.run(ctx, server, send, func(d download) error { return news.read(d, q.wants[0]) })
	})
	// The branch may have been rewound or rewritten, or a file has moved into the Scope.
	if len(q.skip) > 0 && len(q.wants) > 0 && (errors.Is(err, plumbing.ErrObjectNotFound) || errors.Is(err, ErrTooLarge)) {
		news.Tip, err = r.Fetch(ctx, q.wants[0].String(), held)
	}
	return news, err
}

func (n *News) read(d download, tip plumbing.Hash) error {
	revision, err := d.Load(tip)
	if err != nil {
		return err
	}
	n.Tip = revision.Snapshot
	// The commits before it are only worth having. Whoever misses them asks for the history.
	// A merged branch can have old versions of our files, which the server takes for known.
	d.pack.left = maxNewsBytes
	if commits, err := d.ancestry(tip, d.LoadOrBare); err == nil {
		n.Commits = commits
		n.Whole = !slices.ContainsFunc(commits, func(c gittree.Revision) bool {
			return len(c.Parents) > 0 && slices.Contains(d.cut, plumbing.NewHash(c.Commit))
		})
	}
	return nil
}

// Fetch returns the files of a commit or tag. A server need not hand out one that List does not give.
func (r *Remote) Fetch(ctx context.Context, hash string, held Held) (s gittree.Snapshot, err error) {
	want := plumbing.NewHash(hash)
	err = r.download(ctx, query{Held: held, wants: []plumbing.Hash{want}, depth: 1, maxBytes: maxPackBytes}, func(d download) error {
		revision, err := d.Load(want)
		s = revision.Snapshot
		return err
	})
	return s, err
}

// Search returns the files of a commit that one of tips reaches, or ErrNoCommit. It downloads
// their history to disk, without that of skip, which is known not to have the commit.
func (r *Remote) Search(ctx context.Context, hash string, scope *gittree.Scope, tips, skip []string) (s gittree.Snapshot, err error) {
	if len(tips) == 0 {
		return s, gittree.ErrNoCommit
	}
	want := plumbing.NewHash(hash)
	q := query{Held: Held{Scope: scope}, wants: hashesOf(tips), skip: hashesOf(skip), maxBytes: maxPackBytes}
	err = r.download(ctx, q, func(d download) error {
		if found, err := d.Has(want); err != nil {
			return err
		} else if !found {
			return gittree.ErrNoCommit
		}
		revision, err := d.Load(want)
		s = revision.Snapshot
		return err
	})
	return s, err
}

func hashesOf(names []string) []plumbing.Hash {
	hashes := make([]plumbing.Hash, len(names))
	for i, name := range names {
		hashes[i] = plumbing.NewHash(name)
	}
	return hashes
}
