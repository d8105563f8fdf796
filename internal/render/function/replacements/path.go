package replacements

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

type fieldPath struct {
	text     string
	segments []segment
}

// segment is a key, an index, "*" or "[field=pattern]".
type segment struct {
	key     string
	index   int // -1 if the key is no number
	field   string
	pattern *regexp.Regexp
}

func compilePath(text string) (fieldPath, error) {
	path := fieldPath{text: text}
	for _, key := range utils.SmarterPathSplitter(text, ".") {
		s := segment{key: key, index: -1}
		switch {
		case key == "":
			return path, errors.New("has an empty part")
		case yaml.IsIdxNumber(key):
			s.index, _ = strconv.Atoi(key)
		case yaml.IsListIndex(key):
			field, pattern, ok := strings.Cut(key[1:len(key)-1], "=")
			if !ok {
				s.key = field
				break
			}
			var err error
			if s.pattern, err = regexp.Compile(pattern); err != nil {
				return path, fmt.Errorf("part %s: %w", key, err)
			}
			s.field = field
		}
		path.segments = append(path.segments, s)
	}
	if len(path.segments) > manifest.MaxDepth {
		return path, fmt.Errorf("has more than %d parts", manifest.MaxDepth)
	}
	return path, nil
}

func (s segment) inList() bool { return s.index >= 0 || s.pattern != nil || yaml.IsWildcard(s.key) }

func (s segment) matches(i int, item *yaml.Node) bool {
	if s.pattern == nil {
		return s.index == i || yaml.IsWildcard(s.key)
	}
	if s.field != "" {
		item = manifest.Get(item, s.field)
	}
	return item != nil && item.Kind == yaml.ScalarNode && s.pattern.MatchString(item.Value)
}

// walker rebuilds a node with every field at a path replaced.
type walker struct {
	create bool
	leaf   func(old *yaml.Node) (*yaml.Node, error)
	hits   int
}

// walk takes nil for a node that is yet to be created, and returns nil if it
// stays that way.
func (w *walker) walk(node *yaml.Node, path []segment) (*yaml.Node, error) {
	missing := manifest.IsNull(node)
	switch {
	case node == nil && !w.create:
		return node, nil
	case len(path) == 0:
		w.hits++
		return w.leaf(node)
	case missing && path[0].inList(), !missing && node.Kind == yaml.SequenceNode:
		return w.walkList(node, path)
	case missing, node.Kind == yaml.MappingNode && path[0].pattern == nil && !yaml.IsWildcard(path[0].key):
		old := manifest.Get(node, path[0].key)
		value, err := w.walk(old, path[1:])
		if err != nil || value == old {
			return node, err
		}
		return manifest.Set(node, value, path[0].key), nil
	case manifest.IsString(node):
		return w.walkEmbedded(node, path)
	}
	return node, nil
}

func (w *walker) walkList(node *yaml.Node, path []segment) (*yaml.Node, error) {
	s := path[0]
	items := slices.Clone(manifest.Items(node))
	hits, matched := w.hits, false
	for i, item := range items {
		if !s.matches(i, item) {
			continue
		}
		matched = true
		var err error
		if items[i], err = w.walk(item, path[1:]); err != nil {
			return nil, err
		}
	}
	if !matched && w.create && (s.pattern != nil || s.index == len(items)) {
		item, err := w.walk(s.newItem(), path[1:])
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	switch {
	case w.hits == hits:
		return node, nil
	case manifest.IsNull(node):
		return manifest.Sequence(items...), nil
	}
	return manifest.WithContent(node, items), nil
}

func (s segment) newItem() *yaml.Node {
	switch {
	case s.pattern == nil:
		return nil
	case s.field == "":
		return manifest.String(s.pattern.String())
	}
	return manifest.Mapping(manifest.String(s.field), manifest.String(s.pattern.String()))
}

// walkEmbedded follows a path into a string that holds JSON or YAML.
func (w *walker) walkEmbedded(node *yaml.Node, path []segment) (*yaml.Node, error) {
	inner, err := manifest.ParseValue("the embedded text", node.Value)
	if err != nil || inner.Kind == yaml.ScalarNode {
		return node, err
	}
	changed, err := w.walk(inner, path)
	if err != nil || changed == inner {
		return node, err
	}
	var text []byte
	switch {
	case !json.Valid([]byte(node.Value)):
		text, err = yaml.Marshal(changed)
	case strings.Contains(strings.TrimSpace(node.Value), "\n"):
		text, err = json.MarshalIndent(manifest.Value(changed), "", "  ")
	default:
		text, err = json.Marshal(manifest.Value(changed))
	}
	if err != nil {
		return nil, fmt.Errorf("write the embedded text: %w", err)
	}
	return manifest.Replace(node, manifest.String(strings.TrimSpace(string(text)))), nil
}
