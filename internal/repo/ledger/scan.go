package ledger

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// Scanner reads one branch's ledger, tip after tip. It reads each folder only
// when it has changed. The zero value is ready.
type Scanner struct {
	// folders holds the last scan's folders by their Git hash, and rules those of its Rules. They must not be changed.
	folders, rules map[plumbing.Hash]*Folder
	folderPages    blob.Pager[*Folder]
	foreignPages   blob.Pager[string]
}

// Scan describes a tip, and also the folders in adopt that have no lock. It
// adds the files of every folder that it had to read to blobs. A folder that
// previous, which may be nil, already describes keeps its commit and edit.
func (s *Scanner) Scan(remote v1alpha1.GitRemote, tip gittree.Snapshot, adopt []string, previous *Ledger, blobs blob.Set) *Ledger {
	scan := scan{
		ledger: &Ledger{Remote: remote, Tips: tips(tip.Commit, previous), Images: map[string]*lock.Images{}},
		known:  s.folders, found: make([]placed, 0, len(s.folders)), digests: map[*gittree.Node]string{}, blobs: blobs,
	}
	root := tip.Root.Dir(Directory(remote))
	scan.walk("", root)
	for _, name := range adopt {
		if dir := root.Dir(name); dir != nil && !hasLock(dir) {
			scan.add(name, dir)
		}
	}
	s.folders = make(map[plumbing.Hash]*Folder, len(scan.found))

	l := scan.ledger
	slices.Sort(l.Foreign)
	slices.SortFunc(scan.found, func(a, b placed) int { return strings.Compare(a.path, b.path) })
	if previous == nil || previous.Remote != remote {
		previous = &Ledger{}
	}
	before := previous.inOrder()
	l.Folders = slices.Grow(l.Folders, len(scan.found))
	for _, found := range scan.found {
		f := found.at(tip.Commit, before(found.path))
		l.Folders, s.folders[found.hash] = append(l.Folders, f), f
	}
	return l
}

// placed is a folder's content at one path.
type placed struct {
	*Folder
	path string
	hash plumbing.Hash
}

// at returns p as a folder of the ledger of tip. was is what the ledger before had there, or nil.
func (p placed) at(tip string, was *Folder) *Folder {
	commit, edit := tip, (*Edit)(nil)
	if p.same(was) {
		commit, edit = was.Commit, was.Edit
	}
	// An edited folder is not shared, since Trace changes it.
	if p.Path == p.path && p.Commit == commit && !p.Edited() {
		return p.Folder
	}
	f := *p.Folder
	f.Path, f.Commit, f.Edit = p.path, commit, edit
	return &f
}

type scan struct {
	ledger *Ledger
	known  map[plumbing.Hash]*Folder
	found  []placed
	// digests spares hashing a file that many sites share.
	digests map[*gittree.Node]string
	blobs   blob.Set
}

func hasLock(dir *gittree.Node) bool { return LockIn(dir) != nil }

func (s *scan) walk(dir string, node *gittree.Node) {
	for _, e := range node.Entries() {
		name := path.Join(dir, e.Name)
		switch {
		case e.IsDir() && hasLock(e.Node):
			s.add(name, e.Node)
		case e.IsDir():
			s.walk(name, e.Node)
		case !IsKeep(e):
			s.ledger.Foreign = append(s.ledger.Foreign, name)
		}
	}
}

func (s *scan) add(name string, dir *gittree.Node) {
	f := s.known[dir.ID()]
	if f == nil {
		f = new(s.read(dir))
	}
	if f.images != nil {
		s.ledger.Images[f.Images] = f.images
	}
	s.found = append(s.found, placed{f, name, dir.ID()})
}

func (s *scan) read(dir *gittree.Node) Folder {
	var f Folder
	listing := blob.Listing{}
	s.list("", dir, listing, &f)
	f.Files = s.blobs.AddJSON(listing)

	if e, _ := dir.Find(lock.FileName); hasLock(dir) {
		l, err := lock.Decode(e.Node.Data())
		if err != nil {
			f.Problem = fmt.Sprintf("%s %v", lock.FileName, err)
			return f
		}
		stamp := l.Stamp
		f.Lock, f.Record = &stamp, recordOf(l)
		f.LockFile = s.blobs.Add(e.Node.Data())
		f.images = l.Inputs.Images
		if f.images != nil {
			f.Images = blob.SumJSON(f.images)
		}
		for _, injected := range l.Inputs.Injected {
			f.Injected = append(f.Injected, injected.Object)
		}
	}
	return f
}

func (s *scan) list(dir string, node *gittree.Node, listing blob.Listing, f *Folder) {
	for _, e := range node.Entries() {
		switch name := path.Join(dir, e.Name); {
		case name == lock.FileName && !e.IsDir(), name == KeepFile && isMark(e):
		case e.IsDir():
			s.list(name, e.Node, listing, f)
		case e.Node.Large():
			f.Problem = fmt.Sprintf("%q is larger than %d MiB", name, gittree.MaxFileSize>>20)
		case e.IsFile():
			if s.digests[e.Node] == "" {
				s.digests[e.Node] = s.blobs.Add(e.Node.Data())
			}
			listing[name] = s.digests[e.Node]
		default:
			f.Problem = fmt.Sprintf("%q is a link or a submodule", name)
		}
	}
}
