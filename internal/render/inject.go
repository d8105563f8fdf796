package render

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const (
	pointAnnotation    = "kpt.dev/config-injection"
	injectedAnnotation = "kpt.dev/injected-resource"
)

// Point is an object of a blueprint that takes a site's values.
type Point struct {
	APIVersion, Kind, Name string
	Required               bool
	// Keys are those of a ConfigMap's own data.
	Keys []string
}

// Field returns the field that an injection replaces.
func (p Point) Field() string {
	if p.APIVersion == "v1" && p.Kind == "ConfigMap" {
		return "data"
	}
	return "spec"
}

// Points returns the blueprint's injection points.
func (b *Blueprint) Points() []Point { return slices.Clone(b.points) }

func findPoints(objects []*manifest.Object) ([]Point, error) {
	var points []Point
	for _, o := range objects {
		switch value := o.Annotation(pointAnnotation); value {
		case "":
		case "required", "optional":
			point := Point{APIVersion: o.APIVersion(), Kind: o.Kind(), Name: o.Name(), Required: value == "required"}
			for key := range manifest.Fields(manifest.Get(o.Node, "data")) {
				point.Keys = append(point.Keys, key.Value)
			}
			points = append(points, point)
		default:
			return nil, o.Errorf("%s must be required or optional, not %.100q", pointAnnotation, value)
		}
	}
	return points, nil
}

// NewInjection returns the part of an object that is injected.
func NewInjection(o *manifest.Object) (Injection, error) {
	field := injectedField(o)
	value := manifest.Value(manifest.Get(o.Node, field))
	content, ok := value.(map[string]any)
	switch {
	case o.IsSecret():
		return Injection{}, o.Errorf("a Secret cannot be injected")
	case o.IsEncrypted():
		return Injection{}, o.Errorf("an object that SOPS has encrypted cannot be injected")
	case o.Name() == "":
		return Injection{}, o.Errorf("%s has no metadata.name", o.Kind())
	case !ok && value != nil:
		return Injection{}, o.Errorf("%s must be a mapping", field)
	}
	return Injection{APIVersion: o.APIVersion(), Kind: o.Kind(), Name: o.Name(), Content: content}, nil
}

func injectedField(o *manifest.Object) string {
	return Point{APIVersion: o.APIVersion(), Kind: o.Kind()}.Field()
}

func (r *run) inject(injections []Injection) error {
	for i, o := range r.objects {
		if o.Annotation(pointAnnotation) == "" {
			continue
		}
		at := slices.IndexFunc(injections, func(in Injection) bool { return o.Is(in.APIVersion, in.Kind) })
		if at < 0 {
			continue
		}
		in, field := injections[at], injectedField(o)
		if o.IsSealed() {
			return o.Errorf("injecting %s %q %w", in.Kind, in.Name, sealedError("change", o, o.File()))
		}
		node, err := withField(o.Node, field, in.Content, in.Merge)
		if err == nil && in.Status != nil {
			node, err = withField(node, "status", in.Status, false)
		}
		if err != nil {
			return o.Errorf("inject %s %q: %w", in.Kind, in.Name, err)
		}
		r.objects[i] = o.With(manifest.SetText(node, in.Name, "metadata", "annotations", injectedAnnotation))
	}
	return nil
}

func withField(node *yaml.Node, field string, value map[string]any, merge bool) (*yaml.Node, error) {
	content, err := manifest.FromValue(value)
	if err != nil {
		return nil, err
	}
	if err := manifest.CheckSize(content); err != nil {
		return nil, err
	}
	if merge {
		return manifest.Set(node, laidOver(manifest.Get(node, field), content), field), nil
	}
	return manifest.Set(node, manifest.Replace(manifest.Get(node, field), content), field), nil
}

// laidOver merges mappings by key, and replaces anything else. It works on nodes,
// so that a default keeps its spelling: a bare yes must not become a string.
func laidOver(under, over *yaml.Node) *yaml.Node {
	if under == nil || under.Kind != yaml.MappingNode || over.Kind != yaml.MappingNode {
		return manifest.Replace(under, over)
	}
	for key, value := range manifest.Fields(over) {
		under = manifest.Set(under, laidOver(manifest.Get(under, key.Value), value), key.Value)
	}
	return under
}
