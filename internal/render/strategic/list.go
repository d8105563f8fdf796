package strategic

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// element is one of a list that is being merged.
type element struct {
	// node is nil once the element is deleted.
	node *yaml.Node
	// index is the element's place in the old list, or -1.
	index int
	// taken is set once it is known that the patch names the element, and named once it has its place.
	taken, named bool
}

// list is a merged list while a patch is applied to it.
type list struct {
	field
	old []*element
	// byKey has the elements that are not deleted. Several can share a key.
	byKey map[string][]*element
	// named are those that the patch names, in its order.
	named []*element
}

func newList(old *yaml.Node, f field) *list {
	l := &list{field: f, byKey: map[string][]*element{}}
	for i, item := range manifest.Items(old) {
		e := &element{node: item, index: i}
		l.old = append(l.old, e)
		if key, ok := l.keyOf(item); ok {
			l.byKey[key] = append(l.byKey[key], e)
		}
	}
	return l
}

// keyOf returns the value of an element's merge key. A plain value is its own key.
func (l *list) keyOf(item *yaml.Node) (string, bool) {
	if l.key != "" {
		item = manifest.Get(item, l.key)
	}
	if manifest.IsNull(item) || item.Kind != yaml.ScalarNode {
		return "", false
	}
	return fmt.Sprint(manifest.Value(item)), true
}

// checkKeys refuses, as the API server does, an element that does not say which one it is about.
func (l *list) checkKeys(patch *yaml.Node) error {
	for i, item := range patch.Content {
		switch _, ok := l.keyOf(item); {
		case ok:
		case l.key == "":
			return fmt.Errorf("element %d must be a single value", i+1)
		default:
			return fmt.Errorf("element %d needs %q, by which this list is merged", i+1, l.key)
		}
	}
	return nil
}

func mergeList(old, patch *yaml.Node, f field) (*yaml.Node, error) {
	l := newList(old, f)
	if err := l.checkKeys(patch); err != nil {
		return nil, err
	}
	// Deletions come first, so that a patch can delete an element and add it anew.
	deletes := func(item *yaml.Node) bool { return manifest.Text(item, directiveKey) == "delete" }
	for _, item := range patch.Content {
		if deletes(item) {
			l.delete(item)
		}
	}
	items := slices.DeleteFunc(slices.Clone(patch.Content), deletes)
	// An item that only resembles an element must leave it to one that names it exactly.
	for _, item := range items {
		if e := l.exact(item); e != nil {
			e.taken = true
		}
	}
	for _, item := range items {
		e := cmp.Or(l.exact(item), l.similar(item))
		if e == nil {
			e = &element{index: -1}
			key, _ := l.keyOf(item)
			l.byKey[key] = append(l.byKey[key], e)
		}
		node, err := merge(e.node, item, f.element())
		if err != nil {
			return nil, err
		}
		e.node = node
		e.taken = true
		l.name(e)
	}
	return withContent(old, manifest.Sequence(), l.arrange()), nil
}

func (l *list) name(e *element) {
	if !e.named {
		e.named = true
		l.named = append(l.named, e)
	}
}

func (l *list) delete(item *yaml.Node) {
	key, _ := l.keyOf(item)
	for _, e := range l.byKey[key] {
		if l.agree(item, e.node) {
			e.node = nil
		}
	}
	l.byKey[key] = slices.DeleteFunc(l.byKey[key], func(e *element) bool { return e.node == nil })
}

// secondKeys are the fields that tell apart the elements with one merge key, and their defaults.
var secondKeys = map[string]struct{ name, fallback string }{
	"port":          {"protocol", "TCP"},
	"containerPort": {"protocol", "TCP"},
	"topologyKey":   {"whenUnsatisfiable", ""},
}

// secondKey returns "" in a list that has none.
func (l *list) secondKey(item *yaml.Node) string {
	second, ok := secondKeys[l.key]
	if text := manifest.Text(item, second.name); ok && text != "" {
		return text
	}
	return second.fallback
}

// agree reports whether a patch's item has an element's second key, or does not say.
func (l *list) agree(item, node *yaml.Node) bool {
	return manifest.Text(item, secondKeys[l.key].name) == "" || l.secondKey(item) == l.secondKey(node)
}

func (l *list) first(item *yaml.Node, fits func(*element) bool) *element {
	key, _ := l.keyOf(item)
	if i := slices.IndexFunc(l.byKey[key], fits); i >= 0 {
		return l.byKey[key][i]
	}
	return nil
}

func sameName(item, node *yaml.Node) bool {
	name := manifest.Text(item, "name")
	return name != "" && name == manifest.Text(node, "name")
}

// exact returns the element with both keys of a patch's item, or nil. A port's name can stand for its protocol.
func (l *list) exact(item *yaml.Node) *element {
	return cmp.Or(
		l.first(item, func(e *element) bool { return l.agree(item, e.node) && sameName(item, e.node) }),
		l.first(item, func(e *element) bool { return l.secondKey(item) == l.secondKey(e.node) }))
}

// similar returns the first element with an item's merge key, as kubectl does. But it
// returns nil where the item is another port, such as 53/UDP beside 53/TCP.
func (l *list) similar(item *yaml.Node) *element {
	// A Service's further port needs a name, so an item without one changes the protocol.
	canAdd := l.key == "containerPort" || l.key == "port" && manifest.Text(item, "name") != ""
	return l.first(item, func(e *element) bool {
		return !e.taken && (!canAdd || l.agree(item, e.node) || sameName(item, e.node))
	})
}

// arrange gives kubectl's order. The named elements come as in the patch, each
// behind the others that it was behind. The others keep their order.
func (l *list) arrange() (content []*yaml.Node) {
	next := 0
	keepUntil := func(end int) {
		for ; next < end; next++ {
			if e := l.old[next]; e.node != nil && !e.named {
				content = append(content, e.node)
			}
		}
	}
	for _, e := range l.named {
		keepUntil(e.index)
		content = append(content, e.node)
	}
	keepUntil(len(l.old))
	return content
}

// reorder follows a $setElementOrder.
func reorder(old, order *yaml.Node, f field) (*yaml.Node, error) {
	l := newList(old, f)
	if err := l.checkKeys(order); err != nil {
		return nil, err
	}
	for _, item := range order.Content {
		if e := l.first(item, func(e *element) bool { return !e.named && l.agree(item, e.node) }); e != nil {
			l.name(e)
		}
	}
	return withContent(old, nil, l.arrange()), nil
}

// removeValues follows a $deleteFromPrimitiveList.
func removeValues(old, values *yaml.Node) (*yaml.Node, error) {
	if slices.ContainsFunc(old.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
		return nil, errors.New("names a list whose elements are not single values")
	}
	l := newList(old, field{})
	if err := l.checkKeys(values); err != nil {
		return nil, err
	}
	for _, item := range values.Content {
		l.delete(item)
	}
	return withContent(old, nil, l.arrange()), nil
}
