package hydrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

// echoInputs notes in h's status which inputs this pass answers. Each is echoed before it
// is read. If it changes in between, the set waits for the pass that the change brings.
// It fails if the store cannot give the ledger: that comes back under the same digest, and so brings no pass.
func (r *Drafter) echoInputs(ctx context.Context, h *v1alpha1.Hydration) error {
	// A Repository that is yet to come may encrypt, so until then the objects are echoed as if it did.
	h.Status.Inputs = v1alpha1.InputsStatus{Encryption: "unknown"}
	repo, err := r.Repository(ctx, h.Namespace, h.Spec.Downstream.Repo)
	if err == nil {
		h.Status.Inputs.Encryption = lookup.EncryptionEcho(repo, h.Spec.Downstream.Package)
	}
	h.Status.Inputs.Objects = recipe.Echo(&h.Spec, h.Status.Inputs, r.objects(ctx, h))
	if err != nil {
		return nil //nolint:nilerr // gather reports it.
	}
	h.Status.Inputs.PlainSecrets = !repo.Spec.RefusesPlainSecrets()
	l, err := r.Ledger(ctx, repo)
	if err == nil {
		h.Status.Inputs.Folder = l.Echo(h.Spec.Downstream.Package)
		h.Status.Inputs.Validation = lookup.ValidationEcho(repo, l)
	} else if problem.IsRetried(err) {
		return err
	}
	return nil
}

// gather reads all that a decision depends on. job is nil unless h wants a render.
func (r *Drafter) gather(ctx context.Context, h *v1alpha1.Hydration) (in draft.Input, job *renderJob, err error) {
	in = draft.Input{Get: r.Store.Getter(ctx), Now: r.Clock.Now()}
	in.Active = func(owner lock.Owner) bool {
		other, err := index.Get[v1alpha1.Hydration](ctx, r.Cache, client.ObjectKey(owner))
		return err == nil && other.Spec.State != v1alpha1.Absent
	}
	if h.Pin() == nil {
		h.Status.Rollback = nil
	}
	if err := r.recall(ctx, h); err != nil {
		return in, nil, err
	}
	if in.Encrypter, err = r.Encrypter(ctx, h); err != nil {
		return in, nil, err
	}
	ledgers := sync.OnceValues(func() (map[string]*ledger.Ledger, error) { return r.ledgers(ctx, h) })
	in.Wanted = sync.OnceValues(func() ([]string, error) { return r.wantedByOthers(ctx, h, ledgers) })
	switch {
	case h.Spec.State == v1alpha1.Absent:
	case h.Pin() != nil:
		in.Want, err = r.restore(ctx, h, in.Encrypter)
	default:
		in.Want, job, err = r.want(ctx, h, ledgers, in.Encrypter)
	}
	if err != nil {
		return in, nil, err
	}
	if in.Ledgers, err = ledgers(); err != nil {
		return in, nil, err
	}
	in.Previous, err = r.waitingDraft(ctx, h)
	return in, job, err
}

// recall gives a Hydration that is younger than its folder the history that its Repository has read from Git.
func (r *Drafter) recall(ctx context.Context, h *v1alpha1.Hydration) error {
	l, _ := r.LedgerOf(ctx, h.Namespace, h.Spec.Downstream.Repo) // Why there is none is reported later.
	f := l.PublishedBy(h)
	if f == nil || !draft.LacksHistory(h, f) {
		return nil
	}
	recalled, err := r.Recalled(ctx, l)
	draft.Recall(&h.Status, f, recalled[f.Lock.Draft])
	return err
}

// waitingDraft returns nil if h has no unpublished draft, or the store has lost it.
func (r *Drafter) waitingDraft(ctx context.Context, h *v1alpha1.Hydration) (*draft.Draft, error) {
	if !draft.Unpublished(&h.Status) {
		return nil, nil
	}
	d, err := store.Read[draft.Draft](ctx, r.Store, h.Status.Draft.Digest)
	if errors.Is(err, blob.ErrMissing) {
		return nil, nil
	}
	return d, err
}

// want gathers what the folder is rendered from.
func (r *Drafter) want(
	ctx context.Context, h *v1alpha1.Hydration, ledgers func() (map[string]*ledger.Ledger, error), encrypter *sops.Encrypter,
) (*draft.Want, *renderJob, error) {
	source, read, err := r.Blueprint(ctx, h)
	h.Status.Blueprint = source.Digest
	if err != nil {
		return nil, nil, err
	}
	if err := r.checkDestination(ctx, h); err != nil {
		return nil, nil, err
	}
	job := &renderJob{blueprint: worker.Blueprint{Digest: source.Digest, Read: read}, name: nameOf(h, source), ledgers: ledgers}
	described, err := r.describe(ctx, h, job)
	if err != nil {
		return nil, nil, err
	}
	job.usesHelm = described.UsesHelm && h.Spec.AsBlueprint == nil
	h.Status.Inputs.Kinds = recipe.Kinds(described.Points)
	h.Status.Inputs.Objects = recipe.Echo(&h.Spec, h.Status.Inputs, r.objects(ctx, h))
	if job.recipe, err = recipe.New(&h.Spec, described.Points, r.Objects(ctx, h)); err != nil {
		return nil, nil, err
	}
	// v0.1.0 read no version from a target, so the one that a target reports is no change to its folders.
	var formerly []string
	if h.Annotations[v1alpha1.ReportedVersionAnnotation] != "" {
		formerly = []string{job.recipe.Fingerprint(source)}
	}
	if job.usesHelm {
		job.recipe.TellCharts(h.Spec.KubeVersion)
	}
	if job.borrowed, err = r.borrowedNamespace(ctx, h, job); err != nil {
		return nil, nil, err
	}
	job.fingerprint = draft.Borrowing(job.recipe.Fingerprint(source), job.borrowed)
	others, err := r.formerFingerprints(ctx, h, job, source)
	if err != nil {
		return nil, nil, err
	}
	formerly = append(formerly, others...)
	want := &draft.Want{
		Fingerprint: job.fingerprint,
		Inputs:      job.recipe.Inputs(source),
		Files:       described.Files,
		Judged:      job.recipe.Judged(),
		Missing:     job.recipe.Missing,
	}
	if want.CRDs, err = r.awaitedCRDs(ctx, h, job); err != nil {
		return nil, nil, err
	}
	want.Inputs.BorrowedNamespace = job.borrowed
	want.Inputs.Filled = draft.Filled(want.Files, want.Judged)
	if encrypter == nil { // v0.1.0 did not encrypt, so to do so is a change.
		want.Formerly = formerly
	}
	job.encryptWith(encrypter, want)
	if h.Spec.Images == nil {
		h.Status.Images = nil
		return want, job, nil
	}
	if job.pinning, err = r.pinImages(ctx, h, job, want.Formerly); err != nil {
		return nil, nil, err
	}
	want.Fingerprint = images.Fingerprint(job.pinning.asking, h.Status.Images.Pins)
	for i, former := range want.Formerly {
		want.Formerly[i] = images.Fingerprint(images.Asking(former, h.Spec.Images), h.Status.Images.Pins)
	}
	want.Inputs.Images = images.Lock(h)
	return want, job, nil
}

// formerFingerprints returns the other fingerprints that v0.1.0 may have given job's inputs.
func (r *Drafter) formerFingerprints(ctx context.Context, h *v1alpha1.Hydration, job *renderJob, record lock.Blueprint) ([]string, error) {
	if record.ConfigMap != "" {
		return job.recipe.FormerFingerprints(record, ""), nil
	}
	source, _, err := r.Source(ctx, h.Namespace, h.Spec.Upstream)
	if err != nil {
		return nil, err
	} else if source.Digest != record.Digest {
		return nil, problem.Poll("the blueprint has just changed")
	}
	return job.recipe.FormerFingerprints(record, source.ChartDigest), nil
}

// checkDestination fails for a path that Git, or the registry that mirrors it, would not take.
func (r *Drafter) checkDestination(ctx context.Context, h *v1alpha1.Hydration) error {
	to := h.Spec.Downstream
	if err := ledger.CheckDestination(to.Package); err != nil {
		return err
	}
	if h.Spec.AsBlueprint != nil {
		if err := gittree.CheckBranch(to.Package + "/v1"); err != nil {
			return problem.Stall(v1alpha1.InvalidPathReason, "a blueprint's path is part of its tags: %w", err)
		}
		return nil
	}
	// Why there is no such Repository is reported later.
	if repo, err := r.Repository(ctx, h.Namespace, to.Repo); err == nil && repo.Spec.Artifacts != nil {
		return artifact.DestinationOf(repo).Check(to.SiteFolder())
	}
	return nil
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
