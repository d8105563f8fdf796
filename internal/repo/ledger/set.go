package ledger

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// Set is what one PackageVariantSet has published.
type Set struct {
	// parts has the folders of each name.
	parts [][]*Folder
	// Digest changes whenever a folder does.
	Digest string
}

// Set returns the folders whose locks name a set by its present name or a former one, without people's copies.
func (l *Ledger) Set(set *v1alpha1.PackageVariantSet) Set {
	all := l.Named(set.Namespace, set.Name)
	for _, name := range set.Status.FormerNames {
		former := l.Named(set.Namespace, name)
		all.Digest += former.Digest
		all.parts = append(all.parts, former.parts...)
	}
	return all
}

// Named returns the folders whose locks have the name of a set.
func (l *Ledger) Named(namespace, name string) Set {
	l.setsOnce.Do(l.indexSets)
	return l.bySet[lock.Owner{Namespace: namespace, Name: name}]
}

// Folders returns those of the set.
func (s Set) Folders() []*Folder { return slices.Concat(s.parts...) }

func (l *Ledger) indexSets() {
	folders := map[lock.Owner][]*Folder{}
	for _, f := range l.Folders {
		if !f.IsPackage() || f.Record.Set == "" {
			continue
		}
		key := lock.Owner{Namespace: f.Lock.Owner.Namespace, Name: f.Record.Set}
		folders[key] = append(folders[key], f)
	}
	l.bySet = map[lock.Owner]Set{}
	for key, part := range folders {
		versions := make([]byte, 0, len(part)*2*len(part[0].Files))
		for _, f := range part {
			versions = append(append(versions, f.Files...), f.Lock.Draft...)
		}
		l.bySet[key] = Set{[][]*Folder{part}, blob.Short(blob.Sum(versions), 16)}
	}
}

// Echo is a short digest of what a path holds, for a Hydration's status.inputs.
func (l *Ledger) Echo(path string) string {
	v := l.Folder(path).Version()
	if v == (Version{}) {
		return ""
	}
	return strings.Clone(blob.Short(blob.Sum([]byte(v.Files+v.Draft)), 16))
}
