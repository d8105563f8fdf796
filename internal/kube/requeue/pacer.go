// Package requeue decides when a reconciler runs again: after an error, after a burst of
// events, and in turn with other sets.
package requeue

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

const (
	minDelay = 100 * time.Millisecond
	maxDelay = time.Second
	// perSite is about the least that an API server takes to write a site's status.
	perSite = time.Millisecond
	// rest is how many times its own length a pass waits for more events.
	rest = 10
	// lately is how long after a pass its request counts as busy.
	lately = 10 * time.Second
)

// Pacer delays a request by a multiple of its last pass's length. A small
// fleet answers at once, and summing up a large one never takes the processor
// from rendering it. The zero value is ready.
type Pacer[Request comparable] struct {
	// slow holds a *pause for each request that waits for more than minDelay.
	slow sync.Map
}

type pause struct {
	delay atomic.Int64
	// event is the time of the last one.
	event atomic.Pointer[time.Time]
	// passed is when the last pass ended, in Unix time.
	passed atomic.Int64
}

// Observe records a pass that began at start, and that found backlog sites about
// to change. The next pass then comes before that backlog can end, in place of maxDelay.
func (p *Pacer[Request]) Observe(req Request, start time.Time, backlog int) {
	took, limit := time.Since(start), maxDelay
	if backlog > 0 {
		limit = max(2*took, time.Duration(backlog)*perSite)
	}
	if min(rest*took, limit) <= minDelay {
		p.slow.Delete(req)
		return
	}
	stored, _ := p.slow.LoadOrStore(req, &pause{})
	own, _ := stored.(*pause)
	own.passed.Store(time.Now().Unix())
	// Large fleets that change together share one processor, and one API server.
	busy := p.busy()
	if backlog > 0 {
		limit *= time.Duration(busy)
	}
	own.delay.Store(int64(min(rest*took*time.Duration(busy), limit)))
}

// busy counts the slow requests that have had a pass lately.
func (p *Pacer[Request]) busy() (n int) {
	since := time.Now().Add(-lately).Unix()
	for _, stored := range p.slow.Range {
		if stored.(*pause).passed.Load() >= since {
			n++
		}
	}
	return n
}

// Add enqueues req after its delay. Events within the delay share one pass. One
// that follows a longer quiet is no part of a burst, and hardly waits.
func (p *Pacer[Request]) Add(queue workqueue.TypedRateLimitingInterface[Request], req Request) {
	delay := p.Delay(req)
	if stored, ok := p.slow.Load(req); ok {
		if last := stored.(*pause).event.Swap(new(time.Now())); last != nil && time.Since(*last) > delay {
			delay = minDelay
		}
	}
	queue.AddAfter(req, delay)
}

// Delay returns how long req's next pass waits.
func (p *Pacer[Request]) Delay(req Request) time.Duration {
	if stored, ok := p.slow.Load(req); ok {
		return max(time.Duration(stored.(*pause).delay.Load()), minDelay)
	}
	return minDelay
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
