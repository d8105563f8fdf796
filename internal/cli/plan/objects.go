package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/crd"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/problem"
)

var (
	configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	secretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	crdKind       = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
)

// objects are those of the files, as an API server would have them.
type objects struct {
	repos      []*v1alpha1.Repository
	sets       []*v1alpha1.PackageVariantSet
	hydrations []*v1alpha1.Hydration
	secrets    []*corev1.Secret

	schemas crd.Schemas
	allowed inputs.Allowed
	inputs  map[identity]document
	// ignored holds the places of the objects that nothing can read, by their kind.
	ignored map[schema.GroupKind][]string
}

func newObjects(ctx context.Context, documents []document, allowed inputs.Allowed) (*objects, error) {
	schemas, err := crd.New()
	if err != nil {
		return nil, err
	}
	o := &objects{schemas: schemas, allowed: allowed, inputs: map[identity]document{}, ignored: map[schema.GroupKind][]string{}}
	for _, d := range documents {
		if d.GroupVersionKind() == crdKind {
			definition := &apiextensionsv1.CustomResourceDefinition{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, definition); err != nil {
				return nil, fmt.Errorf("%s: %w", d, err)
			}
			schemas.Add(definition)
		}
	}
	for _, d := range documents {
		if err := o.add(ctx, d); err != nil {
			return nil, fmt.Errorf("%s: %w", d, err)
		}
	}
	return o, nil
}

func (o *objects) add(ctx context.Context, d document) (err error) {
	kind := d.GroupVersionKind()
	ours := kind.Group == v1alpha1.GroupVersion.Group
	switch {
	case ours && o.schemas[kind] == nil:
		return fmt.Errorf("%s has no such kind in this release", kind.GroupVersion())
	case kind == secretKind:
		return o.addSecret(d)
	case kind == crdKind:
		return nil
	case !ours && o.allowed.Check(kind.GroupKind()) != nil:
		o.ignored[kind.GroupKind()] = append(o.ignored[kind.GroupKind()], d.place)
		return nil //nolint:nilerr // Only a set or a blueprint that asks for it fails.
	}
	if err := o.schemas.Validate(ctx, d.Unstructured); err != nil {
		return err
	}
	o.inputs[d.identity()] = d
	switch {
	case kind == configMapKind:
		err = checkConfigMap(d)
	case !ours:
	case kind.Kind == v1alpha1.PackageVariantSetKind:
		o.sets, err = appendTyped(o.sets, d)
	case kind.Kind == v1alpha1.HydrationKind:
		o.hydrations, err = appendTyped(o.hydrations, d)
	case kind.Kind == v1alpha1.RepositoryKind:
		o.repos, err = appendTyped(o.repos, d)
	}
	return err
}

func appendTyped[T any, P interface {
	*T
	client.Object
}](list []P, d document) ([]P, error) {
	typed := P(new(T))
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, typed)
	typed.SetUID(types.UID(fmt.Sprint(d.identity())))
	typed.SetDeletionTimestamp(nil)
	return append(list, typed), err
}

// checkConfigMap finds what YAML has taken for a number or a truth value, and
// spells the data as the API server would.
func checkConfigMap(d document) error {
	data, _ := d.Object["data"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if data[key] == nil {
			data[key] = ""
		} else if _, ok := data[key].(string); !ok {
			return fmt.Errorf("data.%s must be a string: put it in quotes", key)
		}
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(d.Object, &corev1.ConfigMap{}, true); err != nil {
		return err
	}
	if len(data) == 0 {
		delete(d.Object, "data")
	}
	return nil
}

// addSecret passes over one that cannot be read, such as one that SOPS has encrypted:
// only a Repository that names it has a use for it.
func (o *objects) addSecret(d document) error {
	secret := &corev1.Secret{}
	if d.Object["sops"] != nil {
		return nil
	} else if runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, secret) != nil {
		return errors.New("data must hold base64, and stringData strings") // The converter's words can hold a value.
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	o.secrets = append(o.secrets, secret)
	return nil
}

// Get returns an object of the files, or nil if there is none. It implements hydrate.Inputs.
func (o *objects) Get(_ context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	d, found := o.inputs[identity{kind.GroupKind(), client.ObjectKey{Namespace: namespace, Name: name}}]
	if err := o.allowed.Check(kind.GroupKind()); err != nil || !found {
		return nil, err
	}
	return d.Unstructured, d.checkVersion(kind)
}

// list returns all objects of a kind in a namespace.
func (o *objects) list(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
	if err := o.allowed.Check(kind.GroupKind()); err != nil {
		return nil, err
	}
	var found []*unstructured.Unstructured
	for id, d := range o.inputs {
		if id.kind != kind.GroupKind() || id.Namespace != namespace {
			continue
		}
		if err := d.checkVersion(kind); err != nil {
			return nil, err
		}
		found = append(found, d.Unstructured)
	}
	return found, nil
}

func (d document) checkVersion(kind schema.GroupVersionKind) error {
	if d.GroupVersionKind() != kind {
		return problem.Stall(v1alpha1.KindUnavailableReason,
			"%s is wanted as %s, and only a cluster can convert it", d, kind.GroupVersion())
	}
	return nil
}
