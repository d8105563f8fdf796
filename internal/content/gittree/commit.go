package gittree

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Commit is a commit that has not been pushed.
type Commit struct {
	Snapshot
	// NewTags will name the commit. DeleteTags maps tags to the hashes that they
	// must still have.
	NewTags    []string
	DeleteTags map[string]string

	// Parent is zero for a branch's first commit.
	Parent plumbing.Hash

	// base holds the parent's files, and added the trees and blobs that it lacks.
	base   *Node
	added  map[plumbing.Hash]Object
	author Author
}

// Commit ends the edit.
func (e *Edit) Commit(message string, author Author) (*Commit, error) {
	w := writer{known: e.known(), written: e.written, added: map[plumbing.Hash]Object{}}
	root, err := w.close(e.root)
	if err != nil {
		return nil, err
	}
	c := &Commit{Snapshot: Snapshot{Root: root, Message: message, Header: e.Header}, added: w.added, author: author}
	return c, c.finish(e.base)
}

// finish makes c, which has its files and its message, a child of parent.
func (c *Commit) finish(parent Snapshot) (err error) {
	c.base, c.Parent = parent.Root, plumbing.NewHash(parent.Commit)
	commit := object.Commit{Message: c.Message, TreeHash: c.Root.hash}
	if c.Header != "" {
		commit.ExtraHeaders = []object.ExtraHeader{{Key: headerKey, Value: c.Header}}
	}
	if !c.Parent.IsZero() {
		commit.ParentHashes = []plumbing.Hash{c.Parent}
	}
	if c.Seal, err = c.author.sign(&commit); err != nil {
		return fmt.Errorf("sign the commit: %w", err)
	}
	o, err := encode(commit.Encode)
	c.Commit, c.Parents, c.encoded = o.Hash().String(), parentsOf(&commit), o.Data
	return err
}

// Onto returns a commit that makes c's changes on top of a later tip. It costs only the folders
// in which both have changed something, and fails if they have changed the same file.
func (c *Commit) Onto(tip Snapshot) (*Commit, error) {
	next := *c
	next.added = maps.Clone(c.added)
	w := writer{known: NewKnown(), added: next.added}
	var err error
	if next.Root, err = w.graft(c.base, c.Root, tip.Root); err != nil {
		return nil, err
	}
	return &next, next.finish(tip)
}

// Pack writes the commit's new objects. Searching for deltas would cost more
// time than sending small, compressed files does.
func (c *Commit) Pack(w io.Writer) error {
	hashes := append(slices.Collect(maps.Keys(c.added)), plumbing.NewHash(c.Commit))
	_, err := packfile.NewEncoder(w, newObjects{commit: c}, false).Encode(hashes, 0)
	return err
}

// newObjects has the one method of a storer that an encoder calls.
type newObjects struct {
	storer.EncodedObjectStorer
	commit *Commit
}

func (s newObjects) EncodedObject(_ plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	o, ok := s.commit.added[hash]
	if !ok {
		o = Object{plumbing.CommitObject, s.commit.encoded}
	}
	return o.encoded(), nil
}

// writer encodes each distinct new object once.
type writer struct {
	known   *Known
	written map[*Node]bool
	added   map[plumbing.Hash]Object
}

func (w *writer) close(d *openDir) (*Node, error) {
	entries := make([]Entry, 0, len(d.entries)+len(d.open))
	for _, e := range d.entries {
		if w.written[e.Node] {
			e.Node = w.addFile(e.Node)
		}
		entries = append(entries, e)
	}
	for name, sub := range d.open {
		if sub.empty() {
			continue
		}
		child, err := w.close(sub)
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{Name: name, Node: child, mode: filemode.Dir})
	}
	sortEntries(entries)
	return w.addDir(entries)
}

func (w *writer) addFile(n *Node) *Node {
	if known := w.known.whole(n.hash); known != nil {
		return known
	}
	w.known.nodes[n.hash], w.added[n.hash] = n, Object{plumbing.BlobObject, n.data}
	return n
}

func (w *writer) addDir(entries []Entry) (*Node, error) {
	o, err := encodeTree(entries)
	if err != nil {
		return nil, err
	}
	n := &Node{hash: o.Hash(), entries: entries}
	if known := w.known.whole(n.hash); known != nil {
		return known, nil
	}
	for _, e := range entries {
		n.files, n.partial = n.files+e.Node.files, n.partial || e.Node.partial
	}
	w.known.nodes[n.hash], w.added[n.hash] = n, o
	return n, nil
}

// graft returns the folder that has both the changes from base to ours, and those from base to theirs.
func (w *writer) graft(base, ours, theirs *Node) (*Node, error) {
	entries := []Entry{}
	for _, name := range namesOf(ours, theirs) {
		was, our, their := base.entry(name), ours.entry(name), theirs.entry(name)
		switch {
		case our.same(was):
			our = their
		case their.same(was):
		case was.isLeaf() || our.isLeaf() || their.isLeaf():
			return nil, fmt.Errorf("another commit has changed %q too", name)
		default:
			merged, err := w.graft(was.Node, our.Node, their.Node)
			if err != nil {
				return nil, err
			} else if len(merged.entries) == 0 {
				continue
			}
			our = Entry{Name: name, Node: merged, mode: filemode.Dir}
		}
		if our.Node != nil {
			entries = append(entries, our)
		}
	}
	return w.addDir(entries)
}
