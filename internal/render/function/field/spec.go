package field

import (
	"fmt"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Specs are the fields that a config adds to its function's own.
type Specs []spec

type spec struct {
	gvk  resid.Gvk
	path Path
}

// ReadSpecs reads the list under a config's key, or under its older name.
func ReadSpecs(config *manifest.Object, key string) (Specs, error) {
	list := manifest.Get(config.Node, key)
	if older := manifest.Get(config.Node, "fieldSpecs"); older != nil {
		if list != nil {
			return nil, config.Errorf("fieldSpecs is the older name of %s; use only one", key)
		}
		list = older
	}
	if !manifest.IsNull(list) && list.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("%s: %s must be a list", config.PositionOf(list), key)
	}
	var specs Specs
	for _, node := range manifest.Items(list) {
		var read types.FieldSpec
		if err := manifest.Decode(node, &read); err != nil {
			return nil, fmt.Errorf("%s: %w", config.PositionOf(node), err)
		}
		switch {
		case read.Path == "":
			return nil, fmt.Errorf("%s: an entry of %s needs a path", config.PositionOf(node), key)
		case read.CreateIfNotPresent:
			specs = append(specs, spec{read.Gvk, Created(read.Path)})
		default:
			specs = append(specs, spec{read.Gvk, Existing(read.Path)})
		}
	}
	return specs, nil
}

// For returns the paths that apply to an object.
func (s Specs) For(o *manifest.Object) []Path {
	var paths []Path
	for _, spec := range s {
		group, version := resid.ParseGroupVersion(o.APIVersion())
		if (resid.Gvk{Group: group, Version: version, Kind: o.Kind()}).IsSelected(&spec.gvk) {
			paths = append(paths, spec.path)
		}
	}
	return paths
}
