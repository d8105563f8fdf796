package starlark

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

func put(dict *starlark.Dict, key string, value starlark.Value) {
	_ = dict.SetKey(starlark.String(key), value) // a new dict takes any string
}

func toValue(node *yaml.Node) starlark.Value {
	if node.Kind == yaml.MappingNode {
		dict := starlark.NewDict(len(node.Content) / 2)
		for key, value := range manifest.Fields(node) {
			put(dict, key.Value, toValue(value))
		}
		return dict
	}
	if node.Kind == yaml.SequenceNode {
		items := make([]starlark.Value, len(node.Content))
		for i, item := range node.Content {
			items[i] = toValue(item)
		}
		return starlark.NewList(items)
	}
	switch v := manifest.Value(node).(type) {
	case nil:
		return starlark.None
	case bool:
		return starlark.Bool(v)
	case int64:
		return starlark.MakeInt64(v)
	case uint64:
		return starlark.MakeUint64(v)
	case float64:
		return starlark.Float(v)
	}
	return starlark.String(node.Value)
}

// converter turns a script's values into nodes. Its budget also ends a value
// that contains itself.
type converter struct {
	frozen map[starlark.Value]*yaml.Node
	budget manifest.Budget
}

func (c *converter) node(value starlark.Value, depth int) (*yaml.Node, error) {
	text, _ := value.(starlark.String)
	if err := c.budget.Spend(depth, len(text)); err != nil {
		return nil, err
	}
	switch v := value.(type) {
	case *starlark.Dict:
		if node, ok := c.frozen[v]; ok {
			return node, nil
		}
		return c.mapping(v, nil, depth+1)
	case *starlark.List:
		if node, ok := c.frozen[v]; ok {
			return node, nil
		}
		return c.sequence(v, depth+1)
	case starlark.Tuple:
		return c.sequence(v, depth+1)
	}
	return scalarNode(value)
}

// changed is node for a value that was made from was, which may be nil. It builds
// only what the script has changed.
func (c *converter) changed(value starlark.Value, was *yaml.Node, depth int) (*yaml.Node, error) {
	dict, isDict := value.(*starlark.Dict)
	switch {
	case was == nil:
	case c.same(value, was):
		return was, nil
	case isDict && was.Kind == yaml.MappingNode && c.frozen[dict] == nil:
		return c.mapping(dict, was, depth+1)
	}
	return c.node(value, depth)
}

// same reports whether value is what toValue makes of node.
func (c *converter) same(value starlark.Value, node *yaml.Node) bool {
	switch v := value.(type) {
	case starlark.String:
		return manifest.IsString(node) && node.Value == string(v)
	case *starlark.Dict:
		return c.frozen[v] == node || node.Kind == yaml.MappingNode && 2*v.Len() == len(node.Content) && c.sameFields(v, node.Content)
	case *starlark.List:
		same := node.Kind == yaml.SequenceNode && v.Len() == len(node.Content)
		for i := 0; same && i < v.Len(); i++ {
			same = c.same(v.Index(i), node.Content[i])
		}
		return same
	case starlark.Int, starlark.Bool, starlark.NoneType:
		return node.Kind == yaml.ScalarNode && toValue(node) == value
	}
	return false
}

func (c *converter) sameFields(dict *starlark.Dict, content []*yaml.Node) bool {
	for key, value := range dict.Entries() {
		if key != starlark.String(content[0].Value) || !c.same(value, content[1]) {
			return false
		}
		content = content[2:]
	}
	return true
}

// mapping takes what is unchanged from was, which may be nil.
func (c *converter) mapping(dict *starlark.Dict, was *yaml.Node, depth int) (*yaml.Node, error) {
	content := make([]*yaml.Node, 0, 2*dict.Len())
	for i, item := range dict.Items() {
		key, err := c.node(item[0], depth)
		if err != nil {
			return nil, err
		}
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("a %s cannot be a key", item[0].Type())
		}
		if !manifest.IsString(key) {
			if _, repeated, _ := dict.Get(starlark.String(key.Value)); repeated {
				return nil, fmt.Errorf("key %q is repeated", key.Value)
			}
			key = manifest.String(key.Value)
		}
		var old *yaml.Node
		if was != nil && 2*i < len(was.Content) && was.Content[2*i].Value == key.Value {
			old = was.Content[2*i+1]
		}
		value, err := c.changed(item[1], old, depth)
		if err != nil {
			return nil, err
		}
		content = append(content, key, value)
	}
	return manifest.Mapping(content...), nil
}

func (c *converter) sequence(list starlark.Indexable, depth int) (*yaml.Node, error) {
	items := make([]*yaml.Node, list.Len())
	for i := range items {
		var err error
		if items[i], err = c.node(list.Index(i), depth); err != nil {
			return nil, err
		}
	}
	return manifest.Sequence(items...), nil
}

func scalarNode(value starlark.Value) (*yaml.Node, error) {
	switch v := value.(type) {
	case starlark.String:
		if !utf8.ValidString(string(v)) {
			return nil, errors.New("a string is not UTF-8")
		}
		return manifest.String(string(v)), nil
	case starlark.NoneType:
		return manifest.FromValue(nil)
	case starlark.Bool:
		return manifest.FromValue(bool(v))
	case starlark.Float:
		return manifest.FromValue(float64(v))
	case starlark.Int:
		if i, ok := v.Int64(); ok {
			return manifest.FromValue(i)
		}
		if u, ok := v.Uint64(); ok {
			return manifest.FromValue(u)
		}
		return nil, errors.New("an integer needs more than 64 bits")
	}
	return nil, fmt.Errorf("an object cannot hold a %s", value.Type())
}
