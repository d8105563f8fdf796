package requeue

import "k8s.io/client-go/util/workqueue"

// FairQueue returns a controller's NewQueue. The groups of its requests take
// turns, so that a small set never waits behind a large one's backlog.
func FairQueue[Request, Group comparable](
	group func(Request) Group,
) func(string, workqueue.TypedRateLimiter[Request]) workqueue.TypedRateLimitingInterface[Request] {
	return func(name string, limiter workqueue.TypedRateLimiter[Request]) workqueue.TypedRateLimitingInterface[Request] {
		turns := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[Request]{
			Name: name, Queue: &roundRobin[Request, Group]{group: group, waiting: map[Group][]Request{}},
		})
		return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[Request]{
			DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[Request]{Name: name, Queue: turns}),
		})
	}
}

// roundRobin is used only under its queue's lock.
type roundRobin[Request, Group comparable] struct {
	group   func(Request) Group
	waiting map[Group][]Request
	// turns has each group of waiting once.
	turns  []Group
	length int
}

func (q *roundRobin[Request, Group]) Touch(Request) {}

func (q *roundRobin[Request, Group]) Len() int { return q.length }

func (q *roundRobin[Request, Group]) Push(req Request) {
	group := q.group(req)
	if len(q.waiting[group]) == 0 {
		q.turns = append(q.turns, group)
	}
	q.waiting[group] = append(q.waiting[group], req)
	q.length++
}

func (q *roundRobin[Request, Group]) Pop() Request {
	group := q.turns[0]
	waiting := q.waiting[group]
	q.turns = q.turns[1:]
	if len(waiting) > 1 {
		q.turns, q.waiting[group] = append(q.turns, group), waiting[1:]
	} else {
		delete(q.waiting, group)
	}
	q.length--
	return waiting[0]
}
