package lookup

import (
	"context"
	"errors"
	"path"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/validate"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// CheckRules fails unless l has the CRDs and the policies that repo names, and they can be used.
// A folder that is missing or broken must not pass for one that forbids nothing.
func (r Reader) CheckRules(ctx context.Context, repo *v1alpha1.Repository, l *ledger.Ledger) error {
	if !l.Rules.Answer(repo.Spec.Validation) {
		return unanswered(repo, nil)
	}
	check := func(field string, f ledger.RuleFolder, check func(string, blob.Getter) error) error {
		why := f.Problem
		if why == "" {
			err := check(f.Files, r.Store.Getter(ctx))
			if _, refused := errors.AsType[validate.RulesError](err); !refused {
				return err
			}
			why = err.Error()
		}
		// It is no stall: the Repository goes on polling, and pushing rollbacks.
		return problem.Wait(v1alpha1.InvalidRulesReason,
			"Repository %q cannot check drafts against spec.validation.%s %q: %s", repo.Name, field, f.Path, why)
	}
	return problem.Join(check("crds", l.Rules.CRDs, validate.CheckCRDs), check("policies", l.Rules.Policies, validate.CheckPolicies))
}

// ValidationEcho returns a short digest of repo's CRDs, policies and waivers, or "" if it has none.
// A Hydration puts it into its status. Its set and its Repository compare, so that no draft
// is planned or pushed that earlier rules have passed.
func ValidationEcho(repo *v1alpha1.Repository, l *ledger.Ledger) string {
	if spec := repo.Spec.Validation; l == nil || spec.CRDs == "" && spec.Policies == "" && len(spec.Waivers) == 0 {
		return ""
	}
	return blob.Short(blob.SumJSON([]any{repo.Spec.Validation, l.Rules}), 16)
}

// checkPoliciesStand refuses a draft by which an editor could get around repo's policies.
func checkPoliciesStand(repo *v1alpha1.Repository, d *draft.Draft) error {
	policies := ledger.RulePath(repo.Spec.Validation.Policies)
	if policies == "" {
		return nil
	}
	for _, folder := range d.Paths() {
		// Giving a folder up leaves its files as they are.
		if _, touched := d.Result(folder); !touched {
			continue
		}
		at := path.Join(ledger.Directory(d.Remote), folder)
		if tree.Nested(at, policies) {
			return problem.Stall(v1alpha1.InvalidPathReason,
				"%q overlaps the policies of Repository %q, which only a commit to Git can change", folder, repo.Name)
		}
	}
	if d.Write != nil && d.Write.Tagged {
		return problem.Stall(v1alpha1.InvalidPathReason,
			"Repository %q has policies, and they cannot judge a blueprint that a cluster might read: publish it to another Repository",
			repo.Name)
	}
	return nil
}
