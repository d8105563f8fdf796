package fleet

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// published is what the locks in some ledgers say of a set's rollouts.
type published struct {
	ledgers map[string]*ledger.Ledger
	// digests are those of the set's folders, by Repository.
	digests map[string]string
	// latest holds, by the set's name in them, when the latest rollout began.
	latest map[string]time.Time
	// left are the folders that a rollout has published, and that no site of the set has.
	left []*ledger.Folder
}

func readPublished(set *v1alpha1.PackageVariantSet, ledgers map[string]*ledger.Ledger, sites []Site) *published {
	p := &published{ledgers: ledgers, digests: map[string]string{}, latest: map[string]time.Time{}}
	exists := make(map[string]bool, len(sites))
	for i := range sites {
		exists[sites[i].name()] = true
	}
	for _, repo := range slices.Sorted(maps.Keys(ledgers)) {
		folders := ledgers[repo].Set(set)
		p.digests[repo] = folders.Digest
		for _, f := range folders.Folders() {
			if f.Record.Rollout == nil {
				continue
			}
			p.note(f.Record.Set, f)
			p.left = append(p.left, f)
		}
		for _, f := range splitOff(set, ledgers[repo]) {
			for _, name := range set.Status.FormerNames {
				p.note(name, f)
			}
			p.left = append(p.left, f)
		}
	}
	p.left = slices.DeleteFunc(p.left, func(f *ledger.Folder) bool { return exists[f.Lock.Owner.Name] })
	return p
}

// note counts the rollout of f among those of one of the set's names.
func (p *published) note(name string, f *ledger.Folder) {
	if since := f.Record.Rollout.Since; since.After(p.latest[name]) {
		p.latest[name] = since
	}
}

// splitOff returns the folders that another set has published in the set's rollout, as the parts of a split set do.
func splitOff(set *v1alpha1.PackageVariantSet, l *ledger.Ledger) (folders []*ledger.Folder) {
	if len(set.Status.FormerNames) == 0 || set.Status.Rollout == nil {
		return nil
	}
	for _, f := range l.Folders {
		inRollout := f.Record.Rollout != nil && f.Record.Rollout.Since.Equal(set.Status.Rollout.Since.Time)
		if inRollout && f.IsPackage() && f.Lock.Owner.Namespace == set.Namespace && !set.HasName(f.Record.Set) {
			folders = append(folders, f)
		}
	}
	return folders
}

// outsiders returns what a rollout must know of the folders that have left the set. find returns a Hydration, or nil.
func (p *published) outsiders(find func(name string) *v1alpha1.Hydration) (sites []rollout.Participant) {
	for _, f := range p.left {
		s := rollout.Participant{Name: f.Lock.Owner.Name, Zone: time.UTC, Lost: true}
		if h := find(s.Name); h == nil {
			// Nobody watches it, so it must not pass for one that is well.
			s.Abandoned, s.Present = true, rollout.Version{Blueprint: f.Record.Blueprint, Rollout: f.Record.Rollout, Undone: true}
			sites = append(sites, s)
		} else if failed, found := failedAt(h); found && !h.Spec.Suspend {
			// The set was split. The other part proves nothing for this one, but what has failed there must not spread here.
			s.Suspect = rollout.Version{Blueprint: failed.Blueprint, Rollout: f.Record.Rollout}
			sites = append(sites, s)
		}
	}
	return sites
}

// failedAt returns the last publication with which a site has failed or that was undone, unless it has run that blueprint well since.
func failedAt(h *v1alpha1.Hydration) (v1alpha1.Publication, bool) {
	history, well := h.Status.History, sets.New[string]()
	for i, p := range history {
		undone := p.Undone || i > 0 && history[i-1].Rollback || i == 0 && h.Pin() != nil && h.Waiting()
		switch {
		case p.Rollback:
		case (undone || p.Health.Failed()) && !well.Has(p.Blueprint):
			return p, true
		case p.Health == v1alpha1.HealthHealthy || p.Health == "":
			well.Insert(p.Blueprint)
		}
	}
	return v1alpha1.Publication{}, false
}
