// Bench runs the fleet benchmark that docs/operate/performance.md describes, and fails
// if a target is missed. It is `make bench`. Its arguments are the manager's.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

type options struct {
	shape    string
	upgrades int
	manager  []string
	// released is the checkout of an earlier release to compare with.
	released string
	// profiles is the folder for the manager's profiles.
	profiles string
	// pullRequest adds an upgrade by pull request to the rollouts, and leaves out all else.
	pullRequest bool
	// artifacts mirrors the first rollout to a registry, and leaves out all else.
	artifacts bool
}

func main() {
	var o options
	sizes := flag.String("sites", "1000", "the sizes of the fleet, with spaces between them")
	flag.StringVar(&o.shape, "shape", "upf", "upf, repositories, chart, crds, fleet, or a folder of manifests")
	flag.IntVar(&o.upgrades, "upgrades", 1, "the number of upgrades")
	flag.StringVar(&o.released, "released", "", "the checkout of an earlier release to compare with, which has its bin/sluice")
	flag.StringVar(&o.profiles, "profiles", "", "a folder in which to save the manager's CPU and heap profiles")
	flag.BoolVar(&o.pullRequest, "pull-request", false, "only compare a pull request with a push")
	flag.BoolVar(&o.artifacts, "artifacts", false, "only compare artifacts in a registry with Git, and with a plain loop that pushes them")
	flag.Parse()
	o.manager = flag.Args()
	if err := o.runAll(strings.Fields(*sizes)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) runAll(fields []string) error {
	sizes, err := parseSizes(fields)
	if err != nil {
		return err
	}
	ctx, stop := testbed.Interruptible()
	defer stop()
	var missed []error
	var smaller []*report
	for _, sites := range sizes {
		if o.pullRequest {
			missed = append(missed, o.comparePullRequest(ctx, sites))
			continue
		}
		if o.artifacts {
			_, err := o.run(ctx, sites, "")
			missed = append(missed, err)
			continue
		}
		// The release goes just before this build, since a shared machine's speed drifts. To save
		// time, it runs only at the size that has targets for it, if that is among the sizes.
		var released *report
		if o.released != "" && (sites == burst || !slices.Contains(sizes, burst)) {
			if released, err = o.run(ctx, sites, o.released); err != nil {
				return errors.Join(append(missed, fmt.Errorf("the release in %s: %w", o.released, err))...)
			}
			missed = append(missed, released.print(os.Stdout))
		}
		r, err := o.run(ctx, sites, "")
		if err != nil {
			return errors.Join(append(missed, err)...)
		}
		missed = append(missed, r.print(os.Stdout), r.check(), r.compareSizes(os.Stdout, smaller))
		if released != nil {
			missed = append(missed, r.compareRelease(os.Stdout, released))
		}
		smaller = append(smaller, r)
	}
	return errors.Join(missed...)
}

// parseSizes returns the numbers of sites in rising order.
func parseSizes(fields []string) ([]int, error) {
	if len(fields) == 0 {
		return nil, errors.New("no number of sites is given")
	}
	var sizes []int
	for _, field := range fields {
		sites, err := strconv.Atoi(field)
		if err != nil || sites < 1 {
			return nil, fmt.Errorf("%q is not a number of sites", field)
		}
		sizes = append(sizes, sites)
	}
	slices.Sort(sizes)
	return sizes, nil
}

// run measures the rollouts of the release in that checkout. Without one, it measures every phase of this build.
func (o options) run(ctx context.Context, sites int, release string) (*report, error) {
	fleet, err := shapeOf(ctx, o.shape)
	if err != nil {
		return nil, err
	}
	if fleet.registry != nil {
		defer fleet.registry.Close()
	}
	// This is many times what a run needs, and only ends one that hangs.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute+time.Duration(sites*len(fleet.packages)*(2+o.upgrades))*200*time.Millisecond)
	defer cancel()
	r := &report{sites: sites, shape: o.shape, release: release}
	b := &bench{options: o, fleet: fleet, isRelease: release != "", pushEnded: make(chan struct{}, 1)}
	measure := func(ctx context.Context, stack *testbed.Stack) error { return b.measure(ctx, stack, r) }
	progress("starting the stack with %d sites", sites)
	if b.isRelease {
		return r, testbed.RunStackOf(ctx, release, measure)
	}
	return r, testbed.RunStack(ctx, measure)
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
