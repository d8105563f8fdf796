package lock

import (
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
)

// Parts returns a short digest of each input but the blueprint, in order. Two folders
// that have an input in common have its digest in common.
func (in *Inputs) Parts() []string {
	var parts []string
	add := func(input any) { parts = append(parts, blob.Short(blob.SumJSON(input), 8)) }
	for _, injected := range in.Injected {
		add([]string{injected.Kind, injected.Name, injected.Digest})
	}
	for key, value := range in.Context {
		add([]string{key, value})
	}
	for _, function := range in.Functions {
		add(function)
	}
	for _, patch := range in.Patches {
		add(patch)
	}
	for _, recipient := range in.Recipients {
		add(recipient)
	}
	if in.Helm != nil {
		add(in.Helm)
	}
	if in.Images != nil {
		for _, pin := range in.Images.Pins {
			add(pin)
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}
