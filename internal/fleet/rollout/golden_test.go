package rollout_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	noon = "2027-03-26T12:00:00Z"
	// canaryThenOne makes three waves of the sites a, b and c.
	canaryThenOne = "waves: [{selector: {matchLabels: {ring: canary}}}, {count: 1}]"
)

var canary, badCanary, bad = labels{"ring": "canary"}, labels{"ring": "canary", "bad": "1"}, labels{"bad": "1"}

func (s *sim) check(t *testing.T, name string) {
	t.Helper()
	file := "testdata/" + strings.ReplaceAll(name, " ", "-") + ".txt"
	if *update {
		must(0, os.WriteFile(file, []byte(s.log.String()), 0o600))
	}
	if diff := gocmp.Diff(string(must(os.ReadFile(file))), s.log.String()); diff != "" {
		t.Errorf("%s: %s", name, diff)
	}
}

// Each rollout has a draft for every site, approved at once.
func TestGoldenRollouts(t *testing.T) {
	for name, s := range map[string]*sim{
		"waves": newSim("{waves: [{selector: {matchLabels: {ring: canary}}}, {count: 1}, {percent: 25}], soak: 10m}", 1, noon,
			nil, nil, canary, nil, nil, nil),
		"pairs": newSim("{pairLabel: pair, maxFailures: 1}", 1, noon,
			labels{"pair": "x"}, labels{"pair": "x"}, labels{"pair": "y", "bad": "1"}, labels{"pair": "y"}, nil),
		"budget":   newSim("{waves: [{count: 2}, {count: 2}], maxFailures: 20%}", 1, noon, bad, nil, bad, nil, nil),
		"rollback": newSim("{waves: [{count: 1}, {count: 2}], autoRollback: true}", 1, noon, nil, nil, bad, nil),
		"rollback of two waves": newSim("{"+canaryThenOne+", maxFailures: 25%, soak: 1h, autoRollback: true}", 1, noon,
			canary, badCanary, bad, nil),
		// Berlin's clocks skip 02:30 on the 28th.
		"windows": newSim(`{windows: [{schedule: "30 2 * * *", duration: 1h}], timeZoneExpr: target.labels.zone,
  freezes: [{start: "2027-03-26T13:00:00Z", end: "2027-03-27T12:00:00Z", reason: election}]}`, 1, noon,
			labels{"zone": "Europe/Berlin"}, labels{"zone": "America/New_York"}, labels{"zone": "Asia/Tokyo"}),
		"missed window": newSim(`{waves: [{count: 1}], soak: 90m, windows: [{schedule: "0 12 * * *", duration: 1h}]}`,
			1, noon, nil, nil),
		"empty first wave": newSim("{waves: [{selector: {matchLabels: {ring: canry}}}]}", 1, noon, canary, nil),
		"empty later wave": newSim("{waves: [{count: 1}, {selector: {matchLabels: {ring: erly}}}]}", 1, noon, nil, nil),
	} {
		s.release("v2")
		s.approve()
		s.play()
		s.check(t, name)
	}
}

// Each story is a rollout that people, or the fleet, interrupt.
func TestGoldenStories(t *testing.T) {
	const night = `windows: [{schedule: "0 2 * * *", duration: 1h}], pairLabel: pair`
	remove := func(s *sim) {
		s.lose(s.site("a"))
		s.lose(s.site("b"))
		s.approve()
	}
	fail := func(s *sim) {
		s.release("v2")
		s.approve()
		s.play()
	}
	tokyo := labels{"pair": "x", "zone": "Asia/Tokyo"}
	for name, c := range map[string]struct {
		spec  string
		sites []labels
		story func(*sim)
	}{
		"removals in one zone":       {night + ", timeZone: America/New_York", []labels{tokyo, tokyo}, remove},
		"removals in their own zone": {night + ", timeZoneExpr: target.labels.zone", []labels{tokyo, tokyo}, remove},
		"failed site is lost": {canaryThenOne, []labels{badCanary, nil, nil}, func(s *sim) {
			fail(s)
			s.say("a is no longer selected")
			s.lose(s.site("a"))
			s.play()
			s.approve()
		}},
		"failed site is fixed": {canaryThenOne + ", soak: 10m", []labels{badCanary, nil, nil}, func(s *sim) {
			fail(s)
			s.say("a is edited")
			s.site("a").labels = canary
			s.draft(s.site("a"))
			s.play()
			s.approve()
		}},
		"new blueprint after a stop": {canaryThenOne, []labels{canary, bad, nil}, func(s *sim) {
			fail(s)
			s.say("v3 is drafted")
			s.site("b").labels = nil
			s.release("v3")
			s.play()
			s.approve()
		}},
		"canary with an unhealthy partner": {
			"waves: [{selector: {matchLabels: {ring: canary}}}], pairLabel: pair",
			[]labels{{"ring": "canary", "pair": "x"}, {"pair": "x"}, {"pair": "y"}, {"pair": "y"}},
			func(s *sim) {
				s.report(s.site("b"), v1alpha1.HealthUnhealthy)
				s.release("v2")
				s.approve()
			},
		},
		"new site shifts the waves": {canaryThenOne, []labels{canary, {"silent": "1"}, nil}, func(s *sim) {
			fail(s)
			s.say("aa is added")
			s.draft(s.add("aa", nil))
			s.approve()
			s.play()
			s.say("b reports")
			s.report(s.site("b"), v1alpha1.HealthHealthy)
		}},
		"canary that cannot be drafted": {"waves: [{count: 1}]", []labels{nil, nil, nil}, func(s *sim) {
			s.release("v2")
			s.site("a").Status.Phase = v1alpha1.PhaseFailed
			s.approve()
			s.play()
			s.say("a is suspended")
			s.site("a").Spec.Suspend = true
		}},
		"last site fails for a moment": {"waves: [{count: 1}]", []labels{nil, nil}, func(s *sim) {
			s.release("v2")
			s.approve()
			s.site("b").Status.Phase = v1alpha1.PhaseFailed
			s.play()
			s.say("b has its draft back")
			s.site("b").Status.Phase = v1alpha1.PhaseDrafted
		}},
		"percent of the sites that change": {"waves: [{percent: 50}]", []labels{nil, nil, nil, nil, nil, nil}, func(s *sim) {
			s.blueprint = "v2"
			s.draft(s.site("e"))
			s.draft(s.site("f"))
			s.approve()
		}},
		"unapproved sites widen no wave": {"waves: [{percent: 50}]", []labels{nil, nil}, func(s *sim) {
			s.release("v2")
			s.approve()
			s.say("x and y are added")
			s.draft(s.add("x", nil))
			s.draft(s.add("y", nil))
		}},
		"unapproved sites lift no stop": {"waves: [{count: 1}], maxFailures: 25%", []labels{bad, nil}, func(s *sim) {
			fail(s)
			s.say("x and y are added")
			s.draft(s.add("x", nil))
			s.draft(s.add("y", nil))
		}},
		"change after the canary went": {"waves: [{count: 1}]", []labels{{"silent": "1"}, nil, nil, nil}, func(s *sim) {
			fail(s)
			s.say("b, c and d are drafted again")
			for _, name := range []string{"b", "c", "d"} {
				s.draft(s.site(name))
			}
			s.approve()
			s.report(s.site("a"), v1alpha1.HealthHealthy)
		}},
		"canary fails within the budget": {"waves: [{count: 1}], maxFailures: 1", []labels{bad, nil, nil, nil}, func(s *sim) {
			s.release("v2")
			s.approve()
		}},
		"own pin passes other drafts": {canaryThenOne, []labels{canary, nil, nil}, func(s *sim) {
			s.release("v2")
			s.pin("c")
			s.approve("c")
		}},
		"old pin stops no release": {canaryThenOne + ", soak: 1h", []labels{canary, nil, nil}, func(s *sim) {
			s.pin("c")
			s.approve()
			s.play()
			s.release("v2")
			s.approve()
		}},
		"pin stops its own rollout": {canaryThenOne, []labels{{"ring": "canary", "silent": "1"}, nil, nil}, func(s *sim) {
			fail(s)
			s.pin("a")
			s.approve()
			s.play()
			s.release("v3")
			s.approve()
		}},
		"forgotten pin on the canary": {
			"waves: [{selector: {matchLabels: {ring: canary}}}], soak: 10m", []labels{canary, nil, nil}, func(s *sim) {
				s.pin("a")
				s.approve()
				s.play()
				s.release("v2")
				s.approve()
			},
		},
		"pin of a set": {canaryThenOne + ", soak: 10m", []labels{canary, nil, nil}, func(s *sim) {
			s.report(s.site("c"), v1alpha1.HealthUnhealthy)
			for _, h := range s.sites {
				h.Spec.FleetRollback = &v1alpha1.FleetRollback{}
				s.draft(h)
			}
			s.approve()
		}},
	} {
		s := newSim("{"+c.spec+"}", 1, noon, c.sites...)
		c.story(s)
		s.play()
		s.check(t, name)
	}
}

func (s *sim) say(format string, args ...any) {
	fmt.Fprintf(&s.log, "%s %s\n", s.now.Format("02 15:04:05"), fmt.Sprintf(format, args...))
}

func (s *sim) approve(names ...string) {
	s.say("approve %s", cmp.Or(strings.Join(names, " "), "all"))
	s.vote(v1alpha1.ApprovalSpec{Approver: "alice"}, names...)
}

func (s *sim) pin(name string) {
	s.say("%s is pinned", name)
	s.site(name).Spec.Rollback = &v1alpha1.Rollback{}
	s.draft(s.site(name))
}

// play moves the clock only to the moments that the scheduler asks for. A site
// reports a minute after its push, unless it has the label silent: unhealthy if
// it has the label bad, unless rolled back.
func (s *sim) play() {
	for range 30 {
		if s.schedule(); s.decision.Status == nil {
			s.say("done")
			return
		}
		s.say("%s", s.decision.Message)
		released := s.released(true)
		if len(released) == 0 && s.decision.Next.IsZero() {
			return
		} else if len(released) == 0 {
			s.now = s.decision.Next.UTC()
			continue
		}
		var drafts []string
		for _, h := range released {
			drafts = append(drafts, h.Status.Draft.Digest)
			s.publish(h)
		}
		s.say("push %s", strings.Join(drafts, " "))
		if s.schedule(); len(s.released(true)) > 0 {
			s.say("more is released before any report")
		}
		s.now = s.now.Add(time.Minute)
		for _, h := range released {
			if h.labels["bad"] != "" && h.Pin() == nil {
				s.report(h, v1alpha1.HealthUnhealthy)
			} else if h.labels["silent"] == "" {
				s.report(h, v1alpha1.HealthHealthy)
			}
		}
	}
}
