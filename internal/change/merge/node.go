package merge

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// node merges a value that upstream and local both have. Base may lack it.
func (m *merger) node(at place, nodes trio[*yaml.Node]) *yaml.Node {
	if s, ok := changedBy(nodes, identical); ok {
		return nodes[s]
	}
	var merged yaml.Node
	switch {
	case !divisible(at, nodes):
		merged = m.leaf(at, nodes)
	case nodes[inLocal].Kind == yaml.MappingNode:
		merged = collection(nodes, m.fields(at, nodes))
	default:
		merged = collection(nodes, m.items(at, nodes))
	}
	bare := each(nodes, func(node *yaml.Node) yaml.Node {
		if node == nil {
			return yaml.Node{}
		}
		return *node
	})
	merged.HeadComment = m.comment(at, each(bare, func(node yaml.Node) string { return node.HeadComment }))
	merged.FootComment = m.comment(at, each(bare, func(node yaml.Node) string { return node.FootComment }))
	lineComments := each(bare, func(node yaml.Node) string { return node.LineComment })
	merged.LineComment = lineComments[m.choose(at.about("comment"), each(lineComments, strconv.Quote))]
	return &merged
}

// comment merges the lines above or below a value. Where each side wrote its
// own, both stay.
func (m *merger) comment(at place, texts trio[string]) string {
	if merged, ok := cleanText(texts); ok {
		return merged
	}
	if texts[inBase] == "" {
		return strings.TrimSuffix(texts[inUpstream], "\n") + "\n" + texts[inLocal]
	}
	return m.text(at.about("comment"), texts)
}

// divisible reports whether a value merges part by part.
func divisible(at place, nodes trio[*yaml.Node]) bool {
	kind := nodes[inLocal].Kind
	switch {
	case kind == yaml.ScalarNode, kind != nodes[inUpstream].Kind:
		return false
	case at.schema.listType() == "atomic":
		// Its comments still merge.
		_, ok := changed(each(nodes, canonical))
		return ok
	case !manifest.IsNull(nodes[inBase]):
		return kind == nodes[inBase].Kind
	case kind == yaml.MappingNode && (strings.HasSuffix(at.route, ".labels") || strings.HasSuffix(at.route, ".annotations")),
		kind == yaml.SequenceNode && len(at.schema.keys()) > 0:
		// Each side may have created the mapping or list in order to add its own label or env var.
		return true
	}
	return canonical(nodes[inUpstream]) == canonical(nodes[inLocal])
}

// collection is in flow style only if all its content comes from there.
func collection(nodes trio[*yaml.Node], content []*yaml.Node) yaml.Node {
	merged := *nodes[inLocal]
	merged.Content = content
	merged.Style &= nodes[inUpstream].Style
	if len(content) == 0 {
		merged.Style |= yaml.FlowStyle
	}
	return merged
}

// leaf merges a value as a whole, or line by line if it is a string of several lines.
func (m *merger) leaf(at place, nodes trio[*yaml.Node]) yaml.Node {
	values := each(nodes, canonical)
	s, ok := changed(values)
	allText := isText(nodes[inBase]) && isText(nodes[inUpstream]) && isText(nodes[inLocal])
	if !ok && allText {
		texts := each(nodes, func(node *yaml.Node) string { return node.Value })
		if anyHas(texts, "\n") && !anyHas(texts, manifest.CipherPrefix) {
			return restyled(*manifest.String(m.text(at, texts)), nodes)
		}
	}
	if !ok {
		s = m.conflict(at, values, values)
	}
	// Where the data is alike, a new spelling on one side is kept.
	if values[inUpstream] == values[inLocal] && nodes[inBase] != nil && nodes[inLocal].Kind == yaml.ScalarNode {
		s, _ = changed(each(nodes, spellingOf))
	}
	if allText && nodes[s].Style == nodes[inBase].Style {
		return restyled(*nodes[s], nodes)
	}
	return *nodes[s]
}

func anyHas(texts trio[string], part string) bool {
	return slices.ContainsFunc(texts[:], func(text string) bool { return strings.Contains(text, part) })
}

// restyled gives a string the latest style, unless its value needs quotes.
func restyled(node yaml.Node, nodes trio[*yaml.Node]) yaml.Node {
	style := latest(each(nodes, func(node *yaml.Node) yaml.Style { return node.Style }))
	needsQuotes := manifest.String(node.Value).Style != 0
	hasQuotes := style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if needsQuotes && (!hasQuotes || strings.Contains(node.Value, "\n")) {
		return node
	}
	// The encoder folds several lines into another value.
	node.Style = style
	if style&yaml.FoldedStyle != 0 && strings.Contains(strings.TrimSuffix(node.Value, "\n"), "\n") {
		node.Style = yaml.LiteralStyle
	}
	return node
}

func (m *merger) fields(at place, nodes trio[*yaml.Node]) []*yaml.Node {
	var names trio[[]string]
	var keys, values trio[map[string]*yaml.Node]
	for s, node := range nodes {
		keys[s] = map[string]*yaml.Node{}
		values[s] = map[string]*yaml.Node{}
		for key, value := range manifest.Fields(node) {
			names[s] = append(names[s], key.Value)
			keys[s][key.Value] = key
			values[s][key.Value] = value
		}
	}
	merged := map[string][]*yaml.Node{}
	for _, name := range allKeys(keys, strings.Compare) {
		key, value := lookup(keys, name), lookup(values, name)
		if identical(key[inUpstream], key[inLocal]) && identical(value[inUpstream], value[inLocal]) && key[inLocal] != nil {
			merged[name] = []*yaml.Node{key[inLocal], value[inLocal]}
		} else if value[inUpstream] != nil && value[inLocal] != nil {
			here := at.child(name)
			merged[name] = field(*m.node(here, key), *m.node(here, value))
		} else if s := m.choose(at.child(name), each(value, canonical)); value[s] != nil {
			merged[name] = []*yaml.Node{key[s], value[s]}
		}
	}
	lead, _ := changedBy(sharedOrder(names), slices.Equal)
	var content []*yaml.Node
	for _, name := range arrange(names, lead, func(name string) bool { return has(merged, name) }) {
		content = append(content, merged[name]...)
	}
	return content
}

// field puts the comment at the end of a key's line where the encoder looks for
// it, which depends on the shape of the value.
func field(key, value yaml.Node) []*yaml.Node {
	lineComment := strings.TrimSpace(key.LineComment + " " + value.LineComment)
	key.LineComment = ""
	value.LineComment = lineComment
	if value.Kind != yaml.ScalarNode && value.Style&yaml.FlowStyle == 0 {
		key.LineComment = lineComment
		value.LineComment = ""
	}
	return []*yaml.Node{&key, &value}
}

func lookup[K comparable, V any](t trio[map[K]V], key K) trio[V] {
	return each(t, func(m map[K]V) V { return m[key] })
}
