// Package hydrate drafts one Hydration from what the Repositories have said. The
// reconciler gives it a cluster's objects, and a plan gives it those of files.
package hydrate

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/validate"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

// Inputs holds the objects that can be injected.
type Inputs interface {
	// Get returns nil if there is no such object.
	Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error)
}

// Drafter is safe for concurrent use on different Hydrations.
type Drafter struct {
	lookup.Reader
	// Clock dates drafts and publications.
	Clock clock.PassiveClock
	// Live reads the Secret of a Repository that encrypts.
	Live client.Reader

	inputs  Inputs
	workers *workers
	// descriptions are by the digests of their blueprints.
	descriptions *lru.Cache[description]
	// keys are by their Secret and their public keys.
	keys *lru.Cache[*sops.Keys]
	// blueprints are those with findings, by their digests.
	blueprints *lru.Cache[*validate.Blueprint]
	// neighbours are by their digests.
	neighbours *lru.Cache[*draft.Draft]
	pending    pendingQuestions
	expected   expectations
}

// NewDrafter returns a Drafter that renders in pool.
func NewDrafter(reader lookup.Reader, objects Inputs, pool *worker.Pool) *Drafter {
	groups, _ := simplelru.NewLRU[Group, *group](maxRemembered, nil) // The size is positive.
	return &Drafter{
		Reader: reader, Clock: clock.RealClock{}, inputs: objects,
		workers: &workers{pool: pool, groups: groups}, descriptions: lru.New[description](maxRemembered, 1),
		keys: lru.New[*sops.Keys](maxRemembered, 1), blueprints: lru.New[*validate.Blueprint](maxBlueprintBytes, 1),
		neighbours: lru.New[*draft.Draft](maxNeighbours, 1),
	}
}

// Forget drops what is remembered of a Hydration's last draft.
func (r *Drafter) Forget(key client.ObjectKey) { r.expected.drafts.Delete(key) }

// Sync stores h's draft, if it needs one, and names it in h's status. Its error
// is the outcome for conditions.Summarize.
func (r *Drafter) Sync(ctx context.Context, h *v1alpha1.Hydration) error {
	r.Forget(client.ObjectKeyFromObject(h))
	h.Status.RefusedOutput, h.Status.Overlaps = "", nil
	if h.Status.Draft != nil {
		h.Status.Draft.Warnings = nil
	}
	if h.Spec.Suspend {
		h.Status.Phase = v1alpha1.PhaseSuspended
		return conditions.ErrSuspended
	}
	summary, err := r.draft(ctx, h)
	if h.Status.RefusedOutput != "" && h.CreatedNamespace() != "" {
		// A neighbour may have drafted the same Namespace during that pass.
		draft.Fail(&h.Status, err)
		h.Status.RefusedOutput, h.Status.Overlaps = "", nil
		summary, err = r.draft(ctx, h)
	}
	_, ranAway := errors.AsType[*worker.RunawayError](err)
	switch {
	case ranAway:
		// The cause may be a busy machine or another site, so a draft keeps its Approvals for when it renders again.
		h.Status.Phase = v1alpha1.PhaseFailed
		return err
	case err != nil:
		draft.Fail(&h.Status, err)
		return err
	case h.Status.Phase == v1alpha1.PhaseDrafted:
		return problem.Wait(v1alpha1.AwaitingApprovalReason, "%s", summary)
	case h.Status.Phase == v1alpha1.PhaseRemoved:
		conditions.MarkReady(h, v1alpha1.RemovedReason, "Git holds no folder of this Hydration")
	case h.Pin() != nil:
		conditions.MarkReady(h, v1alpha1.PublishedReason, "a rollback pins the folder to commit "+blob.Short(h.Status.Rollback.Commit, 12))
	default:
		conditions.MarkReady(h, v1alpha1.PublishedReason, "Git holds the output of the current inputs")
	}
	return nil
}

// draft describes h's draft, if it needs one.
func (r *Drafter) draft(ctx context.Context, h *v1alpha1.Hydration) (summary string, err error) {
	h.Status.Conflicts = nil
	forgetDraftFindings(&h.Status)
	if err := r.echoInputs(ctx, h); err != nil {
		return "", err
	}
	in, job, err := r.gather(ctx, h)
	if err != nil {
		return "", err
	}
	// The Hydration that has the folder goes on working, and shows the conflict
	// once it is done. Any other stops here.
	conflict := r.conflict(ctx, h)
	if to := h.Spec.Downstream; conflict != nil && !in.Ledgers[to.Repo].Folder(to.Package).OwnedBy(draft.OwnerOf(h)) {
		return "", conflict
	}
	var dropped error
	// The steps of a pass ask for the same listings and files several times.
	read := blob.Set{}
	in.Get = read.Remember(r.Store.NotingGetter(ctx, &dropped))
	if draft.NeedsRender(h, in) {
		in.Render = draft.ConflictedRender(h, in)
		if in.Render == nil {
			in.Render = r.render(ctx, h, in, job)
		}
	}
	was := draft.Pending(h)
	decision, verdict, err := r.decide(ctx, h, in, read.Remember(r.Store.Getter(ctx)))
	if dropped != nil {
		// A decision without that blob could withdraw an approved draft. Its render may be what was dropped.
		return "", problem.Join(r.Store.Put(ctx, decision.Blobs), dropped)
	}
	h.Status = decision.Status
	if len(h.Status.Conflicts) > 0 && in.Render != nil {
		digest, blobs := draft.KeepConflicted(h, in)
		if err := r.Store.Put(ctx, blobs); err != nil {
			return "", err
		}
		h.Status.ConflictedRender = digest
	}
	if err != nil {
		return "", err
	}
	if err := r.Store.Put(ctx, decision.Blobs); err != nil {
		return "", err
	}
	report := func() error { return r.reportFindings(h, job, verdict, was) }
	if decision.Draft == nil {
		_ = report() // What Git holds stays Ready. The Repository says if its rules cannot be read.
		return "", conflict
	}
	notes, err := r.propose(ctx, h, decision, in, was, report)
	return strings.Join(append([]string{decision.Summary}, notes...), "; "), err
}

// propose returns what approvers should know, unless something speaks against the
// draft. was is the digest of the draft that h had waiting before, if any.
func (r *Drafter) propose(
	ctx context.Context, h *v1alpha1.Hydration, decision draft.Decision, in draft.Input, was string, reportFindings func() error,
) (notes []string, err error) {
	if err := r.successor(ctx, h, decision.Draft); err != nil {
		return nil, err
	}
	repo, err := r.Repository(ctx, h.Namespace, decision.Draft.Repo)
	if err != nil {
		return nil, err
	}
	get := decision.Blobs.Over(in.Get)
	if err := r.CheckDraft(ctx, repo, decision.Draft, get, r.chartRenderer(ctx, h)); err != nil {
		return nil, err
	}
	// Findings quote values, so they wait until no Secret is known to be exposed.
	if err = reportFindings(); err == nil {
		notes, err = r.review(ctx, h, decision.Draft, in.Ledgers[repo.Name], get, was)
	}
	if err != nil && h.Status.Draft.Digest != was {
		draft.Retract(&h.Status)
	}
	if err != nil {
		return notes, err
	}
	return notes, noteReaders(h, decision.Draft, get)
}
