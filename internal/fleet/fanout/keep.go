package fanout

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Keep returns desired with its Repository for a second owner, if child has something that neither Git nor
// another set would give back. Otherwise it returns desired itself. child and repo may be nil.
//
// Flux renames a set by deleting it, and the garbage collector then deletes each Hydration that has no other owner.
func Keep(desired, child *v1alpha1.Hydration, repo *v1alpha1.Repository) *v1alpha1.Hydration {
	if child == nil || repo == nil || !irreplaceable(desired, child) {
		return desired
	}
	kept := *desired
	kept.OwnerReferences = append(slices.Clip(desired.OwnerReferences), metav1.OwnerReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.RepositoryKind, Name: repo.Name, UID: repo.UID,
	})
	kept.Annotations = maps.Clone(desired.Annotations)
	kept.Annotations[AppliedAnnotation] += "+" + blob.Short(string(repo.UID), 8)
	return &kept
}

func irreplaceable(desired, child *v1alpha1.Hydration) bool {
	// Only the Hydration knows for sure which version such a pin was taken to mean. An automatic one is among them.
	if pin := desired.Spec.FleetRollback; pin != nil && pin.IsRelative() && child.Status.Published != nil {
		return true
	}
	applied, _, kept := strings.Cut(child.Annotations[AppliedAnnotation], "+")
	if applied != desired.Annotations[AppliedAnnotation] {
		return kept // Until the set has applied its change, a field that it drops would look like a person's.
	}
	own := child.Spec
	own.State = "" // The API server fills that in.
	return hasMore(reflect.ValueOf(own), reflect.ValueOf(desired.Spec))
}

// hasMore reports whether got sets a field that want leaves out.
func hasMore(got, want reflect.Value) bool {
	for i := range want.NumField() {
		g, w := got.Field(i), want.Field(i)
		if want.Type().Field(i).Anonymous && hasMore(g, w) || w.IsZero() && !g.IsZero() && (g.Kind() != reflect.Slice || g.Len() > 0) {
			return true
		}
	}
	return false
}
