package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// ParseValue reads one YAML or JSON value, such as a string may hold. The name
// stands for the file in errors.
func ParseValue(name, text string) (*yaml.Node, error) {
	p := parser{file: name, text: []byte(text), aliased: new(Budget)}
	doc, err := p.parse()
	switch {
	case err != nil:
		return nil, err
	case doc == nil:
		return FromValue(nil)
	}
	return doc.Content[0], nil
}

// parser reads one document into nodes that hold no alias, merge key or
// repeated key, and that the encoder writes back faithfully.
type parser struct {
	file    string
	offset  int // lines of the file before the document
	text    []byte
	aliased *Budget // what aliases have added, in the whole package
	budget  Budget

	lastKeyWins bool     // a repeated key is no error
	repeated    []string // describes the keys that were repeated
	secret      *bool    // whether the text may hold a Secret, once that has been asked

	anchored    bool // the document has an anchor or a merge key
	endsInBlock bool // its last value is a block scalar
}

// parse returns the document node, or nil for a text of comments alone.
func (p *parser) parse() (*yaml.Node, error) {
	text := withLF(p.text) // the library misplaces comments after CRLF
	var doc yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, p.syntaxError(text, err)
	}
	var second yaml.Node
	if err := decoder.Decode(&second); err == nil {
		return nil, p.errorf(second.Line, "a second document starts here")
	} else if !errors.Is(err, io.EOF) {
		return nil, p.syntaxError(text, err)
	}
	last := &doc
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	p.endsInBlock = last.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	root, err := p.expand(doc.Content[0], place{})
	doc.Content[0] = root
	return &doc, err
}

func (p *parser) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", p.file, p.offset+min(line, p.lastLine()), fmt.Errorf(format, args...))
}

// lastLine bounds an error's line: the library reports an open bracket after the end of the text.
func (p *parser) lastLine() int {
	return 1 + bytes.Count(bytes.TrimSuffix(withLF(p.text), lf), lf)
}

// place is where in a document a node stands.
type place struct {
	depth         int
	flow, aliased bool
}

func (p *parser) expand(node *yaml.Node, at place) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		at.aliased = true
		node = node.Alias
	}
	budget := &p.budget
	limit := MaxNodes
	cause := "the document is too large"
	if at.aliased {
		budget = p.aliased
		limit = MaxAliasedNodes
		cause = "aliases expand too far"
	}
	if err := budget.spend(at.depth, len(node.Value), limit); err != nil {
		return nil, p.errorf(node.Line, "%s: %w", cause, err)
	}
	if node.Style&yaml.TaggedStyle != 0 && !tagFits(node) {
		return nil, p.errorf(node.Line, "the value is not of the type that its tag names")
	}
	p.anchored = p.anchored || node.Anchor != "" || node.Tag == yaml.MergeTag
	out := node
	// From the first anchor on, an alias may lead to the same node again, and must find it as it was read.
	if p.anchored {
		out = new(*node)
		out.Content = slices.Clone(node.Content)
	}
	out.Anchor = ""
	out.Line += p.offset
	if node.Kind == yaml.ScalarNode {
		fixStyle(out, at.flow)
		return out, nil
	}
	at.depth++
	at.flow = at.flow || node.Style&yaml.FlowStyle != 0
	out.Content = slices.Clip(out.Content) // Nodes are shared, so an append must copy.
	for i, child := range node.Content {
		var err error
		if out.Content[i], err = p.expand(child, at); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.MappingNode {
		return out, p.resolveKeys(out)
	}
	return out, nil
}

// tagFits reports whether a value can be what a tag such as !!int makes it.
func tagFits(node *yaml.Node) bool {
	switch node.Tag {
	case yaml.NodeTagMap:
		return node.Kind == yaml.MappingNode
	case yaml.NodeTagSeq:
		return node.Kind == yaml.SequenceNode
	case yaml.NodeTagString, yaml.NodeTagNull, yaml.NodeTagBool, yaml.NodeTagInt, yaml.NodeTagFloat, timestampTag, binaryTag:
		return node.Kind == yaml.ScalarNode && node.Decode(new(any)) == nil
	}
	return true
}

// fixStyle replaces the few styles in which the encoder would write another value.
func fixStyle(node *yaml.Node, inFlow bool) {
	block := yaml.LiteralStyle | yaml.FoldedStyle
	switch {
	case inFlow && node.Tag == yaml.NodeTagNull && node.Value == "":
		node.Value = "null"
	case node.Style&yaml.DoubleQuotedStyle == 0 && breaksBlock(node.Value):
		node.Style = yaml.DoubleQuotedStyle
	case node.Style&block != 0 && strings.Contains(strings.TrimSuffix(node.Value, "\n"), "\n"):
		node.Style = yaml.LiteralStyle
	}
}

// resolveKeys refuses repeated keys and inlines merge keys.
func (p *parser) resolveKeys(node *yaml.Node) error {
	if len(node.Content)/2 > MaxKeys {
		return p.errorf(node.Line-p.offset, "the document is too large: a mapping has more than %d keys", MaxKeys)
	}
	if p.lastKeyWins {
		p.dropRepeated(node)
	}
	lines := make(map[string]int, len(node.Content)/2)
	for key := range Fields(node) {
		if key.Kind != yaml.ScalarNode {
			return p.errorf(key.Line-p.offset, "a key must be a string; a value that starts with {{ needs quotes")
		}
		if first, ok := lines[key.Value]; ok {
			return p.errorf(key.Line-p.offset, "%s is repeated from line %d", p.describe(key), first)
		}
		lines[key.Value] = key.Line
	}
	if _, ok := lines["<<"]; !ok {
		return nil
	}
	var content []*yaml.Node
	for key, value := range Fields(node) {
		if key.Tag != yaml.MergeTag {
			content = append(content, key, value)
			continue
		}
		for _, source := range mergeSources(value) {
			if source.Kind != yaml.MappingNode {
				return p.errorf(key.Line-p.offset, "a merge key takes a mapping or a list of mappings")
			}
			content = appendMissing(content, source, lines)
		}
	}
	node.Content = content
	return nil
}

// dropRepeated keeps the last value of each key, whole, as Kubernetes' reader does.
// Several merge keys become one, in which the later sources win.
func (p *parser) dropRepeated(node *yaml.Node) {
	valueAt := make(map[string]int, len(node.Content)/2)
	content := make([]*yaml.Node, 0, len(node.Content))
	for key, value := range Fields(node) {
		at, isRepeated := valueAt[key.Value]
		// In a Secret, keys without values are the parts of a password with commas. Those stay an error.
		isDebris := isRepeated && node.Style&yaml.FlowStyle != 0 && IsNull(value) && IsNull(content[at]) && p.isSecret()
		if !isRepeated || isDebris || key.Kind != yaml.ScalarNode {
			content = append(content, key, value)
			valueAt[key.Value] = len(content) - 1
			continue
		}
		if key.Tag == yaml.MergeTag {
			value = Sequence(slices.Concat(mergeSources(value), mergeSources(content[at]))...)
		}
		content[at] = value
		if len(p.repeated) < maxRepeated {
			p.repeated = append(p.repeated, p.describe(key))
		}
	}
	node.Content = content
}

// maxRepeated bounds the repeated keys that are named for one document.
const maxRepeated = 100

func mergeSources(value *yaml.Node) []*yaml.Node {
	if sources := Items(value); sources != nil {
		return sources
	}
	return []*yaml.Node{value}
}

var secretKind = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b`)

func (p *parser) isSecret() bool {
	if p.secret == nil {
		p.secret = new(secretKind.Match(p.text))
	}
	return *p.secret
}

// describe does not quote from a Secret, where a mistake in quoting or indentation
// turns a value into keys.
func (p *parser) describe(key *yaml.Node) string {
	if p.isSecret() {
		return "a key"
	}
	return fmt.Sprintf("key %.100q", key.Value)
}

func appendMissing(content []*yaml.Node, source *yaml.Node, lines map[string]int) []*yaml.Node {
	for key, value := range Fields(source) {
		if _, ok := lines[key.Value]; !ok {
			lines[key.Value] = key.Line
			content = append(content, key, value)
		}
	}
	return content
}
