package mirror

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/remote/chartrepo"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// memory is what is remembered of an origin between passes. It can be dropped at
// any time.
type memory struct {
	origin catalog.Origin
	// stored is the digest of the last catalog, and answers are those of its Sources
	// that need no second download.
	stored  string
	answers map[answerKey]catalog.Source
	// drops is the store's Drops when the answers were last found in it.
	drops int64

	// Git keeps the first two, a Helm repository the next, and Flux the last.
	refs     *refListing
	finder   catalog.Finder
	index    *chartrepo.Index
	artifact *fluxArtifact
}

// memories holds each Repository's memory by its key.
type memories struct{ sync.Map }

// of returns a copy of repo's memory.
func (ms *memories) of(repo *v1alpha1.Repository) *memory {
	stored, _ := ms.Load(client.ObjectKeyFromObject(repo))
	m, _ := stored.(memory)
	if origin := catalog.OriginOf(&repo.Spec); m.origin != origin {
		return &memory{origin: origin}
	}
	return &m
}

func (ms *memories) keep(repo *v1alpha1.Repository, m *memory) {
	ms.Store(client.ObjectKeyFromObject(repo), *m)
}
