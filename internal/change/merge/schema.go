package merge

import (
	"reflect"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// builtIn has the groups with lists whose merge key is not their name. Their Go
// types declare the keys. kyaml's OpenAPI repeats them, but is old, slow to
// load, and replaced for the whole process while an overlay builds.
var builtIn = sync.OnceValue(func() map[kubeschema.GroupVersionKind]reflect.Type {
	scheme := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme} {
		_ = add(scheme) // fails only for a type that is registered already
	}
	return scheme.AllKnownTypes()
})

// listKey is a field that tells a list's items apart, and its default.
type listKey struct{ name, fallback string }

// secondKeys are those for which a type's tag has no room.
var secondKeys = map[string]listKey{
	"containerPort": {"protocol", "TCP"},
	"port":          {"protocol", "TCP"},
	"topologyKey":   {name: "whenUnsatisfiable"},
}

// schema is what a Go type and a CRD say of a value. Either may be missing.
type schema struct {
	goType reflect.Type
	tag    reflect.StructTag
	crd    *yaml.Node
}

// crds maps a group and kind to its CRD's spec.
type crds map[manifest.ID]*yaml.Node

// findCRDs prefers upstream's, which the result will be held to.
func findCRDs(folders trio[*folder]) crds {
	found := crds{}
	for _, s := range []side{inBase, inLocal, inUpstream} {
		for _, d := range folders[s].all() {
			if d.Is("apiextensions.k8s.io/v1", "CustomResourceDefinition") {
				spec := manifest.Get(d.Node, "spec")
				found[manifest.ID{Group: manifest.Text(spec, "group"), Kind: manifest.Text(spec, "names", "kind")}] = spec
			}
		}
	}
	return found
}

func (c crds) schemaOf(o *manifest.Object) schema {
	kind := kubeschema.FromAPIVersionAndKind(o.APIVersion(), o.Kind())
	s := schema{goType: builtIn()[kind]}
	if s.goType == nil {
		s.goType = reflect.TypeFor[metav1.PartialObjectMetadata]()
	}
	for _, version := range manifest.Items(manifest.Get(c[manifest.ID{Group: kind.Group, Kind: kind.Kind}], "versions")) {
		if manifest.Text(version, "name") == kind.Version {
			s.crd = manifest.Get(version, "schema", "openAPIV3Schema")
		}
	}
	return s
}

func (s schema) field(name string) schema {
	next := schema{crd: manifest.Get(s.crd, "properties", name)}
	if next.crd == nil {
		next.crd = manifest.Get(s.crd, "additionalProperties")
	}
	if s.goType != nil && s.goType.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(s.goType) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == name {
				next.goType = field.Type
				next.tag = field.Tag
				if field.Type.Kind() == reflect.Pointer {
					next.goType = field.Type.Elem()
				}
				break
			}
		}
	}
	return next
}

func (s schema) item() schema {
	next := schema{crd: manifest.Get(s.crd, "items")}
	if s.goType != nil && s.goType.Kind() == reflect.Slice {
		next.goType = s.goType.Elem()
	}
	return next
}

// listType is "map", "set", "atomic", or "" if the schema does not say.
func (s schema) listType() string {
	if s.tag.Get("patchStrategy") == "merge" && s.tag.Get("patchMergeKey") == "" {
		return "set"
	}
	return manifest.Text(s.crd, "x-kubernetes-list-type")
}

func (s schema) keys() []listKey {
	var keys []listKey
	if name := s.tag.Get("patchMergeKey"); name != "" {
		keys = append(keys, listKey{name: name})
		if second, ok := secondKeys[name]; ok {
			keys = append(keys, second)
		}
		return keys
	}
	for _, key := range manifest.Items(manifest.Get(s.crd, "x-kubernetes-list-map-keys")) {
		keys = append(keys, listKey{key.Value, manifest.Text(s.crd, "items", "properties", key.Value, "default")})
	}
	return keys
}
