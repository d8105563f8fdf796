package fleet

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Input is what a plan takes, besides the sites.
type Input struct {
	Set *v1alpha1.PackageVariantSet
	// Progress is by the digest of a draft.
	Progress map[string]Progress
	// Repositories are by name, and so are the Ledgers of those that the sites publish to.
	Repositories map[string]*v1alpha1.Repository
	Ledgers      map[string]*ledger.Ledger
	// Dependants are for the terms, if the set has lost targets.
	Dependants []string
	// Hydration finds any of the namespace, and returns nil if there is none.
	Hydration func(name string) *v1alpha1.Hydration
	// Doubts reports whether a Hydration's last report belies the good health in its status, or is too old.
	Doubts func(*v1alpha1.Hydration) bool
	Now    time.Time
	// Writer has written the roster's last plan, if it had one.
	Writer *gate.PlanWriter
}

// Outcome is what a set says of a fleet that has passed its Barrier.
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

// Plan gives the fleet its plan, and decides whose turn it is. It follows Summarize.
func (r *Roster) Plan(in Input) Outcome {
	set := in.Set
	out := Outcome{LastRollout: set.Status.LastRollout, Blobs: blob.Set{}}
	plan := gate.Plan{UID: set.UID, Terms: gate.NewTerms(set)}
	plan.Terms.Dependants = in.Dependants
	r.writeEntries(in.Writer, set.Spec.Rollout, out.Blobs)
	for name := range r.planRepos {
		plan.Terms.AddRepository(in.Repositories[name])
	}
	if r.policy != nil {
		r.decide(in, &out)
		plan.AutoRollback = set.Spec.Rollout.AutoRollback
		plan.Terms.Idle, plan.Terms.Excused, plan.Terms.Unchecked = out.Idle, out.Excused, out.Unchecked
		plan.Terms.OutOfTurn = out.OutOfTurn
	}
	out.Plan = &v1alpha1.PlanStatus{Digest: in.Writer.Add(plan, out.Blobs)}
	return out
}

func (r *Roster) decide(in Input, out *Outcome) {
	if r.published == nil || !maps.Equal(r.published.ledgers, in.Ledgers) {
		r.published = readPublished(in.Set, in.Ledgers, r.sites)
	}
	last := r.published.resume(&in.Set.Status, in.Hydration)
	sites := r.concerned(last, in.Now)
	participants := make([]rollout.Participant, len(sites), len(sites)+len(r.published.left))
	for i, site := range sites {
		participants[i] = site.participant(in)
	}
	out.Decision = r.crowd.Decide(append(participants, r.published.outsiders(in.Hydration)...), last, in.Now)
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
	out.Pins = Fallbacks(sites, out.RollBack)
	out.Schedule.Restores = Fallbacks(sites, slices.Concat(out.RollBack, out.Restoring))
	out.Schedule.Folders = r.published.digests
	out.Status.Schedule = out.Blobs.AddJSON(out.Schedule)
	out.Status.Places = out.Blobs.AddJSON(out.Places)
}

// concerned returns the sites that bear on a rollout, in order.
func (r *Roster) concerned(last *v1alpha1.RolloutStatus, now time.Time) []*Site {
	positions := r.Awake()
	awake := make([]labels.Set, len(positions))
	for n, i := range positions {
		awake[n] = r.sites[i].Labels
	}
	positions = append(positions, r.crowd.Concerned(awake, last, now)...)
	slices.Sort(positions)
	sites := make([]*Site, len(positions))
	for n, i := range positions {
		sites[n] = &r.sites[i]
	}
	return sites
}

// participant returns the site as a rollout sees it.
func (s *Site) participant(in Input) (p rollout.Participant) {
	if s.atRest != nil {
		p = *s.atRest
	} else {
		p = participantOf(s, in.Progress)
	}
	if s.Child != nil && Proves(s.Child, in.Set) && in.Doubts(s.Child) {
		p.Health, p.Deadline, p.Doubted = v1alpha1.HealthPending, time.Time{}, true
	}
	return p
}
