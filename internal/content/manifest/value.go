package manifest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	timestampTag = "!!timestamp"
	binaryTag    = "!!binary"
)

var quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle

// numeral matches plain numbers, to spare them the parser, and those in base 60,
// which only some readers know.
var numeral = regexp.MustCompile(`^[-+]?\d[\d_]*(:[0-5]?\d)*(\.[\d_]*)?$`)

// quantity matches common strings that start as numbers do, such as 2Gi or
// 10.0.0.1/30, to spare them the parser too.
var quantity = regexp.MustCompile(`^\d[\d.]*(/\d+|[KMGT]i?|[mhs])$`)

// String returns a node that every YAML reader takes for this string.
func String(s string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: s}
	if ambiguous(s) || breaksBlock(s) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// ambiguous reports whether s needs quotes to be a string in YAML 1.1, which
// Kubernetes reads. The encoder adds only those that YAML 1.2 needs.
func ambiguous(s string) bool {
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "", "~", "null", "y", "n", "yes", "no", "on", "off", "true", "false", "<<", "=":
			return true
		}
	}
	return strings.ContainsAny(s[:1], "+-.0123456789") && !quantity.MatchString(s) && (numeral.MatchString(s) || yaml.IsValueNonString(s))
}

// breaksBlock reports whether the encoder could write s as a block scalar that
// reads back as another string, or not at all.
func breaksBlock(s string) bool {
	return strings.ContainsFunc(s, isOddBreak) || strings.Contains(s, "\n") && unicode.IsSpace(rune(s[0]))
}

func scalar(tag, value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: value}
}

// FromValue returns the node for a value as JSON decoders make them.
func FromValue(value any) (*yaml.Node, error) {
	switch v := value.(type) {
	case nil:
		return scalar(yaml.NodeTagNull, "null"), nil
	case string:
		return String(v), nil
	case bool:
		return scalar(yaml.NodeTagBool, strconv.FormatBool(v)), nil
	case int, int32, int64, uint64:
		return scalar(yaml.NodeTagInt, fmt.Sprint(v)), nil
	case float64:
		return fromFloat(v)
	case map[string]string:
		return fromMap(v)
	case map[string]any:
		return fromMap(v)
	case []any:
		items := make([]*yaml.Node, len(v))
		for i := range v {
			var err error
			if items[i], err = FromValue(v[i]); err != nil {
				return nil, err
			}
		}
		return Sequence(items...), nil
	}
	return nil, fmt.Errorf("a value of type %T has no YAML form", value)
}

// fromFloat writes whole numbers as integers, which they were before they
// passed through JSON.
func fromFloat(f float64) (*yaml.Node, error) {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return nil, fmt.Errorf("an object cannot hold the number %v", f)
	case f == math.Trunc(f) && math.Abs(f) < 1<<63:
		return scalar(yaml.NodeTagInt, strconv.FormatInt(int64(f), 10)), nil
	}
	return scalar(yaml.NodeTagFloat, strconv.FormatFloat(f, 'g', -1, 64)), nil
}

func fromMap[V any](m map[string]V) (*yaml.Node, error) {
	content := make([]*yaml.Node, 0, 2*len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		value, err := FromValue(m[key])
		if err != nil {
			return nil, err
		}
		content = append(content, String(key), value)
	}
	return Mapping(content...), nil
}

// Value returns a node as plain data: nil, string, bool, int64, uint64,
// float64, []any or map[string]any. Dates stay strings.
func Value(node *yaml.Node) any {
	switch {
	case IsNull(node):
		return nil
	case node.Kind == yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		for key, value := range Fields(node) {
			fields[key.Value] = Value(value)
		}
		return fields
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = Value(item)
		}
		return items
	case IsString(node):
		return node.Value
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return node.Value
	}
	if i, ok := value.(int); ok {
		return int64(i)
	}
	return value
}

// IsString reports whether a node is a scalar other than a null, a boolean or
// a number.
func IsString(node *yaml.Node) bool {
	switch node.Tag {
	case yaml.NodeTagNull, yaml.NodeTagBool, yaml.NodeTagInt, yaml.NodeTagFloat:
		return false
	}
	return node.Kind == yaml.ScalarNode
}

var bareWords = strings.Fields("y Y yes Yes YES n N no No NO on On ON off Off OFF")

// IsBareWord reports whether a node is a boolean in YAML 1.1 and a string in YAML 1.2.
func IsBareWord(node *yaml.Node) bool {
	return node.Style == 0 && len(node.Value) <= len("yes") && slices.Contains(bareWords, node.Value)
}

// typeMismatch matches the decoder's words, which quote the value and Go's types.
var typeMismatch = regexp.MustCompile(`(?s)^line (\d+): cannot unmarshal !!(str|int|float|bool|null|seq|map|timestamp|binary)\b`)

// Decode fills a struct from a node.
func Decode(node *yaml.Node, into any) error {
	err := node.Decode(into)
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		if parts := typeMismatch.FindStringSubmatch(mismatch.Errors[0]); parts != nil {
			return fmt.Errorf("the value on line %s has the wrong type (%s)", parts[1], parts[2])
		}
		return fmt.Errorf("a value from line %d on has the wrong type", node.Line)
	}
	return err
}
