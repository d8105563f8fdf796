package fleet

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// since is when the latest rollout began. latest holds the folders of each name's latest one.
	since  time.Time
	latest map[string][]*ledger.Folder
	// left are the folders that a rollout has published, and that no site of the set has.
	left []*ledger.Folder
}

func readPublished(set *v1alpha1.PackageVariantSet, ledgers map[string]*ledger.Ledger, sites []Site) *published {
	p := &published{ledgers: ledgers, digests: map[string]string{}, latest: map[string][]*ledger.Folder{}}
	exists := make(map[string]bool, len(sites))
	for i := range sites {
		exists[sites[i].name()] = true
	}
	for _, repo := range slices.Sorted(maps.Keys(ledgers)) {
		folders := ledgers[repo].Set(set)
		p.digests[repo] = folders.Digest
		for _, f := range append(folders.Folders(), splitOff(set, ledgers[repo])...) {
			if f.Record.Rollout == nil {
				continue
			}
			p.note(f)
			if !exists[f.Lock.Owner.Name] {
				p.left = append(p.left, f)
			}
		}
	}
	return p
}

// note counts a folder that a rollout has published.
func (p *published) note(f *ledger.Folder) {
	name, since := f.Record.Set, f.Record.Rollout.Since
	switch others := p.latest[name]; {
	case len(others) == 0, since.After(others[0].Record.Rollout.Since):
		p.latest[name] = []*ledger.Folder{f}
	case since.Equal(others[0].Record.Rollout.Since):
		p.latest[name] = append(others, f)
	}
	if since.After(p.since) {
		p.since = since
	}
}

// resume returns the rollout in progress, or nil. The status can be lost, with the set or without, so the latest
// rollout that the locks name goes on unless it is known to have ended. A set that was merged from several also
// takes in the latest of each, if a site of that is not known to be well. find returns a Hydration, or nil.
func (p *published) resume(status *v1alpha1.PackageVariantSetStatus, find func(name string) *v1alpha1.Hydration) *v1alpha1.RolloutStatus {
	resumed := status.Rollout
	inDoubt := func(f *ledger.Folder) bool { return !isWell(find(f.Lock.Owner.Name)) }
	for _, folders := range p.latest {
		since := folders[0].Record.Rollout.Since
		ended := status.LastRollout != nil && !since.After(status.LastRollout.Time)
		included := resumed != nil && !since.Before(resumed.Since.Time)
		if !ended && !included && (since.Equal(p.since) || slices.ContainsFunc(folders, inDoubt)) {
			resumed = &v1alpha1.RolloutStatus{Since: metav1.NewMicroTime(since)}
		}
	}
	return resumed
}

// isWell reports whether a Hydration, which may be nil, runs its last change, and is healthy if anything checks that.
func isWell(h *v1alpha1.Hydration) bool {
	if h == nil || h.Pin() != nil || len(h.Status.History) == 0 || h.Status.History[0].Undone {
		return false
	}
	return h.Spec.Health == nil || h.Status.History[0].Health == v1alpha1.HealthHealthy
}

// NoteFormerNames puts them into a set's status. What it knows to have ended says nothing of another set's rollouts.
func NoteFormerNames(status *v1alpha1.PackageVariantSetStatus, names []string) {
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(status.FormerNames, name) }) {
		status.LastRollout = nil
	}
	status.FormerNames = names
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
