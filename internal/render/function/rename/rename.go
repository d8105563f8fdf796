// Package rename is the function ensure-name-substring.
package rename

import (
	"cmp"
	"context"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

var ownName = field.Existing("metadata/name")

type renamer struct {
	substring, mode string
	additional      field.Specs
}

// Compile takes a ConfigMap or an EnsureNameSubstring.
func Compile(config *manifest.Object) (function.Func, error) {
	var r renamer
	var err error
	switch {
	case function.IsConfigMap(config):
		data, err := function.Strings(config, "data", "prepend", "append")
		if err != nil {
			return nil, err
		}
		if len(data) != 1 {
			return nil, config.Errorf("the config needs one of prepend and append")
		}
		for mode, substring := range data {
			r.mode = mode
			r.substring = substring
		}
	case function.IsConfig(config, "EnsureNameSubstring"):
		r.mode = cmp.Or(manifest.Text(config.Node, "editMode"), "prepend")
		r.substring = manifest.Text(config.Node, "substring")
	default:
		return nil, function.WrongConfig(config, "a ConfigMap or an EnsureNameSubstring")
	}
	switch {
	case r.substring == "":
		return nil, config.Errorf("the substring is empty")
	case r.mode != "prepend" && r.mode != "append":
		return nil, config.Errorf("editMode must be prepend or append, not %.100q", r.mode)
	}
	if r.additional, err = field.ReadSpecs(config, "additionalNameFields"); err != nil {
		return nil, err
	}
	return r.run, nil
}

func (r renamer) ensure(name string) string {
	switch {
	case strings.Contains(name, r.substring):
		return name
	case r.mode == "append":
		return name + r.substring
	}
	return r.substring + name
}

// hasFixedName reports whether an object's name means something to Kubernetes or kpt.
func hasFixedName(o *manifest.Object) bool {
	switch o.Kind() {
	case "CustomResourceDefinition", "Namespace":
		return true
	case "APIService":
		return o.Group() == "apiregistration.k8s.io"
	case "ConfigMap":
		return o.Name() == function.ContextName
	}
	return function.IsKptfile(o)
}

func (r renamer) run(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
	f := follower{ensure: r.ensure, renamed: map[manifest.ID]bool{}}
	for _, o := range objects {
		if !hasFixedName(o) && r.ensure(o.Name()) != o.Name() {
			f.add(o.ID())
		}
	}
	ensure := field.Text(r.ensure)
	return function.Each(ctx, objects, func(o *manifest.Object) (*yaml.Node, error) {
		node, err := f.follow(o)
		if err != nil || hasFixedName(o) {
			return node, err
		}
		return field.ApplyAll(append(r.additional.For(o), ownName), node, ensure)
	})
}
