package field

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Step is a key of a mapping or, if Index is not negative, a place in a list.
type Step struct {
	Key   string
	Index int
}

// Location is the way from an object's root to a value.
type Location []Step

// String returns a form such as "spec.containers[0].image".
func (l Location) String() string {
	var text strings.Builder
	for i, step := range l {
		switch {
		case step.Index >= 0:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// Visitor edits scalars and lists, wherever they stand. It must not keep a
// Location.
type Visitor struct {
	// Scalar returns a value's replacement.
	Scalar func(at Location, old *yaml.Node) (*yaml.Node, error)
	// List returns the replacements of a key and its list, before the elements
	// are visited. A list's comment may stand on either.
	List func(at Location, key, list *yaml.Node) (*yaml.Node, *yaml.Node, error)
	// Skip is asked about an object's large fields that all sites share, so that
	// it can remember which hold nothing of interest.
	Skip func(doc *manifest.Document, key, value *yaml.Node) bool
}

// Object returns an object's edited node.
func (v Visitor) Object(o *manifest.Object) (*yaml.Node, error) {
	return v.mapping(make(Location, 0, 16), o.Node, func(key, value *yaml.Node) bool {
		return o.Shares(key, value) && v.Skip(o.Origin, key, value)
	})
}

// Field visits one field of an object's root.
func (v Visitor) Field(key, value *yaml.Node) error {
	_, _, err := v.entry(make(Location, 0, 16), key, value)
	return err
}

func (v Visitor) mapping(at Location, node *yaml.Node, skip func(key, value *yaml.Node) bool) (*yaml.Node, error) {
	var content []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		if skip != nil && skip(node.Content[i], node.Content[i+1]) {
			continue
		}
		key, value, err := v.entry(at, node.Content[i], node.Content[i+1])
		if err != nil {
			return nil, err
		}
		if key != node.Content[i] || value != node.Content[i+1] {
			if content == nil {
				content = slices.Clone(node.Content)
			}
			content[i] = key
			content[i+1] = value
		}
	}
	if content == nil {
		return node, nil
	}
	return manifest.WithContent(node, content), nil
}

func (v Visitor) entry(at Location, key, value *yaml.Node) (_, _ *yaml.Node, err error) {
	at = append(at, Step{Key: key.Value, Index: -1})
	if value.Kind == yaml.SequenceNode {
		if key, value, err = v.List(at, key, value); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", at, err)
		}
	}
	value, err = v.value(at, value)
	return key, value, err
}

func (v Visitor) value(at Location, node *yaml.Node) (*yaml.Node, error) {
	switch node.Kind {
	case yaml.MappingNode:
		return v.mapping(at, node, nil)
	case yaml.SequenceNode:
		return EachItem(node, func(i int, item *yaml.Node) (*yaml.Node, error) { return v.value(append(at, Step{Index: i}), item) })
	}
	node, err := v.Scalar(at, node)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	return node, nil
}

// BlockList returns a key and its list, one element a line, with a comment
// after the key. An empty list stays on the key's line, and takes the comment.
func BlockList(key, list *yaml.Node, items []*yaml.Node, comment string) (_, _ *yaml.Node) {
	k, l := *key, *list
	k.LineComment = comment
	l.LineComment = ""
	l.Style = 0
	l.Content = items
	if len(items) == 0 {
		k.LineComment = ""
		l.LineComment = comment
		l.Style = yaml.FlowStyle
	}
	return &k, &l
}
