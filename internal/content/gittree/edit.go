package gittree

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"
)

// Edit collects changes to a snapshot. It costs only the folders that it
// touches. Callers check paths with tree.CheckPath.
type Edit struct {
	// Header becomes the commit's header "sluice". It is one line, or "".
	Header string

	base Snapshot
	root *openDir
}

// openDir is a folder being changed. A name is in one of its two maps at most.
type openDir struct {
	entries map[string]Entry
	open    map[string]*openDir
}

func openNode(n *Node) *openDir {
	d := &openDir{entries: make(map[string]Entry, len(n.Entries())), open: map[string]*openDir{}}
	for _, e := range n.Entries() {
		d.entries[e.Name] = e
	}
	return d
}

func (d *openDir) empty() bool {
	for _, sub := range d.open {
		if !sub.empty() {
			return false
		}
	}
	return len(d.entries) == 0
}

// Edit starts a commit on top of s.
func (s Snapshot) Edit() *Edit { return &Edit{base: s, root: openNode(s.Root)} }

func (e *Edit) dir(dir string) (*openDir, error) {
	d := e.root
	if dir == "." {
		return d, nil
	}
	for name := range strings.SplitSeq(dir, "/") {
		if d.open[name] == nil {
			entry, exists := d.entries[name]
			if exists && !entry.IsDir() {
				return nil, fmt.Errorf("%q in %q is not a folder", name, dir)
			}
			delete(d.entries, name)
			d.open[name] = openNode(entry.Node)
		}
		d = d.open[name]
	}
	return d, nil
}

// Remove removes a file or a whole folder, if it is there.
func (e *Edit) Remove(name string) error {
	d, err := e.dir(path.Dir(name))
	if err != nil {
		return err
	}
	delete(d.entries, path.Base(name))
	delete(d.open, path.Base(name))
	return nil
}

// Write puts a file in the place of whatever has its name. One that was
// executable stays so.
func (e *Edit) Write(name string, data []byte) error {
	mode := filemode.Regular
	if was, _ := e.base.Root.Find(name); was.mode == filemode.Executable {
		mode = was.mode
	}
	return e.WriteMode(name, data, mode)
}

// WriteMode is Write for a file or a link with a given mode.
func (e *Edit) WriteMode(name string, data []byte, mode filemode.FileMode) error {
	d, err := e.dir(path.Dir(name))
	if err != nil {
		return err
	}
	name = path.Base(name)
	delete(d.open, name)
	node := &Node{hash: plumbing.ComputeHash(plumbing.BlobObject, data), data: data, files: 1}
	d.entries[name] = Entry{Name: name, Node: node, mode: mode}
	return nil
}

// Empty reports whether a folder has no file left, so that Git would drop it.
func (e *Edit) Empty(dir string) bool {
	d, err := e.dir(dir)
	return err == nil && d.empty()
}

// Commit is a commit that has not been pushed.
type Commit struct {
	Snapshot
	// NewTags will name the commit. DeleteTags maps tags to the hashes that they
	// must still have.
	NewTags    []string
	DeleteTags map[string]string

	// Parent is zero for a branch's first commit.
	Parent plumbing.Hash
	// added holds the objects that the parent lacks.
	added *memory.Storage
}

// Commit ends the edit.
func (e *Edit) Commit(message string, author Author) (*Commit, error) {
	w := writer{known: map[plumbing.Hash]*Node{}, added: memory.NewStorage()}
	w.learn(e.base.Root)
	root, err := w.close(e.root)
	if err != nil {
		return nil, err
	}
	commit := object.Commit{Message: message, TreeHash: root.hash}
	if e.Header != "" {
		commit.ExtraHeaders = []object.ExtraHeader{{Key: headerKey, Value: e.Header}}
	}
	parent := plumbing.NewHash(e.base.Commit)
	if !parent.IsZero() {
		commit.ParentHashes = []plumbing.Hash{parent}
	}
	seal, err := author.sign(&commit)
	if err != nil {
		return nil, fmt.Errorf("sign the commit: %w", err)
	}
	encoded := &plumbing.MemoryObject{}
	if err := commit.Encode(encoded); err != nil {
		return nil, err
	}
	hash, err := w.added.SetEncodedObject(encoded)
	snapshot := Snapshot{Commit: hash.String(), Root: root, Message: message, Parents: parentsOf(&commit), Header: e.Header, Seal: seal}
	return &Commit{Snapshot: snapshot, Parent: parent, added: w.added}, err
}

// Pack writes the commit's new objects. Searching for deltas would cost more
// time than sending small, compressed files does.
func (c *Commit) Pack(w io.Writer) error {
	_, err := packfile.NewEncoder(w, c.added, false).Encode(slices.Collect(maps.Keys(c.added.Objects)), 0)
	return err
}

// writer encodes each distinct new object once.
type writer struct {
	known map[plumbing.Hash]*Node
	added *memory.Storage
}

func (w *writer) learn(n *Node) {
	if n == nil || w.known[n.hash] != nil {
		return
	}
	w.known[n.hash] = n
	for _, e := range n.entries {
		w.learn(e.Node)
	}
}

func (w *writer) close(d *openDir) (*Node, error) {
	n := &Node{entries: make([]Entry, 0, len(d.entries)+len(d.open))}
	for _, e := range d.entries {
		if w.known[e.Node.hash] == nil {
			if err := w.addFile(e.Node); err != nil {
				return nil, err
			}
		}
		e.Node = w.known[e.Node.hash]
		n.entries = append(n.entries, e)
	}
	for name, sub := range d.open {
		if sub.empty() {
			continue
		}
		child, err := w.close(sub)
		if err != nil {
			return nil, err
		}
		n.entries = append(n.entries, Entry{Name: name, Node: child, mode: filemode.Dir})
	}
	sortEntries(n.entries)
	return w.addDir(n)
}

func (w *writer) addFile(n *Node) error {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(plumbing.BlobObject)
	_, writeErr := encoded.Write(n.data)
	_, err := w.added.SetEncodedObject(encoded)
	w.known[n.hash] = n
	return errors.Join(writeErr, err)
}

func (w *writer) addDir(n *Node) (*Node, error) {
	t := object.Tree{Entries: make([]object.TreeEntry, len(n.entries))}
	for i, e := range n.entries {
		t.Entries[i] = object.TreeEntry{Name: e.Name, Mode: e.mode, Hash: e.Node.hash}
	}
	// Git orders a folder as if its name ended in a slash.
	sort.Sort(object.TreeEntrySorter(t.Entries))
	encoded := &plumbing.MemoryObject{}
	if err := t.Encode(encoded); err != nil {
		return nil, err
	}
	n.hash = encoded.Hash()
	if known := w.known[n.hash]; known != nil {
		return known, nil
	}
	w.known[n.hash] = n
	_, err := w.added.SetEncodedObject(encoded)
	return n, err
}
