package kustomize

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// reference is a path in a kustomization or in a plugin's config.
type reference struct {
	field, path string
	as          role
}

type references []reference

func (r *references) add(field string, as role, paths ...string) {
	for _, p := range paths {
		if p != "" {
			*r = append(*r, reference{field, p, as})
		}
	}
}

//nolint:staticcheck // Overlays still have the deprecated fields.
func (g *gatherer) references(k *types.Kustomization, resourcesAs role) (references, error) {
	var refs references
	refs.add("resources", resourcesAs, k.Resources...)
	refs.add("components", resourcesAs, k.Components...)
	refs.add("generators", asPlugin, k.Generators...)
	refs.add("transformers", asPlugin, k.Transformers...)
	refs.add("validators", asPlugin, k.Validators...)
	refs.add("crds", asYAML, k.Crds...)
	refs.add("configurations", asYAML, k.Configurations...)
	refs.add("openapi", asYAML, k.OpenAPI["path"])
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		refs.add("patches", asYAML, patch.Path)
	}
	if err := g.addMergePatches(&refs, k.PatchesStrategicMerge); err != nil {
		return nil, err
	}
	for _, replacement := range k.Replacements {
		refs.add("replacements", asYAML, replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		refs.addSources("configMapGenerator", generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		refs.addSources("secretGenerator", generator.KvPairSources)
		g.literals = append(g.literals, generator.LiteralSources...)
	}
	g.copiesValues = g.copiesValues || len(k.Replacements)+len(k.Vars) > 0
	return refs, nil
}

// addMergePatches tells a path from a patch as kustomize does.
func (g *gatherer) addMergePatches(refs *references, patches []types.PatchStrategicMerge) error {
	for _, patch := range patches {
		if err := checkInline("patchesStrategicMerge", string(patch)); err != nil {
			return err
		}
		if _, err := g.factory.RF().SliceFromBytes([]byte(patch)); err != nil {
			refs.add("patchesStrategicMerge", asYAML, string(patch))
		}
	}
	return nil
}

func (r *references) addSources(field string, sources types.KvPairSources) {
	r.add(field, asEnv, sources.EnvSources...)
	r.add(field, asEnv, sources.EnvSource)
	for _, source := range sources.FileSources {
		if _, file, hasKey := strings.Cut(source, "="); hasKey && !remote.MatchString(source) {
			source = file
		}
		r.add(field, asData, source)
	}
}

// pluginConfig has every field by which a built-in plugin reads a file.
type pluginConfig struct {
	types.KvPairSources
	Path           string                      `json:"path"`
	Paths          []types.PatchStrategicMerge `json:"paths"`
	TargetFilePath string                      `json:"targetFilePath"`
	Replacements   []types.ReplacementField    `json:"replacements"`
}

// plugins follows the paths in configs. They start from the kustomization that
// runs the plugin, wherever its config stands.
func (g *gatherer) plugins(configs resmap.ResMap) error {
	for _, res := range configs.Resources() {
		kind := res.GetKind()
		if kind == "HelmChartInflationGenerator" {
			return errChartGenerator
		}
		if res.GetApiVersion() != konfig.BuiltinPluginApiVersion {
			return fmt.Errorf("the plugin %.100q is refused: a blueprint cannot start a program; use a function", kind)
		}
		var config pluginConfig
		if text, err := res.AsYAML(); err != nil || yaml.Unmarshal(text, &config) != nil {
			return fmt.Errorf("%.100q has a field of the wrong type", kind)
		}
		var refs references
		refs.add(kind, asYAML, config.Path, config.TargetFilePath)
		refs.addSources(kind, config.KvPairSources)
		if err := g.addMergePatches(&refs, config.Paths); err != nil {
			return err
		}
		for _, replacement := range config.Replacements {
			refs.add(kind, asYAML, replacement.Path)
			g.copiesValues = true
		}
		g.literals = append(g.literals, config.LiteralSources...)
		if err := g.follow(g.runner, refs); err != nil {
			return err
		}
	}
	return nil
}
