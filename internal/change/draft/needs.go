package draft

import (
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// addNeeds finds what the write needs beyond the quorum.
func (d *decider) addNeeds(p *proposal, here *ledger.Folder) error {
	published := d.h.Status.Published
	if len(d.Replaced) > 0 {
		p.need(v1alpha1.NeedsAllowDeletions,
			"the cluster will delete and create "+text.Names(d.Replaced, len(d.Replaced))+" to change an immutable field")
	}
	if here == nil {
		if others := d.Ledgers[p.Repo].Pruned(p.Write.Path); len(others) > 0 {
			p.need(v1alpha1.NeedsAllowDeletions,
				"its site's folder is gone, and the cluster will prune what does not come back with it: "+text.Names(others, len(others)))
		}
		if published != nil && published.Output != "" && published.Repo == p.Repo {
			p.need(v1alpha1.NeedsPerson, "the folder that it published is gone from the Repository's branch and directory")
		}
		return nil
	}
	d.addTakeover(p, here)
	d.addMissingInputs(p, here)
	if p.Write.Tagged {
		return nil // Each site weighs what a blueprint's change means to it.
	}
	gone, err := removed(d.get, here.Files, p.Write.Output)
	if err != nil {
		return err
	}
	guarded := gone.guarded
	if !here.OwnedBy(d.owner) {
		guarded = gone.all
	}
	if len(guarded) > 0 {
		p.need(v1alpha1.NeedsAllowDeletions, "it removes "+text.Names(guarded, len(guarded)))
	}
	if placed := gone.placed; len(placed) > 0 {
		p.need(v1alpha1.NeedsPerson, "it gives a namespace to "+text.Names(placed, len(placed))+
			", whose data is lost if the cluster has that in another one")
	}
	if unplaced := gone.unplaced; len(unplaced) > 0 {
		p.need(v1alpha1.NeedsPerson, "it takes the namespace from "+text.Names(unplaced, len(unplaced))+", which the agent then chooses")
	}
	p.prunes = gone.prunes
	p.undoesRollout = p.Covered && d.h.Pin() != nil
	return nil
}

// addTakeover has a person approve replacing what this Hydration did not publish.
func (d *decider) addTakeover(p *proposal, here *ledger.Folder) {
	switch published := d.h.Status.Published; {
	case here.Lock == nil && here.Files == p.Write.Output: // Only the lock is added.
	case here.Lock == nil:
		p.need(v1alpha1.NeedsPerson, "it replaces all files of a folder that Sluice did not write")
	case !here.OwnedBy(d.owner):
		p.need(v1alpha1.NeedsPerson, "it takes the folder from Hydration "+here.Lock.Owner.String())
	case published == nil && here.Record.Rollback && d.h.Pin() == nil:
		p.need(v1alpha1.NeedsPerson, "it ends a rollback that an earlier Hydration made")
	case published == nil && here.Record.Patches > len(p.Write.Inputs.Patches):
		p.need(v1alpha1.NeedsPerson, "it drops patches that the folder was published with, which may have been site patches")
	case published == nil || published.Digest != here.Lock.Draft:
		p.need(v1alpha1.NeedsPerson, "Git holds a version that this Hydration did not publish last")
	}
}

// addMissingInputs takes a person if an object that was injected into here is gone. Without
// it, an optional injection point falls back to the blueprint's example values.
func (d *decider) addMissingInputs(p *proposal, here *ledger.Folder) {
	for _, was := range here.Injected {
		kept := slices.ContainsFunc(d.Want.Inputs.Injected, func(is lock.Injected) bool { return is.Object == was })
		if i := slices.IndexFunc(d.Want.Missing, func(m lock.Object) bool { return m.Kind == was.Kind }); i >= 0 && !kept {
			p.need(v1alpha1.NeedsPerson,
				fmt.Sprintf("the %s %q is no longer injected, and %q does not exist", was.Kind, was.Name, d.Want.Missing[i].Name))
		}
	}
}
