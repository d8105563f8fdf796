package recipe

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/render"
)

var points = []render.Point{
	{APIVersion: "v1", Kind: "ConfigMap", Name: "site", Required: true},
	{APIVersion: "example.com/v1", Kind: "Cell", Name: "cell"},
}

func objects(_ schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
	if name == "ghost" {
		return nil, nil
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"data": map[string]any{"data": name}, "spec": map[string]any{"spec": name},
	}}, nil
}

func newRecipe(t *testing.T, injectors ...v1alpha1.Injector) *Recipe {
	t.Helper()
	r, err := New(&v1alpha1.HydrationSpec{Downstream: v1alpha1.Downstream{Package: "a/upf"}, Injectors: injectors}, points, objects)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestFirstInjectorOfAPointsKindWins(t *testing.T) {
	got := newRecipe(t,
		v1alpha1.Injector{Name: "ghost", KindFilter: v1alpha1.KindFilter{Kind: "ConfigMap"}},
		v1alpha1.Injector{Name: "a", KindFilter: v1alpha1.KindFilter{Group: "example.com"}},
		v1alpha1.Injector{Name: "b"}, v1alpha1.Injector{Name: "c"})
	want := &Recipe{
		Variant: render.Variant{Name: "upf", Injections: []render.Injection{
			{APIVersion: "v1", Kind: "ConfigMap", Name: "b", Content: map[string]any{"data": "b"}},
			{APIVersion: "example.com/v1", Kind: "Cell", Name: "a", Content: map[string]any{"spec": "a"}},
		}},
		Missing: []lock.Object{{Kind: "ConfigMap", Name: "ghost"}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Recipe{})); diff != "" {
		t.Error(diff)
	}
}

// A fingerprint that changed its form would render every site of every fleet again.
func TestFingerprintKeepsItsForm(t *testing.T) {
	r := newRecipe(t, v1alpha1.Injector{Name: "b", KindFilter: v1alpha1.KindFilter{Kind: "ConfigMap"}})
	const form = `["sha256:0",{"name":"upf","injections":[{"apiVersion":"v1","kind":"ConfigMap","name":"b","content":{"data":"b"}}]}]`
	if got := r.Fingerprint(lock.Blueprint{Digest: "sha256:0", Commit: "ignored"}); got != blob.Sum([]byte(form)) {
		t.Errorf("got %s", got)
	}
}

func withValuesFrom(text string) (*Recipe, error) {
	spec := &v1alpha1.HydrationSpec{Helm: &v1alpha1.Helm{}}
	spec.Helm.ValuesFrom = []v1alpha1.ValuesReference{{Name: "site"}}
	return New(spec, nil, func(schema.GroupVersionKind, string) (*unstructured.Unstructured, error) {
		return &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"values.yaml": text}}}, nil
	})
}

func TestEveryDocumentOfValuesCounts(t *testing.T) {
	r, err := withValuesFrom("image: {name: web, tag: v1}\n---\nimage: {tag: v2}\nreplicas: 3\n")
	if err != nil {
		t.Fatal(err)
	}
	want := []map[string]any{{"image": map[string]any{"name": "web", "tag": "v2"}, "replicas": 3.0}}
	if diff := cmp.Diff(want, r.Variant.Helm.Values); diff != "" {
		t.Error(diff)
	}
}

// A Hydration's readers may not be allowed to read the ConfigMap.
func TestBrokenValuesAreNotQuoted(t *testing.T) {
	for _, value := range []string{"*hunter2", "!!int hunter2", "{{hunter2}}", "{~: hunter2}"} {
		if _, err := withValuesFrom("password: " + value); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", value, err)
		}
	}
}
