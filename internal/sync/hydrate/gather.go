package hydrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/gittree"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// renderInterval is how often a failed render is tried again: a function can time
// out on a busy machine.
const renderInterval = 5 * time.Minute

// want gathers what the folder is rendered from.
func (r *Drafter) want(ctx context.Context, h *v1alpha1.Hydration) (*draft.Want, error) {
	source, read, err := r.Blueprint(ctx, h)
	h.Status.Blueprint = source.Digest
	if err != nil {
		return nil, err
	}
	if err := ledger.CheckDestination(h.Spec.Downstream.Package); err != nil {
		return nil, err
	}
	if h.Spec.AsBlueprint != nil {
		if err := gittree.CheckBranch(h.Spec.Downstream.Package + "/v1"); err != nil {
			return nil, problem.Stall(v1alpha1.InvalidPathReason, "a blueprint's path is part of its tags: %w", err)
		}
	}
	blueprint, err := r.blueprints.get(source.Digest, read)
	if err != nil {
		return nil, err
	}
	h.Status.Inputs.Kinds = recipe.Kinds(blueprint.Points())
	h.Status.Inputs.Objects = recipe.Echo(&h.Spec, h.Status.Inputs.Kinds, r.objects(ctx, h))
	site, err := recipe.New(&h.Spec, blueprint.Points(), r.Objects(ctx, h))
	if err != nil {
		return nil, err
	}
	pinned := site.Inputs(source)
	pinned.Filled = draft.Filled(blueprint.Files(), site.Judged())
	return r.pin(ctx, h, &draft.Want{
		Fingerprint: site.Fingerprint(source),
		Inputs:      pinned,
		Files:       blueprint.Files(),
		Judged:      site.Judged(),
		Missing:     site.Missing,
		Render: func() (tree.Files, error) {
			start := time.Now()
			output, err := blueprint.Render(ctx, site.Variant)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			metrics.Renders.Observe(start, err)
			output.Warnings = append(site.Warnings, output.Warnings...)
			report(&h.Status, output)
			if err == nil && len(output.Unready) > 0 {
				return nil, problem.Stall(v1alpha1.GateNotMetReason, "%s", strings.Join(output.Unready, "; "))
			}
			return output.Files, renderFailed(err)
		},
	})
}

// restore gathers the bytes that a rollback pins. It reads no blueprint.
func (r *Drafter) restore(ctx context.Context, h *v1alpha1.Hydration) (*draft.Want, error) {
	repo := h.Spec.Downstream.Repo
	l, err := r.LedgerOf(ctx, h.Namespace, repo)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(ledger.CheckDestination(h.Spec.Downstream.Package), draft.ResolvePin(h, l)); err != nil {
		return nil, err
	}
	commit := h.Status.Rollback.Commit
	digest, answered := l.Past[commit]
	if !answered {
		return nil, problem.Pend("waiting for Repository %q to read commit %s", repo, commit)
	} else if digest == "" {
		return nil, problem.Stall(v1alpha1.NothingToRestoreReason, "Repository %q has no commit %s", repo, commit)
	}
	past, err := store.Shared[ledger.Ledger](ctx, r.Store, digest)
	if err != nil {
		return nil, err
	}
	return draft.Restore(h, past, r.Store.Getter(ctx))
}

func renderFailed(err error) error {
	if err == nil {
		return nil
	}
	return problem.Recheck(renderInterval, problem.Stall(v1alpha1.RenderFailedReason, "%w", err))
}

// objects returns those of h's namespace.
func (r *Drafter) objects(ctx context.Context, h *v1alpha1.Hydration) recipe.Objects {
	return func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		return r.inputs.Get(ctx, kind, h.Namespace, name)
	}
}

// Objects returns those that can be injected for h.
func (r *Drafter) Objects(ctx context.Context, h *v1alpha1.Hydration) recipe.Objects {
	return func(kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
		o, err := r.inputs.Get(ctx, kind, h.Namespace, name)
		// A kind that was never there has no objects. One that has gone is an error.
		if errors.Is(err, inputs.ErrNotInstalled) && !r.hasInjected(ctx, h, kind.Kind) {
			err = nil
		}
		return o, err
	}
}

func (r *Drafter) hasInjected(ctx context.Context, h *v1alpha1.Hydration, kind string) bool {
	l, err := r.LedgerOf(ctx, h.Namespace, h.Spec.Downstream.Repo)
	return err == nil && slices.ContainsFunc(l.OwnedBy(draft.OwnerOf(h)), func(f *ledger.Folder) bool {
		return slices.ContainsFunc(f.Injected, func(o lock.Object) bool { return o.Kind == kind })
	})
}

// ledgers returns the ledger of each Repository that holds, or is to hold, a
// folder of h.
func (r *Drafter) ledgers(ctx context.Context, h *v1alpha1.Hydration) (map[string]*ledger.Ledger, error) {
	ledgers := map[string]*ledger.Ledger{}
	downstream, published := h.Spec.Downstream.Repo, h.Status.Published
	for _, repo := range append(draft.EarlierRepos(h), downstream) {
		l, err := r.LedgerOf(ctx, h.Namespace, repo)
		if err == nil {
			ledgers[repo] = l
			continue
		}
		// A Repository that is deleted or read-only keeps what it holds. That
		// must not pass for a removal.
		needed := repo == downstream && (h.Spec.State != v1alpha1.Absent || published != nil && published.Output != "")
		if needed && h.Spec.State == v1alpha1.Absent && problem.IsStalled(err) {
			return nil, fmt.Errorf("%w; delete this Hydration to leave its folder as it is", err)
		} else if needed || !problem.IsStalled(err) {
			return nil, err
		}
	}
	return ledgers, nil
}
