package admission

import (
	"cmp"
	"errors"
	"slices"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// parameterStore holds the objects of the folder that a binding can refer to.
type parameterStore struct {
	byKind map[schema.GroupKind][]*manifest.Object
	crds   manifest.CRDs
	// values lets bindings share a parameter.
	values map[*manifest.Object]parameter
}

// parameters are the objects that one binding's paramRef selects. The server's own lookup needs a running informer.
type parameters struct {
	ref         *v1.ParamRef
	namespaced  bool
	byNamespace map[string][]runtime.Object
}

type parameter struct{ *unstructured.Unstructured }

// ToUnstructured saves CEL from copying the object through JSON for each request.
func (p parameter) ToUnstructured() any { return p.Object }

func newParameterStore(objects []*manifest.Object) *parameterStore {
	s := &parameterStore{
		byKind: map[schema.GroupKind][]*manifest.Object{},
		crds:   manifest.CRDsIn(objects),
		values: map[*manifest.Object]parameter{},
	}
	for _, o := range objects {
		kind := schema.GroupKind{Group: o.Group(), Kind: o.Kind()}
		s.byKind[kind] = append(s.byKind[kind], o)
	}
	return s
}

// find returns nil if the policy or the binding has no use for parameters.
func (s *parameterStore) find(paramKind *v1.ParamKind, ref *v1.ParamRef) (*parameters, error) {
	if paramKind == nil || ref == nil {
		return nil, nil
	}
	kind := schema.FromAPIVersionAndKind(paramKind.APIVersion, paramKind.Kind).GroupKind()
	namespaced, known := s.crds.Scope(kind.Group, kind.Kind)
	if !known {
		hasNamespace := func(o *manifest.Object) bool { return o.Namespace() != "" }
		namespaced = ref.Namespace != "" || slices.ContainsFunc(s.byKind[kind], hasNamespace)
	}
	selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
	if err != nil {
		return nil, err
	}
	found := &parameters{ref: ref, namespaced: namespaced, byNamespace: map[string][]runtime.Object{}}
	for _, o := range s.byKind[kind] {
		named := ref.Name != "" && o.Name() == ref.Name
		if !named && !selector.Matches(labels.Set(o.Labels())) {
			continue
		}
		if o.IsEncrypted() {
			return nil, refuseEncrypted(o)
		}
		namespace := ""
		if namespaced {
			namespace = cmp.Or(o.Namespace(), metav1.NamespaceDefault)
		}
		found.byNamespace[namespace] = append(found.byNamespace[namespace], s.value(o, namespace))
	}
	return found, nil
}

func (s *parameterStore) value(o *manifest.Object, namespace string) parameter {
	if _, ok := s.values[o]; !ok {
		content, _ := manifest.Value(o.Node).(map[string]any)
		s.values[o] = parameter{&unstructured.Unstructured{Object: content}}
		s.values[o].SetNamespace(namespace)
	}
	return s.values[o]
}

// forNamespace returns the parameters for a request. The policy is evaluated once with each.
func (p *parameters) forNamespace(namespace string) ([]runtime.Object, error) {
	if p == nil {
		return []runtime.Object{nil}, nil
	}
	namespace = cmp.Or(p.ref.Namespace, namespace)
	switch {
	case p.namespaced && namespace == "":
		return nil, errors.New("the object is cluster-scoped, so paramRef needs a namespace")
	case !p.namespaced && p.ref.Namespace != "":
		return nil, errors.New("paramKind is cluster-scoped, so paramRef cannot have a namespace")
	case !p.namespaced:
		namespace = ""
	}
	found := p.byNamespace[namespace]
	if len(found) == 0 && *p.ref.ParameterNotFoundAction == v1.DenyAction {
		return nil, errors.New("the policy folder has no parameter that paramRef selects, and parameterNotFoundAction is Deny")
	}
	return found, nil
}
