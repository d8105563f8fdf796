package mirror

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// FetchPackage is a serve.Fetch. It shares with the passes only what is immutable,
// so that no reader holds up a pass.
func (r *Remotes) FetchPackage(ctx context.Context, repo *v1alpha1.Repository, want catalog.Want, blobs blob.Set) (catalog.Source, error) {
	if repo.Spec.Suspend {
		return catalog.Source{}, fmt.Errorf("the Repository %q is suspended, so only the versions in use can be read", repo.Name)
	}
	m := r.memories.of(repo)
	m.refs = nil
	from, err := r.reach(ctx, repo, m, r.listed)
	if err != nil {
		return catalog.Source{}, err
	}
	read := reading{from: from, last: &catalog.Catalog{}, blobs: blobs}
	if _, err := from.list(ctx, []string{want.Package}, read.last); err != nil {
		return catalog.Source{}, err
	}
	sources, err := read.sources(ctx, []catalog.Want{want})
	if err != nil {
		return catalog.Source{}, err
	}
	return sources[0], nil
}

// listed is a connector to a mirror of its own, which fetches no tip.
func (r *Remotes) listed(ctx context.Context, repo *v1alpha1.Repository) (*Mirror, error) {
	remote, err := r.dial(ctx, repo)
	if err != nil {
		return nil, err
	}
	m := &Mirror{reader: remote, Spec: repo.Spec.Git, searches: map[string]*search{}, patience: time.Hour}
	m.hold(ownPaths(repo))
	if m.Refs, err = m.reader.List(ctx); err != nil {
		return nil, m.Failed(v1alpha1.FetchFailedReason, "read", err)
	}
	return m, nil
}
