package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Confirm returns those of some changes that may be committed on top of l now, each
// with its votes and what they allow. changes and sites are by Hydration.
//
// behind is set if a draft has its turn only by what Git held or a site reported earlier. The canary
// may have been undone or have failed since, so the set has to decide again.
func Confirm(
	changes map[string]publish.Change, sites map[string]Candidate, votes []*Vote, l *ledger.Ledger, now time.Time,
) (confirmed []publish.Change, behind bool) {
	tallies := Count(sites, votes, now)
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[name]
		site := &t.Site
		if site.Doubted || site.InTurn && site.Folders != l.Set(site.Set).Digest {
			site.InTurn, site.Held, behind = false, true, true
		}
		if releasing := t.Releasing(); releasing != nil {
			confirmed = append(confirmed, t.sign(changes[name], releasing, l))
		}
	}
	return confirmed, behind
}

func (t *Tally) sign(change publish.Change, votes []*Vote, l *ledger.Ledger) publish.Change {
	change.Rollout = t.Site.place(change.Draft, l)
	change.SitePatches = t.Site.Spec.SitePatches
	change.Restorable, change.RevertsEdits = true, t.Site.Spec.DriftPolicy == v1alpha1.DriftRevert
	for _, v := range votes {
		change.Approvals = append(change.Approvals, v.Approval)
		change.Restorable = change.Restorable && v.Plan.AutoRollback
		change.RevertsEdits = change.RevertsEdits && t.allowsReverts(v, l)
	}
	return change
}

// allowsReverts reports whether a vote agrees to driftPolicy: revert. Where people are
// needed for some drafts, an automatic one only passes on what they have agreed to.
func (t *Tally) allowsReverts(v *Vote, l *ledger.Ledger) bool {
	if !v.Spec.Automatic {
		entry, _ := v.selected(t.Site.Name)
		return entry.Terms.RevertsEdits
	}
	required, _ := strictest(t.Site.quorums())
	f := l.Folder(t.Site.Spec.Downstream.Package)
	return required == 0 && t.Site.policy().Automatic == nil || f != nil && f.Lock != nil && f.Lock.RevertsEdits
}

// place returns the place of d, the site's draft, in its set's rollout, or nil if there is none.
func (s Candidate) place(d *draft.Draft, l *ledger.Ledger) *lock.Rollout {
	if s.rollout() == nil || s.Set.Status.Rollout == nil || s.Status.Draft.Time == nil {
		return nil
	}
	drafted := s.Status.Draft.Time.UTC()
	place := &lock.Rollout{
		Since: s.Set.Status.Rollout.Since.UTC(), Drafted: drafted, Planned: drafted,
		Checked: s.Spec.Health != nil, Brings: s.Status.Draft.Brings, From: s.Status.Draft.From,
	}
	if s.InTurn {
		place.Planned = s.Planned
	}
	if f := l.PublishedBy(s.Hydration); f != nil {
		keepsEdits := d.Write != nil && d.Write.Render != ""
		place.FollowUp = f.Record.Rollout != nil && !f.Record.Rollout.Since.Before(place.Since)
		if place.Before = f.Record.Blueprint; place.FollowUp {
			place.Before = f.Record.Rollout.Before
		}
		place.Undone = keepsEdits && s.mayBeUndone(f)
	}
	return place
}

// mayBeUndone reports whether the edits of f, the site's folder, may hide a publication.
// Where neither the history nor the lock can tell, they may.
func (s Candidate) mayBeUndone(f *ledger.Folder) bool {
	if f.Edited() && (len(s.Status.History) == 0 || s.Status.History[0].Undone) {
		return true
	}
	return f.Lock.Render != "" && (f.Record.Rollout == nil || f.Record.Rollout.Undone)
}
