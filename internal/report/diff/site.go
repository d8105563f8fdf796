package diff

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// site is all that one draft changes.
type site struct {
	name      string
	action    string
	deletions bool
	parts     []*part
}

// reader turns drafts into sites, and reads each file once.
type reader struct {
	get   blob.Getter
	files compare.Reader
	// objects holds []*compare.Object by path and digest, and parts holds *part by
	// the two versions. models holds a *model by its place among a site's objects.
	objects, parts, models sync.Map
}

// folders returns what d replaces and what it writes. A move replaces the folder
// that it leaves.
func folders(d *draft.Draft, get blob.Getter) (before, after blob.Listing, _ error) {
	var was, is string
	if d.Write != nil {
		was, is = d.Write.Base.Files, d.Write.Output
	}
	if was == "" && len(d.Leave) > 0 && !d.Orphan {
		was = d.Leave[0].Base.Files
		is = cmp.Or(is, d.Leave[0].Kept)
	}
	return listings(get, was, is)
}

// listings takes "" for no folder.
func listings(get blob.Getter, was, is string) (before, after blob.Listing, err error) {
	if was != "" {
		before, err = get.Listing(was)
	}
	if is != "" && err == nil {
		after, err = get.Listing(is)
	}
	return before, after, err
}

// changedPaths returns the files of one folder that the other does not have as they are.
func changedPaths(in, other blob.Listing) []string {
	var paths []string
	for path, digest := range in {
		if other[path] != digest && path != lock.FileName {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (r *reader) site(d *draft.Draft) (*site, error) {
	s := &site{name: d.Owner.Name, action: d.Verb(), deletions: d.Needs == v1alpha1.NeedsAllowDeletions}
	name := func(op compare.Op, kind, name string) { s.parts = append(s.parts, whole(op, kind, name)) }
	for _, tag := range slices.Sorted(maps.Keys(d.DeleteTags)) {
		name(compare.Remove, tagKind, tag)
	}
	for _, leave := range d.Leave {
		if d.Orphan {
			name(compare.Remove, fileKind, leave.Path+"/"+lock.FileName)
		} else {
			name(compare.Remove, folderKind, leave.Path)
		}
		if leave.Kept != "" {
			name(compare.Add, folderKind, leave.Path+"/"+draft.KeptDir)
		}
	}
	if d.Write != nil && d.Write.Base.Files == "" {
		name(compare.Add, folderKind, d.Write.Path)
	}
	before, after, err := folders(d, r.get)
	if err != nil {
		return nil, err
	}
	parts, err := r.compare(before, after)
	s.parts = append(s.parts, parts...)
	if len(parts) == 0 {
		// Comments or layout have changed, or an object's file.
		for _, path := range changedPaths(after, before) {
			name(compare.Modify, fileKind, path)
		}
	}
	return s, err
}

// compare returns the removed objects, and then the others in the order of their
// files, which does not depend on names that differ between sites.
func (r *reader) compare(before, after blob.Listing) ([]*part, error) {
	old, err := r.read(before, after)
	if err != nil {
		return nil, err
	}
	next, err := r.read(after, before)
	if err != nil {
		return nil, err
	}
	var removed, others []*part
	for place, pair := range compare.Pairs(old, next) {
		if p := r.part(pair.Before, pair.After, place); pair.After == nil {
			removed = append(removed, p)
		} else if len(p.lines) > 0 {
			others = append(others, p)
		}
	}
	return append(removed, others...), nil
}

func (r *reader) read(in, other blob.Listing) ([]*compare.Object, error) {
	var all []*compare.Object
	for _, path := range changedPaths(in, other) {
		key := [2]string{path, in[path]}
		objects, ok := r.objects.Load(key)
		if !ok {
			data, err := r.get(in[path])
			if err != nil {
				return nil, err
			}
			objects, _ = r.objects.LoadOrStore(key, r.files.Read(path, data))
		}
		all = append(all, objects.([]*compare.Object)...)
	}
	return all, nil
}

func (r *reader) part(before, after *compare.Object, place int) *part {
	return once(&r.parts, [2]*compare.Object{before, after}, func() (p *part) {
		if before != nil {
			p = objectPart(before, after)
		} else {
			p = once(&r.models, place, func() *model { return newModel(after) }).added(after)
		}
		if after.IsCRD() {
			p.crd = compare.Pair{Before: before, After: after}
		}
		return p
	})
}

// once gives all callers one value for a key, though several may compute it.
func once[V any](values *sync.Map, key any, compute func() V) V {
	value, ok := values.Load(key)
	if !ok {
		value, _ = values.LoadOrStore(key, compute())
	}
	return value.(V)
}
