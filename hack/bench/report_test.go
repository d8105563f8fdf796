package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

func TestMissedTargetsFailTheRun(t *testing.T) {
	rollout := phase{name: "upgrade", targets: targets{floors: 2, toGit: 0.15, pushes: 2, memory: 750 << 20, bytes: 100, findDiffs: 2}}
	idle := phase{name: "idle", targets: targets{cores: 0.02}}
	for want, measured := range map[string]result{
		"<nil>":                                 {phase: rollout, timing: timing{wall: 20 * time.Second}, pushes: 2},
		"upgrade of 1000 sites took 2.1 floors": {phase: rollout, timing: timing{wall: 21 * time.Second}},
		"upgrade of 1000 sites took 0.2 floors from": {phase: rollout, timing: timing{approvalToGit: 2 * time.Second}},
		"upgrade of 1000 sites took 3 times as long": {phase: rollout, timing: timing{diff: time.Second, find: 3 * time.Second}},
		"upgrade of 1000 sites took 3 pushes":        {phase: rollout, pushes: 3},
		"upgrade of 1000 sites took 800 MiB":         {phase: rollout, usage: testbed.Usage{PeakMemory: 800 << 20}},
		"upgrade of 1000 sites took 101 bytes to":    {phase: rollout, pushed: 101},
		"upgrade of 1000 sites took 101 bytes of":    {phase: rollout, store: 101},
		"idle of 1000 sites took 1 pushes":           {phase: idle, timing: timing{wall: time.Minute}, pushes: 1},
		"idle of 1000 sites took 4 writes":           {phase: idle, writes: testbed.Writes{Hydrations: 4}},
		"idle of 1000 sites took 0.05 cores": {
			phase: idle, timing: timing{wall: time.Minute}, usage: testbed.Usage{CPU: 3 * time.Second},
		},
	} {
		r := report{sites: 1000, floor: 10 * time.Second, results: []result{measured}}
		if got := fmt.Sprint(r.check()); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCostsMustLevelOff(t *testing.T) {
	for want, last := range map[string]int64{"<nil>": 10, "the store has not levelled off: it grew 1.65 times": 30} {
		r := report{floor: time.Second}
		for i := range int64(30) {
			r.results = append(r.results, result{phase: phase{name: upgrade}, store: min(i+1, last)})
		}
		if got := fmt.Sprint(r.check()); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// costing returns the report of an upgrade and of one site's change, with times in seconds.
func costing(sites int, wall, cpu, diff, one float64) *report {
	s := func(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
	return &report{sites: sites, shape: "upf", results: []result{
		{phase: phase{name: upgrade}, timing: timing{wall: s(wall), diff: s(diff)}, usage: testbed.Usage{CPU: s(cpu), PeakMemory: 1}},
		{phase: phase{name: oneSite}, timing: timing{wall: s(one)}},
	}}
}

func TestCostsMayNotOutgrowTheFleet(t *testing.T) {
	// The fleet of 20,000 is slow, and must not hide a miss against the sizes that the targets name.
	smaller := []*report{
		costing(500, 1, 1, 1, 9), costing(1000, 1, 1, 1, 1), costing(10_000, 100, 50, 1, 9), costing(20_000, 900, 900, 1, 9),
	}
	for want, r := range map[string]*report{
		"<nil>": costing(30_000, 350, 175, 1, 2),
		"upgrade of 30000 sites took, for each site, 1.30 times the time":                     costing(30_000, 390, 150, 1, 1),
		"upgrade of 30000 sites took, for each site, 1.00 times the time, 1.30 times the CPU": costing(30_000, 300, 195, 1, 1),
		"one site of 30000 took 2.10 times the time of one of 1000,":                          costing(30_000, 300, 150, 1, 2.1),
	} {
		if got := fmt.Sprint(r.compareSizes(io.Discard, smaller)); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBurstMustBeatTheRelease(t *testing.T) {
	for _, c := range []struct {
		r    *report
		want string
	}{
		{costing(10_000, 100, 1, 2, 1), "<nil>"},
		{costing(10_000, 125, 1, 2, 1), "upgrade of 10000 sites was 1.20 times as fast"},
		{costing(10_000, 100, 1, 2.2, 1), "the diff of the upgrade of 10000 sites took 1.10 times"},
		{costing(1000, 125, 1, 2.2, 1), "<nil>"},
	} {
		if got := fmt.Sprint(c.r.compareRelease(io.Discard, costing(c.r.sites, 150, 1, 2, 1))); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestRolloutIsHeldToTheTargetsOfItsShapeAndSize(t *testing.T) {
	for _, c := range []struct {
		shape          string
		sites, writes  int
		floor, seconds int
		mebibytes      uint64
		want           string
	}{
		{"upf", 10_000, 30_000, 100, 135, 600, "<nil>"},
		{"upf", 10_000, 30_000, 100, 136, 600, "1.36 floors"},
		{"upf", 10_000, 30_000, 100, 135, 601, "601 MiB"},
		{"upf", 30_000, 90_000, 0, 999, 2000, "<nil>"},
		{"fleet", 2000, 96_012, 100, 150, 1228, "<nil>"},
		{"fleet", 2000, 96_000, 100, 151, 1228, "1.51 floors"},
		{"fleet", 2000, 96_000, 100, 150, 1229, "1229 MiB"},
		{"fleet", 2000, 96_013, 100, 150, 1228, "96013 writes"},
	} {
		b := bench{options: options{shape: c.shape}, Fleet: &testbed.Fleet{Sites: c.sites}}
		r := report{sites: c.sites, floor: time.Duration(c.floor) * time.Second, results: []result{{
			phase:  b.phases()[0],
			timing: timing{wall: time.Duration(c.seconds) * time.Second},
			writes: testbed.Writes{Hydrations: c.writes},
			usage:  testbed.Usage{PeakMemory: c.mebibytes << 20},
		}}}
		if got := fmt.Sprint(r.check()); !strings.Contains(got, c.want) {
			t.Errorf("%s of %d: got %q, want %q", c.shape, c.sites, got, c.want)
		}
	}
}

func TestReportWithoutFloorShowsNoFloors(t *testing.T) {
	var out strings.Builder
	if err := costing(30_000, 300, 150, 1, 2).print(&out); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	if !strings.Contains(got, "upgrade 300.00 s - ") || strings.Contains(got, "floor") {
		t.Errorf("got %q", got)
	}
}

func TestRepeatedPhaseHasTheMedianTimeAndTheMostWrites(t *testing.T) {
	var runs []result
	for _, n := range []int{9, 3, 1, 4, 2} {
		d := time.Duration(n)
		runs = append(runs, result{timing: timing{wall: d}, usage: testbed.Usage{CPU: 10 - d}, writes: testbed.Writes{Hydrations: n}})
	}
	if got := median(runs); got.wall != 3 || got.usage.CPU != 7 || got.writes.Hydrations != 9 {
		t.Errorf("got %+v", got)
	}
}
