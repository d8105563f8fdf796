package recipe

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/render"
)

func TestAgainDiffersOnlyWhereAnInputDoes(t *testing.T) {
	type site struct {
		v1alpha1.HydrationSpec
		objects map[string]string
	}
	newSite := func() *site {
		s := &site{objects: map[string]string{"site": "b: 1", "shared": "c: 1"}}
		const spec = `{injectors: [{name: site}], helm: {values: {a: 1}, valuesFrom: [{name: shared}]}}`
		if err := yaml.Unmarshal([]byte(spec), &s.HydrationSpec); err != nil {
			t.Fatal(err)
		}
		return s
	}
	objectsOf := func(s *site) Objects {
		return func(_ schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
			content := map[string]any{"values.yaml": s.objects[name]}
			return &unstructured.Unstructured{Object: map[string]any{"data": content, "spec": content}}, nil
		}
	}
	inject := func(name string) func(*site) {
		return func(s *site) { s.Injectors = []v1alpha1.Injector{{Name: name}} }
	}
	optional, nothing := []render.Point{{APIVersion: "v1", Kind: "ConfigMap"}}, func(*site) {}
	for name, c := range map[string]struct {
		points         []render.Point
		before, change func(*site)
		want           string
	}{
		"nothing":                       {points, nothing, nothing, ""},
		"the cluster's version":         {points, nothing, func(s *site) { s.KubeVersion = "1.35" }, ""},
		"an object that no point takes": {nil, inject("region"), func(s *site) { s.objects["region"] = "b: 2" }, ""},
		"the site's own object":         {points, nothing, func(s *site) { s.objects["site"] = "b: 2" }, ""},
		"a shared object":               {optional, inject("region"), func(s *site) { s.objects["region"] = "b: 2" }, `ConfigMap "region"`},
		"the injector":                  {optional, nothing, func(s *site) { s.Injectors = nil }, `ConfigMap "site"`},
		"a point that was empty":        {optional, func(s *site) { s.Injectors = nil }, inject("site"), `ConfigMap "site"`},
		"values":                        {nil, nothing, func(s *site) { s.Helm.Values = nil }, "the chart's values"},
		"values in a ConfigMap": {
			nil, nothing, func(s *site) { s.objects["shared"] = "c: 2" }, `ConfigMap "shared", the chart's values`,
		},
		"a patch": {nil, nothing, func(s *site) { s.Patches = []v1alpha1.Patch{{Patch: "{}"}} }, "the patches"},
		"the context": {
			nil, nothing, func(s *site) { s.PackageContext = &v1alpha1.PackageContext{RemoveKeys: []string{"a"}} }, "spec.packageContext",
		},
		"a function": {
			nil, nothing, func(s *site) { s.Pipeline = &v1alpha1.Pipeline{Mutators: []v1alpha1.Function{{Image: "a"}}} }, "spec.pipeline",
		},
	} {
		s := newSite()
		c.before(s)
		first, err := New(&s.HydrationSpec, c.points, objectsOf(s))
		if err != nil {
			t.Fatal(err)
		}
		first.TellCharts("1.34")
		was := first.Inputs(lock.Blueprint{})
		c.change(s)
		is, err := Again(&s.HydrationSpec, was, objectsOf(s))
		if got := strings.Join(was.Shared("site").Changes(is.Shared("site")), ", "); err != nil || got != c.want {
			t.Errorf("after a change of %s, %q has changed (%v), want %q", name, got, err, c.want)
		}
	}
}
