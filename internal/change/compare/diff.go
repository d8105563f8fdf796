// Package compare lists the changes between two published folders, field by field.
package compare

import (
	"bytes"
	"cmp"
	"fmt"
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
	// Rerun is true for the new name under which a hook runs again.
	Rerun bool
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
	pairs := Pairs(old, next)
	slices.SortStableFunc(pairs, func(a, b Pair) int { return a.id().Key().Compare(b.id().Key()) })
	var changes []Change
	for _, p := range pairs {
		changes = append(changes, Objects(p.Before, p.After)...)
	}
	return changes, nil
}

// Objects returns what turns one version of an object into another. Either may be nil.
func Objects(before, after *Object) []Change {
	c := comparison{id: cmp.Or(after, before).ID}
	c.compare(place{}, before.side(), after.side())
	if before == nil || after == nil || after.runName == "" || after.runName == before.runName || before.ID.Name != after.ID.Name {
		return c.changes
	}
	// The hashes say nothing to a reader, and would set each site apart from the others.
	rerun := Change{Op: Modify, Object: c.id, Field: "metadata.name", Before: c.id.Name, After: c.id.Name + "-<new hash>", Rerun: true}
	if before.runName != "" {
		rerun.Before = c.id.Name + "-<hash>"
	}
	later := slices.IndexFunc(c.changes, func(other Change) bool { return other.Field > rerun.Field })
	if later < 0 {
		later = len(c.changes)
	}
	return slices.Insert(c.changes, later, rerun)
}

// objects reads the files that the other folder does not have as they are.
func objects(files, other tree.Files) ([]*Object, error) {
	var reader manifest.Reader
	var found []*Object
	seen := map[manifest.ID]bool{}
	for _, path := range files.Paths() {
		data := files[path]
		if same, ok := other[path]; path == lock.FileName || ok && bytes.Equal(data, same) {
			continue
		}
		file, err := parse(&reader, path, data)
		if err != nil {
			return nil, err
		}
		for _, o := range file.Objects {
			if seen[o.ID().Key()] {
				return nil, o.Errorf("%s is there twice", o.ID())
			}
			seen[o.ID().Key()] = true
		}
		found = append(found, contents(path, data, file)...)
	}
	return found, nil
}
