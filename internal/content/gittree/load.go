package gittree

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// ErrNoCommit says that a remote has no commit with the hash asked for.
var ErrNoCommit = errors.New("no such commit")

// Revision is a commit of a branch's history.
type Revision struct {
	Snapshot
	Author string
	Time   time.Time
}

// Loader turns fetched objects into Nodes, one for each distinct object.
type Loader struct {
	objects storer.EncodedObjectStorer
	nodes   map[plumbing.Hash]*Node
}

// NewLoader returns a Loader of some objects. Its Snapshots share their equal Nodes.
func NewLoader(objects storer.EncodedObjectStorer) *Loader {
	return &Loader{objects, map[plumbing.Hash]*Node{}}
}

// Load returns the snapshot of a commit, or of the commit that a tag names.
func Load(objects storer.EncodedObjectStorer, hash plumbing.Hash) (s Snapshot, err error) {
	for {
		o, err := object.GetObject(objects, hash)
		if err != nil {
			return Snapshot{}, err
		}
		switch o := o.(type) {
		case *object.Tag:
			hash = o.Target
			if s.Tag != "" {
				continue // The outer tag's signature covers this one.
			}
			s.Tag = o.Name
			if s.TagSeal, err = sealOf(o, o.PGPSignature); err != nil {
				return Snapshot{}, err
			}
		case *object.Commit:
			s.Commit = hash.String()
			s.Message = o.Message
			s.Parents = parentsOf(o)
			s.Header = headerOf(o)
			s.Root, err = NewLoader(objects).node(o.TreeHash, filemode.Dir, 0)
			if err == nil {
				s.Seal, err = sealOf(o, o.PGPSignature)
			}
			return s, err
		default:
			return Snapshot{}, ErrNoCommit
		}
	}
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

func (l *Loader) node(hash plumbing.Hash, mode filemode.FileMode, depth int) (*Node, error) {
	if n, ok := l.nodes[hash]; ok {
		return n, nil
	}
	n := &Node{hash: hash, files: 1}
	var err error
	switch mode {
	case filemode.Submodule:
	case filemode.Dir:
		err = l.fillDir(n, depth)
	default:
		err = l.fillFile(n)
	}
	l.nodes[hash] = n
	return n, err
}

func (l *Loader) fillDir(n *Node, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("folders are nested more than %d deep", maxDepth)
	}
	t, err := object.GetTree(l.objects, n.hash)
	if err != nil {
		return fmt.Errorf("read tree %s: %w", n.hash, err)
	}
	n.entries = make([]Entry, len(t.Entries))
	for i, e := range t.Entries {
		child, err := l.node(e.Hash, e.Mode, depth+1)
		if err != nil {
			return err
		}
		n.files += child.files
		if n.files > MaxFiles {
			return fmt.Errorf("the commit has more than %d files", MaxFiles)
		}
		n.entries[i] = Entry{Name: e.Name, Node: child, mode: e.Mode}
	}
	sortEntries(n.entries)
	return nil
}

func (l *Loader) fillFile(n *Node) error {
	o, err := l.objects.EncodedObject(plumbing.BlobObject, n.hash)
	if err != nil {
		return fmt.Errorf("read blob %s: %w", n.hash, err)
	}
	r, err := o.Reader()
	if err != nil {
		return err
	}
	n.data = make([]byte, o.Size())
	_, err = io.ReadFull(r, n.data)
	return errors.Join(err, r.Close())
}

// Revision returns a commit as part of a history.
func (l *Loader) Revision(c *object.Commit) (Revision, error) {
	root, err := l.node(c.TreeHash, filemode.Dir, 0)
	snapshot := Snapshot{Commit: c.Hash.String(), Root: root, Message: c.Message, Parents: parentsOf(c), Header: headerOf(c)}
	return Revision{snapshot, c.Author.String(), c.Author.When}, err
}
