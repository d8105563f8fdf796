package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// This file holds what patches can do beyond kustomize's: add an object, and name
// a list's element by a key. Kustomize gives neither form a meaning.

// addedFile holds the objects that patches add.
const addedFile = "added.yaml"

// IsAddition reports whether a patch is a whole object to add.
func IsAddition(document *yaml.Node) bool { return manifest.Text(document, "$patch") == "add" }

func add(objects []*manifest.Object, document *yaml.Node, target *Target) ([]*manifest.Object, error) {
	if target != nil {
		return nil, errors.New("a patch that adds an object takes no target")
	}
	node := manifest.Without(document, func(key string) bool { return key == "$patch" })
	if err := manifest.CheckShape(node); err != nil {
		return nil, err
	}
	added := &manifest.Object{Node: node, Package: ".", Path: addedFile, Index: len(objects)}
	if found := indexes(objects, func(o *manifest.Object) bool { return o.ID().Key() == added.ID().Key() }); len(found) > 0 {
		return nil, fmt.Errorf("cannot add %s, which is also defined at %s", added.ID(), objects[found[0]].Position())
	}
	return append(objects, added), nil
}

var (
	keyedStep = regexp.MustCompile(`(?s)^\[([^=]+)=(.*)\]$`)
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// applyKeyed applies an operation whose paths may have steps such as [name=web].
// At the end of a path, add sets that element or appends it, and remove passes
// over one that is gone.
func applyKeyed(operation jsonpatch.Operation, text []byte) ([]byte, error) {
	operation = maps.Clone(operation)
	for _, field := range []string{"from", "path"} {
		var pointer string
		if raw := operation[field]; raw == nil || json.Unmarshal(*raw, &pointer) != nil || !strings.Contains(pointer, "/[") {
			continue
		}
		steps := strings.Split(pointer, "/")
		last := steps[len(steps)-1]
		missing, err := resolve(steps, text)
		atEnd := field == "path" && missing == len(steps)-1
		switch {
		case err != nil:
			return nil, err
		case atEnd && operation.Kind() == "remove":
			return text, nil
		case atEnd && operation.Kind() == "add":
			steps[missing] = "-"
		case missing > 0:
			return nil, fmt.Errorf("%s: the list has no element %s", pointer, steps[missing])
		case field == "path" && operation.Kind() == "add" && steps[len(steps)-1] != last:
			operation["op"] = new(json.RawMessage(`"replace"`))
		}
		resolved, _ := json.Marshal(strings.Join(steps, "/"))
		operation[field] = new(json.RawMessage(resolved))
	}
	return jsonpatch.Patch{operation}.Apply(text)
}

// resolve turns keyed steps into indexes. It returns the position of the first
// that names no element, or 0.
func resolve(steps []string, text []byte) (missing int, _ error) {
	var at any
	if err := kubejson.Unmarshal(text, &at); err != nil {
		return 0, err
	}
	for i := 1; i < len(steps); i++ {
		step := unescaper.Replace(steps[i])
		list, isList := at.([]any)
		if !isList {
			fields, _ := at.(map[string]any)
			at = fields[step]
			continue
		}
		index := -1
		if n, err := strconv.Atoi(step); err == nil {
			index = n
		}
		if parts := keyedStep.FindStringSubmatch(step); parts != nil {
			matches := func(element any) bool {
				fields, _ := element.(map[string]any)
				return fields[parts[1]] != nil && fmt.Sprint(fields[parts[1]]) == parts[2]
			}
			index = slices.IndexFunc(list, matches)
			if index < 0 {
				return i, nil
			} else if slices.ContainsFunc(list[index+1:], matches) {
				return 0, fmt.Errorf("the list has more than one element %s", steps[i])
			}
			steps[i] = strconv.Itoa(index)
		} else if index < 0 || index >= len(list) {
			break // The operation itself says what is wrong.
		}
		at = list[index]
	}
	return 0, nil
}
