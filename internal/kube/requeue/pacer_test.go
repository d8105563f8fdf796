package requeue

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// recordingQueue notes when each pass would begin.
type recordingQueue struct {
	workqueue.TypedRateLimitingInterface[string]
	start  time.Time
	mu     sync.Mutex
	passes []time.Duration
}

func (q *recordingQueue) Add(req string) { q.AddAfter(req, 0) }

func (q *recordingQueue) AddAfter(_ string, delay time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.passes = append(q.passes, time.Since(q.start)+delay)
}

func TestOnlyABurstWaits(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		sites, events int
		want          []time.Duration
	}{
		"a small fleet":                 {20, 2, []time.Duration{100 * ms, 130 * ms}},
		"one change of a large fleet":   {30_000, 1, []time.Duration{100 * ms}},
		"a short burst":                 {30_000, 11, []time.Duration{400 * ms}},
		"a long one has several passes": {10_000, 301, []time.Duration{4000 * ms, 8020 * ms, 9900 * ms}},
		"however large the fleet":       {100_000, 401, []time.Duration{10_000 * ms, 13_000 * ms}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var p Pacer[string]
				p.Observe("upf", c.sites)
				// The second burst starts afresh.
				for range 2 {
					q := &recordingQueue{start: time.Now()}
					for range c.events {
						p.Add(q, "upf")
						time.Sleep(30 * ms)
					}
					time.Sleep(time.Minute)
					q.mu.Lock()
					if !slices.Equal(q.passes, c.want) {
						t.Errorf("the passes begin after %s, want %s", q.passes, c.want)
					}
					q.mu.Unlock()
				}
			})
		})
	}
}

func TestFleetsThatChangeTogetherShareOnePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pacer[string]
		pass := func(name string, sites int) time.Duration {
			p.Observe(name, sites)
			return p.Delay(name)
		}
		if a, b, c := pass("a", 2000), pass("b", 2000), pass("c", 2000); a != 800*time.Millisecond || b != 2*a || c != 3*a {
			t.Errorf("the delays are %s, %s and %s", a, b, c)
		}
		if small := pass("small", 20); small != minDelay {
			t.Errorf("beside them, a small fleet waits %s", small)
		}
		if middling := pass("middling", 100); middling != 2440*time.Millisecond {
			t.Errorf("beside them, a fleet of 100 waits %s", middling)
		}
		time.Sleep(lately)
		if alone := pass("c", 2000); alone != 800*time.Millisecond {
			t.Errorf("once the others are quiet, it is %s", alone)
		}
	})
}
