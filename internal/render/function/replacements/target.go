package replacements

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

type target struct {
	ids     *types.TargetSelectorRegex
	accept  metadataSelector
	rejects []metadataSelector
	paths   []fieldPath
	options types.FieldOptions
}

func compileTarget(selector *types.TargetSelector) (target, error) {
	if selector == nil || selector.Select == nil || slices.Contains(selector.Reject, nil) {
		return target{}, errors.New("a target needs select, and no empty entry in reject")
	}
	var t target
	var err error
	if selector.Options != nil {
		t.options = *selector.Options
	}
	if t.ids, err = types.NewTargetSelectorRegex(selector); err != nil {
		return t, fmt.Errorf("target selector: %w", err)
	}
	if t.accept, err = compileMetadata(selector.Select); err != nil {
		return t, err
	}
	for _, reject := range selector.Reject {
		m, err := compileMetadata(reject)
		if err != nil {
			return t, err
		}
		if !m.empty() {
			t.rejects = append(t.rejects, m)
		}
	}
	paths := selector.FieldPaths
	if len(paths) == 0 {
		paths = []string{types.DefaultReplacementFieldPath}
	}
	for _, text := range paths {
		path, err := compilePath(text)
		if err != nil {
			return t, fmt.Errorf("field path %q: %w", text, err)
		}
		t.paths = append(t.paths, path)
	}
	return t, nil
}

type metadataSelector struct{ labels, annotations labels.Selector }

func compileMetadata(selector *types.Selector) (m metadataSelector, err error) {
	if m.labels, err = labels.Parse(selector.LabelSelector); err != nil {
		return m, fmt.Errorf("labelSelector: %w", err)
	}
	if m.annotations, err = labels.Parse(selector.AnnotationSelector); err != nil {
		return m, fmt.Errorf("annotationSelector: %w", err)
	}
	return m, nil
}

func (m metadataSelector) empty() bool { return m.labels.Empty() && m.annotations.Empty() }

func (m metadataSelector) matches(o *manifest.Object) bool {
	return m.empty() || m.labels.Matches(labels.Set(o.Labels())) && m.annotations.Matches(labels.Set(o.Annotations()))
}

func (t target) selects(o *manifest.Object) bool {
	id := resID(o)
	return t.ids.Selects(id) && t.accept.matches(o) && !t.ids.RejectsAny([]resid.ResId{id}) &&
		!slices.ContainsFunc(t.rejects, func(m metadataSelector) bool { return m.matches(o) })
}

func (t target) write(o *manifest.Object, value *yaml.Node) (*manifest.Object, error) {
	for _, path := range t.paths {
		w := walker{create: t.options.Create, leaf: func(old *yaml.Node) (*yaml.Node, error) { return t.assign(old, value) }}
		node, err := w.walk(o.Node, path.segments)
		if err != nil {
			return nil, o.Errorf("%s: field %q: %w", o.ID(), path.text, err)
		}
		if w.hits == 0 {
			return nil, o.Errorf("%s has no field %q", o.ID(), path.text)
		}
		o = o.With(node)
	}
	return o, nil
}

// assign returns the new value of a field. Old is nil for a new field.
func (t target) assign(old, value *yaml.Node) (*yaml.Node, error) {
	if t.options.Delimiter != "" {
		if value.Kind != yaml.ScalarNode || old != nil && old.Kind != yaml.ScalarNode {
			return nil, errors.New("a delimiter needs a scalar source and target")
		}
		value = manifest.String(t.splice(manifest.Text(old), value.Value))
	}
	switch {
	case value.Kind != yaml.ScalarNode:
	case !manifest.IsNull(old) && old.Kind == yaml.ScalarNode:
		value = convert(value, old)
	case manifest.IsString(value):
		value = manifest.String(value.Value)
	default:
		value = &yaml.Node{Kind: yaml.ScalarNode, Tag: value.Tag, Value: value.Value}
	}
	return manifest.Replace(old, value), nil
}

func (t target) splice(text, part string) string {
	parts := strings.Split(text, t.options.Delimiter)
	switch i := t.options.Index; {
	case i < 0:
		parts = slices.Insert(parts, 0, part)
	case i >= len(parts):
		parts = append(parts, part)
	default:
		parts[i] = part
	}
	return strings.Join(parts, t.options.Delimiter)
}

// convert keeps a field's type, so that a ConfigMap's "3" can set replicas. A
// string that the type would not write back the same, such as "08", stays one.
func convert(value, old *yaml.Node) *yaml.Node {
	text, tag := value.Value, value.Tag
	switch {
	case manifest.IsString(old):
		return manifest.String(text)
	case !manifest.IsString(value):
	case old.Tag == yaml.NodeTagBool && (text == "true" || text == "false"):
		tag = yaml.NodeTagBool
	case old.Tag != yaml.NodeTagBool && plainNumber.MatchString(text):
		tag = yaml.NodeTagFloat
		if _, err := strconv.ParseInt(text, 10, 64); err == nil {
			tag = yaml.NodeTagInt
		}
	default:
		return manifest.String(text)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+)?$`)
