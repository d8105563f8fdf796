package hydrate

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/text"
)

// restore gathers the bytes that a rollback pins. It reads no blueprint. e may be nil.
func (r *Drafter) restore(ctx context.Context, h *v1alpha1.Hydration, e *sops.Encrypter) (*draft.Want, error) {
	repo := h.Spec.Downstream.Repo
	l, err := r.LedgerOf(ctx, h.Namespace, repo)
	if err != nil {
		return nil, err
	}
	if err := r.checkDestination(ctx, h); err != nil {
		return nil, err
	}
	if err := draft.ResolvePin(h, l); err != nil {
		return nil, err
	}
	commit := h.Status.Rollback.Commit
	digest, answered := l.Past[commit]
	if why := l.Unread[commit]; why != "" {
		return nil, problem.Wait(v1alpha1.FetchFailedReason, "Repository %q cannot read the commit to restore: %s", repo, why)
	} else if !answered {
		return nil, problem.Pend("waiting for Repository %q to read commit %s", repo, commit)
	} else if digest == "" {
		return nil, problem.Stall(v1alpha1.NothingToRestoreReason, "Repository %q has no commit %s", repo, commit)
	}
	past, err := r.Past(ctx, l, commit)
	if err != nil {
		return nil, err
	}
	want, err := draft.Restore(h, l, past, r.Store.Getter(ctx))
	if err != nil {
		return nil, err
	}
	status, changed := h.Status.Rollback, ""
	if h.HasSetRollback() {
		changed = r.changedInputs(ctx, h, want, e)
	}
	// Under a pin of its own nothing is compared, so an earlier answer must not stand.
	status.SameInputs, status.ChangedInputs = h.HasSetRollback() && changed == "", text.Line(changed, 512)
	return want, nil
}

// changedInputs names the inputs that a new site could share with h, and that differ from the restored
// version's. It returns "" if there are none. e may be nil.
func (r *Drafter) changedInputs(ctx context.Context, h *v1alpha1.Hydration, restored *draft.Want, e *sops.Encrypter) string {
	spec, was := h.Spec, restored.Inputs
	// Site patches reach no other site, so they may differ. A lock counts those that may hold a secret, and leaves out their text.
	if len(was.Patches) == len(spec.Patches)+len(restored.SitePatches) {
		spec.SitePatches = restored.SitePatches
	}
	is, err := recipe.Again(&spec, was, r.Objects(ctx, h))
	if err != nil {
		return fmt.Sprintf("an input that cannot be used (%v)", err)
	}
	if e != nil && len(was.Recipients) > 0 {
		is = is.Keyed(e.Digester().Digest, was.Recipients)
	}
	return strings.Join(was.Shared(h.SiteName()).Changes(is.Shared(h.SiteName())), ", ")
}
