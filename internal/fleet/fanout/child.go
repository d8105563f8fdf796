package fanout

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// AppliedAnnotation on a Hydration is a digest of the fields that its set applied
// last. It shows when the set has dropped one.
const AppliedAnnotation = "sluice.dev/applied"

// rangeAnnotation holds the range that a Hydration's revision was chosen from.
// The choice then outlasts a lost target, and a set that is created again.
const rangeAnnotation = "sluice.dev/range"

func placementOf(m Member) string {
	if m.Variant == nil {
		return m.Child.Annotations[gate.PlacementAnnotation]
	}
	return gate.EncodePlacement(m.Variant.SiteLabels, m.Variant.Zone)
}

// Desired returns the fields of a member's Hydration that the set owns. A lost
// target keeps the spec that it has, and becomes Absent. pin may be nil.
func Desired(set *v1alpha1.PackageVariantSet, m Member, pin *v1alpha1.FleetRollback) *v1alpha1.Hydration {
	v := m.Variant
	if v == nil {
		v = lost(set, m.Child)
	}
	h := &v1alpha1.Hydration{
		TypeMeta: metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.HydrationKind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   set.Namespace,
			Name:        m.Name,
			Labels:      with(v.Labels, v1alpha1.SetLabel, SetLabel(set.Name)),
			Annotations: with(v.Annotations, v1alpha1.TargetAnnotation, v.Target),
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.PackageVariantSetKind,
				Name: set.Name, UID: set.UID, Controller: new(true),
			}},
		},
		Spec: v.Spec,
	}
	h.Spec.FleetRollback = pin
	h.Annotations[gate.PlacementAnnotation] = placementOf(m)
	delete(h.Annotations, AppliedAnnotation)
	delete(h.Annotations, InheritedAnnotation)
	if delete(h.Annotations, rangeAnnotation); v.Range != "" {
		h.Annotations[rangeAnnotation] = v.Range
	}
	h.Annotations[AppliedAnnotation] = blob.Short(blob.SumJSON(h), 16)
	return h
}

// lost keeps only what a removal reads. Applying the child's other fields would
// take those that a person set, and drop them if the target returned.
func lost(set *v1alpha1.PackageVariantSet, child *v1alpha1.Hydration) *Variant {
	policies := child.Spec.Policies
	deletes := func(t v1alpha1.Target) bool { return t.Template.DeletionPolicy != v1alpha1.DeletionOrphan }
	if !slices.ContainsFunc(set.Spec.Targets, deletes) {
		policies.DeletionPolicy = v1alpha1.DeletionOrphan
	}
	// A site is watched for as long as Git holds its folder.
	var health *v1alpha1.HealthCheck
	if slices.ContainsFunc(set.Spec.Targets, func(t v1alpha1.Target) bool { return t.Template.Health != nil }) {
		health = child.Spec.Health
	}
	return &Variant{
		Target: child.Annotations[v1alpha1.TargetAnnotation],
		Range:  child.Annotations[rangeAnnotation],
		Spec: v1alpha1.HydrationSpec{
			Upstream: child.Spec.Upstream, Downstream: child.Spec.Downstream,
			Policies: policies, Health: health, State: v1alpha1.Absent,
		},
	}
}

func with(m map[string]string, key, value string) map[string]string {
	out := make(map[string]string, len(m)+2)
	maps.Copy(out, m)
	out[key] = value
	return out
}

// Applied reports whether child has every field of desired. It may have more:
// what the set leaves out, a person can set for that one site.
func Applied(desired, child *v1alpha1.Hydration) bool {
	if child == nil || !contains(child.Annotations, desired.Annotations) || !contains(child.Labels, desired.Labels) {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(child)
	return owner != nil && owner.UID == desired.OwnerReferences[0].UID &&
		hasFields(reflect.ValueOf(&child.Spec).Elem(), reflect.ValueOf(&desired.Spec).Elem())
}

func contains(m, subset map[string]string) bool {
	for key, want := range subset {
		if got, ok := m[key]; !ok || got != want {
			return false
		}
	}
	return true
}

// semantic compares free-form fields as data: the API server spells them its own way.
// Its JSON reader keeps all digits of an integer.
var semantic = conversion.EqualitiesOrDie(func(a, b runtime.RawExtension) bool {
	var x, y any
	return bytes.Equal(a.Raw, b.Raw) || json.Unmarshal(a.Raw, &x) == nil && json.Unmarshal(b.Raw, &y) == nil && reflect.DeepEqual(x, y)
})

// hasFields compares the fields that want sets. Each is atomic for the API server.
func hasFields(got, want reflect.Value) bool {
	for i := range want.NumField() {
		g, w := got.Field(i), want.Field(i)
		switch {
		case w.IsZero():
		case want.Type().Field(i).Anonymous:
			if !hasFields(g, w) {
				return false
			}
		case !semantic.DeepEqual(g.Interface(), w.Interface()):
			return false
		}
	}
	return true
}
