package requeue

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
)

type recordingQueue struct {
	workqueue.TypedRateLimitingInterface[string]
	delay time.Duration
}

func (q *recordingQueue) AddAfter(_ string, delay time.Duration) { q.delay = delay }

func TestDelayFollowsTheLastPass(t *testing.T) {
	for name, c := range map[string]struct {
		took    time.Duration
		backlog int
		want    time.Duration
	}{
		"a small fleet answers at once":      {time.Millisecond, 0, minDelay},
		"a larger one rests":                 {50 * time.Millisecond, 0, 500 * time.Millisecond},
		"for a second at most":               {time.Second, 0, time.Second},
		"or until its backlog can have gone": {time.Second, 5000, 5 * time.Second},
		"but for twice the pass":             {time.Second, 1, 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var p Pacer[string]
				p.Observe("upf", time.Now().Add(-c.took), c.backlog)
				if got, other := p.Delay("upf"), p.Delay("other"); got != c.want || other != minDelay {
					t.Errorf("got %s, and %s for another request; want %s", got, other, c.want)
				}
			})
		})
	}
}

func TestOnlyABurstWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pacer[string]
		for i, event := range []struct{ after, want time.Duration }{
			{0, maxDelay},
			{time.Millisecond, maxDelay},
			{time.Minute, minDelay},
			{maxDelay / 2, maxDelay},
		} {
			p.Observe("upf", time.Now().Add(-time.Second), 0)
			time.Sleep(event.after)
			q := &recordingQueue{}
			if p.Add(q, "upf"); q.delay != event.want {
				t.Errorf("event %d waits %s, want %s", i, q.delay, event.want)
			}
		}
	})
}

func TestFleetsThatChangeTogetherShareOnePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pacer[string]
		pass := func(name string) time.Duration {
			p.Observe(name, time.Now().Add(-20*time.Millisecond), 2000)
			return p.Delay(name)
		}
		if a, b, c := pass("a"), pass("b"), pass("c"); a != 200*time.Millisecond || b != 2*a || c != 3*a {
			t.Errorf("the delays are %s, %s and %s", a, b, c)
		}
		time.Sleep(2 * lately)
		if alone := pass("c"); alone != 200*time.Millisecond {
			t.Errorf("once the others are quiet, it is %s", alone)
		}
	})
}
