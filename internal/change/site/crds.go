package site

import (
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// CRDs returns the custom kinds that the neighbours' folders in Git define.
func CRDs(l *ledger.Ledger, neighbours []Neighbour, get blob.Getter) (crds manifest.CRDs, _ error) {
	for _, n := range neighbours {
		listing := Files(l, n.Path)
		if listing == "" {
			continue
		}
		files, err := get.Files(listing)
		if err != nil {
			return nil, err
		}
		objects, _ := manifest.Objects(files) // The folder's own Hydration reports a broken edit.
		crds = append(crds, manifest.CRDsIn(objects)...)
	}
	return crds, nil
}
