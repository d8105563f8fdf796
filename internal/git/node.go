// Package git reads and writes remote Git repositories without a checkout. It
// holds one commit's files in memory and no history, so neither memory nor the
// cost of a push grows with a repository's age.
package git

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Limits on one commit's tree. A few objects can describe billions of files.
const (
	maxFiles = 5_000_000
	maxDepth = 256
)

// Snapshot is one commit's files. The zero value is a missing branch.
// Snapshots are immutable, and share what they have in common.
type Snapshot struct {
	// Commit is the commit's hash.
	Commit string
	// Root is the top folder.
	Root *Node
	// Message and Parents are the commit's.
	Message string
	Parents []string
	// Header is the value of the commit's header "sluice", or "".
	Header string
	// Seal is the commit's signature.
	Seal Seal
	// Tag is the name inside the annotated tag that led here, and TagSeal is its signature.
	Tag     string
	TagSeal Seal
}

// Node is a file's content or a folder's entries. A nil Node is an empty folder.
type Node struct {
	hash    plumbing.Hash
	data    []byte
	entries []Entry // sorted by name
	files   int
}

// Entry is a name in a folder.
type Entry struct {
	Name string
	Node *Node
	mode filemode.FileMode
}

// IsDir reports whether e is a folder.
func (e Entry) IsDir() bool { return e.mode == filemode.Dir }

// IsFile reports whether e is a plain file, rather than a folder, link or submodule.
func (e Entry) IsFile() bool { return e.mode.IsRegular() || e.mode == filemode.Executable }

// Hash identifies the node's content.
func (n *Node) Hash() string { return n.hash.String() }

// Data returns a file's content, which must not be changed.
func (n *Node) Data() []byte { return n.data }

// Entries returns a folder's entries by name, which must not be changed.
func (n *Node) Entries() []Entry {
	if n == nil {
		return nil
	}
	return n.entries
}

// Find returns the entry at a slash-separated path. "" and "." are n itself.
func (n *Node) Find(path string) (Entry, bool) {
	found := Entry{Name: ".", Node: n, mode: filemode.Dir}
	if path == "" || path == "." {
		return found, true
	}
	for name := range strings.SplitSeq(path, "/") {
		entries := found.Node.Entries()
		i, ok := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int {
			return strings.Compare(e.Name, name)
		})
		if !ok {
			return Entry{}, false
		}
		found = entries[i]
	}
	return found, true
}

// Dir returns the folder at path, which is empty if there is none.
func (n *Node) Dir(path string) *Node {
	if e, ok := n.Find(path); ok && e.IsDir() {
		return e.Node
	}
	return nil
}

func sortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

// loader turns fetched objects into Nodes, one for each distinct object.
type loader struct {
	objects storer.EncodedObjectStorer
	nodes   map[plumbing.Hash]*Node
}

// load returns the snapshot of a commit, or of the commit that a tag names.
func load(objects storer.EncodedObjectStorer, hash plumbing.Hash) (s Snapshot, err error) {
	for {
		o, err := object.GetObject(objects, hash)
		if err != nil {
			return Snapshot{}, err
		}
		switch o := o.(type) {
		case *object.Tag:
			if hash = o.Target; s.Tag != "" {
				continue // The outer tag's signature covers this one.
			}
			s.Tag = o.Name
			if s.TagSeal, err = sealOf(o, o.PGPSignature); err != nil {
				return Snapshot{}, err
			}
		case *object.Commit:
			l := loader{objects, map[plumbing.Hash]*Node{}}
			s.Commit, s.Message, s.Parents, s.Header = hash.String(), o.Message, parentsOf(o), headerOf(o)
			if s.Root, err = l.node(o.TreeHash, filemode.Dir, 0); err == nil {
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

func (l *loader) node(hash plumbing.Hash, mode filemode.FileMode, depth int) (*Node, error) {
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

func (l *loader) fillDir(n *Node, depth int) error {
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
		if n.files += child.files; n.files > maxFiles {
			return fmt.Errorf("the commit has more than %d files", maxFiles)
		}
		n.entries[i] = Entry{Name: e.Name, Node: child, mode: e.Mode}
	}
	sortEntries(n.entries)
	return nil
}

func (l *loader) fillFile(n *Node) error {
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
