package fanout

import (
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

var clusterProfile = schema.GroupKind{Group: "multicluster.x-k8s.io", Kind: "ClusterProfile"}

// Tables reads the Program's files, for an Input.
func (p *Program) Tables(read func(*v1alpha1.FileTarget) (*inventory.Table, error)) (map[*v1alpha1.FileTarget]*inventory.Table, error) {
	tables := map[*v1alpha1.FileTarget]*inventory.Table{}
	for _, t := range p.targets {
		file := t.spec.File
		if file == nil {
			continue
		}
		table, err := read(file)
		if err != nil {
			return nil, err
		}
		// Without its label, a canary would be a site like any other.
		for _, label := range file.Labels {
			if !slices.Contains(table.Columns, inventory.Column(label)) {
				return nil, problem.Stall(v1alpha1.InvalidInventoryReason,
					"%s has no column %q for file.labels: its columns are %s",
					file.Path, label, text.Names(table.Columns, len(table.Columns)))
			}
		}
		tables[file] = table
	}
	return tables, nil
}

// rowSite shows a row to expressions as they would see a ConfigMap.
func (t *target) rowSite(namespace string, row inventory.Row) site {
	data, name := row.Data()
	labels := map[string]string{}
	for _, label := range t.spec.File.Labels {
		// A selector with either spelling must find it, or key!=value would take every site.
		column := inventory.Column(label)
		labels[column], labels[label] = data[column], data[column]
	}
	fields := objectVar(&metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels})
	fields["data"] = cells{types.NewStringStringMap(types.DefaultTypeAdapter, data)}
	return site{record: record{row: row}, name: name, fields: fields}
}

// cells finds a column in any letter case. Otherwise data.?n3Address would give its default in silence.
type cells struct{ traits.Mapper }

func column(key ref.Val) ref.Val {
	if heading, ok := key.(types.String); ok {
		return types.String(inventory.Column(string(heading)))
	}
	return key
}

func (c cells) Find(key ref.Val) (ref.Val, bool) { return c.Mapper.Find(column(key)) }
func (c cells) Get(key ref.Val) ref.Val          { return c.Mapper.Get(column(key)) }
func (c cells) Contains(key ref.Val) ref.Val     { return c.Mapper.Contains(column(key)) }

// addTo gives a variant what it takes from the site's record without an expression.
func (s site) addTo(v *Variant) {
	spec := &v.Spec
	// A Hydration that does not read its row must not be written when a column changes.
	if s.row != (inventory.Row{}) && reads(spec, s.name) {
		data, _ := s.row.Data()
		spec.Row = &v1alpha1.Row{Name: s.name, Data: data}
	}
	hasVersion := spec.KubeVersion != "" || spec.Helm != nil && spec.Helm.KubeVersion != ""
	if hasVersion || s.object == nil || s.object.GroupVersionKind().GroupKind() != clusterProfile {
		return
	}
	spec.KubeVersion, _, _ = unstructured.NestedString(s.object.Object, "status", "version", "kubernetes")
	if spec.KubeVersion != "" {
		v.Annotations = with(v.Annotations, v1alpha1.ReportedVersionAnnotation, "true")
	}
}

// reads reports whether a spec injects an object of that name, or takes values from it.
func reads(spec *v1alpha1.HydrationSpec, name string) bool {
	return slices.ContainsFunc(spec.Injectors, func(i v1alpha1.Injector) bool { return i.Name == name }) ||
		spec.Helm != nil && slices.ContainsFunc(spec.Helm.ValuesFrom, func(r v1alpha1.ValuesReference) bool { return r.Name == name })
}
