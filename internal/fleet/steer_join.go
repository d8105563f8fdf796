package fleet

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// join returns the version for a new site, and lifts its pin. A site that has to keep its pin gets none.
func (s *Steering) join(c *Course) (none version, _ error) {
	common, err := s.commonVersion()
	if err != nil || common.version == none {
		return none, err
	}
	if why := common.objection(c.Blueprint); c.Pin != nil && why != "" {
		c.Pin = &v1alpha1.FleetRollback{Rollback: c.Pin.Rollback, Held: text.Line(why, 1024)}
		return none, nil
	}
	c.Pin = nil
	return common.version, nil
}

// standStill pins a site to its first publication, f, if that has the version that the others were taken back to.
func (s *Steering) standStill(c *Course, f *ledger.Folder) (none version, _ error) {
	common, err := s.commonVersion()
	if err != nil || common.blueprint != f.Record.Blueprint {
		return none, err
	}
	c.Pin = nil
	if h := c.Child; h != nil && len(h.Status.History) > 0 && !draft.Unreported(&h.Status, f) {
		c.Pin = &v1alpha1.FleetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackPrevious}, Publication: h.Status.History[0].Commit}
	}
	return versionIn(f), nil
}

// mayHaveJoined reports whether a member has the set's pin, and nothing to go back to. If its folder has the
// common version, it was first published under the rollback.
func (s *Steering) mayHaveJoined(m fanout.Member, pin *v1alpha1.FleetRollback) (bool, error) {
	if pin == nil || pin.Rollout != "" {
		return false, nil
	}
	if f := s.Namespace.FolderOf(m); f == nil || f.Lock.Previous.Commit != "" {
		return false, nil
	}
	// Under a pin to a commit or a healthy version, a first publication may be just what is restored.
	h := m.Child
	if h == nil || !h.HasSetRollback() || h.Spec.FleetRollback.To != pin.To || pin.To == v1alpha1.RollbackPrevious {
		return true, nil
	}
	restored, err := s.restored(m)
	return restored == nil && h.Phase() != v1alpha1.PhaseDrafting, err
}
