// Package courier keeps a registry's tags at what Git holds for each site of one Repository.
//
// It works beside the Repository's passes, so that a registry which hangs holds no push to Git.
// Each pass gives it all orders anew, and takes what it has learned.
package courier

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Job is what one pass asks for.
type Job struct {
	Destination artifact.Destination
	// Registry is nil while nothing may be sent, and Signer if nothing is signed.
	Registry *registry.Connection
	Signer   *artifact.Signer
	// Unusable says why Registry is nil.
	Unusable error
	// Ledger is that of Commit, which was the branch's tip at some time after Polled.
	Ledger *ledger.Ledger
	Commit string
	Polled time.Time
	Orders []delivery.Order
	// Interval is the time between two audits. Thorough asks for one of all sites.
	Interval time.Duration
	Thorough bool
	// Clock is the one that windows are read by.
	Clock clock.PassiveClock
}

// site is one tag. Only its record outlasts the process.
type site struct {
	record artifact.Site
	order  delivery.Order
	// ordered is when the order got its folder.
	ordered time.Time
	// queued is set while it waits for a trip, and cancel during one.
	queued bool
	cancel context.CancelFunc
	// tried is when the last trip ended. doubted is when a request to move the tag may last have been left on its way.
	tried, doubted time.Time
	// failure is that trip's, and seen is what it did not expect.
	failure error
	seen    sighting
	// due is set if the tag is to be read, although nothing is known to be wrong with it.
	due bool
	// missing is set if the last trip found no tag, and could make none.
	missing bool
	// dropped is set once the folder is known to be no site.
	dropped bool
}

// Courier is safe for concurrent use.
type Courier struct {
	slots *Slots
	// wake asks for a pass of the Repository, no later than after a delay. It does not block.
	wake func(time.Duration)

	mu sync.Mutex
	// ctx ends all trips. It is the last job's.
	ctx context.Context //nolint:containedctx // Trips start between two passes.
	job *Job
	// sites are sorted by path.
	sites []*site
	// These hold the sites that wait for a trip, the most urgent first.
	changes, retries, audits []*site
	trips                    int
	// returned is set once a trip has ended with an answer or a failure.
	returned bool
	// outage holds all trips, and retry only those of sites that have failed.
	outage, retry pace
	resting       *time.Timer
	audit
}

// New returns a courier that knows what an index, which may be nil, says.
func New(known *artifact.Index, slots *Slots, wake func(time.Duration)) *Courier {
	c := &Courier{slots: slots, wake: wake, job: &Job{Ledger: &ledger.Ledger{}}}
	if known != nil {
		c.job.Ledger.Remote = known.Remote
		for _, record := range known.Sites.Items {
			c.sites = append(c.sites, &site{record: record})
		}
	}
	return c
}

// Assign replaces the last job. It cancels the trips that the new one would not make.
func (c *Courier) Assign(ctx context.Context, job *Job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.job
	before := make(map[string]*site, len(c.sites))
	for _, s := range c.sites {
		before[s.record.Path] = s
	}
	sameWay := job.Registry == last.Registry && job.Signer == last.Signer
	sameOrigin := job.Ledger.Remote == last.Ledger.Remote
	first := c.ctx == nil
	c.ctx, c.job, c.sites = ctx, job, make([]*site, 0, len(job.Orders))
	for _, order := range job.Orders {
		s := before[order.Site]
		delete(before, order.Site)
		if s == nil || s.dropped {
			s = &site{record: artifact.Site{Path: order.Site}}
		}
		if !sameWay || !sameOrigin || s.order.Dir.Hash() != order.Dir.Hash() {
			s.stop()
			s.tried, s.ordered = time.Time{}, job.Polled
			// Another folder may be the fix, and goes first. Another login has yet to show that it is one.
			if sameWay {
				s.failure = nil
			}
		} else if s.order.Closed != order.Closed || s.order.Refused != order.Refused || !s.order.Until.Equal(order.Until) {
			s.stop()
			s.failure = nil
		}
		s.order = order
		// From now on the tag may move unseen, as before a crash. So it has to be read even if Git goes back to this folder.
		if !sameOrigin || s.behind() {
			s.record.Tree = ""
		}
		if s.behind() && first {
			s.doubted = time.Now() // The last manager may have been about to move it.
		}
		c.sites = append(c.sites, s)
	}
	for _, s := range before {
		s.stop()
		s.dropped = true
	}
	if !sameWay {
		c.outage, c.retry = pace{}, pace{}
	}
	c.chooseAudits()
	c.queueAll()
}

// Stop ends all trips, until the next job.
func (c *Courier) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := *c.job
	idle.Registry = nil
	c.job = &idle
	for _, s := range c.sites {
		s.stop()
	}
}

func (s *site) stop() {
	if s.cancel != nil {
		s.cancel()
	}
}

// behind reports whether the tag is not known to have its order's folder.
func (s *site) behind() bool { return !s.record.Known() || s.record.Tree != s.order.Dir.Hash() }

// unsigned reports whether s lacks a signature of the present key.
func (c *Courier) unsigned(s *site) bool {
	return c.job.Signer != nil && s.record.Key != c.job.Signer.ID
}

// queueAll sorts the sites into the queues anew.
func (c *Courier) queueAll() {
	c.changes, c.retries, c.audits = nil, nil, nil
	for _, s := range c.sites {
		s.queued = false
		c.queue(s)
	}
	// The latest change goes first, so that a fix does not wait for a whole fleet.
	slices.SortStableFunc(c.changes, func(a, b *site) int { return b.ordered.Compare(a.ordered) })
	slices.SortStableFunc(c.retries, func(a, b *site) int { return a.tried.Compare(b.tried) })
	c.dispatch()
}

// queue adds s to the queue that it belongs in, if any.
func (c *Courier) queue(s *site) {
	if queue := c.queueOf(s); queue != nil {
		*queue, s.queued = append(*queue, s), true
	}
}

func (c *Courier) queueOf(s *site) *[]*site {
	held := s.order.Refused != "" || s.behind() && !s.order.Open(c.job.Clock.Now())
	// A tag that may not move is read once, since it may be right already, and then only by audits.
	read := s.record.Known() || !s.tried.IsZero()
	switch {
	case s.queued, s.cancel != nil, s.dropped:
	case s.seen.digest != "" && !s.seen.at.Before(c.job.Polled): // It waits for the next pass.
	case s.failure != nil:
		return &c.retries
	case held && !read, !held && (s.behind() || s.seen.digest != ""):
		return &c.changes
	case s.due, !held && c.unsigned(s):
		return &c.audits
	}
	return nil
}
