package recipe

import (
	"slices"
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
	for name, c := range map[string]struct {
		points []render.Point
		change func(*site)
		same   bool
	}{
		"nothing":                       {points, func(*site) {}, true},
		"the cluster's version":         {points, func(s *site) { s.KubeVersion = "1.35" }, true},
		"an object that no point takes": {nil, func(s *site) { s.objects["site"] = "b: 2" }, true},
		"an injected object":            {points, func(s *site) { s.objects["site"] = "b: 2" }, false},
		"the injector":                  {points, func(s *site) { s.Injectors = nil }, false},
		"values":                        {nil, func(s *site) { s.Helm.Values = nil }, false},
		"values in a ConfigMap":         {nil, func(s *site) { s.objects["shared"] = "c: 2" }, false},
		"a patch":                       {nil, func(s *site) { s.Patches = []v1alpha1.Patch{{Patch: "{}"}} }, false},
	} {
		s := newSite()
		first, err := New(&s.HydrationSpec, c.points, objectsOf(s))
		if err != nil {
			t.Fatal(err)
		}
		first.TellCharts("1.34")
		was := first.Inputs(lock.Blueprint{})
		c.change(s)
		is, err := Again(&s.HydrationSpec, was, objectsOf(s))
		if same := slices.Equal(is.Parts(), was.Parts()); err != nil || same != c.same {
			t.Errorf("after a change of %s, the inputs are the same: %t (%v), want %t", name, same, err, c.same)
		}
	}
}
