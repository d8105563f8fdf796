// Bench runs the fleet benchmark that docs/operate/performance.md describes, and fails
// if a target is missed. It is `make bench`. Its arguments are the manager's.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

type options struct {
	shape    string
	upgrades int
	baseline string
	manager  []string
	// pullRequest adds an upgrade by pull request to the rollouts, and leaves out all else.
	pullRequest bool
}

func main() {
	var o options
	sizes := flag.String("sites", "1000", "the sizes of the fleet, with spaces between them")
	flag.StringVar(&o.shape, "shape", "upf", "upf, repositories, chart, crds, or a folder of manifests")
	flag.IntVar(&o.upgrades, "upgrades", 1, "the number of upgrades")
	flag.StringVar(&o.baseline, "baseline", "", "another build of sluice: only compare the rollouts of the two")
	flag.BoolVar(&o.pullRequest, "pull-request", false, "only compare a pull request with a push")
	flag.Parse()
	o.manager = flag.Args()
	if err := o.runAll(strings.Fields(*sizes)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) runAll(sizes []string) error {
	if len(sizes) == 0 {
		return errors.New("no number of sites is given")
	}
	ctx, stop := testbed.Interruptible()
	defer stop()
	var missed []error
	var last *report
	for _, size := range sizes {
		sites, err := strconv.Atoi(size)
		if err != nil || sites < 1 {
			return fmt.Errorf("%q is not a number of sites", size)
		}
		if o.baseline != "" {
			missed = append(missed, o.compareBuilds(ctx, sites))
			continue
		}
		if o.pullRequest {
			missed = append(missed, o.comparePullRequest(ctx, sites))
			continue
		}
		r, err := o.run(ctx, sites, "")
		if err != nil {
			return err
		}
		missed = append(missed, r.print(os.Stdout), r.check())
		if last != nil {
			missed = append(missed, r.compare(os.Stdout, last))
		}
		last = r
	}
	return errors.Join(missed...)
}

// run measures the given build of sluice, or else bin/sluice.
func (o options) run(ctx context.Context, sites int, sluice string) (*report, error) {
	// This is many times what a run needs, and only ends one that hangs.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute+time.Duration(sites*(2+o.upgrades))*200*time.Millisecond)
	defer cancel()
	fleet, err := shapeOf(ctx, o.shape)
	if err != nil {
		return nil, err
	}
	r := &report{sites: sites}
	progress("starting the stack with %d sites", sites)
	return r, testbed.RunStack(ctx, func(ctx context.Context, stack *testbed.Stack) error {
		stack.Binary = cmp.Or(sluice, stack.Binary)
		b := &bench{options: o, fleet: fleet}
		return b.measure(ctx, stack, r)
	})
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
