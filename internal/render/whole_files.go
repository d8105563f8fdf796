package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// wholeFiles returns the package's files with the objects as they are now.
func (r *run) wholeFiles() (tree.Files, error) {
	files := maps.Clone(r.blueprint.source)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return path.Base(name) == lock.FileName })
	if kindOf(files) == kptKind {
		if err := r.writeObjects(files); err != nil {
			return nil, err
		}
	}
	for _, name := range files.Paths() {
		// The copy would point into another repository's LFS store.
		if err := manifest.RefuseLFS(name, files[name]); err != nil {
			return nil, err
		}
		for _, dir := range tree.Parents(name) {
			if _, isFile := files[dir]; isFile || dir == lock.FileName {
				return nil, fmt.Errorf("%s: the folder %s has the name of a file of the published package", name, dir)
			}
		}
	}
	return files, nil
}

func (r *run) writeObjects(files tree.Files) error {
	read := r.blueprint.files
	byFile := map[string][]*manifest.Object{}
	for _, o := range r.objects {
		byFile[o.File()] = append(byFile[o.File()], o)
	}
	for _, name := range slices.Sorted(maps.Keys(read)) {
		if byFile[name] != nil {
			continue
		}
		if path.Base(name) == kptfileName {
			return fmt.Errorf("%s: a function or a patch has removed it, and a whole package needs it", name)
		}
		delete(files, name)
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		objects := byFile[name]
		slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return cmp.Compare(a.Index, b.Index) })
		if slices.EqualFunc(objects, read[name].Objects, func(o, was *manifest.Object) bool { return o.Node == was.Node }) {
			continue
		}
		_, exists := files[name]
		if _, known := read[name]; !known && (exists || !manifest.HasExtension(name)) {
			return fmt.Errorf("%s: a function has put %s there, and the package reads no objects from that file", name, objects[0].ID())
		}
		var err error
		if files[name], err = encodeWhole(name, objects); err != nil {
			return err
		}
	}
	return nil
}

// encodeWhole keeps the marks by which `kpt pkg update` knows an object.
func encodeWhole(name string, objects []*manifest.Object) ([]byte, error) {
	documents := make([][]byte, len(objects))
	isJSON := strings.EqualFold(path.Ext(name), ".json")
	size := 0
	for i, o := range objects {
		if err := o.CheckSize(); err != nil {
			return nil, o.Errorf("%s is too large: %w", o.ID(), err)
		}
		o = o.With(manifest.WithoutAnnotations(o.Node, func(key string) bool {
			return isBookkeeping(key) && !strings.HasPrefix(key, "internal.kpt.dev/")
		}))
		var err error
		if isJSON {
			documents[i], err = json.MarshalIndent(manifest.Value(o.Node), "", "  ")
			documents[i] = append(documents[i], '\n')
		} else {
			documents[i], err = manifest.Encode(o)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		size += len(documents[i])
		if size > MaxFileSize {
			return nil, fmt.Errorf("%s: the rendered file is larger than %d MiB", name, MaxFileSize>>20)
		}
	}
	if isJSON {
		return slices.Concat(documents...), nil
	}
	return manifest.Join(documents), nil
}
