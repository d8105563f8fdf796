package lock

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Describe names o in a message.
func (o Object) Describe() string { return fmt.Sprintf("%s %q", o.Kind, o.Name) }

// Changes names the inputs that a spec gives a blueprint, and that differ in other.
func (in *Inputs) Changes(other *Inputs) (changed []string) {
	note := func(name string, same bool) {
		if !same && !slices.Contains(changed, name) {
			changed = append(changed, name)
		}
	}
	for _, o := range slices.Concat(in.Injected, other.Injected) {
		note(o.Describe(), slices.Contains(in.Injected, o) && slices.Contains(other.Injected, o))
	}
	note("spec.packageContext", maps.Equal(in.Context, other.Context) && slices.Equal(in.RemovedContext, other.RemovedContext))
	note("spec.pipeline", slices.Equal(in.Functions, other.Functions))
	note("the chart's values", blob.SumJSON(in.Helm) == blob.SumJSON(other.Helm))
	note("the patches", slices.Equal(in.Patches, other.Patches))
	return changed
}

// Shared returns the inputs without the content of the objects that are named after a site, since another site has its own.
func (in *Inputs) Shared(site string) *Inputs {
	shared := *in
	shared.Injected = slices.Clone(in.Injected)
	for i := range shared.Injected {
		if shared.Injected[i].Name == site {
			shared.Injected[i].Digest = ""
		}
	}
	return &shared
}
