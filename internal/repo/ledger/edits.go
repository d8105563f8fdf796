package ledger

import (
	"path"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Edit is the last commit that changed an edited folder.
type Edit struct {
	Commit string    `json:"commit"`
	Author string    `json:"author"`
	Time   time.Time `json:"time"`
}

// Edited reports whether a folder differs from what its lock says was published.
func (f *Folder) Edited() bool { return f.Lock != nil && f.Files != f.Lock.Output }

// Untraced returns the edited folders whose history has not been read.
func (l *Ledger) Untraced() []*Folder {
	var folders []*Folder
	for _, f := range l.Folders {
		if f.Edited() && f.Edit == nil {
			folders = append(folders, f)
		}
	}
	return folders
}

// TracePaths returns the paths of the repository that Trace reads for the Untraced folders.
func (l *Ledger) TracePaths() (paths []string) {
	for _, f := range l.Untraced() {
		paths = append(paths, path.Join(Directory(l.Remote), f.Path), path.Join(Directory(l.Remote), f.Lock.Package))
	}
	return paths
}

// Trace looks in history, which starts at l's commit, for who edited f, and for the
// files that were published there, which it adds to blobs unless they are
// stored. whole says that there is no older commit: only then does it give up.
func (l *Ledger) Trace(f *Folder, history []gittree.Revision, whole, stored bool, blobs blob.Set) {
	dir := path.Join(Directory(l.Remote), f.Path)
	now := history[0].Root.Dir(dir)
	last, begun := history[0], whole
	for _, revision := range history[1:] {
		if !sameNode(revision.Root.Dir(dir), now) {
			begun = true
			break
		}
		last = revision
	}
	found := stored || l.findPublished(f, history, blobs)
	if begun && (found || whole) {
		f.Edit = &Edit{Commit: last.Commit, Author: text.Line(last.Author, 256), Time: last.Time.UTC()}
	}
}

// findPublished also looks where the lock says that the folder once was.
func (l *Ledger) findPublished(f *Folder, history []gittree.Revision, blobs blob.Set) bool {
	seen := map[string]bool{"": true}
	for _, revision := range history {
		for _, name := range []string{f.Path, f.Lock.Package} {
			dir := revision.Root.Dir(path.Join(Directory(l.Remote), name))
			if seen[dir.Hash()] {
				continue
			}
			seen[dir.Hash()] = true
			candidate := scan{digests: map[*gittree.Node]string{}, blobs: blob.Set{}}
			if candidate.read(dir).Files == f.Lock.Output {
				for _, data := range candidate.blobs {
					blobs.Add(data)
				}
				return true
			}
		}
	}
	return false
}
