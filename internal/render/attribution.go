package render

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const blueprintAnnotation = "cnrm.cloud.google.com/blueprint"

// attribute marks Config Connector's objects as kpt does after a pipeline, so
// that a package gives the same objects here as under kpt and Porch.
func (r *run) attribute() {
	if !slices.ContainsFunc(r.blueprint.packages, func(p *kptPackage) bool { return len(p.mutators)+len(p.validators) > 0 }) {
		return
	}
	for i, o := range r.objects {
		if strings.Contains(o.Group(), ".cnrm.") && !o.IsSealed() {
			value := withAttribution(o.Annotation(blueprintAnnotation))
			r.objects[i] = o.With(manifest.SetText(o.Node, value, "metadata", "annotations", blueprintAnnotation))
		}
	}
}

// withAttribution adds "fn" to the entry that lists kpt's commands, as in
// "cnrm/network/v1,krm-pkg-fn-live".
func withAttribution(value string) string {
	entries := strings.FieldsFunc(value, func(c rune) bool { return c == ',' })
	i := slices.IndexFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, "krm-") })
	if i < 0 {
		return strings.Join(append(entries, "krm-fn"), ",")
	}
	var commands []string
	for _, command := range []string{"pkg", "fn", "live"} {
		if command == "fn" || strings.Contains(entries[i], command) {
			commands = append(commands, command)
		}
	}
	entries[i] = "krm-" + strings.Join(commands, "-")
	return strings.Join(entries, ",")
}
