package gittree

import (
	"io"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Object is a commit, a tag, a tree or a blob, as Git hashes it.
type Object struct {
	Type plumbing.ObjectType
	Data []byte
}

// Hash returns the object's name.
func (o Object) Hash() plumbing.Hash { return plumbing.ComputeHash(o.Type, o.Data) }

// encoded returns o in the form that go-git reads.
func (o Object) encoded() plumbing.EncodedObject {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(o.Type)
	_, _ = encoded.Write(o.Data) // It only appends.
	return encoded
}

// encode returns the Object that one of go-git's encoders writes.
func encode(write func(plumbing.EncodedObject) error) (Object, error) {
	encoded := &plumbing.MemoryObject{}
	if err := write(encoded); err != nil {
		return Object{}, err
	}
	r, err := encoded.Reader()
	if err != nil {
		return Object{}, err
	}
	data := make([]byte, encoded.Size())
	_, err = io.ReadFull(r, data)
	return Object{encoded.Type(), data}, err
}

func encodeTree(entries []Entry) (Object, error) {
	t := object.Tree{Entries: make([]object.TreeEntry, len(entries))}
	for i, e := range entries {
		t.Entries[i] = object.TreeEntry{Name: e.Name, Mode: e.mode, Hash: e.Node.hash}
	}
	// Git orders a folder as if its name ended in a slash.
	sort.Sort(object.TreeEntrySorter(t.Entries))
	return encode(t.Encode)
}

// Known holds the objects of some Snapshots by their hashes, so that they are neither fetched nor pushed again.
type Known struct {
	commits map[plumbing.Hash][]byte
	nodes   map[plumbing.Hash]*Node
}

// NewKnown indexes what the Snapshots hold in memory.
func NewKnown(snapshots ...Snapshot) *Known {
	k := &Known{commits: map[plumbing.Hash][]byte{}, nodes: map[plumbing.Hash]*Node{}}
	for _, s := range snapshots {
		if s.encoded != nil {
			k.commits[plumbing.NewHash(s.Commit)] = s.encoded
		}
		k.learn(s.Root)
	}
	return k
}

func (k *Known) learn(n *Node) {
	if n == nil || n.outside {
		return
	}
	if had := k.nodes[n.hash]; had != nil && !had.partial {
		return
	}
	k.nodes[n.hash] = n
	for _, e := range n.entries {
		if e.mode != filemode.Submodule {
			k.learn(e.Node)
		}
	}
}

// whole returns the Node of a hash if nothing of it was left outside a Scope, or else nil.
func (k *Known) whole(hash plumbing.Hash) *Node {
	if n := k.nodes[hash]; n != nil && !n.partial {
		return n
	}
	return nil
}

// Object returns the object of a hash, if it is known.
func (k *Known) Object(hash plumbing.Hash) (Object, bool) {
	if data, ok := k.commits[hash]; ok {
		return Object{plumbing.CommitObject, data}, true
	}
	switch n := k.nodes[hash]; {
	case n == nil || n.large:
		return Object{}, false
	case n.entries == nil:
		return Object{plumbing.BlobObject, n.data}, true
	default:
		// An old program may have spelled a tree in a way that go-git does not.
		o, err := encodeTree(n.entries)
		return o, err == nil && o.Hash() == hash
	}
}
