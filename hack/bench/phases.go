package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const (
	// burst is the size of fleet that the strict targets are for.
	burst = 10_000
	// timed is the least size at which fixed costs are small beside the floor.
	timed = 1000
	// idleTime takes in one poll of each Repository, and one pass of the set.
	idleTime = 61 * time.Second
	// upgrade names the one phase that can be repeated.
	upgrade = "upgrade"
)

// phase is one line of the report.
type phase struct {
	name    string
	run     func(context.Context) (timing, error)
	targets targets
	// leavesWork is set if the manager is still busy at the end.
	leavesWork bool
}

// timing is what only a phase itself can measure.
type timing struct {
	wall, diff, approvalToGit time.Duration
}

func (b *bench) phases() []phase {
	rollout, one := targets{pushes: 2 * int64(len(b.remotes)), writes: 3 * b.Sites}, targets{writes: 2}
	var restart, idle targets
	small := targets{writes: 2*b.Sites + 2}
	if b.shape == "upf" {
		one.writes = 1 // Its spec stays as it is.
		one.wall, idle.cores = 2*time.Second, 0.02
	}
	if b.shape == "upf" && b.Sites >= timed {
		rollout.floors, restart.floors, small.floors = 2, 0.5, 0.2
	}
	if b.shape == "crds" {
		// The CRDs may count a few times, but not once for each site.
		rollout.bytes = 4*crdBytes + int64(b.Sites*(1+b.upgrades))*(32<<10)
	}
	if b.shape == "upf" && b.Sites == burst {
		rollout.floors, rollout.toGit, rollout.memory, restart.floors, small.floors = 1.5, 0.15, 750<<20, 0.3, 0.1
		rollout.diff = 3 * time.Second
	}
	phases := []phase{{name: "first rollout", run: b.rollout, targets: rollout}}
	for range b.upgrades {
		phases = append(phases, phase{name: upgrade, run: b.rollout, targets: rollout})
	}
	if b.baseline != "" {
		return phases
	} else if b.pullRequest {
		return append(phases, phase{name: "pull request", run: b.byPullRequest})
	}
	phases = append(phases,
		phase{name: "one site", run: b.changeOneSite, targets: one},
		phase{name: "restart", run: b.restart, targets: restart},
	)
	if b.shape != "upf" {
		return phases
	}
	return append(phases,
		phase{name: "idle", run: b.idle, targets: idle},
		phase{name: "small set", run: b.smallSet, targets: small, leavesWork: true},
	)
}

// nextVersion publishes a version of the blueprint, and returns its revision and image tag.
func (b *bench) nextVersion() (revision, tag string, err error) {
	b.version++
	revision, tag = fmt.Sprint("r", b.version), fmt.Sprintf("%d.0.1", b.version)
	files, err := b.fleet.files(tag)
	if err != nil {
		return "", "", err
	}
	if _, err := b.Blueprints.Commit("main", "Make room", map[string][]byte{"upf": nil}); err != nil {
		return "", "", err
	}
	return revision, tag, b.AddBlueprint("upf", revision, files)
}

// rollout begins with the set's next revision, and ends with that in Git.
func (b *bench) rollout(ctx context.Context) (timing, error) { return b.rolloutUntil(ctx, &b.lastPush) }

// rolloutUntil counts the time from the Approval until a moment that the rollout stores in reached.
func (b *bench) rolloutUntil(ctx context.Context, reached *atomic.Pointer[time.Time]) (t timing, err error) {
	revision, tag, err := b.nextVersion()
	if err != nil {
		return t, err
	}
	started := time.Now()
	if err := errors.Join(b.Apply(ctx, testbed.Namespace, b.fleet.set("upf", revision, "")), b.awaitDrafts(ctx)); err != nil {
		return t, err
	}
	if b.sample.drafted, err = b.firstHydration(ctx); err != nil {
		return t, err
	}
	planned := time.Now()
	if _, err := b.Diff(ctx, "set/upf"); err != nil {
		return t, err
	}
	approved := time.Now()
	t.diff = approved.Sub(planned)
	progress("sluice diff: %.2f s", t.diff.Seconds())
	if _, err := b.Approve(ctx, "set/upf"); err != nil {
		return t, err
	}
	if err := b.AwaitReady(ctx, "upf", b.Sites); err != nil {
		return t, err
	}
	t.wall, t.approvalToGit = time.Since(started)-t.diff, reached.Load().Sub(approved)
	b.sample.published, err = b.firstHydration(ctx)
	// Check Git as well as Ready, outside the measured time.
	return t, errors.Join(err, b.checkPublished(tag))
}

// awaitDrafts waits for a draft of every site, and gives up once one has failed.
func (b *bench) awaitDrafts(ctx context.Context) error {
	var set v1alpha1.PackageVariantSet
	err := testbed.Poll(ctx, "a draft of every site", func() error {
		if err := b.Client.Get(ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "upf"}, &set); err != nil {
			return err
		}
		s := set.Status
		if s.ObservedGeneration != set.Generation || s.Plan == nil || int(s.Counts.AwaitingApproval+s.Counts.Failed) != b.Sites {
			return errors.New(testbed.Readiness(s.Conditions))
		}
		return nil
	})
	if err == nil && set.Status.Counts.Failed > 0 {
		return fmt.Errorf("sites have failed: %s", testbed.Readiness(set.Status.Conditions))
	}
	return err
}

func (b *bench) checkPublished(tag string) error {
	sites := 0
	for _, remote := range b.remotes {
		found, err := remote.Git("grep", "-lF", testbed.UPFImage+":"+tag, "main", "--", "*/deployment.yaml", "*/release.yaml")
		if err != nil {
			return err
		}
		sites += len(strings.Fields(found))
	}
	if sites != b.Sites {
		return fmt.Errorf("only %d sites have the new image in Git", sites)
	}
	return nil
}

func (b *bench) firstHydration(ctx context.Context) (*v1alpha1.Hydration, error) {
	h := &v1alpha1.Hydration{}
	return h, b.Client.Get(ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "upf-" + testbed.Site("", 0).Name}, h)
}

func (b *bench) changeOneSite(ctx context.Context) (timing, error) {
	started := time.Now()
	if err := b.Resize(ctx, 0, "large"); err != nil {
		return timing{}, err
	}
	err := b.AwaitPlan(ctx, "upf", 1)
	return timing{wall: time.Since(started)}, err
}

func (b *bench) restart(ctx context.Context) (t timing, err error) {
	if err := b.process.Kill(); err != nil {
		return t, err
	}
	started := time.Now()
	if b.process, err = b.StartManager(b.manager...); err != nil {
		return t, err
	}
	idle, err := b.process.AwaitIdle(ctx)
	if err != nil {
		return t, err
	}
	// The draft of the previous phase must still await approval.
	return timing{wall: idle.Sub(started)}, b.AwaitPlan(ctx, "upf", 1)
}

func (b *bench) idle(ctx context.Context) (timing, error) {
	select {
	case <-time.After(idleTime):
	case <-ctx.Done():
	}
	return timing{wall: idleTime}, ctx.Err()
}

// smallSet times a set of one site, made while the large one has much to render.
func (b *bench) smallSet(ctx context.Context) (timing, error) {
	revision, _, err := b.nextVersion()
	if err == nil {
		err = b.Apply(ctx, testbed.Namespace, b.fleet.set("upf", revision, ""))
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
	if err := b.Apply(ctx, testbed.Namespace, b.fleet.set("small", revision, testbed.Site("", 0).Name)); err != nil {
		return timing{}, err
	}
	err = b.AwaitPlan(ctx, "small", 1)
	return timing{wall: time.Since(started)}, err
}
