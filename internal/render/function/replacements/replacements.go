// Package replacements is the function apply-replacements.
//
// It takes kustomize's config and selectors but not its filter, which changes
// shared nodes in place and writes the string "no" so that Kubernetes reads false.
package replacements

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

type replacement struct {
	types.Replacement
	position string
	targets  []target
}

// Compile takes an ApplyReplacements.
func Compile(config *manifest.Object) (function.Func, error) {
	if config == nil || !config.Is(function.ConfigAPIVersion, "ApplyReplacements") {
		return nil, function.WrongConfig(config, "an ApplyReplacements")
	}
	list := manifest.Get(config.Node, "replacements")
	if list == nil || !manifest.IsNull(list) && list.Kind != yaml.SequenceNode {
		return nil, config.Errorf("replacements must be a list")
	}
	replacements := make([]replacement, len(list.Content))
	for i, node := range list.Content {
		r := &replacements[i]
		r.position = config.PositionOf(node)
		if err := r.compile(node); err != nil {
			return nil, fmt.Errorf("%s: %w", r.position, err)
		}
	}
	return func(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
		objects = slices.Clone(objects)
		for i := range replacements {
			if err := ctx.Err(); err != nil {
				return function.Result{}, err
			}
			if err := replacements[i].apply(objects); err != nil {
				return function.Result{}, err
			}
		}
		return function.Result{Objects: objects}, nil
	}, nil
}

func (r *replacement) compile(node *yaml.Node) error {
	if err := manifest.Decode(node, &r.Replacement); err != nil {
		return err
	}
	if (r.Source == nil) == (r.SourceValue == nil) || len(r.Targets) == 0 {
		return errors.New("a replacement needs targets, and one of source and sourceValue")
	}
	for _, selector := range r.Targets {
		t, err := compileTarget(selector)
		if err != nil {
			return err
		}
		r.targets = append(r.targets, t)
	}
	return nil
}

func (r *replacement) apply(objects []*manifest.Object) error {
	value, err := r.value(objects)
	if err != nil {
		return fmt.Errorf("%s: %w", r.position, err)
	}
	for _, t := range r.targets {
		for i := range objects {
			if !t.selects(objects[i]) {
				continue
			}
			if objects[i], err = t.write(objects[i], value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *replacement) value(objects []*manifest.Object) (*yaml.Node, error) {
	if r.SourceValue != nil {
		return manifest.String(*r.SourceValue), nil
	}
	source, err := r.source(objects)
	if err != nil {
		return nil, err
	}
	path := cmp.Or(r.Source.FieldPath, types.DefaultReplacementFieldPath)
	found, err := yaml.NewRNode(source.Node).Pipe(yaml.Lookup(utils.SmarterPathSplitter(path, ".")...))
	// The error is dropped because it quotes the object, which may be a Secret.
	if err != nil || found.IsNilOrEmpty() {
		return nil, fmt.Errorf("the source %s (%s) has no field %q", source.ID(), source.Position(), path)
	}
	value := found.YNode()
	if err := manifest.CheckSize(value); err != nil {
		return nil, fmt.Errorf("the source field %q is too large: %w", path, err)
	}
	options := r.Source.Options
	if options == nil || options.Delimiter == "" {
		return value, nil
	}
	parts := strings.Split(value.Value, options.Delimiter)
	if value.Kind != yaml.ScalarNode || options.Index < 0 || options.Index >= len(parts) {
		return nil, fmt.Errorf("the source field %q has no part %d when split at %q", path, options.Index, options.Delimiter)
	}
	return manifest.String(parts[options.Index]), nil
}

func (r *replacement) source(objects []*manifest.Object) (*manifest.Object, error) {
	var source *manifest.Object
	for _, o := range objects {
		if !resID(o).IsSelectedBy(r.Source.ResId) {
			continue
		}
		if source != nil {
			return nil, fmt.Errorf("the source {%s} matches both %s and %s", describe(r.Source.ResId), source.Position(), o.Position())
		}
		source = o
	}
	if source == nil {
		return nil, fmt.Errorf("the source {%s} matches no object", describe(r.Source.ResId))
	}
	return source, nil
}

// resID avoids resid's constructors, which consult the global OpenAPI schema.
func resID(o *manifest.Object) resid.ResId {
	group, version := resid.ParseGroupVersion(o.APIVersion())
	return resid.ResId{Gvk: resid.Gvk{Group: group, Version: version, Kind: o.Kind()}, Name: o.Name(), Namespace: o.Namespace()}
}

func describe(id resid.ResId) string {
	var parts []string
	for _, field := range [][2]string{
		{"group", id.Group}, {"version", id.Version}, {"kind", id.Kind}, {"namespace", id.Namespace}, {"name", id.Name},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+": "+field[1])
		}
	}
	return strings.Join(parts, ", ")
}
