// Package compare lists the changes between two published folders, field by field.
package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Op says what became of an object or a field.
type Op string

// The operations.
const (
	Add    Op = "add"
	Remove Op = "remove"
	Modify Op = "change"
)

// Change is one difference. It holds no value of a Secret.
type Change struct {
	Op Op
	// Object names the object. A file without objects has only a Name: its path.
	Object manifest.ID
	// Field is a path such as spec.containers[name=upf].image, or "" for a whole
	// object.
	Field string
	// Before and After are plain data, as manifest.Value gives it, and nil on the
	// side that has none.
	Before, After any
	// ImageTag is true for a container's image of which only the tag or digest
	// differs.
	ImageTag bool
}

// Folders returns what turns one folder into another, ordered by object and then
// by field. The lock, comments, layout and the file that holds an object make no
// difference.
func Folders(before, after tree.Files) ([]Change, error) {
	old, err := objects(before, after)
	if err != nil {
		return nil, fmt.Errorf("before: %w", err)
	}
	next, err := objects(after, before)
	if err != nil {
		return nil, fmt.Errorf("after: %w", err)
	}
	all := maps.Clone(old)
	maps.Copy(all, next)
	var changes []Change
	for _, key := range slices.SortedFunc(maps.Keys(all), manifest.ID.Compare) {
		changes = append(changes, Objects(old[key], next[key])...)
	}
	return changes, nil
}

// Objects returns what turns one version of an object into another. Either may be nil.
func Objects(before, after *Object) []Change {
	c := comparison{id: cmp.Or(after, before).ID}
	c.compare(place{}, before.side(), after.side())
	return c.changes
}

// objects reads the files that the other folder does not have as they are.
func objects(files, other tree.Files) (map[manifest.ID]*Object, error) {
	var reader manifest.Reader
	found := map[manifest.ID]*Object{}
	for _, path := range files.Paths() {
		data := files[path]
		if same, ok := other[path]; path == lock.FileName || ok && bytes.Equal(data, same) {
			continue
		}
		file, err := parse(&reader, path, data)
		if err != nil {
			return nil, err
		}
		for i, o := range contents(path, data, file) {
			key := o.ID.Key()
			if found[key] != nil {
				return nil, file.Objects[i].Errorf("%s is there twice", o.ID)
			}
			found[key] = o
		}
	}
	return found, nil
}
