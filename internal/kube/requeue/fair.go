package requeue

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// FairQueue returns a controller's NewQueue. The groups of its requests take turns, so that
// a small set never waits behind a large one's backlog. At most limit requests of one
// group are in progress, so that a group whose reconciles hang leaves workers for the others.
func FairQueue[Request, Group comparable](
	group func(Request) Group, limit int,
) func(string, workqueue.TypedRateLimiter[Request]) workqueue.TypedRateLimitingInterface[Request] {
	return func(name string, limiter workqueue.TypedRateLimiter[Request]) workqueue.TypedRateLimitingInterface[Request] {
		turns := &roundRobin[Request, Group]{group: group, limit: limit, lines: map[Group]*line[Request]{}, taken: map[Request]Group{}}
		queue := &fairQueue[Request]{
			TypedInterface: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[Request]{Name: name, Queue: turns}),
			done:           turns.done, delayed: map[Request]delay{},
		}
		return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[Request]{DelayingQueue: queue})
	}
}

// fairQueue delays requests as controller-runtime's own queue does: each pass replaces the delay that
// the last one has asked for. With client-go's, a fleet would get a needless pass minutes after its rollout.
type fairQueue[Request comparable] struct {
	workqueue.TypedInterface[Request]
	done func(Request)

	mu      sync.Mutex
	delayed map[Request]delay
}

type delay struct {
	timer *time.Timer
	end   time.Time
}

// AddAfter keeps the earlier of two delays.
func (q *fairQueue[Request]) AddAfter(req Request, after time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	end := time.Now().Add(after)
	if d, ok := q.delayed[req]; ok {
		if d.end.Before(end) {
			return
		}
		d.timer.Stop()
	}
	q.delayed[req] = delay{time.AfterFunc(after, func() { q.Add(req) }), end}
}

func (q *fairQueue[Request]) Get() (req Request, shutdown bool) {
	req, shutdown = q.TypedInterface.Get()
	q.mu.Lock()
	defer q.mu.Unlock()
	if d, ok := q.delayed[req]; ok {
		d.timer.Stop()
		delete(q.delayed, req)
	}
	return req, shutdown
}

// Done needs to wake nobody for the place that it frees: its caller asks for the next request.
func (q *fairQueue[Request]) Done(req Request) {
	q.done(req)
	q.TypedInterface.Done(req)
}

type roundRobin[Request, Group comparable] struct {
	group func(Request) Group
	limit int

	mu    sync.Mutex
	lines map[Group]*line[Request]
	taken map[Request]Group
	// turns has each group once that has a waiting request, and room for it.
	turns []Group
}

type line[Request any] struct {
	waiting    []Request
	inProgress int
}

func (q *roundRobin[Request, Group]) Touch(Request) {}

// Len counts the groups that Pop can take from.
func (q *roundRobin[Request, Group]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.turns)
}

func (q *roundRobin[Request, Group]) Push(req Request) {
	group := q.group(req)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines[group] == nil {
		q.lines[group] = &line[Request]{}
	}
	l := q.lines[group]
	if len(l.waiting) == 0 && l.inProgress < q.limit {
		q.turns = append(q.turns, group)
	}
	l.waiting = append(l.waiting, req)
}

func (q *roundRobin[Request, Group]) Pop() Request {
	q.mu.Lock()
	defer q.mu.Unlock()
	group := q.turns[0]
	q.turns = q.turns[1:]
	l := q.lines[group]
	req := l.waiting[0]
	l.waiting = l.waiting[1:]
	l.inProgress++
	q.taken[req] = group
	if len(l.waiting) > 0 && l.inProgress < q.limit {
		q.turns = append(q.turns, group)
	}
	return req
}

func (q *roundRobin[Request, Group]) done(req Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	group := q.taken[req]
	delete(q.taken, req)
	l := q.lines[group]
	if len(l.waiting) > 0 && l.inProgress == q.limit {
		q.turns = append(q.turns, group)
	}
	l.inProgress--
	if len(l.waiting) == 0 && l.inProgress == 0 {
		delete(q.lines, group)
	}
}
