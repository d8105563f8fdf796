package site

import (
	"cmp"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// CRDs returns the custom kinds that others define once their drafts are published, by group and kind.
func CRDs(l *ledger.Ledger, others []Other, get blob.Getter) (crds manifest.CRDs, _ error) {
	collect := func(f summary.File) {
		for _, o := range f.Objects {
			if o.Definition != nil {
				crds = append(crds, o.Definition.CRD)
			}
		}
	}
	// A folder is listed once for its owner, and once for each Hydration that wants it.
	for _, other := range slices.CompactFunc(slices.Clone(others), func(a, b Other) bool { return a.Path == b.Path }) {
		if err := summarizeFolder(get, other.later(l), collect); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(crds, func(a, b manifest.CRD) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
	return crds, nil
}
