package render

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// drawn names the published fields that got a random value or the time.
// It fails for one that encryption would leave readable, unless the variant allows that.
func (r *run) drawn(v Variant) (fields []string, _ error) {
	if len(r.blueprint.drawn) == 0 {
		return nil, nil
	}
	published := map[string]bool{}
	for _, o := range r.objects {
		addScalars(published, o.Node)
	}
	for _, d := range r.blueprint.drawn {
		// A patch may have replaced the value. A function may only have changed its form.
		if d.Value != "" && !published[d.Value] && len(v.Mutators) == 0 {
			continue
		}
		if d.Exposed && (v.Helm == nil || !v.Helm.AllowRandom) {
			return nil, fmt.Errorf("%s is random or depends on the clock, and only Secrets are encrypted; "+
				"give the chart a fixed value, or set helm.allowRandom: true", d.Field)
		}
		fields = append(fields, d.Field)
	}
	slices.Sort(fields)
	return slices.Compact(fields), nil
}

func addScalars(values map[string]bool, node *yaml.Node) {
	values[node.Value] = true
	for _, child := range node.Content {
		addScalars(values, child)
	}
}
