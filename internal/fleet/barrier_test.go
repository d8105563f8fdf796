package fleet

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// pendingSites returns a fleet of 300 in which n sites, from the given one on, have yet to answer.
func pendingSites(from, n int) *Summary {
	s := &Summary{Counts: v1alpha1.SetCounts{Targets: 300}}
	for i := range n {
		s.Pending = append(s.Pending, &Site{Target: fmt.Sprint(from + i)})
	}
	return s
}

func TestOnlyATrickleLeavesPendingSitesOutOfAPlan(t *testing.T) {
	const pass = 500 * time.Millisecond
	for name, c := range map[string]struct {
		from, n int
		shared  uint64
		after   time.Duration
		want    bool
	}{
		"another site has changed":       {from: 50, n: 1, want: true},
		"all have answered":              {shared: 1, want: true},
		"a site is still pending":        {from: 9, n: 1},
		"a shared input changed":         {from: 50, n: 1, shared: 1},
		"many sites changed":             {from: 50, n: 200},
		"the trickle had come to an end": {from: 50, n: 1, after: time.Minute},
	} {
		var b Barrier
		now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		for i := range 10 {
			if got, want := b.Passes(pendingSites(i, 1), 0, now), time.Duration(i)*pass >= Busy; got != want {
				t.Fatalf("pass %d of a trickle has a plan: %v", i, got)
			}
			now = now.Add(pass)
		}
		if got := b.Passes(pendingSites(c.from, c.n), c.shared, now.Add(c.after)); got != c.want {
			t.Errorf("%s: it has a plan: %v", name, got)
		}
	}
}

func TestTrickleLeavesAPlanAtALargeFleetsPace(t *testing.T) {
	b := Barrier{Pace: 10 * time.Second}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	if b.Passes(pendingSites(0, 1), 0, now) || !b.Passes(pendingSites(1, 1), 0, now.Add(b.Pace)) {
		t.Error("only the second pass should have a plan")
	}
}

func TestSlowFirstAnswerIsNoTrickle(t *testing.T) {
	var b Barrier
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, last := range []*v1alpha1.Hydration{
		nil,
		{Status: v1alpha1.HydrationStatus{Summary: v1alpha1.Summary{ObservedGeneration: -1}}},
		{Status: v1alpha1.HydrationStatus{Summary: v1alpha1.Summary{ObservedGeneration: 1}, Phase: v1alpha1.PhaseDrafting}},
	} {
		for range 5 {
			sites := pendingSites(0, 1)
			sites.Pending[0].Last = last
			if b.Passes(sites, 0, now) {
				t.Fatalf("there is a plan without %+v", last)
			}
			now = now.Add(time.Second)
		}
	}
}
