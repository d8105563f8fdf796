package site

import (
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/render/summary"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// argoCDLimit is the default of the most bytes of manifests that Argo CD reads for one Application.
const argoCDLimit = 10_000_000

// sizeWarning has no figure, so that a review can say it once for many sites.
const sizeWarning = "the site's manifests pass 10 MB, and Argo CD syncs none of them " +
	"unless its reposerver.max.combined.directory.manifests.size is raised"

// SizeWarnings says whether d's site is too large for Argo CD, once d and the drafts of the others are published.
func SizeWarnings(d *draft.Draft, l *ledger.Ledger, others []Other, get blob.Getter) ([]string, error) {
	if d.Write == nil || d.Write.Tagged {
		return nil, nil
	}
	listings := map[string]string{}
	for _, other := range others {
		listings[other.Path] = other.later(l)
	}
	for _, path := range d.Paths() {
		if listing, touched := d.Result(path); touched {
			listings[path] = listing
		}
	}
	total := 0
	for _, listing := range listings {
		size, err := sizeOf(get, listing)
		if err != nil {
			return nil, err
		}
		total += size
	}
	if total <= argoCDLimit {
		return nil, nil
	}
	return []string{sizeWarning}, nil
}

// sizeOf returns the bytes of a listing's manifests. "" is no folder.
func sizeOf(get blob.Getter, listing string) (total int, _ error) {
	err := summarizeFolder(get, listing, func(f summary.File) { total += f.Size })
	return total, err
}
