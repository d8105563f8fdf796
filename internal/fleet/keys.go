package fleet

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// CheckKeys fails for a set with waves whose Repositories encrypt with different keys of Sluice's.
// A rollout knows a shared input by its keyed digest. Under several keys, it would take that
// input for each site's own, and send it out with no canary.
func CheckKeys(set *v1alpha1.PackageVariantSet, sites []Site, repos map[string]*v1alpha1.Repository) error {
	if set.Spec.Rollout == nil || len(set.Spec.Rollout.Waves) == 0 || !hasSeveralKeys(repos) {
		return nil
	}
	var first *v1alpha1.Repository
	for _, site := range sites {
		if site.Last == nil {
			continue
		}
		switch repo := repos[site.Last.Spec.Downstream.Repo]; {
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

// hasSeveralKeys spares most sets the look at every site.
func hasSeveralKeys(repos map[string]*v1alpha1.Repository) bool {
	keys := map[string]bool{}
	for _, repo := range repos {
		if repo.Spec.Encryption != nil {
			keys[repo.Spec.Encryption.SecretRef.Name] = true
		}
	}
	return len(keys) > 1
}
