package courier

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// maxTrips run at once for one Repository, and maxHostTrips for all that share a registry. A trip has one request in flight.
	maxTrips     = 8
	maxHostTrips = 16
	// A rest doubles from firstRest to longestRest, which is short so that recovery takes seconds.
	firstRest   = 250 * time.Millisecond
	longestRest = 10 * time.Second
)

// pace backs off from failures in a row, of any sites. So a fleet that fails costs no more requests than one site.
type pace struct {
	failures, rounds int
	until            time.Time
}

// fail counts a failure. The first few, up to spare, are no reason to rest.
func (p *pace) fail(spare int) {
	p.failures++
	// Trips that ran side by side count as one round.
	if now := time.Now(); p.failures > spare && !now.Before(p.until) {
		p.until = now.Add(min(firstRest<<min(p.rounds, 8), longestRest))
		p.rounds++
	}
}

// Slots bounds the trips to each registry. The zero value is ready.
type Slots struct{ hosts sync.Map }

func (s *Slots) of(host string) *semaphore.Weighted {
	stored, _ := s.hosts.LoadOrStore(host, semaphore.NewWeighted(maxHostTrips))
	slots, _ := stored.(*semaphore.Weighted)
	return slots
}
