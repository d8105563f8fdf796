package hydrate

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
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
	crds, err := r.siteCRDs(ctx, h, ledgers[h.Spec.Downstream.Repo])
	return render.Cluster{
		Revision: job.installed.Release, Since: job.installed.Charts.Since, Published: job.installed.Files,
		CRDs: crds, Salt: chartSalt(job.encrypter),
	}, err
}

// siteCRDs returns the custom kinds that h's cluster serves by the time that h's draft goes: those
// that Git holds for its site, and those in the drafts that it waits for because of dependsOn.
func (r *Drafter) siteCRDs(ctx context.Context, h *v1alpha1.Hydration, l *ledger.Ledger) (manifest.CRDs, error) {
	neighbours, err := index.Neighbours(ctx, r.Cache, h, l)
	if err != nil {
		return nil, err
	}
	others, sets := make([]site.Other, len(neighbours)), r.SetsByName(ctx, h.Namespace)
	for i, n := range neighbours {
		others[i].Path = n.Path
		if n.Hydration != nil && sets.Precedes(n.Hydration.OwningSet(), h.OwningSet()) {
			if others[i], err = r.other(ctx, h, n); err != nil {
				return nil, err
			}
		}
	}
	return site.CRDs(l, others, r.Store.Getter(ctx))
}

// awaitedCRDs returns a short digest of siteCRDs, or "" unless h has charts and its set has dependsOn.
func (r *Drafter) awaitedCRDs(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) (string, error) {
	if !job.usesHelm || !order.Concerns(h, r.SetsByName(ctx, h.Namespace)(h.OwningSet())) {
		return "", nil
	}
	ledgers, err := job.ledgers()
	if err != nil {
		return "", err
	}
	crds, err := r.siteCRDs(ctx, h, ledgers[h.Spec.Downstream.Repo])
	return blob.Short(blob.SumJSON(crds), 8), err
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
