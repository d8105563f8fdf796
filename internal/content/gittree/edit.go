package gittree

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Edit collects changes to a snapshot. It costs only the folders that it
// touches. Callers check paths with tree.CheckPath.
type Edit struct {
	// Header becomes the commit's header "sluice". It is one line, or "".
	Header string

	base Snapshot
	root *openDir
	// replaced are the base's files and folders that were removed or overwritten, and written the new files.
	replaced []*Node
	written  map[*Node]bool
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
func (s Snapshot) Edit() *Edit {
	return &Edit{base: s, root: openNode(s.Root), written: map[*Node]bool{}}
}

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
			} else if exists && entry.Node.outside {
				return nil, fmt.Errorf("%q in %q %w", name, dir, errOutside)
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
	e.noteReplaced(name)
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
	e.noteReplaced(name)
	name = path.Base(name)
	delete(d.open, name)
	node := &Node{hash: plumbing.ComputeHash(plumbing.BlobObject, data), data: data, files: 1}
	e.written[node] = true
	d.entries[name] = Entry{Name: name, Node: node, mode: mode}
	return nil
}

func (e *Edit) noteReplaced(name string) {
	if was, found := e.base.Root.Find(name); found && was.mode != filemode.Submodule {
		e.replaced = append(e.replaced, was.Node)
	}
}

// known returns the objects of the base that the new files may repeat. Most repeat the files that they replace.
// A fleet's other files are not indexed for the sake of a few kilobytes, which are cheaper to send again.
func (e *Edit) known() *Known {
	const filesPerByte = 8
	k := NewKnown()
	for _, n := range e.replaced {
		k.learn(n)
	}
	unknown := 0
	for n := range e.written {
		if k.whole(n.hash) == nil {
			unknown += len(n.data)
		}
	}
	if root := e.base.Root; root != nil && unknown >= root.files/filesPerByte {
		k.learn(root)
	}
	return k
}

// HasOnly reports whether a folder has nothing left, apart from any of its own entries that match.
func (e *Edit) HasOnly(dir string, match func(Entry) bool) bool {
	d, err := e.dir(dir)
	if err != nil {
		return false
	}
	rest := openDir{entries: maps.Clone(d.entries), open: d.open}
	maps.DeleteFunc(rest.entries, func(_ string, e Entry) bool { return match(e) })
	return rest.empty()
}
