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
func (r *Drafter) cluster(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) (render.Cluster, error) {
	ledgers, err := job.ledgers()
	if err != nil {
		return render.Cluster{}, err
	}
	get := r.Store.Getter(ctx)
	job.installed, err = draft.InstalledIn(h, ledgers, get)
	if err != nil {
		return render.Cluster{}, err
	}
	job.installed, err = job.installed.Decrypted(h, job.encrypter)
	if err != nil {
		return render.Cluster{}, err
	}
	l := ledgers[h.Spec.Downstream.Repo]
	neighbours, err := index.Neighbours(ctx, r.Cache, h, l)
	if err != nil {
		return render.Cluster{}, err
	}
	crds, err := site.CRDs(l, neighbours, get)
	return render.Cluster{
		Revision: job.installed.Release, Since: job.installed.Charts.Since, Published: job.installed.Files,
		CRDs: crds, Salt: chartSalt(job.encrypter),
	}, err
}

// variants returns what h may be rendered as. A chart that Git holds has two: a probe at its
// revision, which shows whether the inputs change anything, and its next change.
func (r *Drafter) variants(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) ([]render.Variant, error) {
	same := job.recipe.Variant
	if !job.usesHelm {
		return []render.Variant{same}, nil
	}
	var err error
	if same.Cluster, err = r.cluster(ctx, h, job); err != nil {
		return nil, err
	}
	next := same
	next.Cluster.Revision++
	if job.installed.Charts.Shape == "" {
		return []render.Variant{next}, nil
	}
	same.Cluster.Probe = true
	return []render.Variant{same, next}, nil
}
