package fleet

import (
	"maps"
	"slices"
	"time"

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
			place := f.Record.Rollout
			if place == nil {
				continue
			}
			if place.Since.After(p.latest[f.Record.Set]) {
				p.latest[f.Record.Set] = place.Since
			}
			if !exists[f.Lock.Owner.Name] {
				p.left = append(p.left, f)
			}
		}
	}
	return p
}

// outsiders returns what a rollout must know of the folders that have left the set. find returns a Hydration, or nil.
func (p *published) outsiders(find func(name string) *v1alpha1.Hydration) (sites []rollout.Participant) {
	for _, f := range p.left {
		s := rollout.Participant{Name: f.Lock.Owner.Name, Zone: time.UTC, Lost: true}
		switch h := find(s.Name); {
		case h == nil:
			// Nobody watches it, so it must not pass for one that is well.
			s.Abandoned, s.Present = true, rollout.Version{Blueprint: f.Record.Blueprint, Rollout: f.Record.Rollout, Undone: true}
		case h.Spec.Suspend, len(h.Status.History) == 0:
			continue
		// The set was split. The other part proves nothing for this one, but what has failed there must not spread here.
		case h.Pin() != nil:
			s.Suspect = suspect(h)
		case h.Status.History[0].Health.Failed(), h.Status.History[0].Undone:
			s.Suspect = rollout.Version{Blueprint: f.Record.Blueprint, Rollout: f.Record.Rollout}
		default:
			continue
		}
		sites = append(sites, s)
	}
	return sites
}
