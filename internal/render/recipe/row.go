package recipe

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
)

// isRow reports whether a row, which may be nil, stands in for an object.
func isRow(row *v1alpha1.Row, kind schema.GroupVersionKind, name string) bool {
	return row != nil && kind == configMapKind && name == row.Name
}

// withRow lets a row, which may be nil, stand in for the ConfigMap of its name.
func (objects Objects) withRow(row *v1alpha1.Row) Objects {
	return func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		if !isRow(row, kind, name) {
			return objects(kind, name)
		}
		o := &unstructured.Unstructured{Object: map[string]any{}}
		return o, unstructured.SetNestedStringMap(o.Object, row.Data, "data")
	}
}

// spelledLike returns a row's cells with each column spelled as among keys, if it is there. A row has its
// columns in lower case, and a blueprint may read a key such as n3Address.
func spelledLike(keys []string, cells map[string]any) map[string]any {
	spelled := maps.Clone(cells)
	for _, key := range keys {
		column := inventory.Column(key)
		if cell, found := cells[column]; found {
			spelled[key] = cell
			if !slices.Contains(keys, column) {
				delete(spelled, column)
			}
		}
	}
	return spelled
}
