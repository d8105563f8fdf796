package draft

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// checkOwnership fails if the destination, here, is not the Hydration's to write. here may be
// nil, and the folders in freed go with the same commit.
func (d *decider) checkOwnership(here *ledger.Folder, freed []string) error {
	to := d.h.Spec.Downstream
	l := d.Ledgers[to.Repo]
	if err := l.Obstacle(to.Package, freed); err != nil {
		return problem.Stall(v1alpha1.NotOwnedReason, "%w: fix that in Git, or choose another path", err)
	}
	foreign := l.ForeignFile(to.Package)
	const advice = "choose another path, or set adoptionPolicy to adoptExisting"
	switch {
	case here.OwnedBy(d.owner), here == nil && foreign == "":
		return nil
	case here != nil && here.Lock != nil && d.Active(here.Lock.Owner):
		return problem.Stall(v1alpha1.NotOwnedReason,
			"%q belongs to Hydration %s, which has to move away first", to.Package, here.Lock.Owner)
	case d.h.Spec.AdoptionPolicy == v1alpha1.AdoptExisting && here == nil:
		return problem.Pend("waiting for Repository %q to read %q", to.Repo, to.Package)
	case d.h.Spec.AdoptionPolicy == v1alpha1.AdoptExisting:
		return nil
	case here != nil && here.Lock != nil:
		return problem.Stall(v1alpha1.NotOwnedReason, "%q belongs to Hydration %s: %s", to.Package, here.Lock.Owner, advice)
	}
	return problem.Stall(v1alpha1.NotOwnedReason, "%q holds files that Sluice did not write, such as %q: %s", to.Package, foreign, advice)
}
