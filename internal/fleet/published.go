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
	// since is when the latest rollout began.
	since time.Time
	// abandoned has a site for each folder that a rollout has published and that has no
	// Hydration any more. Nobody watches it, so it must not pass for one that is well.
	abandoned []rollout.Participant
}

func readPublished(set *v1alpha1.PackageVariantSet, ledgers map[string]*ledger.Ledger, sites []Site) *published {
	p := &published{ledgers: ledgers, digests: map[string]string{}}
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
			if place.Since.After(p.since) {
				p.since = place.Since
			}
			if name := f.Lock.Owner.Name; !exists[name] {
				p.abandoned = append(p.abandoned, rollout.Participant{
					Name: name, Zone: time.UTC, Lost: true, Abandoned: true,
					Present: rollout.Version{Blueprint: f.Record.Blueprint, Rollout: place, Undone: true},
				})
			}
		}
	}
	return p
}
