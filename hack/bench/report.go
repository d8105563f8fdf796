package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// maxDrift is how much a cost that has levelled off may still grow in ten upgrades.
const maxDrift = 1.1

// targets is the most that a phase may cost.
type targets struct {
	// pushes and writes, which are of Hydrations, always count.
	pushes int64
	writes int
	// For the others, zero sets no limit.
	floors, toGit float64
	toPlan, diff  time.Duration
	memory        uint64
	cores         float64
	// findDiffs is a multiple of the time of the diff.
	findDiffs float64
	// bytes limits what is pushed, and what is stored.
	bytes int64
}

// result is what one phase cost.
type result struct {
	phase
	timing
	pushes int64
	// pushed and store are in bytes.
	pushed, store int64
	writes        testbed.Writes
	usage         testbed.Usage
	apiCPU        time.Duration
}

// median sums up the runs of one phase. It takes the median of each time, and the most of each count.
func median(runs []result) result {
	middle := func(of func(result) time.Duration) time.Duration {
		sorted := slices.SortedFunc(slices.Values(runs), func(a, b result) int { return cmp.Compare(of(a), of(b)) })
		return of(sorted[len(sorted)/2])
	}
	m := runs[len(runs)-1]
	m.wall = middle(func(r result) time.Duration { return r.wall })
	m.toPlan = middle(func(r result) time.Duration { return r.toPlan })
	m.approvalToGit = middle(func(r result) time.Duration { return r.approvalToGit })
	m.usage.CPU = middle(func(r result) time.Duration { return r.usage.CPU })
	m.apiCPU = middle(func(r result) time.Duration { return r.apiCPU })
	for _, r := range runs {
		m.pushes, m.pushed = max(m.pushes, r.pushes), max(m.pushed, r.pushed)
		m.writes = testbed.Writes{Hydrations: max(m.writes.Hydrations, r.writes.Hydrations), Other: max(m.writes.Other, r.writes.Other)}
	}
	return m
}

type report struct {
	sites int
	shape string
	// release is the checkout of the earlier release, if the report is about that.
	release string
	// floor is zero if it was not measured. floorCPU is the CPU time that the API server used for it.
	floor, floorCPU time.Duration
	floorWrites     int
	// object is the size of a published Hydration, in bytes.
	object  int
	results []result
}

func (r *report) floors(d time.Duration) float64 {
	return d.Seconds() / r.floor.Seconds()
}

func (r *report) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\n%d sites on %d cores, %s/%s.", r.sites, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if r.release != "" {
		fmt.Fprintf(w, " This is the release in %s.", r.release)
	}
	if r.floor > 0 {
		fmt.Fprintf(w, " The floor is %.2f s for %d writes, or %.2f ms each, with %.1f s of the API server's CPU.",
			r.floor.Seconds(), r.floorWrites, r.floor.Seconds()*1000/float64(r.floorWrites), r.floorCPU.Seconds())
		fmt.Fprintf(w, " A Hydration has %d bytes.", r.object)
	}
	fmt.Fprintln(w, "\n\nPHASE\tWALL\tFLOORS\tTO PLAN\tDIFF\tFIND\tAPPROVAL TO GIT\tPUSHES\tPUSHED\t"+
		"SITE WRITES\tOTHER WRITES\tREPORTS\tCPU\tAPI CPU\tPEAK MEMORY\tSTORE")
	for _, p := range r.results {
		floors, toGit := "-", seconds(p.approvalToGit)
		if r.floor > 0 {
			floors = fmt.Sprintf("%.2f", r.floors(p.wall))
		}
		if r.floor > 0 && p.approvalToGit > 0 {
			toGit += fmt.Sprintf(" (%.2f)", r.floors(p.approvalToGit))
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%.1f MiB\t%d\t%d\t%d\t%.2f s\t%.2f s\t%d MiB\t%d MiB\n",
			p.name, seconds(p.wall), floors, seconds(p.toPlan), seconds(p.diff), seconds(p.find), toGit,
			p.pushes, float64(p.pushed)/(1<<20),
			p.writes.Hydrations, p.writes.Other, p.reports, p.usage.CPU.Seconds(), p.apiCPU.Seconds(), p.usage.PeakMemory>>20, p.store>>20)
	}
	return w.Flush()
}

// seconds returns "-" for a time that the phase does not have.
func seconds(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// check returns every missed target.
func (r *report) check() error {
	var missed []error
	for _, p := range r.results {
		for _, c := range []struct {
			unit      string
			got, most float64
			always    bool
		}{
			{"pushes", float64(p.pushes), float64(p.targets.pushes), true},
			{"writes of Hydrations", float64(p.writes.Hydrations), float64(p.targets.writes), true},
			{"floors", r.floors(p.wall), p.targets.floors, false},
			{"floors from Approval to Git", r.floors(p.approvalToGit), p.targets.toGit, false},
			{"seconds to a plan", p.toPlan.Seconds(), p.targets.toPlan.Seconds(), false},
			{"seconds to show the diff", p.diff.Seconds(), p.targets.diff.Seconds(), false},
			{"times as long to find an image as to show the diff", p.find.Seconds() / p.diff.Seconds(), p.targets.findDiffs, false},
			{"MiB", float64(p.usage.PeakMemory >> 20), float64(p.targets.memory >> 20), false},
			{"bytes to push", float64(p.pushed), float64(p.targets.bytes), false},
			{"bytes of the store", float64(p.store), float64(p.targets.bytes), false},
			{"cores", p.usage.CPU.Seconds() / p.wall.Seconds(), p.targets.cores, false},
		} {
			if (c.always || c.most > 0) && c.got > c.most {
				missed = append(missed, fmt.Errorf("%s of %d sites took %.6g %s, more than %g", p.name, r.sites, c.got, c.unit, c.most))
			}
		}
	}
	return errors.Join(append(missed, r.checkLevel())...)
}

// checkLevel compares the last ten upgrades with the ten before. The first ten do
// not count, since they fill each Hydration's history.
func (r *report) checkLevel() error {
	const span = 10
	upgrades := slices.DeleteFunc(slices.Clone(r.results), func(p result) bool { return p.name != upgrade })
	if len(upgrades) < 3*span {
		return nil
	}
	var missed []error
	for what, of := range map[string]func(result) float64{
		"the time from Approval to Git": func(p result) float64 { return p.approvalToGit.Seconds() },
		"the peak memory":               func(p result) float64 { return float64(p.usage.PeakMemory) },
		"the store":                     func(p result) float64 { return float64(p.store) },
	} {
		var earlier, last float64
		for i := len(upgrades) - span; i < len(upgrades); i++ {
			earlier += of(upgrades[i-span])
			last += of(upgrades[i])
		}
		if last > maxDrift*earlier {
			missed = append(missed, fmt.Errorf("%s has not levelled off: it grew %.2f times in ten upgrades", what, last/earlier))
		}
	}
	return errors.Join(missed...)
}
