package site

import (
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// objects holds identities by their Key. A version is no part of one: kustomize
// builds an object in two versions, but in the cluster they overwrite each other.
type objects map[manifest.ID]manifest.ID

// only returns the objects that the listing a has and b lacks, from the files
// that differ. "" is no folder.
func only(get blob.Getter, a, b string) (objects, error) {
	if a == "" || a == b {
		return nil, nil
	}
	here, err := get.Listing(a)
	if err != nil {
		return nil, err
	}
	var there blob.Listing
	if b != "" {
		if there, err = get.Listing(b); err != nil {
			return nil, err
		}
	}
	found := objects{}
	if err := each(get, here, there, func(id manifest.ID) { found[id.Key()] = id }); err != nil || len(found) == 0 {
		return nil, err
	}
	return found, each(get, there, here, func(id manifest.ID) { delete(found, id.Key()) })
}

// in returns those of o that a listing has.
func (o objects) in(get blob.Getter, listing string) (objects, error) {
	if len(o) == 0 || listing == "" {
		return nil, nil
	}
	found := objects{}
	return found, summarizeFolder(get, listing, func(s summary.File) {
		for _, object := range s.Objects {
			if own, ok := o[object.ID.Key()]; ok {
				found[object.ID.Key()] = own
			}
		}
	})
}

// names returns the sorted names of those of o that keep lets through.
func (o objects) names(keep func(key manifest.ID) bool) []string {
	var names []string
	for key, id := range o {
		if keep(key) {
			names = append(names, id.String())
		}
	}
	slices.Sort(names)
	return names
}

func (o objects) has(key manifest.ID) bool {
	_, ok := o[key]
	return ok
}

func (o objects) lacks(key manifest.ID) bool { return !o.has(key) }

// each visits the objects in those files that except does not have in the same form.
func each(get blob.Getter, files, except blob.Listing, visit func(manifest.ID)) error {
	return summarize(get, files, except, func(f summary.File) {
		for _, o := range f.Objects {
			if o.ID.Name != "" {
				visit(o.ID)
			}
		}
	})
}
