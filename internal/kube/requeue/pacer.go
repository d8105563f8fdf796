// Package requeue decides when a reconciler runs again: after an error, after a burst of
// events, and in turn with other sets.
package requeue

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

const (
	minDelay = 100 * time.Millisecond
	maxDelay = 10 * time.Second
	// perSite is about ten times what a pass spends on one site.
	perSite = 400 * time.Microsecond
	// fewSites are passed over without delay. Larger fleets are paced, since many of them can be busy at once.
	fewSites = 50
	// lull is the longest gap between two events of one burst.
	lull = time.Second
	// lately is how long after a pass its sites count as busy.
	lately = 2 * maxDelay
)

// Pacer puts off a large fleet's pass until a burst of events has ended, so that summing
// it up does not take the processor from rendering it. A small fleet, and a single change
// of a large one, get their answer at once. The zero value is ready.
type Pacer[Request comparable] struct {
	mu    sync.Mutex
	large map[Request]*pace
}

type pace struct {
	// sites and passed are those of the last pass.
	sites  int
	passed time.Time
	// first and last are the events of the present burst.
	first, last time.Time
	// timer runs while a pass is put off, which is until due at the latest.
	timer *time.Timer
	due   time.Time
}

// Observe records a pass over some sites.
func (p *Pacer[Request]) Observe(req Request, sites int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sites <= fewSites {
		delete(p.large, req)
		return
	}
	if p.large == nil {
		p.large = map[Request]*pace{}
	}
	own := cmp.Or(p.large[req], &pace{})
	own.sites, own.passed, p.large[req] = sites, time.Now(), own
}

// Add enqueues req once its events pause, or after its Delay. The longer a burst has lasted, the longer that pause must be.
func (p *Pacer[Request]) Add(queue workqueue.TypedRateLimitingInterface[Request], req Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	own, now := p.large[req], time.Now()
	if own == nil {
		queue.AddAfter(req, minDelay)
		return
	}
	if now.Sub(own.last) > lull {
		own.first = now
	}
	own.last = now
	pause := min(max(now.Sub(own.first)/10, minDelay), lull)
	if own.timer != nil && own.timer.Stop() {
		own.timer.Reset(min(pause, own.due.Sub(now)))
		return
	}
	own.due = now.Add(p.delay(req))
	own.timer = time.AfterFunc(min(pause, own.due.Sub(now)), func() { queue.Add(req) })
}

// Delay returns the time between two of req's passes during a burst.
func (p *Pacer[Request]) Delay(req Request) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.delay(req)
}

// delay counts all large fleets that are busy, since they share one processor.
func (p *Pacer[Request]) delay(req Request) time.Duration {
	if p.large[req] == nil {
		return minDelay
	}
	sites := 0
	for other, pace := range p.large {
		if other == req || time.Since(pace.passed) < lately {
			sites += pace.sites
		}
	}
	return min(max(time.Duration(sites)*perSite, minDelay), maxDelay)
}

// Handler adds the requests that an object gives, before and after each event.
func Handler[T client.Object, Request comparable](
	p *Pacer[Request], requests func(context.Context, T) []Request,
) handler.TypedEventHandler[client.Object, Request] {
	type queue = workqueue.TypedRateLimitingInterface[Request]
	add := func(ctx context.Context, q queue, objects ...client.Object) {
		for _, o := range objects {
			if typed, ok := o.(T); ok {
				for _, req := range requests(ctx, typed) {
					p.Add(q, req)
				}
			}
		}
	}
	return handler.TypedFuncs[client.Object, Request]{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { add(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, q, e.Object) },
	}
}
