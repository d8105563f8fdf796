package render

import (
	"errors"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

const contextFile = "package-context.yaml"

// setContext writes the root package's context, and makes one if it has none.
func (r *run) setContext(v Variant) error {
	if _, ok := v.Context["name"]; ok || slices.Contains(v.RemoveContextKeys, "name") {
		return errors.New(`the package context's key "name" is reserved: it is the name of the downstream package`)
	}
	if v.Name == "" && len(v.Context)+len(v.RemoveContextKeys) == 0 {
		return nil
	}
	i := slices.IndexFunc(r.objects, isContext)
	if i < 0 {
		i = len(r.objects)
		r.objects = append(r.objects, newConfigMap(contextFile, function.ContextName, nil))
	}
	node := withData(r.objects[i].Node, v.Context)
	if data := manifest.Get(node, "data"); data != nil {
		data = manifest.Without(data, func(key string) bool { return slices.Contains(v.RemoveContextKeys, key) })
		node = manifest.Set(node, data, "data")
	}
	if v.Name != "" {
		node = manifest.SetText(node, v.Name, "data", "name")
		r.renameKptfile(v.Name)
	}
	if o := r.objects[i]; o.IsSealed() && node != o.Node {
		return o.Errorf("setting the package context %w", sealedError("change", o, o.File()))
	}
	r.objects[i] = r.objects[i].With(node)
	return nil
}

func isContext(o *manifest.Object) bool {
	return o.Package == "." && o.Is("v1", "ConfigMap") && o.Name() == function.ContextName
}

// renameKptfile sets the Kptfile's name, as `kpt pkg get` does, for the functions that read it.
func (r *run) renameKptfile(name string) {
	for i, o := range r.objects {
		if o.Package == "." && o.Path == kptfileName {
			r.objects[i] = o.With(manifest.SetText(o.Node, name, "metadata", "name"))
		}
	}
}

func withData(node *yaml.Node, data map[string]string) *yaml.Node {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		node = manifest.SetText(node, data[key], "data", key)
	}
	return node
}

func newConfigMap(file, name string, data map[string]string) *manifest.Object {
	node := manifest.SetText(nil, "v1", "apiVersion")
	node = manifest.SetText(node, "ConfigMap", "kind")
	node = manifest.SetText(node, name, "metadata", "name")
	node = manifest.SetText(node, "true", "metadata", "annotations", manifest.LocalConfigAnnotation)
	return &manifest.Object{Node: withData(node, data), Package: ".", Path: file}
}
