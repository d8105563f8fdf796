package kustomize

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// maxSteps bounds the builds of one overlay. Beyond it, entries share a build.
const maxSteps = 100

// The fields that change objects, in the order in which kustomize runs them.
// Components run between the two.
var (
	generatorFields   = []string{"configMapGenerator", "secretGenerator", "generators"}
	transformerFields = []string{
		"patchesStrategicMerge", "patches", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels",
		"commonAnnotations", "patchesJson6902", "replicas", "images", "replacements", "transformers", "vars",
	}
)

// Steps builds an overlay one entry of its kustomizations at a time.
type Steps struct {
	overlay *Overlay
	// bare holds each kustomization without its entries.
	bare    map[string]map[string]any
	entries []entry
}

// entry is a field of a kustomization, or one item of it.
type entry struct {
	Step
	kustomization, field string
	// value is the field's, up to this item.
	value any
}

// Step is an overlay's output up to one entry.
type Step struct {
	// Field is such as "namespace" or "patches[1]", at Position. File is the
	// one that it names, if any.
	Field, Position, File string
	// Joined is set if the entries just before have no Step of their own.
	Joined bool
	// Objects are in kustomize's order. Each has as its Path the file that
	// holds or generates it, whatever its name has become.
	Objects []*manifest.Object
}

// NewSteps reads the overlay in dir.
func NewSteps(dir string, read Reader, folders helm.Reader) (*Steps, error) {
	g, err := gather(dir, read)
	if err != nil {
		return nil, err
	}
	s := &Steps{bare: map[string]map[string]any{}}
	if err := s.visit(g, dir); err != nil {
		return nil, err
	}
	s.overlay, err = g.overlay(folders)
	return s, err
}

func (s *Steps) visit(g *gatherer, dir string) error {
	for name, k := range g.kustomizations {
		// One that a generator embeds must keep its text.
		if path.Dir(name) != dir || s.bare[name] != nil || slices.Contains(g.roles[name], asData) {
			continue
		}
		var fields map[string]any
		if err := convert(k, &fields); err != nil {
			return err
		}
		s.bare[name] = fields
		for _, part := range []struct{ folders, fields []string }{{k.Resources, generatorFields}, {k.Components, transformerFields}} {
			for _, folder := range part.folders {
				if err := s.visit(g, path.Join(dir, folder)); err != nil {
					return err
				}
			}
			s.take(g, name, part.fields)
		}
	}
	return nil
}

// take moves some fields of a kustomization to the entries.
func (s *Steps) take(g *gatherer, name string, fields []string) {
	var root *yaml.Node
	if text, err := yaml.Parse(string(g.files[name])); err == nil {
		root = text.YNode()
	}
	add := func(field, label string, value any, node *yaml.Node) {
		e := entry{Step{Field: label, Position: g.label(name)}, name, field, value}
		if node != nil {
			e.Position += fmt.Sprintf(":%d", node.Line)
		}
		for _, file := range []string{manifest.Text(node, "path"), manifest.Text(node)} {
			file = path.Join(path.Dir(name), file)
			if g.files[file] != nil {
				e.File = g.label(file)
			}
		}
		s.entries = append(s.entries, e)
	}
	for _, field := range fields {
		node := manifest.Get(root, field)
		value := s.bare[name][field]
		items, isList := value.([]any)
		for i := range items {
			var item *yaml.Node
			if written := manifest.Items(node); i < len(written) {
				item = written[i]
			}
			add(field, fmt.Sprintf("%s[%d]", field, i), items[:i+1], item)
		}
		if !isList && value != nil {
			add(field, field, value, node)
		}
		delete(s.bare[name], field)
	}
}

func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

// Resources returns the objects as their files have them.
func (s *Steps) Resources() []*manifest.Object { return s.overlay.Resources() }

// Inflate renders the overlay's charts for a site, and returns their objects.
func (s *Steps) Inflate(ctx context.Context, site helm.Release) (objects []*manifest.Object, _ error) {
	inflation, err := s.overlay.Inflate(ctx, site)
	if err != nil {
		return nil, err
	}
	s.overlay = inflation.Overlay
	for _, from := range s.overlay.sources {
		objects = append(objects, from.object)
	}
	return objects, nil
}

// Build returns a Step for each entry up to which the overlay builds. Not all do:
// a base that is included twice needs the prefixes that tell its copies apart.
func (s *Steps) Build(ctx context.Context, edit Edit) ([]Step, error) {
	files, err := s.overlay.edited(edit)
	if err != nil {
		return nil, err
	}
	files = maps.Clone(files)
	current := map[string]map[string]any{}
	for name, fields := range s.bare {
		current[name] = maps.Clone(fields)
	}
	var steps []Step
	joined, stride := false, len(s.entries)/maxSteps+1
	for i, e := range s.entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		current[e.kustomization][e.field] = e.value
		built := (len(s.entries)-1-i)%stride == 0
		if built {
			e.Objects, err = s.build(files, current)
			built = err == nil
		}
		e.Joined = joined
		joined = !built
		if built {
			steps = append(steps, e.Step)
		}
	}
	return steps, nil
}

func (s *Steps) build(files tree.Files, kustomizations map[string]map[string]any) (objects []*manifest.Object, err error) {
	o := s.overlay
	for name, fields := range kustomizations {
		k := new(types.Kustomization)
		if err := convert(fields, k); err != nil {
			return nil, err
		}
		if path.Dir(name) == o.dir {
			traceOrigins(k)
		}
		if files[name], err = encodeKustomization(k); err != nil {
			return nil, err
		}
	}
	defer o.useSchema()()
	built, err := o.run(files)
	if err != nil {
		return nil, err
	}
	for _, res := range built.Resources() {
		origin := o.originOf(res)
		source := path.Join(".", origin.Path, origin.ConfiguredIn)
		text, err := o.encode(res)
		if err != nil {
			return nil, err
		}
		file, err := manifest.Read(source, text)
		if err != nil {
			return nil, err
		}
		objects = append(objects, file.Objects...)
	}
	return objects, nil
}
