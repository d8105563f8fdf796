package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// nextVersion publishes a version of each blueprint, and returns its revision and image tag.
func (b *bench) nextVersion() (revision, tag string, err error) {
	b.version++
	revision, tag = fmt.Sprint("r", b.version), fmt.Sprintf("%d.0.1", b.version)
	for _, p := range b.fleet.packages {
		files, err := p.files(tag)
		if err != nil {
			return "", "", err
		}
		files[p.name] = nil // This deletes the files of the version before.
		if err := b.AddBlueprint(p.name, revision, files); err != nil {
			return "", "", err
		}
	}
	return revision, tag, nil
}

func (b *bench) applySets(ctx context.Context, revision string) error {
	for _, p := range b.fleet.packages {
		if err := b.Apply(ctx, testbed.Namespace, b.fleet.set(p, p.name, revision, "")); err != nil {
			return err
		}
	}
	return nil
}

// rollout begins with the next revision of each set, and ends with that in Git, and healthy if there are health checks.
func (b *bench) rollout(ctx context.Context) (timing, error) { return b.rolloutUntil(ctx, &b.lastPush) }

// rolloutUntil counts the time from the Approval until a moment that the rollout stores in reached.
func (b *bench) rolloutUntil(ctx context.Context, reached *atomic.Pointer[time.Time]) (t timing, err error) {
	revision, tag, err := b.nextVersion()
	if err != nil {
		return t, err
	}
	started := time.Now()
	if err := b.applySets(ctx, revision); err != nil {
		return t, err
	}
	if err := b.awaitDrafts(ctx, b.Sites); err != nil {
		return t, err
	}
	t.toPlan = time.Since(started)
	b.samples = make([]sample, len(b.fleet.packages))
	if err := b.addStage(ctx); err != nil {
		return t, err
	}
	planned := time.Now()
	for _, p := range b.fleet.packages {
		if _, err := b.Diff(ctx, "set/"+p.name); err != nil {
			return t, err
		}
	}
	t.diff = time.Since(planned)
	progress("the plan took %.2f s, and sluice diff %.2f s", t.toPlan.Seconds(), t.diff.Seconds())
	if t.find, err = b.timeFind(ctx, tag); err != nil {
		return t, err
	}
	approved := time.Now()
	if t.reports, err = b.publish(ctx); err != nil {
		return t, err
	}
	t.wall, t.approvalToGit = t.toPlan+time.Since(approved), reached.Load().Sub(approved)
	// Check Git as well as Ready, outside the measured time.
	return t, errors.Join(b.addStage(ctx), b.checkPublished(tag))
}

// timeFind searches what Git holds and what waits for the new image, which every draft has. The release has no such command.
func (b *bench) timeFind(ctx context.Context, tag string) (time.Duration, error) {
	if b.isRelease {
		return 0, nil
	}
	started := time.Now()
	out, err := testbed.Run(ctx, b.ApproverKubeconfig, b.Binary, "find", "--image", "upf:"+tag)
	if found, want := strings.Count(out, " adds "), b.Sites*len(b.fleet.packages); err == nil && found < want {
		err = fmt.Errorf("sluice find has the new image in %d of %d drafts", found, want)
	}
	return time.Since(started), err
}

// publish approves every set and waits for it. It returns the number of reports that the clusters sent meanwhile.
func (b *bench) publish(ctx context.Context) (reports int, _ error) {
	group, ctx := errgroup.WithContext(ctx)
	done := make(chan struct{})
	if b.shape == fleetShape {
		group.Go(func() (err error) {
			reports, err = b.playClusters(ctx, done)
			return err
		})
	}
	group.Go(func() error {
		defer close(done)
		for _, p := range b.fleet.packages {
			if _, err := b.Approve(ctx, "set/"+p.name); err != nil {
				return err
			}
		}
		return b.awaitPublished(ctx)
	})
	err := group.Wait()
	return reports, err
}

// awaitDrafts waits until each set has a plan with that many drafts.
func (b *bench) awaitDrafts(ctx context.Context, drafts int) error {
	return b.awaitSets(ctx, "a plan", func(_ string, s *v1alpha1.PackageVariantSetStatus) bool {
		return s.Plan != nil && int(s.Counts.AwaitingApproval) == drafts
	})
}

func (b *bench) awaitPublished(ctx context.Context) error {
	return b.awaitSets(ctx, "Ready", func(_ string, s *v1alpha1.PackageVariantSetStatus) bool {
		healthy := b.shape != fleetShape || int(s.Counts.Healthy) == b.Sites
		return healthy && int(s.Counts.Published) == b.Sites && meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ReadyCondition)
	})
}

// awaitSets waits until the set of each package is done, and gives up once a site has failed. It
// watches, since the interval of a poll would be a large part of the time of one site's change.
func (b *bench) awaitSets(ctx context.Context, what string, done func(set string, status *v1alpha1.PackageVariantSetStatus) bool) error {
	c, err := client.NewWithWatch(b.Config, client.Options{Scheme: b.Client.Scheme(), Mapper: b.Client.RESTMapper()})
	if err != nil {
		return err
	}
	waiting := map[string]string{}
	for _, p := range b.fleet.packages {
		waiting[p.name] = "no status"
	}
	// The API server may end a watch at any time. The next one starts with the current state of every set.
	for ctx.Err() == nil {
		watch, err := c.Watch(ctx, &v1alpha1.PackageVariantSetList{}, client.InNamespace(testbed.Namespace))
		if err != nil {
			return err
		}
		defer watch.Stop()
		for event := range watch.ResultChan() {
			set, ok := event.Object.(*v1alpha1.PackageVariantSet)
			if !ok || set.Status.ObservedGeneration != set.Generation || set.Status.Counts == nil {
				continue
			}
			s := &set.Status
			waiting[set.Name] = testbed.Readiness(s.Conditions)
			if s.Counts.Failed+s.Counts.Unhealthy > 0 {
				return fmt.Errorf("sites of the set %s have failed: %s", set.Name, waiting[set.Name])
			}
			if done(set.Name, s) {
				delete(waiting, set.Name)
			}
			if len(waiting) == 0 {
				return nil
			}
		}
	}
	return fmt.Errorf("waiting for %s: %w: %v", what, context.Cause(ctx), waiting)
}

// checkPublished reads one file of each package of each site, in one run of git for each repository.
func (b *bench) checkPublished(tag string) error {
	started, image, found := time.Now(), "/upf:"+tag, 0
	if b.fleet.registry != nil {
		image += "@sha256:"
	}
	for _, remote := range b.remotes {
		files, err := remote.Git("grep", "-lF", image, "main", "--", "*/deployment.yaml", "*/release.yaml")
		if err != nil {
			return err
		}
		found += len(strings.Fields(files))
	}
	if want := b.Sites * len(b.fleet.packages); found != want {
		return fmt.Errorf("only %d of %d folders have the new image in Git", found, want)
	}
	progress("checking Git took %.2f s", time.Since(started).Seconds())
	return nil
}

// addStage adds the first site's Hydrations, as they are now, to the samples.
func (b *bench) addStage(ctx context.Context) error {
	for i, p := range b.fleet.packages {
		h := &v1alpha1.Hydration{}
		key := client.ObjectKey{Namespace: testbed.Namespace, Name: p.name + "-" + testbed.Site("", 0).Name}
		if err := b.Client.Get(ctx, key, h); err != nil {
			return err
		}
		if len(b.samples[i]) > 0 && h.Status.Health != nil {
			// The stage between the push and the report is too short to catch, and differs little from the last.
			pending := h.DeepCopy()
			pending.Status.Health.State = v1alpha1.HealthPending
			b.samples[i] = append(b.samples[i], pending)
		}
		b.samples[i] = append(b.samples[i], h)
	}
	return nil
}
