package fanout

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
)

// target is a compiled v1alpha1.Target.
type target struct {
	spec v1alpha1.Target
	// kind is set for an objectSelector.
	kind schema.GroupVersionKind
	// name and labels are set for either selector.
	name   string
	labels labels.Selector
	// filter is nil if there is none.
	filter   func(vars) (ref.Val, error)
	template template
}

// site is one thing that a target selects.
type site struct {
	// record is set for an objectSelector or a file. Then withFields gives the rest.
	record
	name string
	// packageName is set where a Repository is listed with packageNames.
	packageName string
	// fields are CEL's view of it.
	fields map[string]any
}

// record is an object or a row. It equals another only if its content does, since a cache replaces an object that changes.
type record struct {
	object *unstructured.Unstructured
	row    inventory.Row
}

func (s site) labels() map[string]string {
	found, _ := s.fields["labels"].(map[string]string)
	return found
}

func (c *compiler) target(field string, spec v1alpha1.Target) target {
	t := target{spec: spec, template: c.template(field+".template", spec.Template)}
	if s := spec.ObjectSelector; s != nil {
		version, err := schema.ParseGroupVersion(s.APIVersion)
		if err != nil {
			c.fail(field+".objectSelector.apiVersion", err)
		}
		c.pattern(field+".objectSelector.name", s.Name)
		t.kind, t.name, t.labels = version.WithKind(s.Kind), s.Name, c.selector(field+".objectSelector", &s.LabelSelector)
	}
	if s := spec.RepositorySelector; s != nil {
		t.labels = c.selector(field+".repositorySelector", s)
	}
	for i, repo := range spec.Repositories {
		c.pattern(fmt.Sprintf("%s.repositories[%d].name", field, i), repo.Name)
	}
	if spec.Filter != "" {
		t.filter = c.expression(field+".filter", spec.Filter, cel.BoolType)
	}
	return t
}

func (c *compiler) selector(field string, s *v1alpha1.LabelSelector) labels.Selector {
	selector, err := s.AsSelector()
	if err != nil {
		c.fail(field, err)
	}
	return selector
}

func (c *compiler) pattern(field, pattern string) {
	if _, err := path.Match(pattern, ""); err != nil {
		c.fail(field, err)
	}
}

func isPattern(s string) bool { return strings.ContainsAny(s, "*?[") }

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok
}

func (t *target) selects(o metav1.Object) bool {
	return (t.name == "" || matches(t.name, o.GetName())) && t.labels.Matches(labels.Set(o.GetLabels()))
}

// withFields returns s with what expressions see of its record, if it has one.
func (t *target) withFields(namespace string, s site) site {
	if s.row != (inventory.Row{}) {
		return t.rowSite(namespace, s.row)
	} else if s.object == nil {
		return s
	}
	s.name, s.fields = s.object.GetName(), objectVar(s.object)
	for _, field := range []string{"spec", "data", "status"} {
		s.fields[field] = s.object.Object[field]
		if s.fields[field] == nil {
			s.fields[field] = map[string]any{}
		}
	}
	return s
}

// sites returns all that t selects, before its filter.
// selected says which objects it is known to select.
func (t *target) sites(namespace string, in Input, selected func(record) bool) []site {
	sites := make([]site, 0, len(in.Objects[t.kind]))
	for _, o := range in.Objects[t.kind] {
		if selected(record{object: o}) || t.selects(o) {
			sites = append(sites, site{record: record{object: o}})
		}
	}
	if t.spec.File != nil {
		for _, row := range in.Tables[t.spec.File].Rows {
			sites = append(sites, site{record: record{row: row}})
		}
	}
	if t.spec.RepositorySelector != nil {
		for name, repo := range in.Repositories {
			if t.selects(repo) {
				sites = append(sites, site{name: name, fields: objectVar(repo)})
			}
		}
	}
	for _, listed := range t.spec.Repositories {
		sites = append(sites, repositorySites(namespace, listed, in)...)
	}
	for _, listed := range t.spec.List {
		fields := objectVar(&metav1.ObjectMeta{Namespace: namespace, Name: listed.Name, Labels: listed.Labels})
		values := map[string]any{}
		if listed.Values != nil {
			_ = json.Unmarshal(listed.Values.Raw, &values) // The API server admits only an object.
		}
		fields["values"] = values
		sites = append(sites, site{name: listed.Name, fields: fields})
	}
	return sites
}

// repositorySites keeps a name that no Repository has, so that its Hydration
// says so. It is not a lost target.
func repositorySites(namespace string, listed v1alpha1.RepositoryTarget, in Input) []site {
	names := []string{listed.Name}
	if isPattern(listed.Name) {
		names = slices.DeleteFunc(slices.Collect(maps.Keys(in.Repositories)), func(name string) bool { return !matches(listed.Name, name) })
	}
	packageNames := listed.PackageNames
	if len(packageNames) == 0 {
		packageNames = []string{""}
	}
	var sites []site
	for _, name := range names {
		var o metav1.Object = &metav1.ObjectMeta{Namespace: namespace, Name: name}
		if repo, ok := in.Repositories[name]; ok {
			o = repo
		}
		for _, packageName := range packageNames {
			sites = append(sites, site{name: name, packageName: packageName, fields: objectVar(o)})
		}
	}
	return sites
}
