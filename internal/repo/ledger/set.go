package ledger

import (
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// Set is what one PackageVariantSet has published.
type Set struct {
	Folders []*Folder
	// Digest changes whenever one of them does.
	Digest string
}

// Set returns the folders whose locks name a set, without people's copies.
func (l *Ledger) Set(namespace, name string) Set {
	l.setsOnce.Do(l.indexSets)
	if set := l.bySet[lock.Owner{Namespace: namespace, Name: name}]; set != nil {
		return *set
	}
	return Set{}
}

func (l *Ledger) indexSets() {
	l.bySet = map[lock.Owner]*Set{}
	for i := range l.Folders {
		f := &l.Folders[i]
		if f.Lock == nil || f.Lock.Package != f.Path || f.Record.Set == "" {
			continue
		}
		key := lock.Owner{Namespace: f.Lock.Owner.Namespace, Name: f.Record.Set}
		if l.bySet[key] == nil {
			l.bySet[key] = &Set{}
		}
		l.bySet[key].Folders = append(l.bySet[key].Folders, f)
	}
	for _, set := range l.bySet {
		var versions []byte
		for _, f := range set.Folders {
			versions = append(append(versions, f.Files...), f.Lock.Draft...)
		}
		set.Digest = blob.Short(blob.Sum(versions), 16)
	}
}

// Echo is a short digest of what a path holds, for a Hydration's status.inputs.
func (l *Ledger) Echo(path string) string {
	// A set asks for each of its sites in every pass.
	l.echoOnce.Do(func() {
		l.echoes = make(map[string]string, len(l.Folders))
		for i := range l.Folders {
			if v := l.Folders[i].Version(); v != (Version{}) {
				l.echoes[l.Folders[i].Path] = strings.Clone(blob.Short(blob.Sum([]byte(v.Files+v.Draft)), 16))
			}
		}
	})
	return l.echoes[path]
}
