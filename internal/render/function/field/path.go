// Package field finds and edits the fields of shared, immutable objects.
//
// It reads kustomize's field specs, but does without its filters: they work in
// place, so each site would have to copy every object whole.
package field

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Edit returns a field's new value, or old to leave it. Old is missing or null
// only on a path that creates its field.
type Edit func(old *yaml.Node) (*yaml.Node, error)

// Path leads through mappings, and through every element of a list on the way.
type Path []step

type step struct {
	key    string
	create bool
}

// Existing returns a path such as "spec/containers/image" to a field that is
// edited only where it is set. `\/` is a slash within a key.
func Existing(text string) Path {
	var path Path
	for _, key := range utils.PathSplitter(text, "/") {
		path = append(path, step{key: strings.TrimSuffix(key, "[]")})
	}
	return path
}

// Created returns a path that makes its field. Lists, marked "key[]", are never
// made.
func Created(text string) Path {
	path := Existing(text)
	for i, key := range utils.PathSplitter(text, "/") {
		path[i].create = key == path[i].key
	}
	return path
}

// Then returns the path that goes on along next.
func (p Path) Then(next Path) Path { return slices.Concat(p, next) }

// Apply returns node with the path's fields edited.
func (p Path) Apply(node *yaml.Node, edit Edit) (*yaml.Node, error) {
	switch {
	case node != nil && node.Kind == yaml.SequenceNode:
		return EachItem(node, func(_ int, item *yaml.Node) (*yaml.Node, error) { return p.Apply(item, edit) })
	case len(p) == 0:
		return edit(node)
	case !manifest.IsNull(node) && node.Kind != yaml.MappingNode && p[0].create:
		return nil, errNotMapping
	}
	old := manifest.Get(node, p[0].key)
	if manifest.IsNull(old) && !p[0].create {
		return node, nil
	}
	value, err := p[1:].Apply(old, edit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p[0].key, err)
	}
	if value == old {
		return node, nil
	}
	return manifest.Set(node, value, p[0].key), nil
}

var errNotMapping = errors.New("must be a mapping")

// ApplyAll applies an edit along several paths.
func ApplyAll(paths []Path, node *yaml.Node, edit Edit) (_ *yaml.Node, err error) {
	for _, path := range paths {
		if node, err = path.Apply(node, edit); err != nil {
			return nil, err
		}
	}
	return node, nil
}

// EachItem returns a list with its elements edited.
func EachItem(list *yaml.Node, edit func(i int, item *yaml.Node) (*yaml.Node, error)) (*yaml.Node, error) {
	var content []*yaml.Node
	for i, item := range list.Content {
		edited, err := edit(i, item)
		if err != nil {
			return nil, err
		}
		if edited != item {
			if content == nil {
				content = slices.Clone(list.Content)
			}
			content[i] = edited
		}
	}
	if content == nil {
		return list, nil
	}
	return manifest.WithContent(list, content), nil
}

// Merge returns the edit that puts entries into a mapping of strings.
func Merge(entries map[string]string) Edit { return merge(entries, true) }

// Update is Merge for only those keys that the mapping has.
func Update(entries map[string]string) Edit { return merge(entries, false) }

func merge(entries map[string]string, add bool) Edit {
	keys := slices.Sorted(maps.Keys(entries))
	return func(node *yaml.Node) (*yaml.Node, error) {
		if !manifest.IsNull(node) && node.Kind != yaml.MappingNode {
			return nil, errNotMapping
		}
		for _, key := range keys {
			if add || manifest.Get(node, key) != nil {
				node = manifest.SetText(node, entries[key], key)
			}
		}
		return node, nil
	}
}

// Text returns the edit that changes a string. A missing one is "".
func Text(change func(old string) string) Edit {
	return func(old *yaml.Node) (*yaml.Node, error) {
		if old != nil && old.Kind != yaml.ScalarNode {
			return nil, errors.New("must be a string")
		}
		if text := change(manifest.Text(old)); text != manifest.Text(old) {
			return manifest.SetText(old, text), nil
		}
		return old, nil
	}
}

// PodTemplate returns where a kind of workload keeps its pod's metadata and spec.
func PodTemplate(kind string) (path string, ok bool) {
	switch kind {
	case "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "ReplicationController", "Job":
		return "spec/template", true
	case "CronJob":
		return "spec/jobTemplate/spec/template", true
	}
	return "", false
}

// PodSpecs are the places of a pod's spec in Kubernetes' kinds, and in the
// custom ones that are modelled on them.
var PodSpecs = []Path{
	Existing("spec"), Existing("template/spec"), Existing("spec/template/spec"), Existing("spec/jobTemplate/spec/template/spec"),
}
