package mirror

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// origin is where a Repository's blueprints come from, as one pass finds it: Git,
// a repository of charts, or a Flux source.
type origin interface {
	// list returns a catalog without Sources. An origin that cannot list all its
	// packages lists the named ones, and takes from last what it fails to read.
	list(ctx context.Context, names []string, last *catalog.Catalog) (catalog.Catalog, error)
	// resolve names the content that holds want. If there is none, the Source says why.
	resolve(ctx context.Context, want catalog.Want) (catalog.Ref, catalog.Source)
	// open downloads that content. Its error ends the pass.
	open(ctx context.Context, ref catalog.Ref) (extractor, error)
	// versions returns what a file has held in the latest commits up to ref, oldest first. Only Git has any.
	versions(ctx context.Context, file string, ref catalog.Ref) ([][]byte, error)
	// outcome says what was found, or what could not be read while the rest could.
	outcome() (string, error)
}

// extractor answers a Want, and adds its blueprint to blobs.
type extractor func(want catalog.Want, blobs blob.Set) catalog.Source

// reach contacts repo's origin. connect returns the mirror of one in Git.
func (r *Remotes) reach(ctx context.Context, repo *v1alpha1.Repository, m *memory, connect connector) (origin, error) {
	switch {
	case repo.Spec.Helm != nil:
		return r.reachCharts(ctx, repo, m)
	case repo.Spec.SourceRef != nil:
		return r.reachFlux(ctx, repo, m)
	}
	remote, err := connect(ctx, repo)
	return &gitOrigin{mirror: remote, memory: m, trust: func(ctx context.Context) (catalog.Trust, error) { return r.trust(ctx, repo) }}, err
}
