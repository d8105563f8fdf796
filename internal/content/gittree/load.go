package gittree

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

var (
	// ErrNoCommit says that a remote has no commit with the hash asked for.
	ErrNoCommit = errors.New("no such commit")
	// ErrLargeFile says that a file is too large to be held.
	ErrLargeFile = fmt.Errorf("the file is larger than %d MiB", MaxFileSize>>20)
)

// Revision is a commit of a branch's history.
type Revision struct {
	Snapshot
	Author string
	Time   time.Time
}

// Objects are those that were fetched. Both methods fail with plumbing.ErrObjectNotFound for any other.
// kind is what the object is expected to be, and a tag counts as a commit.
type Objects interface {
	Size(kind plumbing.ObjectType, hash plumbing.Hash) (int64, error)
	Read(kind plumbing.ObjectType, hash plumbing.Hash) (Object, error)
}

// Loader turns objects into Nodes, one for each distinct object. It reads none that lies outside its Scope.
type Loader struct {
	fetched Objects
	known   *Known
	scope   *Scope
	// parts holds the folders that lead to the Scope, which each commit of a history has again.
	parts map[part]*Node
}

type part struct {
	hash  plumbing.Hash
	scope *Scope
}

// NewLoader returns a Loader whose Snapshots share their equal Nodes with each other and with known, which it adds to.
func NewLoader(fetched Objects, known *Known, scope *Scope) *Loader {
	return &Loader{fetched, known, scope, map[part]*Node{}}
}

func (l *Loader) object(kind plumbing.ObjectType, hash plumbing.Hash) (Object, error) {
	if o, ok := l.known.Object(hash); ok {
		return o, nil
	}
	o, err := l.fetched.Read(kind, hash)
	if err != nil {
		return Object{}, fmt.Errorf("read %s %s: %w", kind, hash, err)
	}
	return o, nil
}

// Has reports whether a commit is at hand. Its files may not be.
func (l *Loader) Has(commit plumbing.Hash) (bool, error) {
	_, err := l.object(plumbing.CommitObject, commit)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Load returns a commit, or the commit that a tag names.
func (l *Loader) Load(hash plumbing.Hash) (Revision, error) {
	r, root, err := l.outline(hash)
	if err == nil {
		r.Root, err = l.node(root, filemode.Dir, l.scope, 0)
	}
	return r, err
}

// LoadOrBare is Load, but gives a Bare commit where some of the files are not at hand.
func (l *Loader) LoadOrBare(hash plumbing.Hash) (Revision, error) {
	r, err := l.Load(hash)
	if r.Commit != "" && errors.Is(err, plumbing.ErrObjectNotFound) {
		r.Bare, err = true, nil
	}
	return r, err
}

// outline returns a commit without its files, and the hash of those.
func (l *Loader) outline(hash plumbing.Hash) (r Revision, root plumbing.Hash, _ error) {
	o, err := l.object(plumbing.CommitObject, hash)
	switch {
	case err != nil:
		return r, root, err
	case o.Type == plumbing.CommitObject:
		return decodeCommit(hash, o)
	case o.Type != plumbing.TagObject:
		return r, root, ErrNoCommit
	}
	var tag object.Tag
	if err := tag.Decode(o.encoded()); err != nil {
		return r, root, err
	}
	if r, root, err = l.outline(tag.Target); err != nil {
		return r, root, err
	}
	// Of nested tags the outer one counts, since its signature covers the others.
	r.Tag = tag.Name
	r.TagSeal, err = sealOf(&tag, tag.PGPSignature)
	return r, root, err
}

func decodeCommit(hash plumbing.Hash, o Object) (r Revision, root plumbing.Hash, err error) {
	var c object.Commit
	if err := c.Decode(o.encoded()); err != nil {
		return r, root, err
	}
	s := Snapshot{Commit: hash.String(), Message: c.Message, Parents: parentsOf(&c), Header: headerOf(&c), encoded: o.Data}
	s.Seal, err = sealOf(&c, c.PGPSignature)
	return Revision{s, c.Author.String(), c.Author.When}, c.TreeHash, err
}

// headerKey names Sluice's header in a commit. Unlike a message, no log shows a header,
// and neither a revert nor a cherry-pick copies it.
const headerKey = "sluice"

func headerOf(c *object.Commit) string {
	for _, header := range c.ExtraHeaders {
		if header.Key == headerKey {
			return header.Value
		}
	}
	return ""
}

func parentsOf(c *object.Commit) []string {
	var parents []string
	for _, parent := range c.ParentHashes {
		parents = append(parents, parent.String())
	}
	return parents
}

func (l *Loader) node(hash plumbing.Hash, mode filemode.FileMode, scope *Scope, depth int) (_ *Node, err error) {
	if n := l.known.whole(hash); n != nil {
		return n, nil
	} else if n := l.parts[part{hash, scope}]; n != nil {
		return n, nil
	}
	n := &Node{hash: hash, files: 1}
	switch mode {
	case filemode.Submodule:
		return n, nil
	case filemode.Dir:
		err = l.fillDir(n, scope, depth)
	default:
		err = l.fillFile(n)
	}
	switch {
	case err != nil:
		return nil, err
	case n.partial:
		l.parts[part{hash, scope}] = n
	default:
		l.known.nodes[hash] = n
	}
	return n, nil
}

func (l *Loader) fillDir(n *Node, scope *Scope, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("folders are nested more than %d deep", maxDepth)
	}
	o, err := l.object(plumbing.TreeObject, n.hash)
	if err != nil {
		return err
	}
	var t object.Tree
	if err := t.Decode(o.encoded()); err != nil {
		return fmt.Errorf("read tree %s: %w", n.hash, err)
	}
	n.entries = make([]Entry, len(t.Entries))
	for i, e := range t.Entries {
		var child *Node
		if inner, wanted := scope.enter(e.Name); !wanted {
			child = &Node{hash: e.Hash, files: 1, outside: true, partial: true}
		} else if child, err = l.node(e.Hash, e.Mode, inner, depth+1); err != nil {
			return err
		}
		n.files += child.files
		if n.files > MaxFiles {
			return fmt.Errorf("the commit has more than %d files", MaxFiles)
		}
		n.partial = n.partial || child.partial
		n.entries[i] = Entry{Name: e.Name, Node: child, mode: e.Mode}
	}
	sortEntries(n.entries)
	return nil
}

func (l *Loader) fillFile(n *Node) error {
	size, err := l.fetched.Size(plumbing.BlobObject, n.hash)
	if err != nil {
		return fmt.Errorf("read blob %s: %w", n.hash, err)
	}
	if l.scope != nil && size > MaxFileSize {
		n.large = true
		return nil
	}
	o, err := l.object(plumbing.BlobObject, n.hash)
	n.data = o.Data
	return err
}
