package mirror

import (
	"context"
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/fluxsource"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// fluxOrigin offers the folders of a Flux source's artifact.
type fluxOrigin struct{ *catalog.Artifact }

// fluxArtifact is an artifact, or the reason why it can never be used.
type fluxArtifact struct {
	stamp    catalog.Stamp
	artifact *catalog.Artifact
	err      error
}

func (r *Remotes) reachFlux(ctx context.Context, repo *v1alpha1.Repository, m *memory) (origin, error) {
	ref := *repo.Spec.SourceRef
	o, err := r.Flux(ctx, fluxsource.Kind(ref), repo.Namespace, ref.Name)
	if err != nil {
		return nil, err
	}
	offer, err := fluxsource.Read(ref, o)
	if err != nil {
		return nil, err
	}
	if m.artifact == nil || m.artifact.stamp != offer.Stamp {
		d := &fluxArtifact{stamp: offer.Stamp}
		files, err := offer.Download(ctx)
		if err == nil {
			d.artifact, err = catalog.NewArtifact(m.origin, offer.Stamp, files)
		}
		if err != nil {
			d.err = fmt.Errorf("%s: %w", ref, err)
			if !problem.IsStalled(err) {
				return nil, d.err
			}
		}
		m.artifact = d
	}
	return fluxOrigin{m.artifact.artifact}, m.artifact.err
}

func (f fluxOrigin) list(context.Context, []string, *catalog.Catalog) (catalog.Catalog, error) {
	return f.Catalog(), nil
}

func (f fluxOrigin) resolve(_ context.Context, want catalog.Want) (catalog.Ref, catalog.Source) {
	return f.Resolve(want)
}

func (f fluxOrigin) open(context.Context, catalog.Ref) (extractor, error) { return f.Extract, nil }

func (fluxOrigin) versions(context.Context, string, catalog.Ref) ([][]byte, error) { return nil, nil }

func (f fluxOrigin) outcome() (string, error) {
	return fmt.Sprintf("%s is at %s", f.Catalog().Flux, f.Revision), nil
}
