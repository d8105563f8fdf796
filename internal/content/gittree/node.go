// Package gittree holds a commit's files in memory, and builds new commits on them.
// It reaches no remote: see remote/git for that.
package gittree

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Limits on one commit's tree. A few objects can describe billions of files.
const (
	MaxFiles = 5_000_000
	maxDepth = 256
)

// Snapshot is one commit's files. The zero value is a missing branch.
// Snapshots are immutable, and share what they have in common.
type Snapshot struct {
	// Commit is the commit's hash.
	Commit string
	// Root is the top folder.
	Root *Node
	// Message is the commit's message, and Parents are the hashes of its parents.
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

// Mode returns the mode that Git records for e.
func (e Entry) Mode() filemode.FileMode { return e.mode }

// IsDir reports whether e is a folder.
func (e Entry) IsDir() bool { return e.mode == filemode.Dir }

// IsFile reports whether e is a plain file, rather than a folder, link or submodule.
func (e Entry) IsFile() bool { return e.mode.IsRegular() || e.mode == filemode.Executable }

// Hash identifies the node's content. It is "" for nil.
func (n *Node) Hash() string {
	if n == nil {
		return ""
	}
	return n.hash.String()
}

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

// SharedWith returns n, made of other's Nodes wherever the content is the same.
func (n *Node) SharedWith(other *Node) *Node {
	if other == nil {
		return n
	} else if n.hash == other.hash {
		return other
	}
	shared := *n
	shared.entries = slices.Clone(n.entries)
	for i, e := range shared.entries {
		theirs, _ := other.Find(e.Name)
		shared.entries[i].Node = e.Node.SharedWith(theirs.Node)
	}
	return &shared
}
