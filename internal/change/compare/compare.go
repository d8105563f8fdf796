package compare

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// comparison gathers the changes of one object.
type comparison struct {
	id      manifest.ID
	changes []Change
}

// side tells a value that is missing from one that is null.
type side struct {
	value   any
	present bool
}

func (c *comparison) compare(at place, a, b side) {
	switch {
	case !a.present:
		c.record(Add, at, nil, b.value)
	case !b.present:
		c.record(Remove, at, a.value, nil)
	case equal(a.value, b.value):
	case both[map[string]any](a, b):
		c.mappings(at, a.value.(map[string]any), b.value.(map[string]any))
	case both[[]any](a, b):
		c.lists(at, a.value.([]any), b.value.([]any))
	default:
		c.record(Modify, at, a.value, b.value)
	}
}

// equal is reflect.DeepEqual at a tenth of the cost.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		// Objects that come from one template share most of their mappings.
		return ok && (reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer() || maps.EqualFunc(a, b, equal))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case hidden:
		b, ok := b.(hidden)
		return ok && equal(a.value, b.value)
	}
	return a == b
}

func both[T any](a, b side) bool {
	_, first := a.value.(T)
	_, second := b.value.(T)
	return first && second
}

func (c *comparison) record(op Op, at place, before, after any) {
	c.changes = append(c.changes, Change{
		Op: op, Object: c.id, Field: at.path, Before: masked(before), After: masked(after),
		ImageTag: at.role == containerImage && sameRepository(before, after),
	})
}

func (c *comparison) mappings(at place, a, b map[string]any) {
	for _, key := range union(a, b) {
		c.compare(at.field(key), lookup(a, key), lookup(b, key))
	}
}

func (c *comparison) lists(at place, a, b []any) {
	old, oldNames := byName(a)
	next, nextNames := byName(b)
	if old == nil || next == nil {
		for i := range max(len(a), len(b)) {
			c.compare(at.item(strconv.Itoa(i)), index(a, i), index(b, i))
		}
		return
	}
	// Order has a meaning: init containers run in it, and variables expand in it.
	if !slices.Equal(among(oldNames, next), among(nextNames, old)) {
		c.record(Modify, at, oldNames, nextNames)
	}
	for _, name := range union(old, next) {
		c.compare(at.item("name="+Quoted(name)), lookup(old, name), lookup(next, name))
	}
}

// byName returns a list's items by their names, and the names in order. It
// returns nil unless each item has a name of its own.
func byName(list []any) (map[string]any, []any) {
	items := make(map[string]any, len(list))
	names := make([]any, len(list))
	for i, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || items[name] != nil {
			return nil, nil
		}
		items[name] = item
		names[i] = name
	}
	return items, names
}

// among returns those of the names that items has too.
func among(names []any, items map[string]any) []any {
	return slices.DeleteFunc(slices.Clone(names), func(name any) bool { return items[name.(string)] == nil })
}

func union(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func lookup(fields map[string]any, key string) side {
	value, ok := fields[key]
	return side{value, ok}
}

func index(list []any, i int) side {
	if i >= len(list) {
		return side{}
	}
	return side{list[i], true}
}

// place is a position in an object. Its role comes from the steps that led there
// and not from the path's text, which a key with dots could imitate.
type place struct {
	path string
	role role
}

type role int

const (
	containerList role = iota + 1
	container
	containerImage
)

func (p place) field(key string) place {
	var next place
	switch name := Quoted(key); {
	case name != key:
		next.path = p.path + "[" + name + "]"
	case p.path == "":
		next.path = key
	default:
		next.path = p.path + "." + key
	}
	switch {
	case key == "containers", key == "initContainers", key == "ephemeralContainers":
		next.role = containerList
	case key == "image" && p.role == container:
		next.role = containerImage
	}
	return next
}

func (p place) item(selector string) place {
	next := place{path: p.path + "[" + selector + "]"}
	if p.role == containerList {
		next.role = container
	}
	return next
}

// Quoted quotes a key or name unless it is a plain word.
func Quoted(s string) string {
	if s == "" || strings.ContainsFunc(s, breaksWord) {
		return strconv.Quote(s)
	}
	return s
}

func breaksWord(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
