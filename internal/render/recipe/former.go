package recipe

import (
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

// FormerFingerprints returns the fingerprints that v0.1.0 may have given these inputs, where they differ from
// today's. chart is the blueprint's catalog.Source.ChartDigest. A change in how inputs are read belongs here
// too, or else an upgrade of Sluice renders every such folder anew.
func (r *Recipe) FormerFingerprints(blueprint lock.Blueprint, chart string) []string {
	current := r.Fingerprint(blueprint)
	former := Recipe{Variant: r.Variant}
	former.Variant.Injections = slices.Clone(r.Variant.Injections)
	for i := range former.Variant.Injections {
		former.Variant.Injections[i].Merge = false
	}
	if chart != "" {
		blueprint.Digest = chart
		former.Variant.Injections = nil // A chart had no injection points.
	}
	fingerprints := []string{former.Fingerprint(blueprint)}

	// A long integer was a string if an expression gave it, as above, and was rounded if a person wrote it.
	if r.rawSiteValues != nil {
		if rounded, err := helm.ReadValues(r.rawSiteValues); err == nil {
			settings := *r.Variant.Helm
			settings.Values = slices.Clone(settings.Values)
			settings.Values[len(settings.Values)-1] = rounded
			former.Variant.Helm = &settings
			fingerprints = append(fingerprints, former.Fingerprint(blueprint))
		}
	}
	return slices.DeleteFunc(slices.Compact(fingerprints), func(f string) bool { return f == current })
}
