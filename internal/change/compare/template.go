package compare

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/hook"
)

// The sites of a fleet mostly have the same files, with other values in a few lines.
// Parsing them all makes a diff of 10,000 sites cost five times the CPU. So the
// first file is parsed and kept as a template, and a later one that differs only in
// simple values is read by putting those values into a copy of the template's objects.
//
// Approvers are shown the result, so it must equal the parser's. Whatever is in doubt
// goes to the parser, and TestReaderEqualsTheParser compares the two.

var (
	anchor = regexp.MustCompile(`(^|[\s\[{,:?])&[^\s&]`)
	// plainWord and quotedText match scalars that mean the same wherever they stand.
	plainWord  = regexp.MustCompile(`^\w([\w./:@=+-]*[\w/=])?$`)
	quotedText = regexp.MustCompile(`^"[ !#-\[\]-~]*"$`)
	// asciiLine matches printable ASCII that does not start with a space.
	asciiLine = regexp.MustCompile(`^[!-~][ -~]*$`)
)

// template is a parsed file that knows which of its lines hold one simple value.
type template struct {
	lines   []string
	objects []*Object
	slots   map[int]slot // by index into lines
}

// slot says where a line's value is: in the line, and in the objects.
type slot struct {
	object int
	// steps are the keys and indexes that lead to the value. A line of a block
	// scalar has a blockIndex as its last step.
	steps []any
	// prefix and suffix are the text around the value.
	prefix, suffix string
}

type blockIndex int

// newTemplate returns nil for a file with a Secret, an encrypted object or a hook,
// whose values need more than parsing, and for one whose lines cannot be changed singly.
func newTemplate(lines []string, file manifest.File, objects []*Object) *template {
	if len(file.Objects) == 0 || slices.ContainsFunc(lines, affectsOtherLines) {
		return nil
	}
	t := &template{lines: lines, objects: objects, slots: map[int]slot{}}
	for i, o := range file.Objects {
		isHook := manifest.Get(o.Node, "metadata", "annotations", hook.Annotation) != nil
		if o.IsSecret() || manifest.Get(o.Node, "sops") != nil || isHook && hook.Runs(o) {
			return nil
		}
		for key, value := range manifest.Fields(o.Node) {
			if key.Value != "apiVersion" && key.Value != "kind" {
				t.findSlots(i, []any{key.Value}, value)
			}
		}
	}
	return t
}

// affectsOtherLines reports whether a line has an anchor, whose value an alias repeats,
// or a character that the parser counts as a line break, which shifts line numbers.
func affectsOtherLines(line string) bool {
	return anchor.MatchString(line) || strings.ContainsAny(line, "\u0085\u2028\u2029")
}

// findSlots adds a slot for each simple value in node.
func (t *template) findSlots(object int, steps []any, node *yaml.Node) {
	then := func(step any) []any { return append(slices.Clip(steps), step) }
	for key, value := range manifest.Fields(node) {
		t.findSlots(object, then(key.Value), value)
	}
	for i, item := range manifest.Items(node) {
		t.findSlots(object, then(i), item)
	}
	if node.Kind != yaml.ScalarNode || node.Line < 1 || node.Line > len(t.lines) {
		return
	}
	line := t.lines[node.Line-1]
	if node.Column < 2 || node.Column > len(line) || line[node.Column-2] != ' ' {
		return
	}
	prefix, rest := line[:node.Column-1], line[node.Column-1:]
	if !asciiLine.MatchString(strings.TrimLeft(prefix, " ")) {
		return // The parser's column counts characters, and not bytes.
	}
	// The style alone does not tell: manifest also gives it to some folded scalars.
	if node.Style == yaml.LiteralStyle && rest[0] == '|' {
		t.findBlockSlots(object, steps, node)
		return
	}
	text, _, _ := strings.Cut(rest, " #")
	if value, ok := scalarOf(text); ok && equal(value, manifest.Value(node)) {
		t.slots[node.Line-1] = slot{object, steps, prefix, rest[len(text):]}
	}
}

// findBlockSlots adds a slot for each line of a literal block scalar.
func (t *template) findBlockSlots(object int, steps []any, node *yaml.Node) {
	for i, text := range strings.Split(node.Value, "\n") {
		at := node.Line + i
		if at >= len(t.lines) {
			return
		}
		text = strings.TrimLeft(text, " ")
		indent, ok := strings.CutSuffix(t.lines[at], text)
		if ok && indent != "" && strings.Trim(indent, " ") == "" && asciiLine.MatchString(text) {
			t.slots[at] = slot{object, append(slices.Clip(steps), blockIndex(i)), indent, ""}
		}
	}
}

// scalarOf returns the value of a text, and whether the text is simple enough to need no parser.
func scalarOf(text string) (any, bool) {
	if quotedText.MatchString(text) {
		return text[1 : len(text)-1], true
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, strconv.FormatInt(n, 10) == text
	}
	if text == "true" || text == "false" {
		return text == "true", true
	}
	return text, plainWord.MatchString(text) && (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag() == yaml.NodeTagString
}

// fill returns the objects of a file that differs from the template only in its slots,
// and nil for any other file. The objects share all unchanged parts with the template's.
func (t *template) fill(lines []string) []*Object {
	objects := slices.Clone(t.objects)
	for i, line := range lines {
		if line == t.lines[i] {
			continue
		}
		s, isSlot := t.slots[i]
		text, starts := strings.CutPrefix(line, s.prefix)
		text, ends := strings.CutSuffix(text, s.suffix)
		if !isSlot || !starts || !ends {
			return nil
		}
		objects[s.object] = s.fill(objects[s.object], text)
		if objects[s.object] == nil {
			return nil
		}
	}
	return objects
}

// fill returns o with a new text in the slot, or nil if the text needs the parser.
func (s slot) fill(o *Object, text string) *Object {
	value, ok := s.valueOf(text)
	if !ok {
		return nil
	}
	id := o.ID
	if len(s.steps) > 1 && s.steps[0] == "metadata" && (s.steps[1] == "name" || s.steps[1] == "namespace") {
		name, _ := value.(string)
		switch {
		case name == "" || len(s.steps) > 2:
			return nil
		case s.steps[1] == "name":
			id.Name = name
		case !id.IsClusterScoped():
			id.Namespace = name
		}
	}
	return &Object{ID: id, value: with(o.value, s.steps, value)}
}

func (s slot) valueOf(text string) (any, bool) {
	if _, inBlock := s.steps[len(s.steps)-1].(blockIndex); inBlock {
		return text, asciiLine.MatchString(text)
	}
	return scalarOf(text)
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
	lines := strings.Split(value.(string), "\n")
	i := steps[0].(blockIndex)
	lines[i] = strings.TrimSuffix(lines[i], strings.TrimLeft(lines[i], " ")) + leaf.(string)
	return strings.Join(lines, "\n")
}
