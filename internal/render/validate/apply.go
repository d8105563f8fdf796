package validate

import (
	"errors"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations" //nolint:depguard // It has the merge keys of Kubernetes' own kinds, and no client.
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

var mergeTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(legacyscheme.Scheme) })

// apply differs from a plain update in two ways. It refuses two items of a list with the same key.
// And it keeps the defaults that the live object was given, which the new fields may contradict.
func (c builtInCodec) apply(live runtime.Object, last, next map[string]any) (map[string]any, field.ErrorList) {
	// client-go lacks the kinds of the API server's extensions, which have no such lists or defaults.
	if c.gvk.Group == apiextensions.GroupName || c.gvk.Group == apiregistration.GroupName {
		return next, nil
	}
	config, err := mergeTypes().ObjectToTyped(&unstructured.Unstructured{Object: next})
	if refusals, ok := errors.AsType[typed.ValidationErrors](err); ok {
		return next, applyErrors(refusals)
	}
	if err != nil || live == nil {
		return next, nil
	}
	merged, err := c.merge(live, last, config)
	if err != nil {
		return next, nil // No cluster has applied last either.
	}
	return merged, nil
}

func (c builtInCodec) merge(live runtime.Object, last map[string]any, config *typed.TypedValue) (map[string]any, error) {
	content, err := c.encode(live)
	if err != nil {
		return nil, err
	}
	applied, err := mergeTypes().ObjectToTyped(&unstructured.Unstructured{Object: last})
	if err != nil {
		return nil, err
	}
	owned, err := applied.ToFieldSet()
	if err != nil {
		return nil, err
	}
	stored, err := mergeTypes().ObjectToTyped(&unstructured.Unstructured{Object: content}, typed.AllowDuplicates)
	if err != nil {
		return nil, err
	}
	const agent, version = "agent", "v"
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	managers := fieldpath.ManagedFields{agent: fieldpath.NewVersionedSet(owned, version, true)}
	merged, _, err := updater.Apply(stored, config, version, managers, agent, true)
	if err != nil {
		return nil, err
	}
	content, _ = merged.AsValue().Unstructured().(map[string]any)
	return content, nil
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
