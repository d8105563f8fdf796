// Demo rolls the upf blueprint out to a fleet, with a real API server and Git
// server on loopback, and shows what happens. It is `make demo` and `make dev`.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

const (
	sites = 200
	// tourTimeout bounds the whole tour, which takes seconds when all is well.
	tourTimeout = 5 * time.Minute
)

func main() {
	dev := flag.Bool("dev", false, "stop after the first rollout, and keep everything running until interrupted")
	flag.Parse()
	if err := run(*dev); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(dev bool) error {
	ctx, cancel := testbed.Interruptible()
	defer cancel()
	kubectl, err := testbed.Kubectl()
	if err != nil {
		return err
	}
	bin, err := testbed.Path("bin")
	if err != nil {
		return err
	}
	if dev {
		lock, err := claim(bin)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	t := &tour{kubectlPath: kubectl, started: time.Now()}
	t.say("Starting etcd, kube-apiserver and a Git server on loopback")
	err = testbed.RunStack(ctx, func(ctx context.Context, stack *testbed.Stack) error {
		bounded, cancel := context.WithTimeout(ctx, tourTimeout)
		defer cancel()
		if err := t.setUp(bounded, stack); err != nil {
			return err
		}
		if err := t.rollOut(bounded); err != nil {
			return err
		}
		if dev {
			return t.explore(ctx, bin)
		}
		if err := t.upgrade(bounded); err != nil {
			return err
		}
		return t.showGit()
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case dev:
		t.say("Everything is stopped")
	default:
		t.say("Done, and everything is stopped. `make dev` keeps it running for you to explore")
	}
	return nil
}
