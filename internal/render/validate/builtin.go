package validate

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/deprecation"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	podsecurity "k8s.io/pod-security-admission/api"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/render/apis"
)

var builtInKinds = lru.New[*kind](4096, 0)

// builtInKind returns a kind of one of Kubernetes' own groups, as Kubernetes 1.minor has it.
func builtInKind(gvk schema.GroupVersionKind, minor int) *kind {
	id := fmt.Sprint(gvk, minor)
	k, ok := builtInKinds.Get(id)
	if !ok {
		k = newBuiltInKind(gvk, minor)
		k.id, k.minor = id, minor
		builtInKinds.Add(id, k, 1)
	}
	return k
}

func newBuiltInKind(gvk schema.GroupVersionKind, minor int) *kind {
	k := uncheckedKind(gvk, "this version of Sluice has no schema for it")
	empty, err := legacyscheme.Scheme.New(gvk)
	if err == nil && gvk.Version != runtime.APIVersionInternal {
		k.shape, k.notices = shapeOfType(reflect.TypeOf(empty)), nil
		empty.GetObjectKind().SetGroupVersionKind(gvk)
	}
	plural, _ := meta.UnsafeGuessKindToResource(gvk) // It is right for all of Kubernetes' own kinds.
	k.resource = plural.Resource
	// The rules are those of the newest version, and some are stricter than a removed API's were.
	_, last, _ := apis.Span(gvk.GroupVersion().String(), gvk.Kind)
	if s := strategies()[gvk.Group][gvk.Kind]; s != nil && last == apis.Still {
		k.strategy, k.codec = s, builtInCodec{gvk}
	}
	if problem := unserved(gvk, empty, minor); problem != "" {
		k.notices = []cause{{check: v1alpha1.CheckUnservedAPI, field: "apiVersion", message: problem + instead(gvk, minor)}}
	} else if warning := deprecated(gvk, empty, minor); warning != "" {
		k.notices = append(k.notices, cause{check: v1alpha1.CheckDeprecatedAPI, field: "apiVersion", message: warning, warns: true})
	}
	return k
}

// unserved says why Kubernetes 1.minor does not serve a kind, if it does not. empty is nil if the kind has no Go type.
func unserved(gvk schema.GroupVersionKind, empty runtime.Object, minor int) string {
	api := gvk.GroupVersion().String()
	first, last, known := apis.Span(api, gvk.Kind)
	if lifecycle, ok := empty.(interface{ APILifecycleRemoved() (major, minor int) }); ok && !known {
		_, removed := lifecycle.APILifecycleRemoved()
		last = removed - 1
	}
	switch {
	case last > 0 && minor > last:
		return fmt.Sprintf("%s was removed in Kubernetes 1.%d, and the site is checked as 1.%d", api, last+1, minor)
	case known && first > apis.Oldest && minor < first:
		return fmt.Sprintf("%s has this kind only from Kubernetes 1.%d on, and the site is checked as 1.%d", api, first, minor)
	case known, minor > apis.Newest && empty == nil && apis.VersionOf(gvk.Kind, minor) == "":
		return ""
	case empty != nil:
		return fmt.Sprintf("Kubernetes 1.%d does not serve this kind in %s by default", minor, api)
	}
	return fmt.Sprintf("Kubernetes 1.%d has no kind %s in %s", minor, gvk.Kind, api)
}

func instead(gvk schema.GroupVersionKind, minor int) string {
	if api := apis.VersionOf(gvk.Kind, minor); api != "" && api != gvk.GroupVersion().String() {
		return ": use " + api
	}
	return ""
}

func deprecated(gvk schema.GroupVersionKind, empty runtime.Object, minor int) string {
	api := gvk.GroupVersion().String()
	if _, last, known := apis.Span(api, gvk.Kind); known && last != apis.Still {
		return fmt.Sprintf("%s is removed in Kubernetes 1.%d%s", api, last+1, instead(gvk, minor))
	}
	if empty != nil && deprecation.IsDeprecated(empty, 1, minor) {
		return deprecation.WarningMessage(empty)
	}
	return ""
}

// checkPodSecurityLabels does what the PodSecurity admission plugin, which is on by default, does to a Namespace.
func checkPodSecurityLabels(o runtime.Object) field.ErrorList {
	namespace, ok := o.(*core.Namespace)
	if !ok {
		return nil
	}
	_, errs := podsecurity.PolicyToEvaluate(namespace.Labels, podsecurity.Policy{})
	return errs
}

// builtInCodec converts to the API server's internal types, which its strategies take.
type builtInCodec struct{ gvk schema.GroupVersionKind }

func (c builtInCodec) decode(content map[string]any) (runtime.Object, error) {
	o, err := legacyscheme.Scheme.New(c.gvk)
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, o); err != nil {
		return nil, err
	}
	legacyscheme.Scheme.Default(o)
	return legacyscheme.Scheme.UnsafeConvertToVersion(o, schema.GroupVersion{Group: c.gvk.Group, Version: runtime.APIVersionInternal})
}

func (c builtInCodec) encode(o runtime.Object) (map[string]any, error) {
	versioned, err := legacyscheme.Scheme.UnsafeConvertToVersion(o, c.gvk.GroupVersion())
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(versioned)
}
