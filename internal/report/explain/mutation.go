package explain

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render"
)

// mutation is one input, with a way to change it for a probe.
type mutation struct {
	Input
	// value is the input's own.
	value any
	// injected is set for a key of an object in the cluster, and chart for one
	// of a chart's defaults.
	injected, chart bool
	// apply changes the input in a variant. It copies what the variant shares with others.
	apply func(*render.Variant)
}

// mutations returns one for each input, in groups that can be applied together.
func (r *replay) mutations() [][]*mutation {
	nudged, reverted := r.injectedMutations()
	layers, defaults := r.valueMutations()
	return [][]*mutation{layers, nudged, reverted, r.specMutations(), defaults}
}

// injectedMutations changes each injected key in two ways. A slight change finds the fields
// that copy it. A lookup table would refuse that value, but knows the blueprint's own.
func (r *replay) injectedMutations() (nudged, reverted []*mutation) {
	for i, in := range r.Variant.Injections {
		content := "spec"
		if in.APIVersion == "v1" && in.Kind == "ConfigMap" {
			content = "data"
		}
		own := map[string]any{content: r.tracer.PointValues(in)}
		eachValue(map[string]any{content: in.Content, "status": in.Status}, nil, func(keys []string, value any) {
			to := func(other any) *mutation {
				apply := func(v *render.Variant) {
					v.Injections = slices.Clone(v.Injections)
					part := &v.Injections[i].Content
					if keys[0] != content {
						part = &v.Injections[i].Status
					}
					*part = with(*part, keys[1:], other)
				}
				input := Input{r.holder(in, keys, value), keyPath(keys).String()}
				return &mutation{Input: input, value: value, injected: true, apply: apply}
			}
			nudged = append(nudged, to(nudge(value)))
			if other, ok := lookup(own, keys); ok && !reflect.DeepEqual(other, value) {
				reverted = append(reverted, to(other))
			}
		})
	}
	return nudged, reverted
}

// holder names the topmost of the merged objects that has a value.
func (r *replay) holder(in render.Injection, keys []string, value any) string {
	for _, layer := range slices.Backward(r.Inputs(r.blueprint).Injected) {
		if o := r.read[layer.Object]; o != nil && layer.APIVersion == in.APIVersion && layer.Kind == in.Kind {
			if held, ok := lookup(o.Object, keys); ok && reflect.DeepEqual(held, value) {
				return layer.Describe()
			}
		} else if row := r.row; row != nil && row.Name == layer.Name && value == row.Data[inventory.Column(keys[len(keys)-1])] {
			return fmt.Sprintf("the row %q", row.Name)
		}
	}
	return in.Kind
}

func (r *replay) specMutations() []*mutation {
	v := r.Variant
	mutations := []*mutation{{Input: Input{"spec.downstream", "package"}, apply: func(v *render.Variant) { v.Name += "x" }}}
	for _, key := range slices.Sorted(maps.Keys(v.Context)) {
		input := Input{"spec.packageContext", keyPath([]string{"data", key}).String()}
		mutations = append(mutations, &mutation{Input: input, apply: func(v *render.Variant) {
			v.Context = maps.Clone(v.Context)
			v.Context[key] = nudgeText(v.Context[key])
		}})
	}
	if v.Helm != nil && v.Helm.ReleaseName != "" {
		rename := func(v *render.Variant) { ownHelm(v).ReleaseName += "x" }
		mutations = append(mutations, &mutation{Input: Input{"spec.helm", "releaseName"}, apply: rename})
	}
	if v.Helm != nil && v.Helm.Namespace != "" {
		move := func(v *render.Variant) { ownHelm(v).Namespace += "x" }
		mutations = append(mutations, &mutation{Input: Input{"spec.helm", "namespace"}, apply: move})
	}
	return mutations
}

func ownHelm(v *render.Variant) *render.Helm {
	v.Helm = new(*cmp.Or(v.Helm, &render.Helm{}))
	return v.Helm
}

// valueMutations returns each of a chart's values in the layer that decides it.
func (r *replay) valueMutations() (site, defaults []*mutation) {
	chart := r.tracer.Chart()
	if chart == nil {
		return nil, nil
	}
	layers := cmp.Or(r.Variant.Helm, &render.Helm{}).Values
	mutations := func(values map[string]any, above []map[string]any, fill func(k *mutation, keys []string)) (found []*mutation) {
		eachValue(values, nil, func(keys []string, value any) {
			if slices.ContainsFunc(above, func(layer map[string]any) bool { return covers(layer, keys) }) {
				return
			}
			k := &mutation{Input: Input{Key: keyPath(keys).String()}, value: value, apply: func(v *render.Variant) {
				h := ownHelm(v)
				h.Values = append(slices.Clip(h.Values), with(nil, keys, nudge(value)))
			}}
			fill(k, keys)
			found = append(found, k)
		})
		return found
	}
	for i, layer := range layers {
		fill := func(k *mutation, _ []string) {
			k.Source = r.Values[i].Name
			k.injected = r.Values[i].Injected
		}
		site = append(site, mutations(layer, layers[i+1:], fill)...)
	}
	own, _ := chart.Defaults(layers) // The render has read them, and without them only names are missing.
	file := chart.ValuesFile()
	defaults = mutations(own, layers, func(k *mutation, keys []string) {
		k.Source = "a subchart's values.yaml"
		k.chart = true
		if node := manifest.Get(file, keys...); node != nil {
			k.Source = fmt.Sprintf("values.yaml:%d", node.Line)
		}
	})
	// An empty default, such as that of nameOverride, could decide much and does not.
	return site, slices.DeleteFunc(defaults, func(k *mutation) bool { return k.value == "" })
}

// eachValue visits what can be nudged below a mapping. A list is one value, since
// no layer can change a part of it.
func eachValue(values map[string]any, keys []string, visit func(keys []string, value any)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		at := append(slices.Clip(keys), key)
		if inner, ok := values[key].(map[string]any); ok {
			eachValue(inner, at, visit)
		} else if !reflect.DeepEqual(nudge(values[key]), values[key]) {
			visit(at, values[key])
		}
	}
}

func lookup(values map[string]any, keys []string) (value any, ok bool) {
	for _, key := range keys {
		value, ok = values[key]
		values, _ = value.(map[string]any)
	}
	return value, ok
}

// covers reports whether a layer hides what those below have at keys.
func covers(layer map[string]any, keys []string) bool {
	value, ok := layer[keys[0]]
	if inner, isMap := value.(map[string]any); isMap && len(keys) > 1 {
		return covers(inner, keys[1:])
	}
	return ok
}

func with(values map[string]any, keys []string, value any) map[string]any {
	if len(keys) > 1 {
		inner, _ := values[keys[0]].(map[string]any)
		value = with(inner, keys[1:], value)
	}
	changed := map[string]any{}
	maps.Copy(changed, values)
	changed[keys[0]] = value
	return changed
}

// nudge returns another value of the same shape.
func nudge(value any) any {
	switch v := value.(type) {
	case string:
		return nudgeText(v)
	case bool:
		return !v
	case int64:
		return v + 1
	case float64:
		return v + 1
	case []any:
		items := slices.Clone(v)
		for i := range items {
			items[i] = nudge(items[i])
		}
		return items
	case map[string]any:
		fields := maps.Clone(v)
		for key := range fields {
			fields[key] = nudge(fields[key])
		}
		return fields
	}
	return value
}

// nudgeText changes a text so that a number, a quantity, an address or a boolean stays valid.
func nudgeText(s string) string {
	if other, ok := map[string]string{"true": "false", "false": "true"}[s]; ok {
		return other
	}
	changed := []byte(s)
	for i, c := range slices.Backward(changed) {
		if c >= '0' && c <= '9' {
			changed[i]++
			if c == '9' {
				changed[i] = '8'
			}
			return string(changed)
		}
	}
	return s + "x"
}
