package hydrate

import (
	"context"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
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
	past, err := store.Shared[ledger.Ledger](ctx, r.Store, digest)
	if err != nil {
		return nil, err
	}
	want, err := draft.Restore(h, l, past, r.Store.Getter(ctx))
	if err != nil {
		return nil, err
	}
	h.Status.Rollback.SameInputs = h.HasSetRollback() && r.hasSameInputs(ctx, h, want, e)
	return want, nil
}

// hasSameInputs reports whether h's spec would give the restored blueprint the inputs that it had. e may be nil.
func (r *Drafter) hasSameInputs(ctx context.Context, h *v1alpha1.Hydration, restored *draft.Want, e *sops.Encrypter) bool {
	spec, was := h.Spec, restored.Inputs
	// Site patches reach no other site, so they may differ. A lock leaves out those that may hold a secret.
	return slices.ContainsFunc([][]v1alpha1.Patch{restored.SitePatches, h.Spec.SitePatches}, func(patches []v1alpha1.Patch) bool {
		spec.SitePatches = patches
		is, err := recipe.Again(&spec, was, r.Objects(ctx, h))
		if e != nil && len(was.Recipients) > 0 {
			is = is.Keyed(e.Digester().Digest, was.Recipients)
		}
		return err == nil && slices.Equal(is.Parts(), was.Parts()) && slices.Equal(is.RemovedContext, was.RemovedContext)
	})
}
