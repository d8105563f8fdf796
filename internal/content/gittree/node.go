// Package gittree holds a commit's files in memory, and builds new commits on them.
// It reaches no remote: see remote/git for that.
package gittree

import (
	"iter"
	"path"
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
	// Root is the top folder. Bare is set if that was not read, so that only the commit's place in a history is known.
	Root *Node
	Bare bool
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

	// encoded is the commit's object.
	encoded []byte
}

// Node is a file's content or a folder's entries. A nil Node is an empty folder.
type Node struct {
	hash    plumbing.Hash
	data    []byte
	entries []Entry // sorted by name
	files   int
	// Only the hash is known of a Node that is outside a Scope, or too large for one.
	// partial is set if it is outside, or has anything below it that is.
	outside, large, partial bool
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

// ID is Hash in a form that suits a map's key. n must not be nil.
func (n *Node) ID() plumbing.Hash { return n.hash }

// Data returns a file's content, which must not be changed. A Large file has none.
func (n *Node) Data() []byte { return n.data }

// Large reports whether n is a file that was not read, since it is larger than MaxFileSize.
func (n *Node) Large() bool { return n.large }

// Entries returns a folder's entries by name, which must not be changed.
func (n *Node) Entries() []Entry {
	if n == nil {
		return nil
	}
	return n.entries
}

// Find returns the entry at a slash-separated path. "" and "." are n itself.
func (n *Node) Find(at string) (Entry, bool) {
	found := Entry{Name: ".", Node: n, mode: filemode.Dir}
	if at == "" || at == "." {
		return found, true
	}
	for name := range strings.SplitSeq(at, "/") {
		if found = found.Node.entry(name); found.Node == nil {
			return Entry{}, false
		}
	}
	return found, true
}

// Dir returns the folder at a path, which is empty if there is none.
func (n *Node) Dir(at string) *Node {
	if e, ok := n.Find(at); ok && e.IsDir() {
		return e.Node
	}
	return nil
}

func sortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

// Changes yields the paths at which two folders differ, down to files and to what is outside their Scope.
func Changes(a, b *Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		changes("", Entry{Node: a, mode: filemode.Dir}, Entry{Node: b, mode: filemode.Dir}, yield)
	}
}

func changes(name string, a, b Entry, yield func(string) bool) bool {
	if a.same(b) {
		return true
	}
	if (a.isLeaf() || b.isLeaf()) && !yield(name) {
		return false
	}
	for _, inner := range namesOf(a.Node, b.Node) {
		if !changes(path.Join(name, inner), a.Node.entry(inner), b.Node.entry(inner), yield) {
			return false
		}
	}
	return true
}

// entry returns the zero Entry for a name that n lacks.
func (n *Node) entry(name string) Entry {
	entries := n.Entries()
	if i, ok := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) }); ok {
		return entries[i]
	}
	return Entry{}
}

func (e Entry) same(other Entry) bool {
	if e.Node == nil || other.Node == nil {
		return e.Node == other.Node
	}
	return e.mode == other.mode && e.Node.hash == other.Node.hash
}

// isLeaf reports whether e exists, and is anything but a folder whose entries are known.
func (e Entry) isLeaf() bool { return e.Node != nil && (!e.IsDir() || e.Node.outside) }

// namesOf returns the sorted names that either folder has.
func namesOf(a, b *Node) []string {
	var names []string
	for _, e := range slices.Concat(a.Entries(), b.Entries()) {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
