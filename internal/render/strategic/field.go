package strategic

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme" //nolint:depguard // This is kubectl's table of types, and no client.
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// field is what Kubernetes' Go types say about a place in an object.
type field struct {
	// goType is nil where any value may stand.
	goType reflect.Type
	// merged is set for a list that is merged: by key, or by value if key is "".
	merged bool
	key    string
	// replaced is set for a mapping that is replaced whole.
	replaced bool
}

// builtIn is not scheme.Scheme, to which other packages add.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(s))
	return s
})

// custom is what is known of any other kind.
type custom struct {
	Metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
}

func fieldOf(o *manifest.Object) field {
	if t, ok := builtIn().AllKnownTypes()[schema.FromAPIVersionAndKind(o.APIVersion(), o.Kind())]; ok {
		return newField(t)
	}
	return newField(reflect.TypeFor[custom]())
}

func newField(t reflect.Type) field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[[]byte]():
		return field{goType: reflect.TypeFor[string]()}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return field{} // A quantity, a time or raw JSON does not look like its struct.
	}
	return field{goType: t}
}

func (f field) kind() reflect.Kind {
	if f.goType == nil {
		return reflect.Invalid
	}
	return f.goType.Kind()
}

func (f field) child(name string) field {
	if f.kind() == reflect.Map {
		return newField(f.goType.Elem())
	}
	if f.kind() != reflect.Struct {
		return field{}
	}
	inner, meta, err := strategicpatch.PatchMetaFromStruct{T: f.goType}.LookupPatchMetadataForStruct(name)
	if err != nil {
		return field{} // The cluster may be newer than these types.
	}
	child := newField(inner.(strategicpatch.PatchMetaFromStruct).T)
	child.merged = slices.Contains(meta.GetPatchStrategies(), "merge")
	child.replaced = slices.Contains(meta.GetPatchStrategies(), "replace")
	if child.merged {
		child.key = meta.GetPatchMergeKey()
	}
	return child
}

func (f field) element() field {
	if f.kind() != reflect.Slice {
		return field{}
	}
	return newField(f.goType.Elem())
}

// checkShape refuses a value that would take the place of another sort of value.
func (f field) checkShape(value *yaml.Node) error {
	want, words := yaml.ScalarNode, "must be a single value"
	if f.kind() == reflect.Struct || f.kind() == reflect.Map {
		want, words = yaml.MappingNode, "must be a mapping"
	} else if f.kind() == reflect.Slice {
		want, words = yaml.SequenceNode, "must be a list"
	}
	if f.goType == nil || manifest.IsNull(value) || value.Kind == want {
		return nil
	}
	return errors.New(words)
}

// scalar reads YAML 1.1, as kubectl does: a bare yes is true, unless only a string can stand there.
func (f field) scalar(node *yaml.Node) any {
	if node.Style == 0 && f.kind() != reflect.String {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false
		}
	}
	return manifest.Value(node)
}

// MergeKey returns the key by which a patch merges the list under some fields of o, or "".
func MergeKey(o *manifest.Object, fields []string) string {
	f := fieldOf(o)
	for _, name := range fields {
		if f.kind() == reflect.Slice {
			f = f.element()
		}
		f = f.child(name)
	}
	return f.key
}
