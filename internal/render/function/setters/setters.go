// Package setters is the function apply-setters.
package setters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/field"
)

const marker = "# kpt-set:"

var reference = regexp.MustCompile(`\$\{[^}]*\}`)

// values are keyed by reference: "${name}".
type values map[string]string

// Compile takes a ConfigMap of the setters' values.
func Compile(config *manifest.Object) (function.Func, error) {
	if !function.IsConfigMap(config) {
		return nil, function.WrongConfig(config, "a ConfigMap")
	}
	data, err := function.Strings(config, "data")
	if err != nil {
		return nil, err
	}
	v := values{}
	for name, value := range data {
		v["${"+name+"}"] = value
	}
	visitor := field.Visitor{Scalar: v.scalar, List: v.list, Skip: unmarked}
	return func(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
		return function.Each(ctx, objects, visitor.Object)
	}, nil
}

type markedField struct{ value *yaml.Node }

func unmarked(doc *manifest.Document, key, value *yaml.Node) bool {
	found, _ := manifest.Memo(doc, markedField{value}, func() (bool, error) { return marked(value), nil })
	return !found && !marked(key)
}

func marked(node *yaml.Node) bool {
	return strings.HasPrefix(node.LineComment, marker) || slices.ContainsFunc(node.Content, marked)
}

// pattern returns a comment's pattern and its references, if it has one that
// the config sets.
func (v values) pattern(comment string) (pattern string, references []string) {
	pattern, ok := strings.CutPrefix(comment, marker)
	if !ok {
		return "", nil
	}
	references = reference.FindAllString(pattern, -1)
	if !slices.ContainsFunc(references, v.has) {
		return "", nil
	}
	return strings.TrimSpace(pattern), references
}

func (v values) has(reference string) bool {
	_, ok := v[reference]
	return ok
}

func (v values) scalar(at field.Location, old *yaml.Node) (*yaml.Node, error) {
	pattern, references := v.pattern(old.LineComment)
	if pattern == "" {
		return old, nil
	}
	literals := reference.Split(pattern, -1)
	var current []string
	var text strings.Builder
	for i, name := range references {
		value, ok := v[name]
		if !ok {
			if current == nil {
				current = currentValues(literals, old.Value)
			}
			if current == nil || current[i] == "" {
				return nil, fmt.Errorf("the setter %s needs a value: the field does not show its present one", name)
			}
			value = current[i]
		}
		if text.Len()+len(value) > manifest.MaxBytes {
			return nil, fmt.Errorf("the value is longer than %d MiB", manifest.MaxBytes>>20)
		}
		text.WriteString(literals[i] + value)
	}
	return field.Put(at, old, text.String()+literals[len(references)]), nil
}

// currentValues returns what stands between a pattern's literal parts in text.
func currentValues(literals []string, text string) []string {
	quoted := make([]string, len(literals))
	for i, literal := range literals {
		quoted[i] = regexp.QuoteMeta(literal)
	}
	expression, err := regexp.Compile(strings.Join(quoted, "(.*)"))
	if err != nil {
		return nil
	}
	if groups := expression.FindStringSubmatch(text); groups != nil {
		return groups[1:]
	}
	return nil
}

func (v values) list(at field.Location, key, list *yaml.Node) (_, _ *yaml.Node, _ error) {
	comment := cmp.Or(key.LineComment, list.LineComment)
	pattern, references := v.pattern(comment)
	if pattern == "" {
		return key, list, nil
	}
	if pattern != references[0] {
		return nil, nil, errors.New("a list takes one setter and nothing else, as in ${name}")
	}
	value, err := manifest.ParseValue("setter", v[pattern])
	if err != nil || !manifest.IsNull(value) && value.Kind != yaml.SequenceNode {
		return nil, nil, fmt.Errorf("the setter %s must hold a YAML list, as in \"[a, b]\"", pattern)
	}
	function.ForgetLines(value)
	next := manifest.Restore(list, manifest.Sequence(field.PutItems(at, value.Content)...))
	if next == list {
		return key, list, nil
	}
	key, list = field.BlockList(key, list, next.Content, comment)
	return key, list, nil
}
