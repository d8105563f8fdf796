package manifest

import (
	"iter"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Get returns the node under the given keys, or nil.
func Get(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := find(node, key)
		if i < 0 {
			return nil
		}
		node = node.Content[i+1]
	}
	return node
}

// Text returns the scalar under the given keys, or "" if there is none.
func Text(node *yaml.Node, keys ...string) string {
	node = Get(node, keys...)
	if IsNull(node) {
		return ""
	}
	return node.Value
}

// TextMap returns the mapping of scalars under the given keys.
func TextMap(node *yaml.Node, keys ...string) map[string]string {
	texts := map[string]string{}
	for key, value := range Fields(Get(node, keys...)) {
		texts[key.Value] = Text(value)
	}
	return texts
}

// IsNull reports whether a node is missing or null.
func IsNull(node *yaml.Node) bool { return node == nil || node.Tag == yaml.NodeTagNull }

// Fields iterates over a mapping's keys and values. Other nodes have none.
func Fields(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

// Items returns a sequence's elements. Other nodes have none.
func Items(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

func find(node *yaml.Node, key string) int {
	if node != nil && node.Kind == yaml.MappingNode {
		for i := 0; i < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				return i
			}
		}
	}
	return -1
}

// Mapping returns a mapping of alternating keys and values.
func Mapping(content ...*yaml.Node) *yaml.Node {
	return filled(yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap}, content)
}

// Sequence returns a sequence of the items.
func Sequence(items ...*yaml.Node) *yaml.Node {
	return filled(yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq}, items)
}

// WithContent returns a mapping or sequence with other children. It takes
// the slice over.
func WithContent(node *yaml.Node, content []*yaml.Node) *yaml.Node {
	if len(content) > 0 && slices.Equal(node.Content, content) {
		return node
	}
	return filled(*node, content)
}

func filled(node yaml.Node, content []*yaml.Node) *yaml.Node {
	switch {
	case len(content) == 0:
		node.Style = yaml.FlowStyle
	case len(node.Content) == 0 && node.LineComment == "":
		node.Style = 0 // An empty "{}" or "[]" does not mean that the author prefers flow style.
	}
	if node.Kind == yaml.MappingNode {
		anchorComments(content)
	}
	node.Content = content
	return &node
}

// anchorComments moves the comment after a key to a value that now stands on
// the key's line. The encoder would hand it to the next key.
func anchorComments(fields []*yaml.Node) {
	for i := 0; i < len(fields); i += 2 {
		if fields[i].LineComment != "" && fields[i+1].Style&yaml.FlowStyle != 0 {
			key, value := *fields[i], *fields[i+1]
			value.LineComment = key.LineComment
			key.LineComment = ""
			fields[i] = &key
			fields[i+1] = &value
		}
	}
}

// Set returns node with value under the given keys. It makes the mappings that
// are missing on the way.
func Set(node, value *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return value
	}
	if node == nil || node.Kind != yaml.MappingNode {
		return Mapping(String(keys[0]), Set(nil, value, keys[1:]...))
	}
	i := find(node, keys[0])
	if i < 0 {
		return filled(*node, append(slices.Clip(node.Content), String(keys[0]), Set(nil, value, keys[1:]...)))
	}
	value = Set(node.Content[i+1], value, keys[1:]...)
	if value == node.Content[i+1] {
		return node
	}
	content := slices.Clone(node.Content)
	content[i+1] = value
	return filled(*node, content)
}

// SetText returns node with a string under the given keys, in the style and
// with the comments of the value that it replaces.
func SetText(node *yaml.Node, text string, keys ...string) *yaml.Node {
	return Set(node, Replace(Get(node, keys...), String(text)), keys...)
}

// Without returns a mapping without the keys for which drop is true.
func Without(node *yaml.Node, drop func(key string) bool) *yaml.Node {
	dropped := 0
	for key := range Fields(node) {
		if drop(key.Value) {
			dropped++
		}
	}
	if dropped == 0 {
		return node
	}
	content := make([]*yaml.Node, 0, len(node.Content)-2*dropped)
	for key, value := range Fields(node) {
		if !drop(key.Value) {
			content = append(content, key, value)
		}
	}
	return filled(*node, content)
}

// WithoutAnnotations returns an object's node without the annotations for which
// drop is true, and without the annotations field if that empties it.
func WithoutAnnotations(node *yaml.Node, drop func(key string) bool) *yaml.Node {
	all := Get(node, "metadata", "annotations")
	switch kept := Without(all, drop); {
	case kept == all:
		return node
	case len(kept.Content) > 0:
		return Set(node, kept, "metadata", "annotations")
	}
	metadata := Without(Get(node, "metadata"), func(key string) bool { return key == "annotations" })
	return Set(node, metadata, "metadata")
}
