package recipe

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

var configMapKind = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}

// ValuesSource is the place of one layer of a chart's values.
type ValuesSource struct {
	// Name is a field of the spec, or a key of a ConfigMap.
	Name string
	// Injected is set for a ConfigMap, which the Hydration's readers may not see.
	Injected bool
}

// helm gathers the layers of values, lowest first.
func (r *Recipe) helm(spec *v1alpha1.Helm, objects Objects) error {
	r.Variant.Helm = &render.Helm{
		ReleaseName: spec.ReleaseName, Namespace: spec.Namespace, KubeVersion: spec.KubeVersion,
		APIVersions: spec.APIVersions, AllowRandom: spec.AllowRandom,
		CreateNamespace: spec.CreateNamespace, SkipSchemaValidation: spec.SkipSchemaValidation,
	}
	if spec.Values != nil {
		if err := r.readLayer(ValuesSource{Name: "helm.values"}, spec.Values.Raw); err != nil {
			return err
		}
	}
	for _, ref := range spec.ValuesFrom {
		if err := r.valuesFrom(ref, objects); err != nil {
			return fmt.Errorf("helm.valuesFrom: %w", err)
		}
	}
	// A draft that loses a whole ConfigMap takes a person. Where another key of it is
	// still read, only the check for emptied inputs can notice that this one is gone.
	r.inputs = slices.DeleteFunc(r.inputs, func(in Input) bool {
		isRead := func(read lock.Injected) bool { return read.Object == in.From.Object }
		return in.Values && !slices.ContainsFunc(r.injected, isRead)
	})
	return r.siteValues(spec.SiteValues)
}

// TellCharts gives the site's version of Kubernetes, if any, to charts that have none. It is
// for a blueprint with charts alone: to any other, the version is no input.
func (r *Recipe) TellCharts(kubeVersion string) {
	if kubeVersion == "" {
		return
	}
	r.Variant.Helm = cmp.Or(r.Variant.Helm, &render.Helm{})
	r.Variant.Helm.KubeVersion = cmp.Or(r.Variant.Helm.KubeVersion, kubeVersion)
}

// siteValues keeps integers, which an expression tells from floats. The other layers
// stand for files, in which Helm takes every number for a float.
func (r *Recipe) siteValues(values *runtime.RawExtension) error {
	if values == nil || len(values.Raw) == 0 {
		return nil
	}
	source := ValuesSource{Name: "helm.siteValues"}
	var layer map[string]any
	if err := utiljson.Unmarshal(values.Raw, &layer); err != nil {
		return problem.Stall(v1alpha1.RenderFailedReason, "%s is not a mapping of values", source.Name)
	}
	if len(layer) > 0 {
		r.rawSiteValues = values.Raw
	}
	markLongIntegers(layer)
	r.addLayer(source, layer)
	return nil
}

// longInteger has more digits than a float holds.
type longInteger int64

const maxExactInteger = 1<<53 - 1

// MarshalJSON writes the digits as a string, which is their form in the fingerprints that locks hold.
func (n longInteger) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d"`, int64(n)), nil }

// markLongIntegers changes mappings and lists in place.
func markLongIntegers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = markLongIntegers(field)
		}
	case []any:
		for i, item := range value {
			value[i] = markLongIntegers(item)
		}
	case int64:
		if value > maxExactInteger || value < -maxExactInteger {
			return longInteger(value)
		}
	}
	return value
}

func (r *Recipe) valuesFrom(ref v1alpha1.ValuesReference, objects Objects) error {
	name := lock.Object{Kind: configMapKind.Kind, Name: ref.Name}
	o, err := objects(configMapKind, ref.Name)
	switch {
	case err != nil:
		return err
	case o == nil && ref.Optional:
		r.Missing = append(r.Missing, name)
		return nil
	case o == nil:
		return problem.Stall(v1alpha1.InputMissingReason, "there is no ConfigMap %q", ref.Name)
	}
	key := cmp.Or(ref.ValuesKey.ValuesKey, "values.yaml")
	if isRow(r.row, configMapKind, ref.Name) {
		key = inventory.Column(key)
	}
	text, found, _ := unstructured.NestedString(o.Object, "data", key)
	_, isBinary, _ := unstructured.NestedString(o.Object, "binaryData", key)
	switch {
	case isBinary:
		return problem.Stall(v1alpha1.InputMissingReason,
			"the ConfigMap %q has the key %q under binaryData; save the file as UTF-8, and put it under data", ref.Name, key)
	case !found && ref.Optional:
		r.Missing = append(r.Missing, lock.Object{Kind: name.Kind, Name: ref.Name + "/" + key})
		r.inputs = append(r.inputs, Input{From: lock.Injected{APIVersion: "v1", Object: name}, Key: key, Values: true, State: usable.Empty})
		return nil
	case !found:
		return problem.Stall(v1alpha1.InputMissingReason, "the ConfigMap %q has no key %q", ref.Name, key)
	}
	record := lock.Injected{APIVersion: "v1", Object: name, Digest: blob.Sum([]byte(text))}
	input := Input{From: record, Key: key, Values: true, State: usable.Settings([]byte(text))}
	if err := refuseLFS(input, text); err != nil {
		return err
	}
	r.injected = append(r.injected, record)
	r.inputs = append(r.inputs, input)
	return r.readLayer(ValuesSource{fmt.Sprintf("key %q of ConfigMap %q", key, ref.Name), true}, []byte(text))
}

func (r *Recipe) readLayer(source ValuesSource, text []byte) error {
	layer, err := helm.ReadValues(text)
	if err != nil {
		return problem.Stall(v1alpha1.RenderFailedReason, "%s is not a mapping of values: %w", source.Name, err)
	}
	r.addLayer(source, layer)
	return nil
}

func (r *Recipe) addLayer(source ValuesSource, layer map[string]any) {
	if len(layer) > 0 {
		r.Variant.Helm.Values = append(r.Variant.Helm.Values, layer)
		r.Values = append(r.Values, source)
	}
}
