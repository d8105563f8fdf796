package sitepatch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/strategic"
)

// value is manifest.Value as Kubernetes reads YAML: a bare yes is true.
func value(node *yaml.Node) any {
	switch {
	case manifest.IsNull(node):
		return nil
	case node.Kind == yaml.MappingNode:
		fields := map[string]any{}
		for key, field := range manifest.Fields(node) {
			fields[key.Value] = value(field)
		}
		return fields
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = value(item)
		}
		return items
	case node.Style == 0:
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false
		}
	}
	return manifest.Value(node)
}

// same compares JSON, in which 1.0 is 1.
func same(a, b any) bool {
	textA, errA := json.Marshal(a)
	textB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}

// merger compares the parts of one object. Fields lead to a part, through any lists.
type merger struct{ object *manifest.Object }

func below(fields []string, field string) []string { return append(slices.Clip(fields), field) }

// keyed is a list whose elements a key tells apart.
type keyed struct {
	names    []string
	elements map[string]any
}

func index(list []any, key string) (keyed, bool) {
	k := keyed{elements: map[string]any{}}
	for _, element := range list {
		fields, _ := element.(map[string]any)
		switch fields[key].(type) {
		case string, int64:
		default:
			return k, false
		}
		name := fmt.Sprint(fields[key])
		if k.elements[name] != nil {
			return k, false
		}
		k.names = append(k.names, name)
		k.elements[name] = element
	}
	return k, true
}

// key returns what tells the elements of both values apart, if they are such lists.
func (m merger) key(was, is any, fields []string) (key string, before, after keyed) {
	wasList, wasOK := was.([]any)
	isList, isOK := is.([]any)
	if wasOK && isOK {
		for _, key := range []string{strategic.MergeKey(m.object, fields), "name"} {
			before, okBefore := index(wasList, key)
			if after, okAfter := index(isList, key); key != "" && okBefore && okAfter {
				return key, before, after
			}
		}
	}
	return "", keyed{}, keyed{}
}

// patch returns the strategic merge between two values that differ. It fails
// rather than replace a list whose elements have names.
func (m merger) patch(was, is any, fields []string) (_ any, ok bool) {
	if key, before, after := m.key(was, is, fields); key != "" {
		if key != strategic.MergeKey(m.object, fields) {
			return nil, false
		}
		return m.patchList(key, before, after, fields)
	}
	wasMap, wasOK := was.(map[string]any)
	isMap, isOK := is.(map[string]any)
	if !wasOK || !isOK {
		return is, true
	}
	partial := map[string]any{}
	for field := range wasMap {
		if _, kept := isMap[field]; !kept {
			partial[field] = nil
		}
	}
	for field, v := range isMap {
		if old, had := wasMap[field]; !had || !same(old, v) {
			partial[field], ok = m.patch(old, v, below(fields, field))
			if !ok {
				return nil, false
			}
		}
	}
	return partial, true
}

func (m merger) patchList(key string, before, after keyed, fields []string) (any, bool) {
	list := []any{}
	for _, name := range after.names {
		if is, _ := after.elements[name].(map[string]any); !same(before.elements[name], is) {
			partial, ok := m.patch(before.elements[name], is, fields)
			element, _ := partial.(map[string]any)
			if !ok {
				return nil, false
			}
			element[key] = is[key]
			list = append(list, element)
		}
	}
	for _, name := range before.names {
		if was, _ := before.elements[name].(map[string]any); after.elements[name] == nil {
			list = append(list, map[string]any{key: was[key], "$patch": "delete"})
		}
	}
	return list, true
}

var escaper = strings.NewReplacer("~", "~0", "/", "~1")

func step(path, key, name string) string { return path + "/" + escaper.Replace("["+key+"="+name+"]") }

// operations returns the JSON operations between two values that differ. They name
// an element by its key, and use an index only to put it in its place.
func (m merger) operations(was, is any, path string, fields []string) (ops []any) {
	if key, before, after := m.key(was, is, fields); key != "" {
		return m.listOperations(key, before, after, path, fields)
	}
	wasMap, wasOK := was.(map[string]any)
	isMap, isOK := is.(map[string]any)
	if !wasOK || !isOK {
		return []any{map[string]any{"op": "add", "path": path, "value": is}}
	}
	for _, field := range slices.Sorted(maps.Keys(wasMap)) {
		if _, kept := isMap[field]; !kept {
			ops = append(ops, map[string]any{"op": "remove", "path": path + "/" + escaper.Replace(field)})
		}
	}
	for _, field := range slices.Sorted(maps.Keys(isMap)) {
		if old, had := wasMap[field]; !had || !same(old, isMap[field]) {
			ops = append(ops, m.operations(old, isMap[field], path+"/"+escaper.Replace(field), below(fields, field))...)
		}
	}
	return ops
}

func (m merger) listOperations(key string, before, after keyed, path string, fields []string) (ops []any) {
	var order []string
	for _, name := range before.names {
		if after.elements[name] == nil {
			ops = append(ops, map[string]any{"op": "remove", "path": step(path, key, name)})
		} else {
			order = append(order, name)
		}
	}
	for _, name := range after.names {
		if before.elements[name] == nil {
			order = append(order, name)
		}
		if !same(before.elements[name], after.elements[name]) {
			ops = append(ops, m.operations(before.elements[name], after.elements[name], step(path, key, name), fields)...)
		}
	}
	for i, name := range after.names {
		if at := slices.Index(order, name); at != i {
			order = slices.Insert(slices.Delete(order, at, at+1), i, name)
			ops = append(ops, map[string]any{"op": "move", "from": step(path, key, name), "path": path + "/" + strconv.Itoa(i)})
		}
	}
	return ops
}

// sets returns the paths that a patch gives a value, and whether it does no more.
func (m merger) sets(patch any) (paths []string, only bool) {
	only = true
	if ops, ok := patch.([]any); ok {
		for _, op := range ops {
			fields, _ := op.(map[string]any)
			// Adding at an index inserts, and an element's place depends on when it came.
			path, _ := fields["path"].(string)
			last := path[strings.LastIndex(path, "/")+1:]
			namesElement := strings.Trim(last, "-0123456789") == "" || strings.HasPrefix(last, "[")
			if fields["op"] == "add" && !namesElement {
				paths = append(paths, path)
			} else {
				only = false
			}
		}
		return paths, only
	}
	var walk func(v any, path string, fields []string)
	walk = func(v any, path string, fields []string) {
		switch v := v.(type) {
		case nil:
			only = false
		case map[string]any:
			only = only && len(v) > 0 && v["$patch"] == nil
			for field, inner := range v {
				walk(inner, path+"/"+escaper.Replace(field), below(fields, field))
			}
		case []any:
			key := strategic.MergeKey(m.object, fields)
			if list, ok := index(v, key); key != "" && ok && len(v) > 0 {
				for name, element := range list.elements {
					walk(element, step(path, key, name), fields)
				}
			} else {
				// A list of plain values may be merged, as finalizers are.
				only = only && key == "" && !slices.Contains(fields, "finalizers")
				paths = append(paths, path)
			}
		default:
			paths = append(paths, path)
		}
	}
	walk(patch, "", nil)
	return paths, only
}
