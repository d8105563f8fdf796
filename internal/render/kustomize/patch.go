package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/strategic"
)

// Patch applies one entry of `patches`. The result has each object at its index
// in objects, and nil for one that was deleted. Added ones follow. Target may be nil.
func Patch(objects []*manifest.Object, text string, target *Target) ([]*manifest.Object, error) {
	documents, err := parseDocuments("patch", text)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, errors.New("the patch is empty")
	case len(documents) > 1 && target != nil:
		return nil, errors.New("a patch with a target must be one document")
	}
	objects = slices.Clone(objects)
	for _, document := range documents {
		if IsAddition(document) {
			if objects, err = add(objects, document, target); err != nil {
				return nil, err
			}
			continue
		}
		patch, err := compilePatch(document)
		if err != nil {
			return nil, err
		}
		matches, err := match(objects, document, target)
		if err != nil {
			return nil, err
		}
		for _, i := range matches {
			o := objects[i]
			if objects[i], err = patchObject(o, patch); err != nil {
				return nil, fmt.Errorf("%s (%s): %w", o.ID(), o.Position(), err)
			}
		}
	}
	return objects, nil
}

var separator = regexp.MustCompile(`(?m)^---(?:[ \t\r]|$)`)

// parseDocuments returns the documents that are not empty.
func parseDocuments(name, text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	lines := 0
	for _, part := range separator.Split(text, -1) {
		node, err := manifest.ParseValue(name, part)
		if err != nil {
			// Parse again behind blank lines, so that the error counts lines from the start of the text.
			if _, located := manifest.ParseValue(name, strings.Repeat("\n", lines)+part); located != nil {
				return nil, located
			}
			return nil, err
		}
		lines += strings.Count(part, "\n")
		if !manifest.IsNull(node) {
			documents = append(documents, node)
		}
	}
	return documents, nil
}

// patchFunc returns an object's new node, or nil to delete it.
type patchFunc func(*manifest.Object) (*yaml.Node, error)

func compilePatch(document *yaml.Node) (patchFunc, error) {
	switch document.Kind {
	case yaml.MappingNode:
		return func(o *manifest.Object) (*yaml.Node, error) { return strategic.Merge(o, document) }, nil
	case yaml.SequenceNode:
		operations, err := readOperations(document)
		if err != nil {
			return nil, errors.New("each operation must be a mapping with op and path")
		}
		return func(o *manifest.Object) (*yaml.Node, error) { return applyOperations(o, operations) }, nil
	}
	return nil, errors.New("a patch must be part of an object, or a list of JSON operations")
}

// readOperations reads YAML 1.1, as kustomize does here: a bare yes is true.
func readOperations(document *yaml.Node) (operations jsonpatch.Patch, _ error) {
	text, err := yaml.Marshal(document)
	if err == nil {
		text, err = kubeyaml.YAMLToJSON(text)
	}
	if err == nil {
		err = json.Unmarshal(text, &operations)
	}
	return operations, err
}

func patchObject(o *manifest.Object, patch patchFunc) (*manifest.Object, error) {
	node, err := patch(o)
	if err != nil || node == nil {
		return nil, err
	}
	if err := manifest.CheckShape(node); err != nil {
		return nil, err
	}
	if err := manifest.CheckSize(node); err != nil {
		return nil, err
	}
	return o.With(node), nil
}

// applyOperations uses the library under kustomize's filter. The filter itself
// would round large integers and rewrite dates that the patch does not touch.
func applyOperations(o *manifest.Object, operations jsonpatch.Patch) (*yaml.Node, error) {
	text, err := json.Marshal(manifest.Value(o.Node))
	if err != nil {
		return nil, err
	}
	// During a build, kustomize gives every object annotations, so patches assume that the mapping exists.
	addedMapping := manifest.IsNull(manifest.Get(o.Node, "metadata", "annotations"))
	if addedMapping {
		if text, err = jsonpatch.MergePatch(text, []byte(`{"metadata":{"annotations":{}}}`)); err != nil {
			return nil, err
		}
	}
	for i := range operations {
		if text, err = applyKeyed(operations[i], text); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i+1, err)
		}
		if len(text) > manifest.MaxBytes {
			return nil, fmt.Errorf("operation %d: the object is larger than %d MiB", i+1, manifest.MaxBytes>>20)
		}
	}
	var value map[string]any
	if err := kubejson.Unmarshal(text, &value); err != nil {
		return nil, errors.New("the result is not an object")
	}
	metadata, _ := value["metadata"].(map[string]any)
	if annotations, ok := metadata["annotations"].(map[string]any); ok && addedMapping && len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	node, err := manifest.FromValue(value)
	if err != nil {
		return nil, err
	}
	return manifest.Restore(o.Node, node), nil
}
