package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Input is a fleet that has passed its Barrier.
type Input struct {
	Set *v1alpha1.PackageVariantSet
	// Policy is nil if the set has no rollout.
	Policy *rollout.Policy
	// Summary is that of Sites, and Progress is by the digest of a draft.
	Sites    []Site
	Summary  *Summary
	Progress map[string]Progress
	// Repositories are by name, and so are the Ledgers of those that the sites publish to.
	Repositories map[string]*v1alpha1.Repository
	Ledgers      map[string]*ledger.Ledger
	Now          time.Time
	// Pager, which may be nil, has the pages of the last plan.
	Pager *blob.Pager[*gate.Entry]
}

// Outcome is what a set says of such a fleet.
type Outcome struct {
	Plan *v1alpha1.PlanStatus
	// Decision is the zero value if no rollout is in progress.
	rollout.Decision
	LastRollout *metav1.MicroTime
	// Pins holds, by Hydration, the publications to roll back to.
	Pins map[string]string
	// Blobs must be stored before the status is written.
	Blobs blob.Set
}

// Plan gives a fleet its plan, and decides whose turn it is.
func Plan(in Input) Outcome {
	set := in.Set
	out := Outcome{LastRollout: set.Status.LastRollout, Blobs: blob.Set{}}
	plan := gate.Plan{UID: set.UID, Terms: gate.NewTerms(set)}
	entries, repos := make([]*gate.Entry, len(in.Summary.Drafted)), map[unique.Handle[string]]bool{}
	for i, site := range in.Summary.Drafted {
		entry, repo := site.entry(set.Spec.Rollout)
		entries[i], repos[repo] = entry, true
	}
	for name := range repos {
		plan.Terms.AddRepository(in.Repositories[name.Value()])
	}
	if in.Policy != nil {
		out.decide(in)
		plan.AutoRollback = set.Spec.Rollout.AutoRollback
		plan.Terms.Idle, plan.Terms.Excused, plan.Terms.Unchecked = out.Idle, out.Excused, out.Unchecked
		plan.Terms.OutOfTurn = out.OutOfTurn
	}
	out.Plan = &v1alpha1.PlanStatus{Digest: plan.AddWith(entries, out.Blobs, cmp.Or(in.Pager, &blob.Pager[*gate.Entry]{}))}
	return out
}

func (out *Outcome) decide(in Input) {
	sites := make([]rollout.Participant, len(in.Sites))
	for i := range in.Sites {
		sites[i] = in.Sites[i].participant(in.Progress)
	}
	var folders []*ledger.Folder
	digests := map[string]string{}
	for _, repo := range slices.Sorted(maps.Keys(in.Ledgers)) {
		published := in.Ledgers[repo].Set(in.Set)
		folders, digests[repo] = append(folders, published.Folders()...), published.Digest
	}
	last := resume(&in.Set.Status, folders)
	out.Decision = in.Policy.Decide(append(sites, abandoned(sites, folders)...), last, in.Now)
	if out.Status == nil {
		switch {
		case last == nil:
		case in.Set.Spec.Paused:
			// Only the pause has left it without drafts. The locks resume it, and with it all that has failed.
			out.LastRollout = nil
		default:
			out.LastRollout = &last.Since
		}
		return
	}
	out.Pins = Fallbacks(in.Sites, out.RollBack)
	out.Schedule.Restores = Fallbacks(in.Sites, slices.Concat(out.RollBack, out.Restoring))
	out.Schedule.Folders = digests
	out.Status.Schedule = out.Blobs.AddJSON(out.Schedule)
	out.Status.Places = out.Blobs.AddJSON(out.Places)
}

// resume returns the rollout in progress, or nil. The status can be lost, with the set
// or without, so the latest rollout that the locks name goes on unless it is known to
// have ended.
func resume(status *v1alpha1.PackageVariantSetStatus, folders []*ledger.Folder) *v1alpha1.RolloutStatus {
	var since time.Time
	for _, f := range folders {
		if r := f.Record.Rollout; r != nil && r.Since.After(since) {
			since = r.Since
		}
	}
	ended := since.IsZero() || status.LastRollout != nil && !since.After(status.LastRollout.Time)
	if ended || status.Rollout != nil && !since.Before(status.Rollout.Since.Time) {
		return status.Rollout
	}
	return &v1alpha1.RolloutStatus{Since: metav1.NewMicroTime(since)}
}

// abandoned returns a site for each folder that a rollout has published and that has no
// Hydration any more. Nobody watches it, so it must not pass for one that is well.
func abandoned(sites []rollout.Participant, folders []*ledger.Folder) (found []rollout.Participant) {
	exists := make(map[string]bool, len(sites))
	for _, s := range sites {
		exists[s.Name] = true
	}
	for _, f := range folders {
		if name := f.Lock.Owner.Name; !exists[name] && f.Record.Rollout != nil {
			found = append(found, rollout.Participant{
				Name: name, Zone: time.UTC, Lost: true, Abandoned: true,
				Present: rollout.Version{Blueprint: f.Record.Blueprint, Rollout: f.Record.Rollout, Undone: true},
			})
		}
	}
	return found
}
