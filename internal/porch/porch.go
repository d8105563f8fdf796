// Package porch converts Porch's objects into Sluice's, and says what it cannot
// carry over.
package porch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const group = "config.porch.kpt.dev"

// Porch's kinds, in the versions that it serves.
var (
	RepositoryKind = schema.GroupVersionKind{Group: group, Version: "v1alpha1", Kind: "Repository"}
	VariantKind    = schema.GroupVersionKind{Group: group, Version: "v1alpha1", Kind: "PackageVariant"}
	SetKind        = schema.GroupVersionKind{Group: group, Version: "v1alpha2", Kind: "PackageVariantSet"}
	// RevisionKind has no counterpart. It says which version a workspace became.
	RevisionKind = schema.GroupVersionKind{Group: "porch.kpt.dev", Version: "v1alpha1", Kind: "PackageRevision"}
)

// Kinds are those that are converted, in the order in which to apply the results.
var Kinds = []schema.GroupVersionKind{RepositoryKind, SetKind, VariantKind}

// Converts reports whether a kind is among Kinds, in any version.
func Converts(kind schema.GroupKind) bool {
	return slices.ContainsFunc(Kinds, func(k schema.GroupVersionKind) bool { return k.GroupKind() == kind })
}

// Note names what was not carried over, or works otherwise in Sluice.
type Note struct {
	// Field is a path in Porch's object, or "" for all of it.
	Field   string
	Message string
}

func (n Note) String() string {
	if n.Field == "" {
		return n.Message
	}
	return n.Field + ": " + n.Message
}

// Result is what became of one object.
type Result struct {
	// Object is nil if Err is set, or if Sluice needs none, which a note then says.
	Object map[string]any
	Notes  []Note
	// Err says why the object cannot be converted.
	Err error
}

// Options describe the Sluice that will run the results. What is left out is
// not checked.
type Options struct {
	// CheckImage fails for a function that is not built in.
	CheckImage func(image string) error
	// CheckSet fails for a set that does not compile.
	CheckSet func(*v1alpha1.PackageVariantSet) error
	// InputKinds are those that a manager may select by default, as Kind.group.
	InputKinds []string
	// Whole says that the objects should include every Repository that they name.
	Whole bool
}

// Convert returns a Result for each object, in order.
func Convert(objects []*unstructured.Unstructured, options Options) []Result {
	all := newInventory(objects)
	results := make([]Result, len(objects))
	for i, o := range objects {
		c := &converter{Options: options, all: all, source: o}
		if converted := c.convert(); c.err == nil && converted != nil {
			results[i].Object, c.err = runtime.DefaultUnstructuredConverter.ToUnstructured(converted)
		}
		results[i].Err = c.err
		if c.err == nil {
			results[i].Notes = c.notes
		}
	}
	return results
}

// converter converts one object, and keeps its first error.
type converter struct {
	Options
	all    *inventory
	source *unstructured.Unstructured
	notes  []Note
	err    error
}

func (c *converter) note(field, format string, args ...any) {
	c.notes = append(c.notes, Note{field, fmt.Sprintf(format, args...)})
}

func (c *converter) fail(field, format string, args ...any) {
	if c.err == nil {
		c.err = errors.New(Note{field, fmt.Sprintf(format, args...)}.String())
	}
}

func (c *converter) require(field, value string) {
	if value == "" {
		c.fail(field, "is missing")
	}
}

// limit holds a list or map within the bound of Sluice's CRD.
func (c *converter) limit(field string, entries, most int) {
	if entries > most {
		c.fail(field, "has %d entries, and Sluice takes %d", entries, most)
	}
}

// convert returns a pointer to one of Sluice's objects, or nil.
func (c *converter) convert() any {
	kind := c.source.GroupVersionKind()
	switch {
	case kind.GroupKind() == RevisionKind.GroupKind():
		c.packageRevision()
	case !Converts(kind.GroupKind()):
		c.note("", "left out: only Porch's Repositories, PackageVariants and PackageVariantSets are converted")
	case !c.wanted():
	case kind == RepositoryKind:
		return c.repository()
	case kind == VariantKind:
		return c.variant()
	case kind == SetKind:
		return c.set()
	default:
		c.fail("apiVersion", "Porch does not serve this kind as %s: write it in the version that Porch serves", kind.Version)
	}
	return nil
}

// wanted reports whether Sluice needs a counterpart of the object.
func (c *converter) wanted() bool {
	set := owningSet(c.source)
	switch first := c.all.objects[keyOf(c.source)]; {
	case isLocalConfig(c.source):
		c.note("", "left out: it is local config, which Porch never ran")
	case c.source.GetDeletionTimestamp() != nil:
		c.note("", "left out: it is being deleted")
	case c.source.GetName() == "":
		c.fail("metadata.name", "is missing")
	case first != c.source && reflect.DeepEqual(first.Object, c.source.Object):
		c.note("", "left out: it was given twice")
	case first != c.source:
		c.fail("metadata.name", "an earlier object has the same name: rename one, or import them apart")
	case set != "" && c.find(SetKind, set) != nil:
		c.note("", "left out: the PackageVariantSet %q makes its Hydration", set)
	default:
		return true
	}
	return false
}

// object is one of Porch's, as it is read.
type object[Spec any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            Spec              `json:"spec"`
	Status          any               `json:"status"`
}

// maxUnknown is how many unknown fields the decoder names.
const maxUnknown = 100

// decode reads the source, and notes every field that Spec lacks.
func decode[Spec any](c *converter) (o object[Spec]) {
	data, err := json.Marshal(c.source.Object)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(data, &o, strictjson.DisallowUnknownFields)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		got := cmp.Or(map[string]string{"array": "list", "object": "map", "bool": "boolean"}[wrong.Value], wrong.Value)
		c.fail(wrong.Field, "has a %s in place of a %s", got, typeName(wrong.Type))
	} else if err != nil {
		c.fail("", "%v", err)
	}
	if len(unknown) >= maxUnknown {
		c.fail("", "has %d or more unknown fields", maxUnknown)
	}
	for _, err := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			c.note(field.FieldPath(), "dropped: unknown field")
		}
	}
	return o
}

func typeName(t reflect.Type) string {
	return cmp.Or(map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Slice: "list", reflect.Map: "map", reflect.Struct: "map",
	}[t.Kind()], "number")
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

// Unstructured returns an object of a file as Convert takes it.
func Unstructured(o *manifest.Object) *unstructured.Unstructured {
	content, _ := manifest.Value(o.Node).(map[string]any) // An object is a mapping.
	return &unstructured.Unstructured{Object: content}
}
