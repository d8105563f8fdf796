// Package ledger describes what each path of a deployment repository holds.
package ledger

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Ledger is one branch's tip. Paths are relative to the remote's directory.
type Ledger struct {
	Remote v1alpha1.GitRemote `json:"remote"`
	// Folders have a lock, or are wanted for adoption. They are sorted by path, and
	// shared with the ledgers of other tips.
	Folders []*Folder `json:"folders"`
	// Foreign is the sorted list of the files that no lock covers.
	Foreign []string `json:"foreign"`
	// Gone lists, for each site that has vanished, the packages that it had.
	Gone map[string][]string `json:"gone,omitempty"`
	// Undone holds the paths whose lock a person has changed since Sluice last
	// wrote there. It is nil until Follow has read the history.
	Undone map[string]Undo `json:"undone,omitzero"`
	// Unsearched is set if the history since Sluice's last commit was too long to read,
	// so that any missing folder may be one that a person deleted.
	Unsearched bool `json:"unsearched,omitempty"`
	// Marked is set once a commit of the branch has Sluice's header.
	Marked bool `json:"marked,omitempty"`
	// Promise is that of Sluice's last commit. Follow reads it.
	Promise Promise `json:"promise,omitzero"`
	// Merges holds, by the Mark of each of the latest merged pull requests, whether it was merged in turn.
	Merges map[string]bool `json:"merges,omitempty"`
	// Tips are the last ones that were seen, the newest first.
	Tips []string `json:"tips,omitempty"`
	// Tags holds the hashes of the tags that a Hydration would delete.
	Tags map[string]string `json:"tags,omitempty"`
	// Past maps each commit that a rollback wants to its own ledger's digest, or
	// to "" if the remote has no such commit.
	Past map[string]string `json:"past,omitempty"`
	// Unread says, for each such commit that cannot be fetched now, why not.
	Unread map[string]string `json:"unread,omitempty"`
	// Recalled names a Recalled, while some Hydrations need one.
	Recalled string `json:"recalled,omitempty"`
	// Images holds the locks' pins by digest, since a set's folders share them.
	Images map[string]*lock.Images `json:"images,omitempty"`
	// Rules are what drafts are checked against at this tip.
	Rules Rules `json:"rules,omitzero"`

	// These two let the next ledger share the pages that have not changed.
	folderList  blob.List[*Folder]
	foreignList blob.List[string]

	indexOnce sync.Once
	byOwner   map[lock.Owner][]*Folder
	setsOnce  sync.Once
	bySet     map[lock.Owner]Set
}

// Folder is what Git holds at one path.
type Folder struct {
	Path string `json:"path"`
	// Files is the digest of all files but the lock.
	Files string `json:"files"`
	// Commit is the first tip at which the folder was seen like this.
	Commit string `json:"commit"`
	// Lock is nil if the folder has none, or none that can be read.
	Lock *lock.Stamp `json:"lock,omitempty"`
	// Injected are the objects that the lock records.
	Injected []lock.Object `json:"injected,omitempty"`
	// Images names the lock's pins in the ledger, and images carries them there.
	Images string `json:"images,omitempty"`
	images *lock.Images
	// Record is what the lock says for a history.
	Record Record `json:"record,omitzero"`
	// LockFile is the digest of the whole lock, for the decisions that need more than its Stamp.
	LockFile string `json:"lockFile,omitempty"`
	// Edit is set if the folder is Edited, once it is traced.
	Edit *Edit `json:"edit,omitempty"`
	// Problem says why the folder must be left alone.
	Problem string `json:"problem,omitempty"`
}

// OwnedBy reports whether the folder, which may be nil, has owner's lock.
func (f *Folder) OwnedBy(owner lock.Owner) bool {
	return f != nil && f.Lock != nil && f.Lock.Owner == owner
}

// IsPackage reports whether the folder, which may be nil, is a publication, and no copy of one.
func (f *Folder) IsPackage() bool { return f != nil && f.Lock != nil && f.Lock.Package == f.Path }

// IsLeftover reports whether the folder, which may be nil, is what a removal has left. Its lock reserves the path
// and shows its objects to the site's other packages, but names no package, so it is no publication.
func (f *Folder) IsLeftover() bool { return f != nil && f.Lock != nil && f.Lock.Package == "" }

// Version is what a draft expects to replace. The zero value is no folder.
type Version struct {
	Files string `json:"files,omitempty"`
	Draft string `json:"draft,omitempty"`
}

// Version returns the version of the folder, which may be nil.
func (f *Folder) Version() Version {
	switch {
	case f == nil:
		return Version{}
	case f.Lock == nil:
		return Version{Files: f.Files}
	}
	return Version{Files: f.Files, Draft: f.Lock.Draft}
}

func (f *Folder) same(other *Folder) bool {
	return f == other || other != nil && f.Files == other.Files && f.Problem == other.Problem &&
		(f.Lock == other.Lock || f.Lock != nil && other.Lock != nil && *f.Lock == *other.Lock)
}

// fenced reports whether the folder has a lock, readable or not.
func (f *Folder) fenced() bool { return f != nil && (f.Lock != nil || f.Problem != "") }

func (f *Folder) describe() string {
	if f.Lock == nil {
		return fmt.Sprintf("%q, where %s", f.Path, f.Problem)
	}
	return fmt.Sprintf("%q, which belongs to Hydration %s", f.Path, f.Lock.Owner)
}

func (l *Ledger) search(path string) (int, bool) {
	return slices.BinarySearchFunc(l.Folders, path, func(f *Folder, path string) int { return strings.Compare(f.Path, path) })
}

// Folder returns the folder at path, or nil.
func (l *Ledger) Folder(path string) *Folder {
	if i, ok := l.search(path); ok {
		return l.Folders[i]
	}
	return nil
}

// Below returns the folders inside dir, which is "." for all. They must not be changed.
func (l *Ledger) Below(dir string) []*Folder {
	if dir == "." {
		return l.Folders
	}
	from, _ := l.search(dir + "/")
	to, _ := l.search(dir + string('/'+1))
	return l.Folders[from:to]
}

// Within is Below, with the folder at dir itself.
func (l *Ledger) Within(dir string) []*Folder {
	if f := l.Folder(dir); f != nil {
		return append([]*Folder{f}, l.Below(dir)...)
	}
	return l.Below(dir)
}

// inOrder returns a faster Folder, for paths that come in ascending order.
func (l *Ledger) inOrder() func(path string) *Folder {
	rest := l.Folders
	return func(path string) *Folder {
		for len(rest) > 0 && rest[0].Path < path {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0].Path == path {
			return rest[0]
		}
		return nil
	}
}

// OwnedBy returns the folders that owner published, without people's copies.
func (l *Ledger) OwnedBy(owner lock.Owner) []*Folder {
	l.indexOnce.Do(func() {
		l.byOwner = make(map[lock.Owner][]*Folder, len(l.Folders))
		for _, f := range l.Folders {
			if f.IsPackage() {
				l.byOwner[f.Lock.Owner] = append(l.byOwner[f.Lock.Owner], f)
			}
		}
	})
	return l.byOwner[owner]
}

// PublishedBy returns the folder that h's status calls published, or any of h's if the
// status names none. It returns nil if there is no such folder, or no ledger.
func (l *Ledger) PublishedBy(h *v1alpha1.Hydration) *Folder {
	if l == nil {
		return nil
	}
	for _, f := range l.OwnedBy(lock.Owner{Namespace: h.Namespace, Name: h.Name}) {
		if h.Status.Published == nil || h.Status.Published.Digest == f.Lock.Draft {
			return f
		}
	}
	return nil
}

// Merges returns a Ledger's, given the pull requests in a Repository's status.
func Merges(all []v1alpha1.PullRequestStatus) map[string]bool {
	merges := map[string]bool{}
	for _, pr := range all {
		if pr.State.IsMerged() {
			merges[pr.Mark] = pr.State == v1alpha1.PullRequestMerged
		}
	}
	return merges
}

// OutOfTurn reports whether f came by a pull request that was merged while Sluice did not allow that.
// Old merges are forgotten, so an unknown one counts as such only if f is known to be new.
func (l *Ledger) OutOfTurn(f *Folder, isNew bool) bool {
	inTurn, known := l.Merges[f.Record.Offer]
	return f.Record.Offer != "" && !inTurn && (known || isNew)
}

// Obstacle says why no folder can be published at path, whatever the path
// itself holds. The folders in freed are removed by the same commit.
func (l *Ledger) Obstacle(path string, freed []string) error {
	parents := tree.Parents(path)
	for _, name := range append([]string{path}, parents...) {
		if _, isFile := slices.BinarySearch(l.Foreign, name); isFile {
			return fmt.Errorf("%q is a file", name)
		}
	}
	for _, parent := range parents {
		if f := l.Folder(parent); f.fenced() && !slices.Contains(freed, parent) {
			return fmt.Errorf("%q lies inside %s", path, f.describe())
		}
	}
	for i, _ := l.search(path + "/"); i < len(l.Folders) && strings.HasPrefix(l.Folders[i].Path, path+"/"); i++ {
		if f := l.Folders[i]; f.fenced() && !slices.Contains(freed, f.Path) {
			return fmt.Errorf("%q contains %s", path, f.describe())
		}
	}
	if f := l.Folder(path); f != nil && f.Problem != "" {
		return fmt.Errorf("in %q, %s", path, f.Problem)
	}
	return nil
}

// ForeignFile returns the first file below path that no lock covers, or "". The path "." has all.
func (l *Ledger) ForeignFile(path string) string {
	prefix := strings.TrimPrefix(path+"/", "./")
	if i, _ := slices.BinarySearch(l.Foreign, prefix); i < len(l.Foreign) && strings.HasPrefix(l.Foreign[i], prefix) {
		return l.Foreign[i]
	}
	return ""
}

// Changes returns the paths that differ between two ledgers, and the owners of
// the folders among them.
func Changes(a, b *Ledger) (paths []string, owners []lock.Owner) {
	note := func(path string, f *Folder) {
		paths = append(paths, path)
		if f != nil && f.Lock != nil {
			owners = append(owners, f.Lock.Owner)
		}
	}
	for _, pair := range [][2]*Ledger{{a, b}, {b, a}} {
		this, other := pair[0], pair[1]
		theirs := other.inOrder()
		for _, f := range this.Folders {
			if !f.same(theirs(f.Path)) {
				note(f.Path, f)
			}
		}
		for path, undo := range this.Undone {
			if !undo.equal(other.Undone[path]) {
				note(path, this.Folder(path))
			}
		}
		for _, file := range this.Foreign {
			if _, ok := slices.BinarySearch(other.Foreign, file); !ok {
				note(file, nil)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), owners
}

// Count sums up l's folders in a status. exists says whether a Hydration does.
func (l *Ledger) Count(status *v1alpha1.LedgerStatus, exists func(lock.Owner) bool) {
	const maxPaths = 20
	status.Folders, status.Ownerless, status.OwnerlessPaths = 0, 0, nil
	for _, f := range l.Folders {
		if f.Lock == nil {
			continue
		}
		status.Folders++
		if exists(f.Lock.Owner) {
			continue
		}
		status.Ownerless++
		if status.Ownerless <= maxPaths {
			status.OwnerlessPaths = append(status.OwnerlessPaths, text.Line(f.Path, tree.MaxPathLength))
		}
	}
}
