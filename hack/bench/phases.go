package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const (
	// burst is the size of fleet that the strict targets are for. A larger one runs fewer phases and no floor, to save time.
	burst = 10_000
	// timed is the least size at which fixed costs are small beside the floor.
	timed = 1000
	// huge is the size at which a change of one site is held against its cost at timed.
	huge = 30_000
	// idleTime takes in one poll of each Repository, and one pass of the set.
	idleTime = 61 * time.Second
)

// These phases are compared between runs.
const (
	firstRollout = "first rollout"
	upgrade      = "upgrade"
	oneSite      = "one site"
)

// phase is one line of the report.
type phase struct {
	name string
	// prepare, if set, runs first and is not measured.
	prepare func(context.Context) error
	run     func(context.Context) (timing, error)
	// times is how often a short phase runs. Zero means once.
	times   int
	targets targets
	// leavesWork is set if the manager is still busy at the end.
	leavesWork bool
	// unprofiled is set if the phase measures idleness, which a CPU profile would disturb.
	unprofiled bool
}

// timing is what only a phase itself can measure.
type timing struct {
	wall, toPlan, diff, find, approvalToGit time.Duration
	// reports counts the clusters' reports of health.
	reports int
}

func (b *bench) phases() []phase {
	phases := []phase{{name: firstRollout, run: b.rollout, targets: b.rolloutTargets()}}
	if b.artifacts {
		return phases
	}
	for range b.upgrades {
		phases = append(phases, phase{name: upgrade, run: b.rollout, targets: b.rolloutTargets()})
	}
	if b.pullRequest {
		return append(phases, phase{name: "pull request", run: b.byPullRequest})
	}
	if b.isRelease || b.shape == fleetShape {
		return phases
	}
	one, small := targets{pushes: 1, writes: 3}, targets{writes: 2*b.Sites + 2}
	var restart targets
	if b.shape == "upf" {
		one.writes = 2 // Its spec stays as it is.
		one.toPlan = 2 * time.Second
		if b.Sites == burst {
			restart.floors, small.floors = 0.3, 0.1
		} else if b.Sites >= timed {
			restart.floors, small.floors = 0.5, 0.2
		}
	}
	phases = append(phases, phase{name: oneSite, run: b.changeOneSite, times: 5, targets: one})
	if b.Sites > burst {
		return phases
	}
	phases = append(phases, phase{name: "restart", prepare: b.draftOneSite, run: b.restart, targets: restart, unprofiled: true})
	if b.profiler != nil {
		phases = append(phases, phase{name: "profiled restart", run: b.profiledRestart})
	}
	if b.shape != "upf" {
		return phases
	}
	return append(phases,
		phase{name: "idle", run: b.idle, targets: targets{cores: 0.02}, unprofiled: true},
		phase{name: "small set", run: b.smallSet, targets: small, leavesWork: true},
	)
}

func (b *bench) rolloutTargets() targets {
	t := targets{pushes: 2 * int64(len(b.remotes)), writes: 3 * b.Sites}
	if b.Sites >= timed {
		t.findDiffs = 2
	}
	switch {
	case b.shape == fleetShape:
		t.pushes, t.writes = fleetPackages*fleetWaves, fleetPackages*(fleetWrites*b.Sites+pinWrites)
		if b.Sites == fleetClusters {
			t.floors, t.memory = 1.5, 12<<30/10
		}
	case b.shape == "crds":
		// The CRDs may count a few times, but not once for each site.
		t.bytes = 4*crdBytes + int64(b.Sites*(1+b.upgrades))*(32<<10)
	case b.shape == "upf" && b.Sites == burst:
		t.floors, t.toGit, t.memory, t.diff = 1.35, 0.15, 600<<20, 3*time.Second
	case b.shape == "upf" && b.Sites >= timed && b.Sites < burst:
		t.floors = 2
	}
	return t
}

// draftOneSite gives the next site another size, and waits until the set has a plan with its draft.
func (b *bench) draftOneSite(ctx context.Context) error {
	// Site i starts with the size at i%3. In a small fleet its turn comes again, so it alternates between the other two.
	site, turn := b.changes%b.Sites, b.changes/b.Sites
	b.changes++
	if err := b.Resize(ctx, site, []string{"small", "medium", "large"}[(site+1+turn%2)%3]); err != nil {
		return err
	}
	return b.awaitDrafts(ctx, 1)
}

// changeOneSite ends when the push of the change does.
func (b *bench) changeOneSite(ctx context.Context) (t timing, err error) {
	site := b.changes % b.Sites
	started := time.Now()
	if err := b.draftOneSite(ctx); err != nil {
		return t, err
	}
	approved := time.Now()
	if _, err := b.Approve(ctx, "set/upf"); err != nil {
		return t, err
	}
	if err := b.awaitPublished(ctx); err != nil {
		return t, err
	}
	pushed := b.lastPush.Load()
	t = timing{wall: pushed.Sub(started), toPlan: approved.Sub(started), approvalToGit: pushed.Sub(approved)}
	changed, err := b.remotes[site%len(b.remotes)].Git("diff-tree", "-r", "--name-only", "main^", "main")
	if err == nil && (t.approvalToGit <= 0 || !strings.Contains(changed, testbed.SiteFolder(site)+"/")) {
		err = fmt.Errorf("the set is Ready, but no push has changed %s", testbed.SiteFolder(site))
	}
	return t, err
}

// killAndStart returns the moment when it started the new manager.
func (b *bench) killAndStart() (started time.Time, err error) {
	if err := b.process.Kill(); err != nil {
		return started, err
	}
	started = time.Now()
	b.process, err = b.StartManager(b.manager...)
	return started, err
}

func (b *bench) restart(ctx context.Context) (timing, error) {
	started, err := b.killAndStart()
	if err != nil {
		return timing{}, err
	}
	idle, err := b.process.AwaitIdle(ctx)
	if err != nil {
		return timing{}, err
	}
	b.restarted = idle.Sub(started)
	// The draft from before the restart must still await approval.
	return timing{wall: b.restarted}, b.awaitDrafts(ctx, 1)
}

// profiledRestart restarts once more and waits for as long as the last restart took, since a profiled manager is never idle.
func (b *bench) profiledRestart(ctx context.Context) (timing, error) {
	if _, err := b.killAndStart(); err != nil {
		return timing{}, err
	}
	return wait(ctx, b.restarted)
}

func (b *bench) idle(ctx context.Context) (timing, error) { return wait(ctx, idleTime) }

func wait(ctx context.Context, d time.Duration) (timing, error) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return timing{wall: d}, ctx.Err()
}

// smallSet times a set of one site, made while the large one has much to render.
func (b *bench) smallSet(ctx context.Context) (timing, error) {
	revision, _, err := b.nextVersion()
	if err == nil {
		err = b.applySets(ctx, revision)
	}
	if err != nil {
		return timing{}, err
	}
	err = testbed.Poll(ctx, "the upgrade to be under way", func() error {
		var set v1alpha1.PackageVariantSet
		err := b.Client.Get(ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "upf"}, &set)
		if err == nil && (set.Status.ObservedGeneration != set.Generation || set.Status.Counts.AwaitingApproval == 0) {
			err = errors.New("it has no draft")
		}
		return err
	})
	if err != nil {
		return timing{}, err
	}
	started := time.Now()
	if err := b.Apply(ctx, testbed.Namespace, b.fleet.set(b.fleet.packages[0], "small", revision, testbed.Site("", 0).Name)); err != nil {
		return timing{}, err
	}
	err = b.AwaitPlan(ctx, "small", 1)
	return timing{wall: time.Since(started)}, err
}
