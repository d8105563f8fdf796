package validate

import (
	"errors"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	crdapply "k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations" //nolint:depguard // It has the merge keys of Kubernetes' own kinds, and no client.
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	apiserviceapply "k8s.io/kube-aggregator/pkg/client/applyconfiguration"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// client-go lacks the kinds of the API server's two extensions. Each schema is parsed only if it is needed.
var (
	coreTypes       = lazyTypes(applyconfigurations.NewTypeConverter)
	crdTypes        = lazyTypes(crdapply.NewTypeConverter)
	apiServiceTypes = lazyTypes(apiserviceapply.NewTypeConverter)
)

func lazyTypes(build func(*runtime.Scheme) managedfields.TypeConverter) func() managedfields.TypeConverter {
	return sync.OnceValue(func() managedfields.TypeConverter { return build(legacyscheme.Scheme) })
}

// mergeTypes returns how the kind's lists and mappings merge.
func (c builtInCodec) mergeTypes() managedfields.TypeConverter {
	switch c.gvk.Group {
	case apiextensions.GroupName:
		return crdTypes()
	case apiregistration.GroupName:
		return apiServiceTypes()
	}
	return coreTypes()
}

// apply differs from a plain update in two ways. It refuses two items of a list with the same key.
// And it keeps the defaults that the live object was given, which the new fields may contradict.
func (c builtInCodec) apply(live runtime.Object, last, next map[string]any) (map[string]any, field.ErrorList) {
	config, err := c.mergeTypes().ObjectToTyped(&unstructured.Unstructured{Object: next})
	if refusals, ok := errors.AsType[typed.ValidationErrors](err); ok {
		return next, applyErrors(refusals)
	}
	if err != nil || live == nil {
		return next, nil
	}
	merged, err := mergeOver(c, c.mergeTypes(), live, last, config)
	if err != nil {
		return next, nil // No cluster has applied last either.
	}
	return merged, nil
}

// apply leaves the keys of lists to the strategy. The merge keeps a default that the CRD has changed since.
func (c customCodec) apply(live runtime.Object, last, next map[string]any) (map[string]any, field.ErrorList) {
	if live == nil {
		return next, nil
	}
	types, err := c.mergeTypes()
	if err != nil {
		return next, nil
	}
	config, err := types.ObjectToTyped(&unstructured.Unstructured{Object: next})
	if err != nil {
		return next, nil
	}
	merged, err := mergeOver(c, types, live, last, config)
	if err != nil {
		return next, nil
	}
	return merged, nil
}

// mergeTypesOf returns how the lists and mappings of a custom kind merge.
func mergeTypesOf(gvk schema.GroupVersionKind, structure *structural.Structural) (managedfields.TypeConverter, error) {
	model := structure.ToKubeOpenAPI()
	identity := map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind}
	model.AddExtension("x-kubernetes-group-version-kind", []any{identity})
	// A CRD need not declare apiVersion, kind and metadata, and the shape has refused other unknown fields.
	const keepUnknownFields = true
	return managedfields.NewTypeConverter(map[string]*spec.Schema{gvk.Kind: model}, keepUnknownFields)
}

func mergeOver(
	c codec, types managedfields.TypeConverter, live runtime.Object, last map[string]any, config *typed.TypedValue,
) (map[string]any, error) {
	content, err := c.encode(live)
	if err != nil {
		return nil, err
	}
	applied, err := types.ObjectToTyped(&unstructured.Unstructured{Object: last})
	if err != nil {
		return nil, err
	}
	owned, err := applied.ToFieldSet()
	if err != nil {
		return nil, err
	}
	stored, err := types.ObjectToTyped(&unstructured.Unstructured{Object: content}, typed.AllowDuplicates)
	if err != nil {
		return nil, err
	}
	merged, err := applyOwning(stored, config, owned)
	if err != nil {
		return nil, err
	}
	content, _ = merged.AsValue().Unstructured().(map[string]any)
	return content, nil
}

// applyOwning applies config for an agent that owns some fields of stored.
func applyOwning(stored, config *typed.TypedValue, owned *fieldpath.Set) (*typed.TypedValue, error) {
	wanted, err := config.ToFieldSet()
	if err != nil {
		return nil, err
	}
	// Most of an apply's work is to prune the fields that the agent gives up, and most changes give up none.
	if owned.Difference(wanted).Empty() {
		return stored.Merge(config)
	}
	return mergeAndPrune(stored, config, owned)
}

func mergeAndPrune(stored, config *typed.TypedValue, owned *fieldpath.Set) (*typed.TypedValue, error) {
	const agent, version = "agent", "v"
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	managers := fieldpath.ManagedFields{agent: fieldpath.NewVersionedSet(owned, version, true)}
	merged, _, err := updater.Apply(stored, config, version, managers, agent, true)
	return merged, err
}

// oneVersion is the converter for an object that is always applied in the same version.
type oneVersion struct{}

func (oneVersion) Convert(o *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return o, nil
}

func (oneVersion) IsMissingVersionError(error) bool { return false }

func applyErrors(refusals typed.ValidationErrors) (errs field.ErrorList) {
	for _, refusal := range refusals {
		errs = append(errs, &field.Error{
			Type: field.ErrorTypeInvalid, Field: strings.TrimPrefix(refusal.Path, "."), BadValue: field.OmitValueType{},
			Detail: "server-side apply refuses it: " + refusal.ErrorMessage,
		})
	}
	return errs
}

// checkServerFields refuses the metadata that stays behind when an object is copied from a cluster.
// last is nil for a creation.
func checkServerFields(last, next map[string]any) (errs field.ErrorList) {
	was, _ := last["metadata"].(map[string]any)
	is, _ := next["metadata"].(map[string]any)
	refuse := func(name string) {
		errs = append(errs, field.Forbidden(field.NewPath("metadata", name), "only the API server sets it, so remove it"))
	}
	if uid, _ := is["uid"].(string); uid != "" {
		refuse("uid")
	}
	if is["managedFields"] != nil {
		refuse("managedFields")
	}
	// A creation ignores these two. One that Git holds already must not stop an unrelated fix.
	for _, name := range []string{"resourceVersion", "deletionTimestamp"} {
		if value, _ := is[name].(string); last != nil && value != "" && value != was[name] {
			refuse(name)
		}
	}
	return errs
}
