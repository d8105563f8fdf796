package hydrate

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/render"
)

// cluster gathers what a chart would learn from h's cluster, at the revision that Git holds.
func (r *Drafter) cluster(ctx context.Context, h *v1alpha1.Hydration, in draft.Input, installed draft.Installed) (render.Cluster, error) {
	l := in.Ledgers[h.Spec.Downstream.Repo]
	neighbours, err := index.Neighbours(ctx, r.Cache, h, l)
	if err != nil {
		return render.Cluster{}, err
	}
	crds, err := site.CRDs(l, neighbours, in.Get)
	return render.Cluster{Revision: installed.Release, Published: installed.Files, CRDs: crds}, err
}

// renderRelease renders h. Only a change makes an upgrade of a chart: inputs that give what
// Git holds at its own revision cause no draft, and run no hook.
func (r *Drafter) renderRelease(ctx context.Context, h *v1alpha1.Hydration, in draft.Input, job *renderJob) *draft.Render {
	if !job.usesHelm {
		files, err := r.render(ctx, h, job)
		return &draft.Render{Files: files, Err: err}
	}
	installed, err := draft.InstalledIn(h, in)
	if err != nil {
		return &draft.Render{Err: err}
	}
	cluster, err := r.cluster(ctx, h, in, installed)
	if err != nil {
		return &draft.Render{Err: err}
	}
	renderAt := func(revision int) *draft.Render {
		cluster.Revision = revision
		job.recipe.Variant.Cluster = cluster
		job.files = nil
		files, err := r.render(ctx, h, job)
		return &draft.Render{Files: files, Release: revision, Drawn: job.drawn, Err: err}
	}
	if installed.Release > 0 {
		if same := renderAt(installed.Release); same.Err == nil && installed.Holds(same.Files) {
			return same
		}
	}
	return renderAt(installed.Release + 1)
}
