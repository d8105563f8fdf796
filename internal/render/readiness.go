package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

// renderedCondition is what kpt sets on a package that it has rendered.
const renderedCondition = "Rendered"

// unready returns the readiness gates that are not met after the pipeline.
func (r *run) unready(injections []Injection) ([]string, error) {
	// A function cannot open a gate by dropping the Kptfile.
	kptfiles := map[string]*manifest.Object{}
	for _, o := range slices.Concat(r.objects, r.dropped) {
		if o.Path == kptfileName && function.IsKptfile(o) && kptfiles[o.Package] == nil {
			kptfiles[o.Package] = o
		}
	}
	var unready []string
	for _, p := range r.blueprint.packages {
		kptfile := cmp.Or(kptfiles[p.dir], p.kptfile)
		if kptfile == nil {
			continue
		}
		gates, err := readGates(kptfile)
		if err != nil {
			return nil, err
		}
		for _, gate := range gates {
			if why := r.whyUnmet(gate, p, kptfile, injections); why != "" {
				unready = append(unready, r.sanitize(fmt.Sprintf("%s: readiness gate %q %s", kptfile.File(), gate, why)))
			}
		}
	}
	slices.Sort(unready)
	return slices.Compact(unready), nil
}

func readGates(kptfile *manifest.Object) ([]string, error) {
	list := manifest.Get(kptfile.Node, "info", "readinessGates")
	if !manifest.IsNull(list) && list.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("%s: readinessGates must be a list", kptfile.PositionOf(list))
	}
	var gates []string
	for _, node := range manifest.Items(list) {
		gate := manifest.Text(node, "conditionType")
		if gate == "" {
			return nil, fmt.Errorf("%s: a readiness gate needs a conditionType", kptfile.PositionOf(node))
		}
		gates = append(gates, gate)
	}
	return gates, nil
}

func injectionGate(kind, name string) string { return "config.injection." + kind + "." + name }

// whyUnmet returns "" for a gate that is met.
func (r *run) whyUnmet(gate string, p *kptPackage, kptfile *manifest.Object, injections []Injection) string {
	condition := findCondition(kptfile, gate)
	// kpt and Porch write these two kinds of condition on every render. So compute them,
	// and ignore the Kptfile's stored ones, unless a function has just set them.
	if p.kptfile == nil || condition == findCondition(p.kptfile, gate) {
		if gate == renderedCondition {
			return ""
		}
		for _, point := range r.blueprint.points {
			if gate != injectionGate(point.Kind, point.Name) {
				continue
			}
			fills := func(in Injection) bool { return in.APIVersion == point.APIVersion && in.Kind == point.Kind }
			if slices.ContainsFunc(injections, fills) {
				return ""
			}
			return fmt.Sprintf("is False: nothing was injected into %s %q", point.Kind, point.Name)
		}
	}
	status := cmp.Or(manifest.Text(condition, "status"), "Unknown")
	switch message := cmp.Or(manifest.Text(condition, "message"), manifest.Text(condition, "reason")); {
	case condition == nil:
		return "has no condition"
	case strings.EqualFold(status, "True"):
		return ""
	case message != "":
		return "is " + status + ": " + message
	}
	return "is " + status
}

// findCondition takes the last of a type, since scripts simply append theirs.
func findCondition(kptfile *manifest.Object, conditionType string) *yaml.Node {
	for _, condition := range slices.Backward(manifest.Items(manifest.Get(kptfile.Node, "status", "conditions"))) {
		if manifest.Text(condition, "type") == conditionType {
			return condition
		}
	}
	return nil
}
