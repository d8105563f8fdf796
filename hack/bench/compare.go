package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	// maxGrowth is how much faster than the fleet the costs of a rollout may grow.
	maxGrowth = 1.2
	// maxOneSiteGrowth is how many times as long one site's change may take in a huge fleet as in a timed one.
	maxOneSiteGrowth = 2.0
	// minSpeedup is how many times as fast as the earlier release a rollout of a burst must be.
	minSpeedup = 1.4
)

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

// rollouts returns the first rollout and the upgrades, which every report of a run has in the same order.
func (r *report) rollouts() []result {
	return slices.DeleteFunc(slices.Clone(r.results), func(p result) bool { return p.name != firstRollout && p.name != upgrade })
}

// compareSizes says how the costs have grown since the smaller fleets, which are in rising order.
func (r *report) compareSizes(out io.Writer, smaller []*report) error {
	if len(smaller) == 0 {
		return nil
	}
	// The targets name these sizes, so they are the base whatever other sizes have run.
	sized := func(sites int, otherwise *report) *report {
		if i := slices.IndexFunc(smaller, func(s *report) bool { return s.sites == sites }); i >= 0 {
			return smaller[i]
		}
		return otherwise
	}
	return errors.Join(
		r.compareRollouts(out, sized(burst, smaller[len(smaller)-1])),
		r.compareOneSite(out, sized(timed, smaller[0])),
	)
}

func (r *report) compareRollouts(out io.Writer, smaller *report) error {
	var missed []error
	scale, before := float64(r.sites)/float64(smaller.sites), smaller.rollouts()
	for i, p := range r.rollouts() {
		was := before[i]
		wall, cpu := ratio(p.wall, was.wall)/scale, ratio(p.usage.CPU, was.usage.CPU)/scale
		memory := float64(p.usage.PeakMemory) / float64(was.usage.PeakMemory) / scale
		growth := fmt.Sprintf("%s of %d sites took, for each site, %.2f times the time, %.2f times the CPU "+
			"and %.2f times the memory of %d sites", p.name, r.sites, wall, cpu, memory, smaller.sites)
		fmt.Fprintln(out, growth)
		if max(wall, cpu, memory) > maxGrowth {
			missed = append(missed, fmt.Errorf("%s, where %g is the most", growth, maxGrowth))
		}
	}
	return errors.Join(missed...)
}

func (r *report) compareOneSite(out io.Writer, smaller *report) error {
	i := slices.IndexFunc(r.results, func(p result) bool { return p.name == oneSite })
	if i < 0 {
		return nil
	}
	is, was := r.results[i], smaller.results[i]
	wall := ratio(is.wall, was.wall)
	growth := fmt.Sprintf("%s of %d took %.2f times the time of one of %d", oneSite, r.sites, wall, smaller.sites)
	fmt.Fprintf(out, "%s, and %.2f times the CPU\n", growth, ratio(is.usage.CPU, was.usage.CPU))
	if smaller.sites == timed && r.sites == huge && wall > maxOneSiteGrowth {
		return fmt.Errorf("%s, where %g is the most", growth, maxOneSiteGrowth)
	}
	return nil
}

// compareRelease holds the rollouts against those of an earlier release.
func (r *report) compareRelease(out io.Writer, released *report) error {
	var missed []error
	before := released.rollouts()
	for i, p := range r.rollouts() {
		was := before[i]
		speedup, diff := ratio(was.wall, p.wall), ratio(p.diff, was.diff)
		memory := float64(p.usage.PeakMemory) / float64(was.usage.PeakMemory)
		fast := fmt.Sprintf("%s of %d sites was %.2f times as fast as the release's", p.name, r.sites, speedup)
		fmt.Fprintf(out, "%s, with %.2f times the CPU, %.2f times the API CPU, %.2f times the memory and %.2f times the diff's time\n",
			fast, ratio(p.usage.CPU, was.usage.CPU), ratio(p.apiCPU, was.apiCPU), memory, diff)
		if r.shape != "upf" || r.sites != burst {
			continue
		}
		if speedup < minSpeedup {
			missed = append(missed, fmt.Errorf("%s, where %g is the least", fast, minSpeedup))
		}
		if diff > 1 {
			slower := fmt.Errorf("the diff of the %s of %d sites took %.2f times as long as the release's", p.name, r.sites, diff)
			missed = append(missed, slower)
		}
	}
	return errors.Join(missed...)
}
