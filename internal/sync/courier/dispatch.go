package courier

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/registry"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
)

// dispatch starts as many trips as may run now. Like all below, it needs c.mu.
func (c *Courier) dispatch() {
	for c.job.Registry != nil && c.ctx.Err() == nil && c.trips < maxTrips {
		s := c.next()
		if s == nil {
			return
		}
		ctx, cancel := context.WithCancel(c.ctx)
		s.cancel, s.queued, s.due = cancel, false, false
		c.trips++
		go c.travel(ctx, s, trip{c.job, s.order, s.record, s.seen, c.sweeping})
	}
}

// next takes a site from the queues, or returns nil.
func (c *Courier) next() *site {
	var queue *[]*site
	switch {
	case c.rests(c.outage):
		return nil
	case len(c.changes) > 0:
		queue = &c.changes
	// Sites that hang each time must leave room for the others.
	case len(c.retries) > 0 && (c.retry.failures == 0 || c.trips < maxTrips/2) && !c.rests(c.retry):
		queue = &c.retries
	case len(c.audits) > 0:
		queue = &c.audits
	default:
		return nil
	}
	s := (*queue)[0]
	*queue = (*queue)[1:]
	return s
}

// rests reports whether p does, and then dispatches again at its end.
func (c *Courier) rests(p pace) bool {
	left := time.Until(p.until)
	if left <= 0 {
		return false
	}
	if c.resting != nil {
		c.resting.Stop()
	}
	c.resting = time.AfterFunc(left, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.dispatch()
	})
	return true
}

// travel makes a trip, without c.mu.
func (c *Courier) travel(ctx context.Context, s *site, t trip) {
	out, err := c.runInSlot(ctx, t)
	c.mu.Lock()
	defer c.mu.Unlock()
	cancelled := ctx.Err() != nil
	_, failed := s.wait()
	s.cancel()
	s.cancel = nil
	c.trips--
	first := !c.returned && !cancelled
	c.returned = c.returned || first
	if out.moved && err != nil {
		s.doubted = time.Now() // A request that has failed may still arrive.
	}
	switch {
	case err == nil:
		c.succeed(s, t, out)
	case cancelled:
		s.due = true
	case t.order.Guessed && refusal(err):
		c.succeed(s, t, outcome{noSite: true}) // Some registries refuse a name that they do not have.
	default:
		c.fail(s, err)
	}
	c.queue(s)
	c.dispatch()
	// An audit that finds nothing is no news, and neither is the same failure again.
	_, fails := s.wait()
	if fails != failed && fails != "" {
		log.FromContext(ctx).Info("a site's tag cannot be mirrored", "site", s.record.Path, "cause", fails)
	}
	if c.endsSweep() || first || fails != failed || s.dropped || s.seen != t.seen || !reflect.DeepEqual(s.record, t.known) {
		c.announce()
	}
}

// runInSlot waits until the registry can take one more trip, without c.mu.
func (c *Courier) runInSlot(ctx context.Context, t trip) (outcome, error) {
	slots := c.slots.of(t.Registry.Registry.RegistryStr())
	if err := slots.Acquire(ctx, 1); err != nil {
		return outcome{}, err
	}
	defer slots.Release(1)
	start := time.Now()
	out, err := t.run(ctx)
	if ctx.Err() == nil && (out.moved || err != nil) {
		metrics.ArtifactPushes.Observe(start, err)
	}
	return out, err
}

func (c *Courier) succeed(s *site, t trip, out outcome) {
	if s.failure != nil {
		c.retry = pace{}
	}
	c.outage = pace{}
	s.failure, s.seen, s.missing, s.tried = nil, out.seen, out.missing, time.Now()
	s.dropped = s.dropped || out.noSite && s.order.Guessed
	if out.digest == "" {
		return
	}
	if out.moved && t.known.Tree == t.order.Dir.Hash() {
		c.markNext(afterRepair)
	}
	s.record = s.record.With(out.digest, t.Ledger)
	s.record.Tree, s.record.Commit, s.record.Key = t.order.Dir.Hash(), out.commit, cmp.Or(t.Signer, &artifact.Signer{}).ID
	if t.Ledger.Remote != c.job.Ledger.Remote || s.behind() {
		s.record.Tree = ""
	}
}

func (c *Courier) fail(s *site, err error) {
	switch until := registry.PausedUntil(err); {
	case !until.IsZero():
		c.outage.until = until
	case s.failure != nil, refusal(err):
		c.retry.fail(0)
	default:
		c.retry.fail(0)
		c.outage.fail(maxTrips)
	}
	s.failure, s.tried = err, time.Now()
}

// refusal reports whether err is about one site, and so is no sign of an outage.
func refusal(err error) bool {
	_, own := errors.AsType[refusedError](err)
	const clientErrors = 4
	return own || errors.Is(err, registry.ErrMoved) || access.StatusCode(err)/100 == clientErrors && !access.Denied(err)
}
