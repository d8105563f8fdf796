package function

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// ContextName is the name of the ConfigMap that is a package's context.
const ContextName = "kptfile.kpt.dev"

// IsConfigMap reports whether a config is a ConfigMap.
func IsConfigMap(config *manifest.Object) bool { return config != nil && config.Is("v1", "ConfigMap") }

// IsConfig reports whether a config is of one of the catalog's kinds.
func IsConfig(config *manifest.Object, kinds ...string) bool {
	return config != nil && config.APIVersion() == ConfigAPIVersion && slices.Contains(kinds, config.Kind())
}

// IsKptfile reports whether an object is a package's Kptfile.
func IsKptfile(o *manifest.Object) bool { return o.Kind() == "Kptfile" && o.Group() == "kpt.dev" }

// Strings returns a config's mapping of scalars, each as it is spelt. If any
// keys are given, others are refused.
func Strings(config *manifest.Object, field string, keys ...string) (map[string]string, error) {
	node := manifest.Get(config.Node, field)
	if !manifest.IsNull(node) && node.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s: %s must be a mapping", config.PositionOf(node), field)
	}
	for key, value := range manifest.Fields(node) {
		switch {
		case len(keys) > 0 && !slices.Contains(keys, key.Value):
			return nil, fmt.Errorf("%s: unknown key %.100q; the keys are %q", config.PositionOf(key), key.Value, keys)
		case value.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("%s: the value of %.100q must be a string", config.PositionOf(key), key.Value)
		}
	}
	return manifest.TextMap(node), nil
}

// Each returns the objects with the content that edit gives them.
func Each(ctx context.Context, objects []*manifest.Object, edit func(*manifest.Object) (*yaml.Node, error)) (Result, error) {
	edited := make([]*manifest.Object, len(objects))
	for i, o := range objects {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		node, err := edit(o)
		if err != nil {
			return Result{}, o.Errorf("%s: %w", o.ID(), err)
		}
		edited[i] = o.With(node)
	}
	return Result{Objects: edited}, nil
}
