package recipe

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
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
	if err := r.inlineValues("helm.values", spec.Values); err != nil {
		return err
	}
	for _, ref := range spec.ValuesFrom {
		if err := r.valuesFrom(ref, objects); err != nil {
			return fmt.Errorf("helm.valuesFrom: %w", err)
		}
	}
	return r.inlineValues("helm.siteValues", spec.SiteValues)
}

func (r *Recipe) inlineValues(field string, values *runtime.RawExtension) error {
	if values == nil {
		return nil
	}
	return r.addValues(ValuesSource{Name: field}, values.Raw)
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
	text, found, _ := unstructured.NestedString(o.Object, "data", key)
	if !found {
		return problem.Stall(v1alpha1.InputMissingReason, "the ConfigMap %q has no key %q", ref.Name, key)
	}
	record := lock.Injected{APIVersion: "v1", Object: name, Digest: blob.Sum([]byte(text))}
	input := Input{From: record, Key: key, Values: true, State: usable.Settings([]byte(text))}
	if err := refuseLFS(input, text); err != nil {
		return err
	}
	r.injected = append(r.injected, record)
	r.inputs = append(r.inputs, input)
	return r.addValues(ValuesSource{fmt.Sprintf("key %q of ConfigMap %q", key, ref.Name), true}, []byte(text))
}

func (r *Recipe) addValues(source ValuesSource, text []byte) error {
	layer, err := helm.ReadValues(text)
	if err != nil {
		return problem.Stall(v1alpha1.RenderFailedReason, "%s is not a mapping of values: %w", source.Name, err)
	}
	if len(layer) > 0 {
		r.Variant.Helm.Values = append(r.Variant.Helm.Values, layer)
		r.Values = append(r.Values, source)
	}
	return nil
}
