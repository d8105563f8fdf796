package site

import (
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/lru"
)

// summary is all that this package asks of a file of manifests.
type summary struct {
	size int
	// ids are those of the objects that a cluster applies.
	ids  []manifest.ID
	crds manifest.CRDs
}

// summaries holds files by their digest, since sites share megabytes of CRDs, and so that
// a release parses nothing that its drafts already have. Its budget comes to about 30 MiB.
var summaries = lru.New[summary](150_000, 0)

// summarizeFolder visits the manifests of a listing. "" is no folder.
func summarizeFolder(get blob.Getter, listing string, visit func(summary)) error {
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
func summarize(get blob.Getter, files, except blob.Listing, visit func(summary)) error {
	for name, digest := range files {
		if except[name] == digest || !manifest.HasExtension(name) {
			continue
		}
		s, ok := summaries.Get(digest)
		if !ok {
			data, err := get(digest)
			if err != nil {
				return err
			}
			s = newSummary(name, data)
			summaries.Add(digest, s, 1+len(s.ids)+len(s.crds))
		}
		visit(s)
	}
	return nil
}

func newSummary(name string, data []byte) summary {
	file, _ := manifest.Read(name, data) // The folder's own Hydration reports a broken edit.
	s := summary{size: len(data), crds: manifest.CRDsIn(file.Objects)}
	for _, o := range file.Objects {
		if !o.IsLocalConfig() && o.Name() != "" {
			s.ids = append(s.ids, o.ID())
		}
	}
	return s
}
