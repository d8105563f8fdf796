package advice

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/sluice-gitops/sluice/internal/text"
)

// clientSideAppliers apply manifests too, but the API server records their writes as updates.
var clientSideAppliers = []string{"kubectl-client-side-apply", "argocd-controller", "helm"}

// Undoing returns a warning for each field of the spec that an edit changes, and that a manifest
// has too: its next apply will put the field back. Each ends its line.
func Undoing(before, after metav1.Object) string {
	was, is := specOf(before), specOf(after)
	var warnings strings.Builder
	for _, entry := range before.GetManagedFields() {
		var owned struct {
			Spec map[string]any `json:"f:spec"`
		}
		applies := entry.Operation == metav1.ManagedFieldsOperationApply || slices.Contains(clientSideAppliers, entry.Manager)
		if !applies || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(owned.Spec)) {
			if field := strings.TrimPrefix(key, "f:"); !reflect.DeepEqual(was[field], is[field]) {
				fmt.Fprintf(&warnings,
					"Warning: %s applies spec.%s, so its next apply will undo this, or conflict with it: change the manifest too.\n",
					text.Line(entry.Manager, 128), field)
			}
		}
	}
	return warnings.String()
}

func specOf(o metav1.Object) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // Sluice's own kinds always convert.
	spec, _ := fields["spec"].(map[string]any)
	return spec
}
