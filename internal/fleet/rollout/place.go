package rollout

import "time"

// Place is where one site stands in a rollout. It is for people: only the Schedule lets a draft go.
type Place struct {
	// Wave is counted from 1.
	Wave int32 `json:"wave,omitempty"`
	// Reached is set if Git holds a change that this rollout has made to the site.
	Reached bool `json:"reached,omitempty"`
	// Wait is zero if the site has no draft, or if it is that draft's turn.
	Wait Wait `json:"wait,omitzero"`
}

// Wait is what a draft waits for, besides its approval.
type Wait struct {
	For Cause `json:"for"`
	// Earlier is set if that applies to sites which go before this one. Wave is theirs, if they have only one.
	Earlier bool  `json:"earlier,omitempty"`
	Wave    int32 `json:"wave,omitempty"`
	// Until is when the wait ends or times out, if that is known.
	Until time.Time `json:"until,omitzero"`
	// Detail names the window or the freeze.
	Detail string `json:"detail,omitempty"`
}

// Cause is a kind of wait.
type Cause string

// The causes that a rollout knows of.
const (
	ForDrafts   Cause = "Drafts"
	ForApproval Cause = "Approval"
	ForWindow   Cause = "Window"
	ForPush     Cause = "Push"
	ForTag      Cause = "Tag"
	ForHealth   Cause = "Health"
	ForSoak     Cause = "Soak"
	// ForPair waits for the other site of a pair to take its turn, and ForRecovery for that one to recover.
	ForPair     Cause = "Pair"
	ForRecovery Cause = "Recovery"
	// ForProof waits for a canary of the same change.
	ForProof Cause = "Proof"
	// ForCanary waits for a wave's selector to match a site.
	ForCanary Cause = "Canary"
	// ForFix waits for a stopped rollout to go on.
	ForFix Cause = "Fix"
)

// Places holds the place of each site that is in a wave. Most sites share theirs with many others.
type Places []SharedPlace

// SharedPlace is a place with the Hydrations that have it.
type SharedPlace struct {
	Place
	Sites []string `json:"sites"`
}

// BySite returns the places by Hydration.
func (p Places) BySite() map[string]Place {
	places := map[string]Place{}
	for _, shared := range p {
		for _, name := range shared.Sites {
			places[name] = shared.Place
		}
	}
	return places
}

// places must be called once all turns are given.
func (r *pass) places() (all Places) {
	index := map[Place]int{}
	for n, wave := range r.waves {
		for _, i := range wave {
			s := r.sites[i]
			place := Place{Wave: count(r.waves[:n+1]), Reached: r.member(s) && !s.Present.Undone, Wait: r.waitOf(i)}
			if _, seen := index[place]; !seen {
				index[place] = len(all)
				all = append(all, SharedPlace{Place: place})
			}
			shared := &all[index[place]]
			shared.Sites = append(shared.Sites, s.Name)
		}
	}
	return all
}

func (r *pass) waitOf(i int) Wait {
	s := r.sites[i]
	_, inTurn := r.Schedule.Slots[s.Name]
	own, considered := r.waits[i]
	switch {
	case s.Draft == "", inTurn:
		return Wait{}
	case considered:
		return own
	case s.restores():
		return r.rollbacksWait
	}
	return r.othersWait
}
