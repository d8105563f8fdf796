package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// shownSite is the site whose folder the tour opens.
const shownSite = 7

// tour runs the demo. All that it shows is read from the running parts.
type tour struct {
	fleet       *testbed.Fleet
	manager     *testbed.Process
	kubectlPath string
	started     time.Time
}

func (t *tour) setUp(ctx context.Context, stack *testbed.Stack) (err error) {
	t.say("Starting the manager, with two Repositories and a ConfigMap for each of %d sites", sites)
	if t.fleet, err = stack.NewFleet(ctx, sites); err != nil {
		return err
	}
	if t.manager, err = stack.StartManager(); err != nil {
		return err
	}
	if err := stack.AwaitRepositories(ctx); err != nil {
		return err
	}
	return t.kubectl(ctx, "get", "repositories.sluice.dev")
}

func (t *tour) rollOut(ctx context.Context) error {
	t.say("Creating the set in examples/upf/set.yaml: upf v1 for every site")
	if err := t.fleet.CreateSet(ctx); err != nil {
		return err
	}
	return t.release(ctx, "v1")
}

func (t *tour) upgrade(ctx context.Context) error {
	t.say("Upgrading the set to upf v2, which has a new image")
	if err := t.fleet.Upgrade(ctx); err != nil {
		return err
	}
	if err := t.release(ctx, "v2"); err != nil {
		return err
	}
	if err := t.kubectl(ctx, "get", "approvals"); err != nil {
		return err
	}
	return t.kubectl(ctx, "get", "hydrations")
}

// release takes the set from its drafts to Git.
func (t *tour) release(ctx context.Context, version string) error {
	pushes := t.fleet.Deployments.Pushes()
	if err := t.fleet.AwaitPlan(ctx, "upf", sites); err != nil {
		return err
	}
	if err := t.kubectl(ctx, "get", "packagevariantsets"); err != nil {
		return err
	}

	t.say("%d drafts wait for a person; pushes since they were made: %d. One approval by %s covers them all",
		sites, t.fleet.Deployments.Pushes()-pushes, testbed.Approver)
	out, err := t.fleet.Approve(ctx, "set/upf")
	if err != nil {
		return err
	}
	show("sluice approve set/upf --yes", out, 15)
	if err := t.fleet.AwaitReady(ctx, "upf", sites); err != nil {
		return err
	}
	if err := t.fleet.CheckPublished("main", version); err != nil {
		return err
	}

	t.say("Git holds %s for all %d sites; pushes: %d", version, sites, t.fleet.Deployments.Pushes()-pushes)
	return t.kubectl(ctx, "get", "packagevariantsets")
}

func (t *tour) showGit() error {
	t.say("The deployment repository, as Flux or Argo CD would find it")
	if err := t.git(5, "log", "--oneline"); err != nil {
		return err
	}
	if err := t.git(12, "log", "-1"); err != nil {
		return err
	}

	folder := testbed.SiteFolder(shownSite) + "/upf"
	t.say("One site's folder, and what the upgrade did to it")
	files, err := t.fleet.Deployments.Files("main", folder)
	if err != nil {
		return err
	}
	show("ls "+folder, strings.Join(slices.Sorted(maps.Keys(files)), "  "), 1)
	show("cat "+folder+"/sluice.lock", string(files["sluice.lock"]), 40)
	return t.git(30, "diff", "main~", "main", "--", folder+"/deployment.yaml")
}

func (t *tour) kubectl(ctx context.Context, args ...string) error {
	out, err := testbed.Run(ctx, t.fleet.AdminKubeconfig, t.kubectlPath, args...)
	if err == nil {
		show("kubectl "+strings.Join(args, " "), out, 5)
	}
	return err
}

func (t *tour) git(lines int, args ...string) error {
	out, err := t.fleet.Deployments.Git(args...)
	if err == nil {
		show("git "+strings.Join(args, " "), out, lines)
	}
	return err
}

func (t *tour) say(format string, args ...any) {
	fmt.Printf("\n[%4.1fs] %s\n", time.Since(t.started).Seconds(), fmt.Sprintf(format, args...))
}

// show prints a command and the first lines of its output.
func show(command, output string, limit int) {
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	if more := len(lines) - limit; more > 1 {
		lines = append(lines[:limit], fmt.Sprintf("... and %d more lines", more))
	}
	fmt.Printf("\n    $ %s\n    %s\n", command, strings.Join(lines, "\n    "))
}
