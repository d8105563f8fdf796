package function

import (
	"math"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// The annotations by which functions see and choose an object's file, each with
// its older spelling.
//
//nolint:staticcheck // functions still use the older ones
var (
	pathKeys  = []string{kioutil.PathAnnotation, kioutil.LegacyPathAnnotation}
	indexKeys = []string{kioutil.IndexAnnotation, kioutil.LegacyIndexAnnotation}
	placeKeys = slices.Concat(pathKeys, indexKeys, []string{kioutil.IdAnnotation})
)

// WithPlace returns an object as an item of a ResourceList, annotated with its
// file and with its position id among the items.
func WithPlace(o *manifest.Object, id int) *yaml.Node {
	annotations := manifest.SetText(manifest.Get(o.Node, "metadata", "annotations"), strconv.Itoa(id), kioutil.IdAnnotation)
	for i := range pathKeys {
		annotations = manifest.SetText(annotations, o.Path, pathKeys[i])
		annotations = manifest.SetText(annotations, strconv.Itoa(o.Index), indexKeys[i])
	}
	return manifest.Set(o.Node, annotations, "metadata", "annotations")
}

// Input returns the object that a function's output item was made from, or an
// empty one.
func Input(inputs []*manifest.Object, item *yaml.Node) *manifest.Object {
	id, err := strconv.Atoi(manifest.Text(item, "metadata", "annotations", kioutil.IdAnnotation))
	if err == nil && id >= 0 && id < len(inputs) {
		return inputs[id]
	}
	return &manifest.Object{Index: math.MaxInt}
}

// Restore gives an item its comments and layout back, and the place that its
// annotations ask for.
func Restore(input *manifest.Object, node *yaml.Node) *manifest.Object {
	o := *input
	annotations := manifest.Get(node, "metadata", "annotations")
	for i := range pathKeys {
		if path := manifest.Text(annotations, pathKeys[i]); path != "" && path != input.Path {
			o.Path = path
		}
		if index, err := strconv.Atoi(manifest.Text(annotations, indexKeys[i])); err == nil && index != input.Index {
			o.Index = index
		}
	}
	node = manifest.WithoutAnnotations(node, func(key string) bool { return slices.Contains(placeKeys, key) })
	// An empty or null annotations field comes back as the author wrote it.
	if old := manifest.Get(input.Node, "metadata", "annotations"); old != nil && len(old.Content) == 0 &&
		manifest.Get(node, "metadata", "annotations") == nil {
		node = manifest.Set(node, old, "metadata", "annotations")
	}
	o.Node = manifest.Restore(input.Node, node)
	return &o
}

// ForgetLines keeps the lines of text that a function has parsed from being
// blamed on a file. It changes the node, which must not be shared yet.
func ForgetLines(node *yaml.Node) {
	node.Line = 0
	for _, child := range node.Content {
		ForgetLines(child)
	}
}
