package strategic_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

func asKubernetes(t rapid.TB, text string) (value map[string]any) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err, text)
	}
	return value
}

// The shapes of random objects. Any other shape is a slice of the values to choose from.
type (
	fields map[string]any
	// set is a list of distinct plain values.
	set []any
	// keyed is a list that is merged by key.
	keyed struct {
		key    string
		values []any
		rest   fields
	}
)

var (
	words     = []any{"a", "b", "on", "010", "", "two\nlines\n"}
	numbers   = []any{0, 1, 30080}
	names     = []any{"a", "b", "c", "d"}
	labels    = fields{"app": words, "tier": words}
	metadata  = fields{"labels": labels, "finalizers": set(names), "ownerReferences": keyed{"uid", names, fields{"name": words}}}
	container = keyed{"name", names, fields{
		"image": words, "args": []any{[]any{}, []any{"a"}, []any{"b", "a"}}, "resources": fields{"limits": fields{"cpu": []any{1, "1m"}}},
		"env":   keyed{"name", names, fields{"value": words}},
		"ports": keyed{"containerPort", []any{53, 80, 443}, fields{"name": names, "protocol": []any{"TCP"}, "hostPort": numbers}},
	}}
	podSpec = fields{
		"containers": container, "hostPID": []any{true, false}, "schedulingGates": keyed{"name", names, nil},
		"tolerations": []any{[]any{map[string]any{"key": "a"}}, []any{map[string]any{"key": "b"}}},
		"volumes":     keyed{"name", names, fields{"emptyDir": fields{}, "secret": fields{"secretName": words}}},
		"topologySpreadConstraints": keyed{"topologyKey", names, fields{
			"maxSkew": numbers, "whenUnsatisfiable": []any{"DoNotSchedule", "ScheduleAnyway"},
		}},
	}
	anything = []any{"a", 1, true, 0.5, []any{"a"}, []any{map[string]any{"name": "a", "b": 1}}, map[string]any{"a": 1}}
	kinds    = []struct {
		apiVersion, kind string
		spec             fields
	}{
		{"v1", "Service", fields{
			"selector": labels,
			"ports":    keyed{"port", []any{53, 80, 443}, fields{"name": names, "protocol": []any{"TCP"}, "nodePort": numbers}},
		}},
		{"v1", "Pod", podSpec},
		{"apps/v1", "Deployment", fields{"replicas": numbers, "template": fields{"spec": podSpec}}},
		{"policy/v1", "PodDisruptionBudget", fields{"minAvailable": []any{1, "5%"}, "selector": fields{"matchLabels": labels}}},
		{"example.com/v1", "Link", fields{"a": anything, "values": fields{"b": anything, "c": fields{"d": anything}}}},
	}
)

// drawer draws objects, or patches of them.
type drawer struct {
	*rapid.T
	nulls, directives bool
}

func (d drawer) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(d.T, "chance") == n }

func (d drawer) some(values []any) []any {
	return rapid.Permutation(values).Draw(d.T, "order")[:rapid.IntRange(0, len(values)).Draw(d.T, "length")]
}

// draw returns a value of a shape. In a patch, old is the value that it is for. The library
// mistreats directives and nulls in a part that it takes whole, so such a part has none.
func (d drawer) draw(shape, old any) any {
	plain := drawer{T: d.T}
	switch shape := shape.(type) {
	case fields:
		was, _ := old.(map[string]any)
		value := map[string]any{}
		if d.directives && was != nil && d.oneIn(12) {
			value["$patch"] = "replace"
			d = plain
		}
		for _, name := range slices.Sorted(maps.Keys(shape)) {
			if d.nulls && d.oneIn(8) {
				value[name] = nil
			} else if !d.oneIn(3) {
				value[name] = d.draw(shape[name], was[name])
			}
		}
		return value
	case set:
		return d.some(shape)
	case keyed:
		return d.drawList(shape, old)
	}
	return rapid.SampledFrom(shape.([]any)).Draw(d.T, "value")
}

func (d drawer) drawList(shape keyed, old any) []any {
	was, _ := old.([]any)
	list := []any{}
	if d.directives && was != nil && d.oneIn(12) {
		list = append(list, map[string]any{"$patch": "replace"})
		d = drawer{T: d.T}
	}
	for _, key := range d.some(shape.values) {
		var element any
		i := slices.IndexFunc(was, func(e any) bool { return e.(map[string]any)[shape.key] == key })
		switch {
		case d.directives && d.oneIn(5):
			element = map[string]any{"$patch": "delete"}
		case d.directives && i < 0:
			element = drawer{T: d.T}.draw(shape.rest, nil)
		case d.directives:
			element = d.draw(shape.rest, was[i])
			if element.(map[string]any)["$patch"] != nil {
				continue
			}
		default:
			element = d.draw(shape.rest, nil)
		}
		element.(map[string]any)[shape.key] = key
		list = append(list, element)
	}
	return list
}

func TestPatchesEqualKubectls(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		for _, k := range kinds {
			must := func(data []byte, err error) []byte {
				if err != nil {
					t.Fatal(k.kind, err)
				}
				return data
			}
			draw := func(d drawer, old map[string]any) map[string]any {
				meta := d.draw(metadata, old["metadata"]).(map[string]any)
				meta["name"] = "a"
				return map[string]any{"apiVersion": k.apiVersion, "kind": k.kind, "metadata": meta, "spec": d.draw(k.spec, old["spec"])}
			}
			check := func(object, patch, want []byte) {
				got, err := patched(string(must(yaml.JSONToYAML(object))), string(must(yaml.JSONToYAML(patch))))
				if err != nil {
					t.Fatalf("%s\nwith %s: %v", object, patch, err)
				}
				if diff := cmp.Diff(asKubernetes(t, string(want)), asKubernetes(t, got)); diff != "" {
					t.Fatalf("%s\nwith %s (-kubectl +got):\n%s", object, patch, diff)
				}
			}
			old := draw(drawer{T: t, nulls: true}, nil)
			object := must(json.Marshal(old))
			typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(k.apiVersion, k.kind))
			if err != nil {
				// For a custom resource, kubectl takes only a JSON merge patch.
				patch := must(json.Marshal(map[string]any{
					"metadata": drawer{T: t}.draw(metadata, nil), "spec": drawer{T: t, nulls: true}.draw(k.spec, nil),
				}))
				check(object, patch, must(jsonpatch.MergePatch(object, patch)))
				continue
			}
			// A patch as people write it. The library would leave a directive in a selector that it replaces.
			written := must(json.Marshal(draw(drawer{T: t, nulls: true, directives: true}, old)))
			if k.kind == "PodDisruptionBudget" {
				written = must(json.Marshal(draw(drawer{T: t}, old)))
			}
			check(object, written, must(strategicpatch.StrategicMergePatch(object, written, typed)))

			// A patch as `kubectl apply` computes it, with $setElementOrder and the like.
			object = must(json.Marshal(draw(drawer{T: t}, nil)))
			computed := must(strategicpatch.CreateTwoWayMergePatch(object, must(json.Marshal(draw(drawer{T: t}, nil))), typed))
			check(object, computed, must(strategicpatch.StrategicMergePatch(object, computed, typed)))
		}
	})
}
