package helm

import (
	"maps"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Cluster is what Helm would learn from a site's cluster. The zero value is a first install.
type Cluster struct {
	// Revision counts the folder's changes, from 1.
	Revision int
	// Since holds the Revision at which each of the folder's releases, as "namespace/name", was
	// installed. A release that it lacks is new. If it is nil, all are as old as the folder.
	Since map[string]int
	// Probe asks for fake random values and a fake clock, so that two renders can be compared.
	Probe bool
	// Published is the folder that Git holds, decrypted as far as Sluice can. Lookup reads it.
	Published tree.Files
	// CRDs are those of the site's other packages.
	CRDs manifest.CRDs
	// Salt is a secret of a Repository that encrypts Secrets, and empty for any other.
	Salt []byte
}

// IsUpgrade reports whether the folder has been published before.
func (c Cluster) IsUpgrade() bool { return c.Revision > 1 }

// revisionOf returns .Release.Revision. As under Helm, another name or namespace makes a new release.
func (c Cluster) revisionOf(namespace, name string) int {
	since, known := c.Since[path.Join(namespace, name)]
	for _, other := range slices.Sorted(maps.Keys(c.Since)) {
		// A function may have put the release's objects in this namespace already.
		if !known && path.Base(other) == name && c.hasObjectsIn(namespace) {
			since, known = c.Since[other], true
		}
	}
	// A probe asks whether anything would change if this were the release that Git holds.
	if !known && c.Since != nil && !c.Probe {
		return 1
	}
	return max(c.Revision-max(since, 1)+1, 1)
}

func (c Cluster) hasObjectsIn(namespace string) bool {
	ids, _ := manifest.IDs(c.Published) // The merge reports a broken edit.
	return slices.ContainsFunc(ids, func(id manifest.ID) bool { return id.Namespace == namespace })
}
