package lookup

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/rule"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Site returns what h's draft takes, and whether it is its turn. set is nil for a
// Hydration that has none, and repos are by name. A blob that is missing gives the
// stricter answer.
func (r Reader) Site(ctx context.Context, h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet, repos map[string]*v1alpha1.Repository, now time.Time) (gate.Candidate, error) {
	in := gate.Setting{Set: set}
	if h.Status.Draft != nil {
		in.Repo = repos[h.Status.Draft.Repo]
	}
	var ruleErr, turnErr error
	if h.Waiting() {
		turnErr = r.addTurn(ctx, h, &in, now)
	}
	if h.Waiting() && in.Repo != nil {
		in.Matches, ruleErr = r.Matches(ctx, in.Repo.Spec.Approval.Automatic, h.Status.Draft.Digest)
	}
	for _, err := range []error{ruleErr, turnErr} {
		if err != nil && !errors.Is(err, blob.ErrMissing) {
			return gate.Candidate{}, err
		}
	}
	return gate.NewCandidate(h, in, now), nil
}

// addTurn adds what a set's rollout says of h's draft.
func (r Reader) addTurn(ctx context.Context, h *v1alpha1.Hydration, in *gate.Setting, now time.Time) error {
	set := in.Set
	if set == nil || set.Spec.Rollout == nil || set.Status.ObservedGeneration != set.Generation ||
		set.Status.Plan == nil || set.Status.Rollout == nil || set.Status.Rollout.Schedule == "" {
		return nil
	}
	plan, err := store.Shared[gate.Plan](ctx, r.Store, set.Status.Plan.Digest)
	if err != nil {
		return err
	}
	schedule, err := store.Shared[rollout.Schedule](ctx, r.Store, set.Status.Rollout.Schedule)
	if err != nil {
		return err
	}
	d := h.Status.Draft
	in.Plan, in.Planned, in.Folders = plan, schedule.Planned, schedule.Folders[d.Repo]
	in.InTurn, in.Restores = schedule.Admits(h.Name, d.Digest, now), schedule.Calls(h)
	return nil
}

type judged struct {
	rule  v1alpha1.AutomaticRule
	draft string
}

// A rule's answer depends on nothing but its key, so all Readers share them.
var (
	rules, _   = lru.New[v1alpha1.AutomaticRule, *rule.Rule](256)
	answers, _ = lru.New[judged, bool](1 << 16)
)

// Matches reports whether a rule, which may be nil, matches a draft. One that
// does not compile, or fails, matches nothing.
func (r Reader) Matches(ctx context.Context, spec *v1alpha1.AutomaticRule, digest string) (bool, error) {
	if spec == nil {
		return false, nil
	}
	if answer, ok := answers.Get(judged{*spec, digest}); ok {
		return answer, nil
	}
	compiled, ok := rules.Get(*spec)
	if !ok {
		compiled, _ = rule.Compile(*spec)
		rules.Add(*spec, compiled)
	}
	d, err := store.Read[draft.Draft](ctx, r.Store, digest)
	if err != nil || compiled == nil || d.Write == nil {
		return false, err
	}
	w, get := d.Write, r.Store.Getter(ctx)
	in := rule.Input{Initial: d.Verb() == "add", Path: w.Path, Blueprint: w.Inputs.Blueprint.Package, Revision: w.Inputs.Blueprint.Revision}
	if compiled.NeedsFiles() {
		if in.After, err = get.Files(w.Output); err == nil && w.Base.Files != "" {
			in.Before, err = get.Files(w.Base.Files)
		}
		if err != nil {
			return false, err
		}
	}
	answer, err := compiled.Matches(in)
	answer = answer && err == nil
	answers.Add(judged{*spec, digest}, answer)
	return answer, nil
}
