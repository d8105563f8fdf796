package compare

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

var (
	anchor = regexp.MustCompile(`(^|[\s\[{,])&[^\s&]`)
	// word and phrase are scalars that mean the same wherever they stand.
	word   = regexp.MustCompile(`^\w([\w./:@=+-]*[\w/=])?$`)
	phrase = regexp.MustCompile(`^"[ !#-\[\]-~]*"$`)
	// blockLine is a line of a block scalar, without its indent.
	blockLine = regexp.MustCompile(`^[!-~][ -~]*$`)
)

// stencil is a parsed file that knows which of its lines hold one plain value.
type stencil struct {
	lines   []string
	objects []*Object
	holes   map[int]hole
}

// hole is the place of a line's value, between a prefix and a suffix.
type hole struct {
	object int
	// steps are keys and indexes. After a block scalar comes a blockIndex.
	steps          []any
	prefix, suffix string
}

type blockIndex int

// newStencil returns nil for a file in which one line can reach further than its
// own value, and for one with a Secret.
func newStencil(lines []string, file manifest.File, objects []*Object) *stencil {
	if len(file.Objects) == 0 || slices.ContainsFunc(lines, anchor.MatchString) {
		return nil
	}
	s := &stencil{lines: lines, objects: objects, holes: map[int]hole{}}
	for i, o := range file.Objects {
		if o.IsSecret() || manifest.Get(o.Node, "sops") != nil {
			return nil
		}
		for key, value := range manifest.Fields(o.Node) {
			if key.Value != "apiVersion" && key.Value != "kind" {
				s.cut(i, []any{key.Value}, value)
			}
		}
	}
	return s
}

func (s *stencil) cut(object int, steps []any, node *yaml.Node) {
	then := func(step any) []any { return append(slices.Clip(steps), step) }
	for key, value := range manifest.Fields(node) {
		s.cut(object, then(key.Value), value)
	}
	for i, item := range manifest.Items(node) {
		s.cut(object, then(i), item)
	}
	if node.Kind != yaml.ScalarNode || node.Line < 1 || node.Line > len(s.lines) {
		return
	}
	if node.Style == yaml.LiteralStyle {
		for i, text := range strings.Split(node.Value, "\n") {
			if at := node.Line + i; at < len(s.lines) {
				text = strings.TrimLeft(text, " ")
				indent, ok := strings.CutSuffix(s.lines[at], text)
				if ok && indent != "" && strings.Trim(indent, " ") == "" && blockLine.MatchString(text) {
					s.holes[at] = hole{object, then(blockIndex(i)), indent, ""}
				}
			}
		}
		return
	}
	line := s.lines[node.Line-1]
	if node.Column < 2 || node.Column > len(line) || line[node.Column-2] != ' ' {
		return
	}
	prefix := line[:node.Column-1]
	text, _, _ := strings.Cut(line[len(prefix):], " #")
	if value, ok := scalarOf(text); ok && equal(value, manifest.Value(node)) && blockLine.MatchString(strings.TrimLeft(prefix, " ")) {
		s.holes[node.Line-1] = hole{object, steps, prefix, line[len(prefix)+len(text):]}
	}
}

// scalarOf returns the value of a text that needs no parser.
func scalarOf(text string) (any, bool) {
	if phrase.MatchString(text) {
		return text[1 : len(text)-1], true
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, strconv.FormatInt(n, 10) == text
	}
	if text == "true" || text == "false" {
		return text == "true", true
	}
	return text, word.MatchString(text) && (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag() == yaml.NodeTagString
}

// fill returns the objects of a file that differs only in the holes, or else nil.
// They share with the stencil's all that is the same.
func (s *stencil) fill(lines []string) []*Object {
	objects := slices.Clone(s.objects)
	for i, line := range lines {
		if line == s.lines[i] {
			continue
		}
		h, isHole := s.holes[i]
		text, starts := strings.CutPrefix(line, h.prefix)
		text, ends := strings.CutSuffix(text, h.suffix)
		if !isHole || !starts || !ends {
			return nil
		}
		if objects[h.object] = h.fill(objects[h.object], text); objects[h.object] == nil {
			return nil
		}
	}
	return objects
}

func (h hole) fill(o *Object, text string) *Object {
	value, ok := any(text), false
	_, inBlock := h.steps[len(h.steps)-1].(blockIndex)
	if inBlock {
		ok = blockLine.MatchString(text)
	} else {
		value, ok = scalarOf(text)
	}
	id := o.ID
	if h.steps[0] == "metadata" && len(h.steps) > 1 {
		if part := map[any]*string{"name": &id.Name, "namespace": &id.Namespace}[h.steps[1]]; part != nil {
			*part, _ = value.(string)
			ok = ok && *part != "" && len(h.steps) == 2
		}
	}
	if !ok {
		return nil
	}
	return &Object{id, with(o.value, h.steps, value)}
}

// with returns a copy of a value that has leaf at the end of steps.
func with(value any, steps []any, leaf any) any {
	if len(steps) == 0 {
		return leaf
	}
	switch step := steps[0].(type) {
	case string:
		fields := maps.Clone(value.(map[string]any))
		fields[step] = with(fields[step], steps[1:], leaf)
		return fields
	case int:
		items := slices.Clone(value.([]any))
		items[step] = with(items[step], steps[1:], leaf)
		return items
	}
	lines, i := strings.Split(value.(string), "\n"), steps[0].(blockIndex)
	lines[i] = strings.TrimSuffix(lines[i], strings.TrimLeft(lines[i], " ")) + leaf.(string)
	return strings.Join(lines, "\n")
}
