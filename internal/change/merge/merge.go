// Package merge carries people's edits over to a new render. Each change on
// either side ends in the result or in a conflict.
package merge

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Result has Files or Conflicts, never both.
type Result struct {
	Files tree.Files
	// Conflicts are ordered by object and then by field.
	Conflicts []v1alpha1.Conflict
}

// ThreeWay merges upstream, the new render, with local, the files in Git. Base is the
// earlier render, from which both descend. take holds the resolutions of conflicts.
// An error names a file and line that cannot be read.
func ThreeWay(base, upstream, local tree.Files, take map[v1alpha1.ConflictReference]v1alpha1.Side) (Result, error) {
	if maps.EqualFunc(base, local, bytes.Equal) {
		return Result{Files: upstream}, nil
	}
	folders, err := readAll(trio[tree.Files]{base, upstream, local})
	if err != nil {
		return Result{}, err
	}
	if maps.EqualFunc(base, upstream, bytes.Equal) || maps.EqualFunc(upstream, local, bytes.Equal) {
		return Result{Files: local}, nil
	}
	m := &merger{folders: folders, take: take, from: blob.Short(blob.Set{}.AddFiles(base), 2*idBytes), crds: findCRDs(folders)}
	files := m.plainFiles()
	objects := m.objects(files)
	if len(m.conflicts) == 0 {
		if err := m.write(files, objects); err != nil {
			return Result{}, err
		}
		m.filesAgainstFolders(files)
	}
	if len(m.conflicts) == 0 {
		return Result{Files: files}, nil
	}
	slices.SortFunc(m.conflicts, func(a, b v1alpha1.Conflict) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field), cmp.Compare(a.ID, b.ID))
	})
	return Result{Conflicts: slices.Compact(m.conflicts)}, nil
}

// Check reports why edited files cannot be merged, with a file and line.
func Check(local tree.Files) error {
	_, err := readAll(trio[tree.Files]{inLocal: local})
	return err
}

type merger struct {
	folders   trio[*folder]
	take      map[v1alpha1.ConflictReference]v1alpha1.Side
	from      string
	crds      crds
	conflicts []v1alpha1.Conflict
}

// side indexes a trio.
type side int

const (
	inBase side = iota
	inUpstream
	inLocal
)

// trio holds the base, upstream and local versions of one thing.
type trio[T any] [3]T

func each[T, R any](t trio[T], f func(T) R) trio[R] {
	return trio[R]{f(t[inBase]), f(t[inUpstream]), f(t[inLocal])}
}

// other turns upstream into local, and local into upstream.
func (s side) other() side { return inUpstream + inLocal - s }

// changedBy returns the side that has all the changes. If neither has, it
// returns local and false.
func changedBy[T any](t trio[T], equal func(a, b T) bool) (side, bool) {
	switch {
	case equal(t[inBase], t[inUpstream]):
		return inLocal, true
	case equal(t[inBase], t[inLocal]):
		return inUpstream, true
	}
	return inLocal, equal(t[inUpstream], t[inLocal])
}

func changed[T comparable](t trio[T]) (side, bool) {
	return changedBy(t, func(a, b T) bool { return a == b })
}

// latest returns the version that was changed, and local's if both were. It is for
// layout, which is not worth a conflict.
func latest[T comparable](t trio[T]) T {
	s, _ := changed(t)
	return t[s]
}

// allKeys returns the keys that any side has, sorted.
func allKeys[K comparable, V any](t trio[map[K]V], compare func(a, b K) int) []K {
	var keys []K
	for _, m := range t {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.SortFunc(keys, compare)
	return slices.Compact(keys)
}
