package diff

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

func TestModelChangesNoPart(t *testing.T) {
	values := rapid.SampledFrom([]any{
		"a", "b", "", 1, "1", true, nil, "a\nb", "a\nc", "a\nb\nc", map[string]any{}, []any{}, []any{"a"}, map[string]any{"name": "a"},
	})
	seeded.Check(t, func(t *rapid.T) {
		v := rapid.SliceOfN(values, 6, 6).Draw(t, "values")
		kind := rapid.SampledFrom([]string{"ConfigMap", "Secret"}).Draw(t, "kind")
		object := func(name string) *compare.Object {
			data, err := json.Marshal(map[string]any{
				"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name},
				"data":  map[string]any{"x": v[0], "x line 1": v[1]},
				"items": []any{map[string]any{"name": v[2], "value": v[3]}, map[string]any{"name": v[4], "value": v[5]}},
			})
			if err != nil {
				t.Fatal(err)
			}
			return new(compare.Reader).Read("object.json", data)[0]
		}
		m := newModel(object("first"))
		for i := range v {
			for _, value := range rapid.SliceOfN(values, 4, 4).Draw(t, "others") {
				was := v[i]
				v[i] = value
				o := object("second")
				if d := cmp.Diff(objectPart(nil, o), m.added(o), cmp.AllowUnexported(part{}, line{})); d != "" {
					t.Fatalf("with %q at %d (-alone +with a model):\n%s", value, i, d)
				}
				v[i] = was
			}
		}
	})
}
