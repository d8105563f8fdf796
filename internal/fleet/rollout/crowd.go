package rollout

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Crowd holds a set's sites that have no draft and no failure, by their positions. Most of them
// are bystanders, which a decision needs only as a count, so that it costs what the rollout changes.
type Crowd struct {
	policy *Policy
	sites  map[int]*Participant
	pairs  map[string]sets.Set[int]
	// matching counts, for each wave, the sites that its selector matches.
	matching []int
	// involved holds all that are no bystanders of a rollout that began at since, or later.
	involved sets.Set[int]
	since    time.Time
}

// NewCrowd returns an empty one.
func NewCrowd(p *Policy) *Crowd {
	return &Crowd{
		policy: p, sites: map[int]*Participant{}, pairs: map[string]sets.Set[int]{},
		matching: make([]int, len(p.selectors)), involved: sets.New[int](),
	}
}

// standsBy reports whether s bears on the rollout that began at since only by its labels. It then does so on every later one.
func (s *Participant) standsBy(since time.Time) bool {
	return s.Pin == NoPin && !s.tainted() && !s.Present.within(since) && !s.Suspect.within(since)
}

// Add takes a site that is neither lost, suspended nor unknown. It must not change until it is removed.
func (c *Crowd) Add(i int, s *Participant) {
	c.sites[i] = s
	c.involved.Insert(i)
	c.match(s.Labels, 1)
	if pair := c.policy.pair(*s); pair != "" {
		if c.pairs[pair] == nil {
			c.pairs[pair] = sets.New[int]()
		}
		c.pairs[pair].Insert(i)
	}
}

// Remove undoes Add.
func (c *Crowd) Remove(i int) {
	s := c.sites[i]
	delete(c.sites, i)
	c.involved.Delete(i)
	c.match(s.Labels, -1)
	c.pairs[c.policy.pair(*s)].Delete(i)
}

func (c *Crowd) match(site labels.Set, n int) {
	for w, selector := range c.policy.selectors {
		if selector.Matches(site) {
			c.matching[w] += n
		}
	}
}

// Concerned returns the positions of the sites that Decide has to be given, beside those with some labels that are not in the crowd.
func (c *Crowd) Concerned(others []labels.Set, last *v1alpha1.RolloutStatus, now time.Time) []int {
	since, candidates := begin(last, now).Since.Time, c.involved
	if since.Before(c.since) {
		candidates = sets.KeySet(c.sites)
	}
	c.since, c.involved = since, sets.New[int]()
	for i := range candidates {
		if !c.sites[i].standsBy(since) {
			c.involved.Insert(i)
		}
	}
	// A draft's turn depends on the health of its partners.
	pairs := sets.New[string]()
	for _, site := range others {
		pairs.Insert(site[c.policy.spec.PairLabel])
	}
	concerned := c.involved.Clone()
	for pair := range pairs {
		maps.Copy(concerned, c.pairs[pair])
	}
	return slices.Collect(maps.Keys(concerned))
}

// Decide takes the set's sites in their stable order, and the rollout's last status. Of the crowd, it needs only those that are Concerned.
func (c *Crowd) Decide(sites []Participant, last *v1alpha1.RolloutStatus, now time.Time) Decision {
	p := *c.policy
	p.matching = c.matching
	return p.decide(sites, last, now)
}
