package hydrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/validate"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

const (
	// maxFindings bounds status.findings, and maxNamed those of them that the Ready message repeats.
	maxFindings = 20
	maxNamed    = 5
	// maxBlueprintBytes bounds the blueprints that are kept for locating findings.
	maxBlueprintBytes = 32 << 20
)

// verdict is what validation says of a decision's draft, or of the published folder if it has none.
type verdict struct {
	findings []validate.Finding
	// err says why there is no verdict.
	err error
	// unruled says why the Repository's CRDs and policies are no part of it.
	unruled error
}

// decide is draft.Decide with its verdict. Validation reads with get, since a blob that it lacks fails only the verdict.
func (r *Drafter) decide(ctx context.Context, h *v1alpha1.Hydration, in draft.Input, get blob.Getter) (draft.Decision, verdict, error) {
	decision, err := draft.Decide(h, in)
	if err != nil {
		return decision, verdict{}, err
	}
	v := r.validate(ctx, h, in, decision, get)
	for _, f := range v.findings {
		if f.Outcome == v1alpha1.OutcomeReplaced {
			in.Replaced = append(in.Replaced, f.Object.String())
		}
	}
	// What a draft takes is part of its digest. Its files stay the same.
	if in.Replaced = slices.Compact(in.Replaced); len(in.Replaced) > 0 {
		decision, err = draft.Decide(h, in)
	}
	return decision, v, err
}

func (r *Drafter) validate(
	ctx context.Context, h *v1alpha1.Hydration, in draft.Input, decision draft.Decision, get blob.Getter,
) (v verdict) {
	d, to := decision.Draft, h.Spec.Downstream
	if h.Spec.AsBlueprint != nil || d == nil && in.Want == nil {
		return verdict{} // No cluster reads a blueprint.
	}
	if d != nil {
		to.Repo = d.Repo
	}
	repo, err := r.Repository(ctx, h.Namespace, to.Repo)
	if err != nil {
		return verdict{err: err}
	}
	l := in.Ledgers[to.Repo]
	check := validate.Input{
		KubeVersion: h.Spec.KubernetesVersion(), Waivers: repo.Spec.Validation.Waivers, Restores: d != nil && d.Restores(l),
		Get: decision.Blobs.Over(get),
	}
	if err := r.CheckRules(ctx, repo, l); err == nil {
		check.CRDs, check.Policies = l.Rules.CRDs.Files, l.Rules.Policies.Files
	} else if !check.Restores {
		v.unruled = err
	}
	if in.Encrypter != nil {
		check.Keys = in.Encrypter.Keys
	}
	if to.Repo == h.Spec.Downstream.Repo {
		check.Site = func() ([]string, error) { return r.siteInGit(ctx, h, l) }
		check.Coming = func() ([]string, error) { return r.siteDrafted(ctx, h, l) }
	}
	switch {
	case d == nil:
		check.Files = site.Files(l, to.Package)
		v.findings, v.err = validate.Published(ctx, check)
		return v
	case d.Write != nil:
		check.Files, check.Base = d.Write.Output, d.Write.Base.Files
	case len(d.Leave) > 0 && !d.Orphan:
		check.Files, check.Base = d.Leave[0].Kept, d.Leave[0].Base.Files
	}
	v.findings, v.err = validate.Draft(ctx, check)
	return v
}

// siteInGit returns the listings of the other packages of h's site.
func (r *Drafter) siteInGit(ctx context.Context, h *v1alpha1.Hydration, l *ledger.Ledger) (listings []string, _ error) {
	neighbours, err := index.Neighbours(ctx, r.Cache, h, l)
	for _, n := range neighbours {
		listings = append(listings, site.Files(l, n.Path))
	}
	return slices.Compact(listings), err
}

// siteDrafted returns the listings that the waiting drafts of those packages would publish,
// or that they would draft if h did not have one of their objects.
func (r *Drafter) siteDrafted(ctx context.Context, h *v1alpha1.Hydration, l *ledger.Ledger) (listings []string, _ error) {
	others, err := r.others(ctx, h, l, "")
	for _, other := range others {
		if other.Draft != nil {
			listing, _ := other.Draft.Result(other.Path)
			listings = append(listings, listing)
		}
		listings = append(listings, other.Refused)
	}
	return listings, err
}

// forgetDraftFindings keeps only what is known of Git, for a pass that may fail before it has a verdict.
func forgetDraftFindings(status *v1alpha1.HydrationStatus) {
	status.Findings = slices.DeleteFunc(status.Findings, func(f v1alpha1.Finding) bool { return f.Outcome != v1alpha1.OutcomeInGit })
	status.MoreFindings = 0
}

// reportFindings puts a verdict into h's status, and fails if it holds the draft. job may be nil.
// was is the digest of the draft that h had waiting before, if any.
func (r *Drafter) reportFindings(h *v1alpha1.Hydration, job *renderJob, v verdict, was string) error {
	if v.err != nil {
		return v.err
	}
	// A draft that was waiting keeps its place in the plan and its wave. Its Repository does not push it meanwhile.
	if v.unruled != nil && (was == "" || was != draft.Pending(h)) {
		return v.unruled
	}
	shown := v.findings[:min(maxFindings, len(v.findings))]
	var blueprint *validate.Blueprint
	if job != nil && slices.ContainsFunc(shown, func(f validate.Finding) bool { return f.File != "" }) {
		blueprint = r.blueprintOf(job)
	}
	h.Status.Findings = nil
	h.Status.MoreFindings = int32(len(v.findings) - len(shown)) //nolint:gosec // A package has far fewer fields.
	var named []string
	for _, f := range shown {
		status := f.Status(blueprint)
		h.Status.Findings = append(h.Status.Findings, status)
		if f.Holds() && len(named) < maxNamed {
			named = append(named, validate.Describe(status))
		}
	}
	if len(named) == 0 {
		return nil
	}
	// The findings that hold come first.
	if more := len(slices.DeleteFunc(v.findings[len(named):], func(f validate.Finding) bool { return !f.Holds() })); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return problem.Stall(v1alpha1.InvalidOutputReason, "a cluster would refuse the output: %s", strings.Join(named, "; "))
}

// blueprintOf returns nil if the blueprint cannot be read. A finding stands without its place.
func (r *Drafter) blueprintOf(job *renderJob) *validate.Blueprint {
	if b, ok := r.blueprints.Get(job.blueprint.Digest); ok {
		return b
	}
	source, err := job.blueprint.Read()
	if err != nil {
		return nil
	}
	size := 0
	for _, data := range source.Files {
		size += len(data)
	}
	b := validate.NewBlueprint(source.Files, source.Dir)
	r.blueprints.Add(job.blueprint.Digest, b, size)
	return b
}
