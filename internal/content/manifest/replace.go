package manifest

import (
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Replace returns a node with the value of next and, as far as they fit, the
// comments, key order and styles of old. It returns old itself if the two mean
// the same. Old may be nil.
func Replace(old, next *yaml.Node) *yaml.Node {
	return replacer{quoteStrings: true}.node(old, next)
}

// Restore is Replace for a value that was derived from old. It differs in
// leaving a bare word such as yes alone: old was read as YAML 1.2, so the
// string "yes" in next is that word, untouched.
func Restore(old, next *yaml.Node) *yaml.Node {
	return replacer{}.node(old, next)
}

type replacer struct{ quoteStrings bool }

func (r replacer) node(old, next *yaml.Node) *yaml.Node {
	switch {
	case old == nil, old == next, old.Kind != next.Kind:
		return next
	case old.Kind == yaml.ScalarNode:
		return r.scalar(old, next)
	case len(old.Content) == 0 && len(next.Content) == 0:
		return old
	case old.Kind == yaml.MappingNode:
		return WithContent(old, r.fields(old, next))
	}
	return WithContent(old, r.items(old.Content, next.Content))
}

func (r replacer) scalar(old, next *yaml.Node) *yaml.Node {
	if sameScalar(old, next) && (!r.quoteStrings || !IsString(old) || old.Style != 0 || next.Style == 0) {
		return old
	}
	changed := *next
	changed.Line = old.Line
	changed.HeadComment = old.HeadComment
	changed.LineComment = old.LineComment
	changed.FootComment = old.FootComment
	if IsString(next) && next.Style == 0 {
		changed.Style = old.Style & quoted
	}
	return &changed
}

func sameScalar(a, b *yaml.Node) bool {
	switch {
	case IsString(a) || IsString(b):
		return IsString(a) && IsString(b) && a.Value == b.Value
	case a.Tag == b.Tag && a.Value == b.Value:
		return true
	}
	// Spellings such as 0644 and 420, or 1.0 and 1, meet in one form.
	x, errA := FromValue(Value(a))
	y, errB := FromValue(Value(b))
	return errA == nil && errB == nil && x.Value == y.Value
}

// fields keeps old's keys in their order, and adds the new ones after them.
func (r replacer) fields(old, next *yaml.Node) []*yaml.Node {
	values := make(map[string]*yaml.Node, len(next.Content)/2)
	for key, value := range Fields(next) {
		values[key.Value] = value
	}
	content := make([]*yaml.Node, 0, len(next.Content))
	for key, value := range Fields(old) {
		if nextValue, ok := values[key.Value]; ok {
			content = append(content, key, r.node(value, nextValue))
			delete(values, key.Value)
		}
	}
	for key, value := range Fields(next) {
		if _, ok := values[key.Value]; ok {
			content = append(content, key, value)
		}
	}
	return content
}

// items pairs elements by name or value, so that a comment follows its element
// when others are inserted, and pairs what is left by position.
func (r replacer) items(old, next []*yaml.Node) []*yaml.Node {
	places := make(map[string][]int, len(old))
	for i, item := range old {
		places[itemKey(item)] = append(places[itemKey(item)], i)
	}
	content := make([]*yaml.Node, len(next))
	taken := make([]bool, len(old))
	for i, item := range next {
		if free := places[itemKey(item)]; len(free) > 0 {
			content[i] = r.node(old[free[0]], item)
			taken[free[0]] = true
			places[itemKey(item)] = free[1:]
		}
	}
	for i, item := range next {
		switch {
		case content[i] != nil:
		case i < len(old) && !taken[i]:
			content[i] = r.node(old[i], item)
		default:
			content[i] = item
		}
	}
	return content
}

func itemKey(item *yaml.Node) string {
	if item.Kind == yaml.MappingNode {
		return Text(item, "name")
	}
	return Text(item)
}
