package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// InNamespace returns the object as if it had been read with this namespace. Where it
// can, it edits the object's text, since encoding it anew would change its layout too.
func (o *Object) InNamespace(namespace string) *Object {
	placed := o.With(SetText(o.Node, namespace, "metadata", "namespace"))
	if placed == o || !o.Unchanged() {
		return placed
	}
	from := o.Origin
	text := textInNamespace(from, namespace)
	// The edit goes by lines, which an anchor or a value of several lines can defeat.
	read, err := ParseValue(from.File, string(text))
	if err != nil || Replace(placed.Node, read) != placed.Node {
		return placed
	}
	placed.Origin = &Document{
		File: from.File, Line: from.Line, Node: placed.Node, Size: len(text),
		text: text, before: from.before, after: from.after, head: from.head, foot: from.foot, indent: from.indent, sealed: from.sealed,
	}
	return placed
}

var metadataLine = regexp.MustCompile(`^metadata\s*:`)

// textInNamespace returns a document's text with the namespace after the name, or in
// place of an empty one. It returns nil if it finds no place.
func textInNamespace(d *Document, namespace string) []byte {
	lines := slices.Collect(bytes.Lines(d.text))
	start := slices.IndexFunc(lines, metadataLine.Match)
	metadata := Get(d.Node, "metadata")
	key := keyOf(metadata, "namespace", "name", "generateName")
	if start < 0 || key == nil {
		return nil
	}
	at := start + key.Line - keyOf(d.Node, "metadata").Line
	if at < 0 || at >= len(lines) || key.Column < 1 || key.Column > len(lines[at]) {
		return nil
	}
	if String(namespace).Style != 0 {
		namespace = strconv.Quote(namespace)
	}
	field := []byte("namespace: " + namespace)
	line := lines[at]
	indent := line[:key.Column-1]
	lineBreak := line[len(bytes.TrimRight(line, "\r\n")):]
	switch end := bytes.LastIndexByte(line, '}'); {
	case metadata.Style&yaml.FlowStyle != 0 && end >= 0:
		lines[at] = slices.Concat(bytes.TrimRight(line[:end], " ,"), []byte(", "), field, line[end:])
	case key.Value == "namespace":
		lines[at] = slices.Concat(indent, field, lineBreak)
	default:
		lines[at] = slices.Concat(line, indent, field, lineBreak)
	}
	return slices.Concat(lines...)
}

// keyOf returns the first of these keys that a mapping has, or nil.
func keyOf(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		if i := find(node, key); i >= 0 {
			return node.Content[i]
		}
	}
	return nil
}
