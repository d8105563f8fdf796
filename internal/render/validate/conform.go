package validate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// reading is an object as data that fits its kind's shape. Whatever did not fit is left out
// or has a stand-in, so that the API server's rules can still judge the rest.
type reading struct {
	content map[string]any
	// causes are the unknown fields and the wrong types.
	causes []cause
	// guessed are the paths that hold a stand-in.
	guessed []string
	// varies is set if one of those is a number or a boolean, and defaulted if a variable has a default.
	varies, defaulted bool
	// untyped is set if a variable or an encrypted value stands where no schema gives a type.
	untyped bool
}

type reader struct {
	reading
	guess guess
	// hide keeps the values out of the causes.
	hide bool
	path []step
}

// step is a key of a mapping, or else an index.
type step struct {
	key   string
	index int
}

// read leaves out the sops field, as Flux does when it decrypts.
func read(o *manifest.Object, s *shape, g guess) reading {
	node := o.Node
	if o.IsEncrypted() {
		node = manifest.Without(node, func(key string) bool { return key == "sops" })
	}
	g.literal = !substitutes(o)
	r := reader{guess: g, hide: o.IsSecret()}
	r.content = r.mapping(node, s)
	return r.reading
}

func (r *reader) here() string {
	path := ""
	for _, s := range r.path {
		if s.index >= 0 {
			path = itemPath(path, s.index)
		} else {
			path = keyPath(path, s.key)
		}
	}
	return path
}

func (r *reader) child(at step, node *yaml.Node, s *shape) any {
	r.path = append(r.path, at)
	defer func() { r.path = r.path[:len(r.path)-1] }()
	return r.value(node, s)
}

func (r *reader) value(node *yaml.Node, s *shape) any {
	var value any
	switch {
	case manifest.IsNull(node):
		return nil
	case node.Kind == yaml.MappingNode && (s.want == mappingType || s.want == anyType):
		value = r.mapping(node, s)
	case node.Kind == yaml.SequenceNode && (s.want == listType || s.want == anyType):
		value = r.list(node, s)
	case node.Kind != yaml.ScalarNode:
		return r.misfit(node, s, "")
	case r.guess.hides(node):
		return r.unknown(node, s)
	case manifest.IsBareWord(node) && s.want == booleanType:
		return r.misfit(node, s, ", which Flux reads as a string")
	case manifest.IsBareWord(node) && s.want != anyType:
		return r.misfit(node, s, ", which kubectl and Argo CD read as a boolean: put it in quotes")
	default:
		value = scalar(node)
	}
	return r.fit(value, node, s)
}

// fit returns a value if s accepts it, and else what takes its place.
func (r *reader) fit(value any, node *yaml.Node, s *shape) any {
	if s.want.admits(value) && (s.parse == nil || s.parse(value) == nil) {
		return value
	}
	number, ok := value.(int64)
	if !ok || s.want != integerType {
		return r.misfit(node, s, "")
	}
	// Server-side apply cuts an integer down to its field's 32 bits, and judges what is left.
	left := int64(int32(number)) //nolint:gosec // The overflow is the API server's.
	message := fmt.Sprintf("%d is out of range, and a cluster reads it as %d", number, left)
	r.causes = append(r.causes, cause{check: v1alpha1.CheckWrongType, field: r.here(), message: message, warns: true})
	return left
}

func (r *reader) mapping(node *yaml.Node, s *shape) map[string]any {
	content := make(map[string]any, len(node.Content)/2)
	for key, value := range manifest.Fields(node) {
		name, inner := key.Value, s.fields[key.Value]
		switch {
		case inner != nil:
		case s.each != nil:
			inner = s.each
		case s.want == anyType:
			inner = anything
		case r.hide && !manifest.IsFieldName(name):
			const message = "has an unknown field, whose name is not shown since it may hold a value"
			r.causes = append(r.causes, cause{check: v1alpha1.CheckUnknownField, field: r.here(), message: message})
			continue
		default:
			r.causes = append(r.causes, cause{
				check: v1alpha1.CheckUnknownField, field: keyPath(r.here(), name), message: "there is no such field" + r.nearest(name, s),
			})
			continue
		}
		if r.guess.hides(key) {
			r.guessed = append(r.guessed, r.here())
			name = r.guess.text(name)
		}
		content[name] = r.child(step{key: name, index: -1}, value, inner)
	}
	return content
}

func (r *reader) list(node *yaml.Node, s *shape) []any {
	inner := s.each
	if inner == nil {
		inner = anything
	}
	items := make([]any, len(node.Content))
	for i, item := range node.Content {
		items[i] = r.child(step{index: i}, item, inner)
	}
	return items
}

// unknown stands in for a value that only the cluster will know.
func (r *reader) unknown(node *yaml.Node, s *shape) any {
	if fallback := r.guess.fallback(node, s.want); fallback != nil {
		return r.value(fallback, s)
	}
	r.guessed = append(r.guessed, r.here())
	r.defaulted = r.defaulted || defaulted.MatchString(node.Value)
	r.varies = r.varies || s.want != stringType && s.want != anyType && s.want != bytesType
	r.untyped = r.untyped || s.want == anyType && isWhollyHidden(node.Value)
	return r.guess.value(node.Value, s.want)
}

// misfit notes a value that s refuses, and stands in for it.
func (r *reader) misfit(node *yaml.Node, s *shape, advice string) any {
	message := "must be " + string(s.want) + ", not " + describe(node, r.hide) + advice
	switch {
	case s.want == anyType:
		message = "cannot be " + describe(node, r.hide)
	case s.want == integerType && node.Tag == yaml.NodeTagInt:
		message = describe(node, r.hide) + " is out of range"
	case s.want == bytesType && manifest.IsString(node) && advice == "":
		message = "is not valid base64"
	case s.want == stringType && node.Kind == yaml.ScalarNode && advice == "":
		message += ": put it in quotes"
	}
	r.causes = append(r.causes, cause{check: v1alpha1.CheckWrongType, field: r.here(), message: message})
	r.guessed = append(r.guessed, r.here())
	if s.want == stringType {
		return node.Value
	}
	return r.guess.value(node.Value, s.want)
}

func (t valueType) admits(value any) bool {
	switch value.(type) {
	case string:
		return t != mappingType && t != listType && t != integerType && t != numberType && t != booleanType
	case int64:
		return t == anyType || t == integerType || t == numberType || t == intOrStringType || t == quantityType
	case float64:
		return t == anyType || t == numberType || t == quantityType
	case bool:
		return t == anyType || t == booleanType
	}
	return true
}

// scalar returns what an API server gets for a node, which has passed through JSON.
func scalar(node *yaml.Node) any {
	switch value := manifest.Value(node).(type) {
	case uint64:
		return float64(value)
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < 1<<63 {
			return int64(value)
		}
		return value
	default:
		return value
	}
}

// describe names a value for a message.
func describe(node *yaml.Node, hide bool) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case hide:
		return "this value"
	case manifest.IsString(node) && !manifest.IsBareWord(node):
		return fmt.Sprintf("%.80q", node.Value)
	}
	return fmt.Sprintf("%.80s", node.Value)
}

// nearest suggests the field that a name was probably meant to be.
func (r *reader) nearest(name string, s *shape) string {
	const maxTypos, maxName = 2, 100
	if len(name) > maxName || len(r.causes) > maxMisfits {
		return ""
	}
	best, least := "", min(maxTypos, len(name)/3)+1
	for _, known := range slices.Sorted(maps.Keys(s.fields)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(known)); distance < least {
			best, least = known, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + strconv.Quote(best) + "?"
}
