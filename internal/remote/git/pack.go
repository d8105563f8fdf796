package git

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/lru"
)

const (
	// entryBytes is about the memory that the index takes for one object.
	entryBytes = 128
	// baseBytes bounds the objects that are kept because a delta may need them.
	baseBytes = 8 << 20
)

// pack reads objects from a saved pack. go-git's parser puts every object into memory. This
// applies a delta only once an object is missed, so the files of others stay on disk.
type pack struct {
	scanner *packfile.Scanner
	// known has the bases that a thin pack leaves out.
	known *gittree.Known
	// left is how many more bytes Read may return.
	left int64

	// entries are sorted by offset, and byHash holds the positions of those that have been hashed.
	entries []entry
	byHash  map[plumbing.Hash]int
	// deltas are still to be hashed, by their kind. Those in blocked wait for a base.
	deltas  map[plumbing.ObjectType][]int
	blocked map[plumbing.Hash][]int
	bases   *lru.Cache[gittree.Object]
}

type entry struct {
	offset int64
	// size is the object's, also for a delta.
	size int64
	// kind is AnyObject if it depends on a base that is named by its hash.
	kind plumbing.ObjectType
}

// missingBaseError says that a delta cannot be applied, at least not yet.
type missingBaseError struct{ hash plumbing.Hash }

func (e missingBaseError) Error() string { return "the pack lacks the base " + e.hash.String() }

// scanPack visits each object of a pack with its size, and with its hash unless it is a delta.
func scanPack(scanner *packfile.Scanner, visit func(header *packfile.ObjectHeader, size int64, hash plumbing.Hash)) error {
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		if header.Type.IsDelta() {
			var start deltaStart
			_, _, err = scanner.NextObject(&start)
			visit(header, start.size(), plumbing.ZeroHash)
		} else {
			hasher := plumbing.NewHasher(header.Type, header.Length)
			_, _, err = scanner.NextObject(hasher)
			visit(header, header.Length, hasher.Sum())
		}
		if err != nil {
			return err
		}
	}
	_, err = scanner.Checksum()
	return err
}

// deltaStart keeps the first bytes of a delta, which are the sizes of its base and its result.
type deltaStart []byte

func (d *deltaStart) Write(p []byte) (int, error) {
	*d = append(*d, p[:min(len(p), 2*binary.MaxVarintLen64-len(*d))]...)
	return len(p), nil
}

func (d *deltaStart) size() int64 {
	_, n := binary.Uvarint(*d)
	size, _ := binary.Uvarint((*d)[max(n, 0):])
	return int64(min(size, 1<<40))
}

func openPack(file io.ReadSeeker, known *gittree.Known, maxBytes int64) (*pack, error) {
	p := &pack{
		scanner: packfile.NewScanner(file), known: known, left: maxBytes, bases: lru.New[gittree.Object](baseBytes, 0),
		byHash: map[plumbing.Hash]int{}, deltas: map[plumbing.ObjectType][]int{}, blocked: map[plumbing.Hash][]int{},
	}
	err := scanPack(p.scanner, func(header *packfile.ObjectHeader, size int64, hash plumbing.Hash) {
		e := entry{offset: header.Offset, size: size, kind: plumbing.AnyObject}
		if base, ok := p.at(header.OffsetReference); ok {
			e.kind = p.entries[base].kind
		} else if header.Type == plumbing.TagObject {
			e.kind = plumbing.CommitObject
		} else if !header.Type.IsDelta() {
			e.kind = header.Type
		}
		if header.Type.IsDelta() {
			p.deltas[e.kind] = append(p.deltas[e.kind], len(p.entries))
		} else {
			p.byHash[hash] = len(p.entries)
		}
		p.entries = append(p.entries, e)
	})
	// A large file is seldom one that is looked for, so it comes last.
	slices.SortStableFunc(p.deltas[plumbing.BlobObject], func(a, b int) int {
		return cmp.Compare(p.entries[a].size/baseBytes, p.entries[b].size/baseBytes)
	})
	return p, err
}

// at returns the position of the entry at an offset.
func (p *pack) at(offset int64) (int, bool) {
	return slices.BinarySearchFunc(p.entries, offset, func(e entry, offset int64) int { return cmp.Compare(e.offset, offset) })
}

// Size implements gittree.Objects.
func (p *pack) Size(kind plumbing.ObjectType, hash plumbing.Hash) (int64, error) {
	i, err := p.find(kind, hash)
	if err != nil {
		return 0, err
	}
	return p.entries[i].size, nil
}

// Read implements gittree.Objects.
func (p *pack) Read(kind plumbing.ObjectType, hash plumbing.Hash) (gittree.Object, error) {
	i, err := p.find(kind, hash)
	if err != nil {
		return gittree.Object{}, err
	}
	p.left -= p.entries[i].size
	if p.left < 0 {
		return gittree.Object{}, ErrTooLarge
	}
	return p.unpack(i)
}

// find returns the position of an object, and hashes deltas until it has met it.
func (p *pack) find(kind plumbing.ObjectType, hash plumbing.Hash) (int, error) {
	for {
		if i, ok := p.byHash[hash]; ok {
			return i, nil
		}
		// A thin pack's deltas come first, since their bases are in memory or nowhere.
		next := plumbing.AnyObject
		if len(p.deltas[next]) == 0 {
			next = kind
		}
		if len(p.deltas[next]) == 0 {
			return 0, plumbing.ErrObjectNotFound
		}
		i := p.deltas[next][0]
		p.deltas[next] = p.deltas[next][1:]
		if err := p.hash(i); err != nil {
			return 0, err
		}
	}
}

func (p *pack) hash(i int) error {
	o, err := p.unpack(i)
	if missing, ok := errors.AsType[missingBaseError](err); ok {
		p.blocked[missing.hash] = append(p.blocked[missing.hash], i)
		return nil
	} else if err != nil {
		return err
	}
	hash := o.Hash()
	p.byHash[hash] = i
	p.deltas[plumbing.AnyObject] = append(p.deltas[plumbing.AnyObject], p.blocked[hash]...)
	delete(p.blocked, hash)
	return nil
}

func (p *pack) unpack(i int) (o gittree.Object, _ error) {
	key := strconv.Itoa(i)
	if o, ok := p.bases.Get(key); ok {
		return o, nil
	} else if p.entries[i].size > maxPackBytes {
		return o, ErrTooLarge
	}
	header, err := p.scanner.SeekObjectHeader(p.entries[i].offset)
	if err != nil {
		return o, err
	}
	// The scan has proved the length.
	data := bytes.NewBuffer(make([]byte, 0, header.Length))
	if _, _, err := p.scanner.NextObject(data); err != nil {
		return o, err
	}
	o = gittree.Object{Type: header.Type, Data: data.Bytes()}
	if header.Type.IsDelta() {
		if o, err = p.base(header); err != nil {
			return o, err
		} else if o.Data, err = packfile.PatchDelta(o.Data, data.Bytes()); err != nil {
			return o, err
		}
	}
	p.bases.Add(key, o, entryBytes+len(o.Data))
	return o, nil
}

func (p *pack) base(delta *packfile.ObjectHeader) (gittree.Object, error) {
	if i, ok := p.at(delta.OffsetReference); ok {
		return p.unpack(i)
	} else if o, ok := p.known.Object(delta.Reference); ok {
		return o, nil
	} else if i, ok := p.byHash[delta.Reference]; ok {
		return p.unpack(i)
	}
	return gittree.Object{}, missingBaseError{delta.Reference}
}
