package fleet

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
)

// Roster holds a set's sites from pass to pass, so that a pass costs what has changed.
//
// A site is awake or at rest. Each pass describes the awake ones anew. One comes to rest once it is in Git with nothing
// to wait for or to report, and from then on it is only a part of some totals, until its owner wakes it.
type Roster struct {
	// policy is nil if the set has no rollout.
	policy *rollout.Policy
	sites  []Site
	awake  sets.Set[int]

	// places counts the sites that are not lost by where they are synced, and placed is the sum of that.
	places Tally[place]
	placed int
	// repos counts the sites by the Repository of their Hydration.
	repos Tally[string]

	// These sum up the sites at rest. crowd is nil without a policy.
	resting Tally[traits]
	pins    map[imagePins]*pinGroup
	crowd   *rollout.Crowd

	// behind holds the pins that this pass has found to be outdated.
	behind map[imagePins]bool
	// unplanned are the sites that have been described since the last plan.
	unplanned sets.Set[int]
	// planRepos are the Repositories of that plan's drafts, or nil if there was no plan.
	planRepos sets.Set[string]
	published *published
}

// NewRoster returns one of n sites, which are all awake. policy is nil for a set without a rollout.
func NewRoster(n int, policy *rollout.Policy) *Roster {
	r := &Roster{
		policy: policy, sites: make([]Site, n), awake: make(sets.Set[int], n), unplanned: make(sets.Set[int], n),
		places: make(Tally[place], n), repos: Tally[string]{}, resting: Tally[traits]{}, pins: map[imagePins]*pinGroup{},
	}
	for i := range n {
		r.awake.Insert(i)
	}
	if policy != nil {
		r.crowd = rollout.NewCrowd(policy)
	}
	return r
}

// RosterOf returns a new roster in which some sites are described.
func RosterOf(sites []Site, policy *rollout.Policy) *Roster {
	r := NewRoster(len(sites), policy)
	_ = r.Describe(func(i int) (Site, error) { return sites[i], nil }) // Only that function could fail.
	return r
}

// Len counts all sites.
func (r *Roster) Len() int { return len(r.sites) }

// Awake returns the positions of the sites that the next Describe asks for, in order.
func (r *Roster) Awake() []int { return slices.Sorted(maps.Keys(r.awake)) }

// Wake must be called for a site whenever its description may have changed. A new Ledger
// is no change, unless a folder of the site's Hydration differs in it.
func (r *Roster) Wake(i int) {
	if !r.awake.Has(i) {
		r.awake.Insert(i)
		r.countResting(i, -1)
	}
}

// Describe begins a pass, and asks how the awake sites stand. Their answers can wake others.
func (r *Roster) Describe(site func(i int) (Site, error)) error {
	if err := r.describe(r.Awake(), site); err != nil {
		return err
	}
	return r.describe(r.wakeBehind(), site)
}

func (r *Roster) describe(positions []int, site func(i int) (Site, error)) error {
	for _, i := range positions {
		now, err := site(i)
		if err != nil {
			return err
		}
		was := &r.sites[i]
		if now.name() != was.name() {
			r.published = nil
		}
		now.planned = was.planned
		if now.Last == was.Last && now.Lost == was.Lost && now.Zone == was.Zone && maps.Equal(now.Labels, was.Labels) {
			now.memo = was.memo
		} else {
			r.countPlace(was, -1)
			r.countPlace(&now, 1)
		}
		*was = now
		r.unplanned.Insert(i)
	}
	return nil
}

// Settle ends a pass. It lets the sites rest that Summarize has found to have nothing to do.
func (r *Roster) Settle() {
	for i := range r.awake {
		site := &r.sites[i]
		if !site.idle {
			continue
		}
		if r.crowd != nil {
			site.atRest = new(participantOf(site, nil))
		}
		site.Ledger = nil // Else each site could keep a ledger of its own in memory.
		r.awake.Delete(i)
		r.countResting(i, 1)
	}
	// A map keeps its size, and with it the time that it takes to range over it.
	r.awake = r.awake.Clone()
}

// countResting adds a site to the totals of those at rest, or with -1 takes it out.
func (r *Roster) countResting(i, n int) {
	site := &r.sites[i]
	r.resting.Add(site.traits, n)
	r.countPins(site, n)
	switch {
	case r.crowd == nil:
	case n > 0:
		r.crowd.Add(i, site.atRest)
	default:
		r.crowd.Remove(i)
		site.atRest = nil
	}
}

func (r *Roster) countPlace(site *Site, n int) {
	if site.Last == nil {
		return
	}
	r.repos.Add(site.Last.Spec.Downstream.Repo, n)
	if at := placeOf(site.Last); at != (place{}) && !site.Lost {
		r.places.Add(at, n)
		r.placed += n
	}
}
