package admission

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// namespace is what is known of the Namespace that selectors are matched against.
type namespace struct {
	// object is nil for a cluster-scoped object, which every selector matches.
	object *corev1.Namespace
	// unknown says that only the name is known.
	unknown bool
	// anyName says that not even that is sure.
	anyName bool
}

// selection is the answer of a namespace selector, from the surest yes to no.
type selection int

const (
	selected selection = iota
	// selectedUnlessLabelled means that a label which only the cluster knows could opt the namespace out.
	selectedUnlessLabelled
	// selectedIfLabelled means that such a label could opt it in.
	selectedIfLabelled
	// selectedIfNamed means that the cluster could put the object into a namespace that is selected.
	selectedIfNamed
	notSelected
)

func readNamespaces(objects []*manifest.Object) (map[string]*corev1.Namespace, error) {
	all := map[string]*corev1.Namespace{}
	for _, o := range objects {
		if !o.Is("v1", namespaceKind.Kind) {
			continue
		}
		object := &corev1.Namespace{}
		if err := decode(o, object); err != nil {
			return nil, err
		}
		all[o.Name()] = asStored(object, o.Name())
	}
	return all, nil
}

// asStored adds what the API server adds to every Namespace.
func asStored(object *corev1.Namespace, name string) *corev1.Namespace {
	object.Name = name
	metav1.SetMetaDataLabel(&object.ObjectMeta, corev1.LabelMetadataName, name)
	object.Status.Phase = corev1.NamespaceActive
	if len(object.Spec.Finalizers) == 0 {
		object.Spec.Finalizers = []corev1.FinalizerName{corev1.FinalizerKubernetes}
	}
	return object
}

func (p *Policies) namespaceOf(r Request) namespace {
	if r.Kind.GroupKind() == namespaceKind {
		// A Namespace is selected by its own labels.
		if r.Object == nil {
			return namespaceFrom(r.Old, r.Name)
		}
		return namespaceFrom(r.Object, r.Name)
	}
	if r.Namespace == "" {
		return namespace{}
	}
	if object := p.namespaces[r.Namespace]; object != nil {
		return namespace{object: object, anyName: r.AnyNamespace}
	}
	ns := namespaceFrom(r.NamespaceObject, r.Namespace)
	ns.anyName = r.AnyNamespace
	return ns
}

func namespaceFrom(content map[string]any, name string) namespace {
	object := &corev1.Namespace{}
	if content == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(content, object) != nil {
		return namespace{object: asStored(&corev1.Namespace{}, name), unknown: true}
	}
	return namespace{object: asStored(object, name)}
}

func (n namespace) selectedBy(selector labels.Selector) selection {
	if n.object == nil {
		return selected
	}
	answer := selected
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		holds := requirement.Matches(labels.Set(n.object.Labels))
		decided := !n.unknown || requirement.Key() == corev1.LabelMetadataName
		switch {
		case decided && !holds && n.anyName:
			answer = selectedIfNamed
		case decided && !holds:
			return notSelected
		case !decided && holds:
			answer = max(answer, selectedUnlessLabelled)
		case !decided:
			answer = max(answer, selectedIfLabelled)
		}
	}
	return answer
}
