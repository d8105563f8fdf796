package compare

import (
	"maps"
	"slices"
	"strconv"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

// Object is one side of a comparison.
type Object struct {
	// ID has only a Name, the path, for a file without objects. A hook that runs once
	// has the chart's name for it, which is the same at all sites and in all revisions.
	ID    manifest.ID
	value any
	// runName is the name of such a hook in the folder, and "" for any other object.
	runName string
}

// Leaves calls the function of that name on the whole object. A Secret's values are Masked.
func (o *Object) Leaves(visit func(field string, leaf any)) {
	Leaves("", o.value, func(field string, leaf any) { visit(field, masked(leaf)) })
}

func (o *Object) side() side {
	if o == nil {
		return side{}
	}
	return side{o.value, true}
}

func parse(reader *manifest.Reader, path string, data []byte) (manifest.File, error) {
	if !manifest.HasExtension(path) {
		return manifest.File{}, nil
	}
	return reader.Read(path, data)
}

// contents returns what is compared of a file.
func contents(path string, data []byte, file manifest.File) []*Object {
	digest := blob.Sum(data)
	if len(file.Objects) == 0 {
		return []*Object{{ID: manifest.ID{Name: path}, value: digest}}
	}
	objects := make([]*Object, len(file.Objects))
	for i, o := range file.Objects {
		fields, _ := manifest.Value(o.Node).(map[string]any)
		if o.IsSecret() {
			hideValues(fields)
		}
		if o.IsSealed() && !sops.IsOwn(o) {
			// One MAC covers the file, so any other bytes may decrypt to anything.
			fields["sops"] = digest
		}
		objects[i] = &Object{ID: o.ID(), value: fields}
		if name := hook.ChartName(o); name != o.Name() {
			objects[i].runName = o.Name()
			objects[i].ID.Name = name
			objects[i].value = with(fields, []any{"metadata", "name"}, name)
		}
	}
	return objects
}

// Leaves calls visit with each scalar, empty mapping and empty list of a value
// that stands at field, in order.
func Leaves(field string, value any, visit func(field string, leaf any)) {
	at := place{path: field}
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	if len(fields)+len(items) == 0 {
		visit(field, value)
		return
	}
	if fields != nil {
		keys := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
		slices.Sort(keys)
		for _, key := range keys {
			Leaves(at.field(key).path, fields[key], visit)
		}
		return
	}
	_, names := byName(items)
	for i, item := range items {
		selector := strconv.Itoa(i)
		if names != nil {
			selector = "name=" + Quoted(names[i].(string))
		}
		Leaves(at.item(selector).path, item, visit)
	}
}
