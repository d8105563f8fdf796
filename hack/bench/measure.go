package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

// bench is the state that one phase leaves for the next.
type bench struct {
	options
	*testbed.Fleet
	fleet shape
	// isRelease is set if the build is the earlier release.
	isRelease bool
	process   *testbed.Process
	// remotes are the deployment repositories.
	remotes []*gitserver.Repo
	// pushes and pushed count requests and their bytes. The last ended at lastPush.
	pushes, pushed atomic.Int64
	lastPush       atomic.Pointer[time.Time]
	// pushEnded wakes the clusters of SHAPE=fleet.
	pushEnded chan struct{}
	// synced is the commit that they have last looked at.
	synced string
	// version counts the versions of the blueprints, and changes the changes of one site.
	version, changes int
	// samples has one for each package.
	samples []sample
	// restarted is how long the last restart took.
	restarted time.Duration
	// profiler is nil unless profiles are wanted.
	profiler *profiler
}

// measure runs every phase, and then the floor, and fills in r.
func (b *bench) measure(ctx context.Context, stack *testbed.Stack, r *report) error {
	if err := b.setUp(ctx, stack, r.sites); err != nil {
		return err
	}
	for _, p := range b.phases() {
		result, err := b.repeat(ctx, p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		progress("%s: %.1f s, with %.1f s of CPU", p.name, result.wall.Seconds(), result.usage.CPU.Seconds())
		r.results = append(r.results, result)
	}
	if b.artifacts {
		return b.compareArtifacts(ctx)
	}
	b.process.Stop()
	if b.isRelease || b.pullRequest || b.Sites > burst {
		return nil
	}
	return b.measureFloor(ctx, r)
}

func (b *bench) setUp(ctx context.Context, stack *testbed.Stack, sites int) (err error) {
	if b.Fleet, err = stack.NewFleet(ctx, sites); err != nil {
		return err
	}
	if b.pullRequest {
		if err := b.useOwnedRemote(ctx); err != nil {
			return err
		}
	}
	if !b.fleet.spread {
		b.remotes = append(b.remotes, b.Deployments)
	}
	for i := 0; b.fleet.spread && i < sites; i++ {
		if err := b.addRepository(ctx, testbed.Site("", i).Name); err != nil {
			return err
		}
	}
	for _, remote := range b.remotes {
		remote.Intercept(b.countPush)
	}
	if b.shape == fleetShape {
		if err := b.setUpClusters(ctx); err != nil {
			return err
		}
	}
	if b.profiles != "" && !b.isRelease {
		if b.profiler, err = newProfiler(ctx, filepath.Join(b.profiles, fmt.Sprint(filepath.Base(b.shape), "-", sites))); err != nil {
			return err
		}
		b.manager = append(slices.Clip(b.manager), "--profile-address", b.profiler.address)
	}
	if b.process, err = b.StartManager(b.manager...); err != nil {
		return err
	}
	return b.AwaitRepositories(ctx)
}

func (b *bench) addRepository(ctx context.Context, name string) error {
	remote, err := b.Git.Create(name)
	if err != nil {
		return err
	}
	b.remotes = append(b.remotes, remote)
	return b.Apply(ctx, testbed.Namespace, fmt.Appendf(nil, `
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: %s}
spec: {git: {url: %q}, deployment: true}
`, name, remote.URL))
}

func (b *bench) countPush(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if !strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		next.ServeHTTP(w, r)
		return
	}
	r.Body = &countingBody{r.Body, &b.pushed}
	b.pushes.Add(1)
	next.ServeHTTP(w, r)
	b.lastPush.Store(new(time.Now()))
	select {
	case b.pushEnded <- struct{}{}:
	default:
	}
}

type countingBody struct {
	io.ReadCloser
	total *atomic.Int64
}

func (c *countingBody) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.total.Add(int64(n))
	return n, err
}

// repeat observes a phase as often as it asks for, and returns the median.
func (b *bench) repeat(ctx context.Context, p phase) (result, error) {
	if p.prepare != nil {
		if err := p.prepare(ctx); err != nil {
			return result{}, err
		}
		if _, err := b.process.AwaitIdle(ctx); err != nil {
			return result{}, err
		}
	}
	if err := b.profiler.enter(p.name); err != nil {
		return result{}, err
	}
	var results []result
	for range max(1, p.times) {
		r, err := b.observe(ctx, p)
		if err != nil {
			return result{}, err
		}
		results = append(results, r)
	}
	return median(results), b.profiler.saveHeap(ctx)
}

// observe runs a phase and counts what it cost, up to the moment when the
// manager is idle again, so that late work is not billed to the next phase.
func (b *bench) observe(ctx context.Context, p phase) (result, error) {
	process := b.process
	b.pushes.Store(0)
	b.pushed.Store(0)
	writes, errWrites := b.Writes(ctx)
	usage, errUsage := process.Usage()
	api, errAPI := b.CPU(ctx)
	if err := errors.Join(errWrites, errUsage, errAPI); err != nil {
		return result{}, err
	}

	if !p.unprofiled {
		b.profiler.start(ctx)
	}
	timing, err := p.run(ctx)
	err = errors.Join(err, b.profiler.stop())
	if err == nil && !p.leavesWork {
		_, err = b.process.AwaitIdle(ctx)
	}
	if err != nil {
		return result{}, err
	}

	writesAfter, errWrites := b.Writes(ctx)
	usageAfter, errUsage := b.process.Usage()
	apiAfter, errAPI := b.CPU(ctx)
	if b.process == process {
		usageAfter.CPU -= usage.CPU
	}
	r := result{
		phase:  p,
		timing: timing,
		pushes: b.pushes.Load(),
		pushed: b.pushed.Load(),
		writes: writesAfter.Since(writes),
		usage:  usageAfter,
		apiCPU: apiAfter - api,
	}
	if info, err := os.Stat(b.Store()); err == nil {
		r.store = info.Size()
	}
	return r, errors.Join(errWrites, errUsage, errAPI)
}
