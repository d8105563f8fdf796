package validate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// uncheckedKind knows only what all objects have. why completes "it is not checked, since …".
func uncheckedKind(gvk schema.GroupVersionKind, why string) *kind {
	s := &shape{want: mappingType, fields: map[string]*shape{}, each: anything}
	addResourceFields(s)
	notice := cause{check: v1alpha1.CheckUnchecked, message: "only its metadata is checked, since " + why, warns: true}
	if gvk.Group != "" && len(variablesIn(gvk.Group)) == 0 && len(names.IsDNS1123Subdomain(gvk.Group)) > 0 {
		message := fmt.Sprintf("no cluster serves %.80q, since a group is a domain name in lower case", gvk.Group)
		notice = cause{check: v1alpha1.CheckUnservedAPI, field: "apiVersion", message: message}
	}
	return &kind{id: gvk.String(), gvk: gvk, shape: s, codec: customCodec{}, notices: []cause{notice}}
}

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// customKind returns one version of the kind that a CustomResourceDefinition defines.
func customKind(definition *manifest.Object, gvk schema.GroupVersionKind) *kind {
	k, err := compileKind(definition, gvk)
	if err != nil {
		k = uncheckedKind(gvk, "its CustomResourceDefinition cannot be used: "+err.Error())
		k.resource = manifest.Text(definition.Node, "spec", "names", "plural")
	}
	return k
}

func compileKind(definition *manifest.Object, gvk schema.GroupVersionKind) (k *kind, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	crd, err := decodeCRD(definition)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool {
		return v.Name == gvk.Version && v.Served
	})
	if i < 0 {
		return unservedVersion(crd, gvk), nil
	}
	// Both fail only for a version that the CRD lacks.
	rules, _ := apiextensions.GetSchemaForVersion(crd, gvk.Version)
	subresources, _ := apiextensions.GetSubresourcesForVersion(crd, gvk.Version)
	subresources = cmp.Or(subresources, &apiextensions.CustomResourceSubresources{})
	if rules == nil || rules.OpenAPIV3Schema == nil {
		return nil, errors.New("it has no schema")
	}
	structure, err := structural.NewStructural(rules.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	if errs := structural.ValidateStructural(nil, structure); len(errs) > 0 {
		return nil, errs[0]
	}
	validator, _, err := validation.NewSchemaValidator(rules.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	namespaced := crd.Spec.Scope != apiextensions.ClusterScoped
	k = &kind{gvk: gvk, resource: crd.Spec.Names.Plural, shape: shapeOfSchema(structure, true)}
	k.codec = customCodec{structure, sync.OnceValues(func() (managedfields.TypeConverter, error) { return mergeTypesOf(gvk, structure) })}
	k.strategy = customresource.NewStrategy(
		legacyscheme.Scheme, namespaced, gvk, validator, nil, structure, subresources.Status, subresources.Scale, nil)
	if version := crd.Spec.Versions[i]; version.Deprecated {
		warning := cmp.Or(version.DeprecationWarning, new(gvk.GroupVersion().String()+" is deprecated"))
		k.notices = []cause{{check: v1alpha1.CheckDeprecatedAPI, field: "apiVersion", message: *warning, warns: true}}
	}
	return k, nil
}

// decodeCRD takes the definition as it is written: a pattern or a default may look like a variable of Flux's.
func decodeCRD(definition *manifest.Object) (*apiextensions.CustomResourceDefinition, error) {
	if definition.APIVersion() != crdKind.GroupVersion().String() {
		return nil, errors.New("it is no " + crdKind.GroupVersion().String())
	}
	content, _ := manifest.Value(manifest.Without(definition.Node, func(key string) bool { return key != "spec" })).(map[string]any)
	o, err := builtInCodec{crdKind}.decode(content)
	crd, _ := o.(*apiextensions.CustomResourceDefinition)
	return crd, err
}

func unservedVersion(crd *apiextensions.CustomResourceDefinition, gvk schema.GroupVersionKind) *kind {
	var served []string
	for _, version := range crd.Spec.Versions {
		if version.Served {
			served = append(served, version.Name)
		}
	}
	k := uncheckedKind(gvk, "")
	k.resource = crd.Spec.Names.Plural
	message := fmt.Sprintf("its CustomResourceDefinition serves %s, and not %s", cmp.Or(strings.Join(served, ", "), "nothing"), gvk.Version)
	k.notices = []cause{{check: v1alpha1.CheckUnservedAPI, field: "apiVersion", message: message}}
	return k
}

// customCodec keeps objects as plain data. Its fields are nil for a kind that has no schema.
type customCodec struct {
	schema     *structural.Structural
	mergeTypes func() (managedfields.TypeConverter, error)
}

// decode keeps a null that has no default. A plain creation drops it, but server-side apply refuses it.
func (c customCodec) decode(content map[string]any) (runtime.Object, error) {
	content = runtime.DeepCopyJSON(content)
	defaulting.Default(content, c.schema)
	return &unstructured.Unstructured{Object: content}, nil
}

func (customCodec) encode(o runtime.Object) (map[string]any, error) {
	return runtime.DefaultUnstructuredConverter.ToUnstructured(o)
}
