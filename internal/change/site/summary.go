package site

import (
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// summarizeFolder visits the manifests of a listing. "" is no folder.
func summarizeFolder(get blob.Getter, listing string, visit func(summary.File)) error {
	if listing == "" {
		return nil
	}
	files, err := get.Listing(listing)
	if err != nil {
		return err
	}
	return summarize(get, files, nil, visit)
}

// summarize visits those manifests that except does not have in the same form, in no order.
// A broken file has no objects, and the folder's own Hydration reports it.
func summarize(get blob.Getter, files, except blob.Listing, visit func(summary.File)) error {
	for name, digest := range files {
		if except[name] == digest || !manifest.HasExtension(name) {
			continue
		}
		s, err := summary.Of(get, name, digest)
		if err != nil {
			return err
		}
		visit(s)
	}
	return nil
}
