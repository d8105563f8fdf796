package fleet

import (
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// CheckKeys fails for a set with waves whose Repositories encrypt with different keys of Sluice's.
// A rollout knows a shared input by its keyed digest. Under several keys, it would take that
// input for each site's own, and send it out with no canary.
func (r *Roster) CheckKeys(set *v1alpha1.PackageVariantSet, repos map[string]*v1alpha1.Repository) error {
	if set.Spec.Rollout == nil || len(set.Spec.Rollout.Waves) == 0 {
		return nil
	}
	var first *v1alpha1.Repository
	for _, name := range slices.Sorted(maps.Keys(r.repos)) {
		switch repo := repos[name]; {
		case repo == nil || repo.Spec.Encryption == nil:
		case first == nil:
			first = repo
		case first.Spec.Encryption.SecretRef != repo.Spec.Encryption.SecretRef:
			return problem.Stall(v1alpha1.InvalidRecipientsReason,
				"its waves cannot compare the inputs of sites in Repositories %q and %q: give both the same encryption.secretRef",
				first.Name, repo.Name)
		}
	}
	return nil
}
