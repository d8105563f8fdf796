package advice

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/internal/text"
)

const kubectlApply = "kubectl-client-side-apply"

// clientSideAppliers apply manifests too, but the API server records their writes as updates.
var clientSideAppliers = []string{kubectlApply, "argocd-controller", "helm"}

// Undoing returns a warning for each field of the spec that an edit changes, and that a manifest
// has too: its next apply will put the field back. Each ends its line.
func Undoing(before, after metav1.Object) string {
	was, is := specOf(before), specOf(after)
	var warnings strings.Builder
	applied := appliedFields(before)
	for _, manager := range slices.Sorted(maps.Keys(applied)) {
		for _, field := range sets.List(applied[manager]) {
			if !reflect.DeepEqual(was[field], is[field]) {
				fmt.Fprintf(&warnings,
					"Warning: %s applies spec.%s, so its next apply will undo this, or conflict with it: change the manifest too.\n",
					text.Line(manager, 128), field)
			}
		}
	}
	return warnings.String()
}

// appliedFields returns, by field manager, the fields of the spec that its manifest has.
func appliedFields(o metav1.Object) map[string]sets.Set[string] {
	applied := map[string]sets.Set[string]{}
	// Managed fields and a manifest differ only in the prefix of their keys.
	add := func(manager string, fields []byte, prefix string) {
		var parsed map[string]any
		_ = json.Unmarshal(fields, &parsed) // What cannot be read gives no warning.
		spec, _ := parsed[prefix+"spec"].(map[string]any)
		for key := range spec {
			applied[manager] = applied[manager].Union(sets.New(strings.TrimPrefix(key, prefix)))
		}
	}
	for _, entry := range o.GetManagedFields() {
		applies := entry.Operation == metav1.ManagedFieldsOperationApply || slices.Contains(clientSideAppliers, entry.Manager)
		if applies && entry.FieldsV1 != nil {
			add(entry.Manager, entry.FieldsV1.GetRawBytes(), "f:")
		}
	}
	// A client-side apply does not come to own a field that already had its value.
	add(kubectlApply, []byte(o.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), "")
	return applied
}

func specOf(o metav1.Object) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // Sluice's own kinds always convert.
	spec, _ := fields["spec"].(map[string]any)
	return spec
}
