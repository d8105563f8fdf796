package hydrate

import (
	"context"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
)

// borrowedNamespace returns the Namespace that h asks for if another package of its site
// has it, since Flux refuses a site with an object twice. Otherwise it returns "".
func (r *Drafter) borrowedNamespace(ctx context.Context, h *v1alpha1.Hydration, job *renderJob) (string, error) {
	name := h.CreatedNamespace()
	if name == "" {
		return "", nil
	}
	ledgers, err := job.ledgers()
	if err != nil {
		return "", err
	}
	to := h.Spec.Downstream
	others, err := r.others(ctx, h, ledgers[to.Repo], draft.Pending(h))
	if err != nil {
		return "", err
	}
	provided, err := site.ProvidesNamespace(name, to.Package, ledgers[to.Repo], others, r.Store.Getter(ctx))
	if !provided {
		return "", err
	}
	return name, err
}
