package site

import (
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// folders holds the summaries of a listing's files, since each package of a site asks about all the others.
var folders = lru.New[[]summary.File](100_000, 0)

// summarizeFolder visits the manifests of a listing. "" is no folder.
func summarizeFolder(get blob.Getter, listing string, visit func(summary.File)) error {
	if listing == "" {
		return nil
	}
	summaries, ok := folders.Get(listing)
	if !ok {
		files, err := get.Listing(listing)
		if err != nil {
			return err
		}
		if err := summarize(get, files, nil, func(s summary.File) { summaries = append(summaries, s) }); err != nil {
			return err
		}
		folders.Add(listing, slices.Clip(summaries), 1+len(summaries))
	}
	for _, s := range summaries {
		visit(s)
	}
	return nil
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
