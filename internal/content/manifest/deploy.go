package manifest

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var (
	apiVersionForm = regexp.MustCompile(`^([^/\s]+/)?[^/\s]+$`)
	kindForm       = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	builtInForm    = regexp.MustCompile(`^[A-Z].*[a-z]`)
)

// CheckDeployable reports what in an object would fail Flux's build, and so
// stop a whole cluster, or would make Flux drop the object. Its errors quote no
// value.
func CheckDeployable(o *Object) error {
	for _, check := range []func(*Object) error{checkIdentity, checkMetadata, checkItems, checkReferences} {
		if err := check(o); err != nil {
			return err
		}
	}
	return checkFields(o)
}

func (o *Object) errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %s", o.PositionOf(node), fmt.Sprintf(format, args...))
}

// isText is IsString for the places where Flux does not take a date for one.
func isText(node *yaml.Node) bool {
	return IsString(node) && node.Tag != timestampTag && node.Tag != binaryTag
}

func checkIdentity(o *Object) error {
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		node := Get(o.Node, keys...)
		field := strings.Join(keys, ".")
		switch {
		case IsNull(node):
		case !isText(node):
			return o.errorAt(node, "%s must be a string", field)
		case isCipher(node):
			return o.errorAt(node, "%s is encrypted, and Flux needs it in plain text; "+
				"encrypt the file with --encrypted-regex '^(data|stringData)$'", field)
		case len(keys) > 1 && !isPathSegment(node.Value):
			return o.errorAt(node, `%s must not be "." or "..", or hold "/", "%%" or a control character`, field)
		}
	}
	switch _, builtIn := Scope(o.Group(), o.Kind()); {
	case !apiVersionForm.MatchString(o.APIVersion()):
		return o.errorAt(Get(o.Node, "apiVersion"), "apiVersion must be a version, or a group and a version such as apps/v1")
	case !kindForm.MatchString(o.Kind()):
		return o.errorAt(Get(o.Node, "kind"), "kind must be one word of ASCII letters and digits")
	case builtIn && !builtInForm.MatchString(o.Kind()):
		return o.errorAt(Get(o.Node, "kind"), "kind must have Kubernetes' upper and lower case, as ConfigMap has")
	case o.Name() == "":
		return o.Errorf("%s has no metadata.name", o.Kind())
	}
	return nil
}

// isPathSegment is the rule that Kubernetes has for the names of every kind.
// It lets Flux's ${variables} pass.
func isPathSegment(name string) bool {
	odd := strings.ContainsAny(name, "/%") && !strings.Contains(name, "${")
	return !odd && name != "." && name != ".." && !strings.ContainsFunc(name, unicode.IsControl)
}

func checkMetadata(o *Object) error {
	for key, value := range Fields(Get(o.Node, "metadata", "labels")) {
		if !IsNull(value) && !isText(value) {
			return o.errorAt(value, "the label %.100q must be a string; put its value in quotes", key.Value)
		}
	}
	for key, value := range Fields(Get(o.Node, "metadata", "annotations")) {
		switch {
		case !IsNull(value) && !IsString(value):
			return o.errorAt(value, "the annotation %.100q must be a string; put its value in quotes", key.Value)
		case key.Value == LocalConfigAnnotation && value.Value != "false":
			return o.errorAt(value, `Flux leaves the object out unless %s is exactly "false"`, key.Value)
		}
	}
	return nil
}

func checkItems(o *Object) error {
	items := Get(o.Node, "items")
	if items != nil && (items.Kind == yaml.SequenceNode || strings.HasSuffix(o.Kind(), "List")) || o.Kind() == "List" {
		return o.errorAt(items, `Flux takes an object with the top-level field "items" for a List`)
	}
	return nil
}

// checkValues finds what does not survive Flux, which writes an object as JSON
// and reads that as YAML.
func checkValues(o *Object, node *yaml.Node) error {
	for key := range Fields(node) {
		if err := checkKey(o, key); err != nil {
			return err
		}
	}
	text := node.Value
	if node.Tag == binaryTag {
		var decoded string
		_ = node.Decode(&decoded) // the parser has tried that
		text = decoded
	}
	if strings.ContainsFunc(text, breaksFlux) {
		return o.errorAt(node, "Flux cannot carry the characters U+007F to U+009F, U+FFFE and U+FFFF")
	}
	if hasOwnTag(node) {
		return o.errorAt(node, `Kubernetes ignores a YAML tag; put a value that starts with "!" in quotes`)
	}
	if node.Tag == yaml.NodeTagFloat {
		if number, _ := Value(node).(float64); math.IsNaN(number) || math.IsInf(number, 0) {
			return o.errorAt(node, "a number must be finite; put the value in quotes")
		}
	}
	for _, child := range node.Content {
		if err := checkValues(o, child); err != nil {
			return err
		}
	}
	return nil
}

func breaksFlux(r rune) bool { return r >= 0x7f && (r <= 0x9f || r == 0xfffe || r == 0xffff) }

// maxKeyLength is YAML's limit on a key with its quotes and escapes.
const maxKeyLength = 1024

func checkKey(o *Object, key *yaml.Node) error {
	if len(key.Value) > maxKeyLength/len(`\u0000`)-1 {
		if escaped, _ := json.Marshal(key.Value); utf8.RuneCount(escaped) > maxKeyLength {
			return o.errorAt(key, "Flux cannot carry a key of more than about %d characters", maxKeyLength)
		}
	}
	switch {
	case isText(key) && key.Tag != yaml.MergeTag:
		return nil
	case o.IsSecret():
		return o.errorAt(key, "a key must be a string; put it in quotes")
	}
	return o.errorAt(key, "the key %.100q must be a string; put it in quotes", key.Value)
}

func hasOwnTag(node *yaml.Node) bool {
	switch node.Tag {
	case yaml.NodeTagString, yaml.NodeTagMap, yaml.NodeTagSeq, yaml.NodeTagNull, yaml.NodeTagBool,
		yaml.NodeTagInt, yaml.NodeTagFloat, timestampTag, binaryTag:
		return false
	}
	return node.Style&yaml.TaggedStyle != 0
}
