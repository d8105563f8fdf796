// Package strategic applies a strategic-merge patch as `kubectl patch` does, and a
// JSON merge patch to a kind that is not Kubernetes' own.
//
// kubectl's library works on plain data, which has no comments, and takes 53/UDP for
// 53/TCP. So this package edits YAML nodes, and a property test holds it to that library.
package strategic

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// The keys by which a patch gives directions.
const (
	directiveKey = "$patch"
	retainKey    = "$retainKeys"
	orderPrefix  = "$setElementOrder/"
	removePrefix = "$deleteFromPrimitiveList/"
)

// Merge returns o's patched node, or nil if the patch deletes o. What the patch does
// not name is shared with o. No error quotes a value.
func Merge(o *manifest.Object, patch *yaml.Node) (*yaml.Node, error) {
	// As in kustomize, a patch never changes which object this is.
	if metadata := manifest.Get(patch, "metadata"); !manifest.IsNull(metadata) {
		if metadata.Kind != yaml.MappingNode {
			return nil, errors.New("metadata: must be a mapping")
		}
		metadata = manifest.Without(metadata, func(key string) bool { return key == "name" || key == "namespace" })
		patch = manifest.Set(patch, metadata, "metadata")
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		if text := manifest.Text(o.Node, path...); text != "" {
			patch = manifest.Set(patch, manifest.String(text), path...)
		}
	}
	return merge(o.Node, patch, fieldOf(o))
}

// merge returns nil to remove the field. old is nil for a field that is not there yet.
func merge(old, patch *yaml.Node, f field) (*yaml.Node, error) {
	directive, patch, err := cutDirective(patch)
	if err != nil || manifest.IsNull(patch) || directive == "delete" {
		return nil, err
	}
	if err := f.checkShape(patch); err != nil {
		return nil, err
	}
	if old != nil && old.Kind != patch.Kind {
		old = nil
	}
	var whole *yaml.Node
	switch {
	case directive == "replace":
		whole, err = literal(patch, f)
	case patch.Kind == yaml.MappingNode && f.replaced:
		whole, err = mergeFields(nil, patch, f)
	case patch.Kind == yaml.MappingNode:
		return mergeFields(old, patch, f)
	case patch.Kind == yaml.SequenceNode && f.merged:
		return mergeList(old, patch, f)
	case directive == "merge":
		return nil, errNotMerged
	default:
		whole, err = literal(patch, f)
	}
	if err != nil {
		return nil, err
	}
	return manifest.Replace(old, whole), nil
}

// cutDirective separates a mapping from its $patch. A list's is an element with no other key.
func cutDirective(patch *yaml.Node) (directive string, rest *yaml.Node, _ error) {
	holder := patch
	rest = manifest.Without(patch, func(key string) bool { return key == directiveKey })
	isDirective := func(item *yaml.Node) bool { return manifest.Get(item, directiveKey) != nil && len(item.Content) == 2 }
	if i := slices.IndexFunc(manifest.Items(patch), isDirective); i >= 0 {
		holder = patch.Content[i]
		rest = manifest.Sequence(slices.Delete(slices.Clone(patch.Content), i, i+1)...)
	}
	directive = manifest.Text(holder, directiveKey)
	if rest != patch && !slices.Contains([]string{"merge", "replace", "delete"}, directive) {
		return "", nil, errors.New("$patch must be merge, replace or delete")
	}
	if directive == "delete" && len(manifest.Items(rest)) > 0 {
		return "", nil, errors.New("an element with only $patch: delete would delete the whole list: say which element it deletes")
	}
	return directive, rest, nil
}

func mergeFields(old, patch *yaml.Node, f field) (*yaml.Node, error) {
	values := fieldsOf(old)
	changes := fieldsOf(patch)
	names := slices.Sorted(maps.Keys(changes))
	for _, name := range names {
		if isDirection(name) {
			continue
		}
		value, err := merge(values[name], changes[name], f.child(name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values[name] = value
	}
	for _, name := range names {
		if !isDirection(name) {
			continue
		}
		if err := direct(values, name, changes, f); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	var content []*yaml.Node
	for key := range manifest.Fields(old) {
		if value := values[key.Value]; value != nil {
			content = append(content, key, value)
		}
		delete(values, key.Value)
	}
	for _, name := range names {
		if value := values[name]; value != nil {
			content = append(content, manifest.String(name), value)
		}
	}
	return withContent(old, manifest.Mapping(), content), nil
}

func isDirection(key string) bool {
	return key == directiveKey || key == retainKey || strings.HasPrefix(key, orderPrefix) || strings.HasPrefix(key, removePrefix)
}

// direct changes a mapping's values as one direction among a patch's changes says.
func direct(values map[string]*yaml.Node, direction string, changes map[string]*yaml.Node, f field) (err error) {
	list := changes[direction]
	if list.Kind != yaml.SequenceNode {
		return errors.New("must be a list")
	}
	if direction == retainKey {
		return retain(values, list, changes)
	}
	prefix, name, _ := strings.Cut(direction, "/")
	switch {
	case manifest.IsNull(values[name]):
	case values[name].Kind != yaml.SequenceNode:
		return errors.New("names a field that is no list")
	case prefix+"/" == orderPrefix:
		values[name], err = reorder(values[name], list, f.child(name))
	default:
		values[name], err = removeValues(values[name], list)
	}
	return err
}

func retain(values map[string]*yaml.Node, names *yaml.Node, changes map[string]*yaml.Node) error {
	kept := map[string]bool{}
	for _, name := range names.Content {
		kept[name.Value] = true
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if kept[name] {
			continue
		}
		if !manifest.IsNull(changes[name]) {
			return fmt.Errorf("must list %s, which the patch sets", name)
		}
		delete(values, name)
	}
	return nil
}

// literal returns a part of a patch that is taken whole, with its nulls.
func literal(patch *yaml.Node, f field) (*yaml.Node, error) {
	if err := f.checkShape(patch); err != nil {
		return nil, err
	}
	if patch.Kind == yaml.ScalarNode {
		return manifest.FromValue(f.scalar(patch))
	}
	directive, patch, err := cutDirective(patch)
	if err != nil {
		return nil, err
	}
	if directive != "" && directive != "replace" {
		return nil, errNotMerged
	}
	var content []*yaml.Node
	for i, item := range manifest.Items(patch) {
		value, err := literal(item, f.element())
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", i+1, err)
		}
		content = append(content, value)
	}
	if patch.Kind == yaml.SequenceNode {
		return manifest.Sequence(content...), nil
	}
	fields := fieldsOf(patch)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if isDirection(name) {
			return nil, fmt.Errorf("%s: %w", name, errNotMerged)
		}
		value, err := literal(fields[name], f.child(name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		content = append(content, manifest.String(name), value)
	}
	return manifest.Mapping(content...), nil
}

var errNotMerged = errors.New("this value is replaced whole, so nothing in it can be merged or deleted: " +
	"give all of it, or use a list of JSON operations")

func fieldsOf(node *yaml.Node) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for key, value := range manifest.Fields(node) {
		fields[key.Value] = value
	}
	return fields
}

// withContent returns old itself if it has that content already, and fills empty if old is nil.
func withContent(old, empty *yaml.Node, content []*yaml.Node) *yaml.Node {
	switch {
	case old == nil:
		return manifest.WithContent(empty, content)
	case slices.Equal(old.Content, content):
		return old
	}
	return manifest.WithContent(old, content)
}
