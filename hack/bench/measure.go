package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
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
	fleet   shape
	process *testbed.Process
	// remotes are the deployment repositories.
	remotes []*gitserver.Repo
	// pushes and pushed count requests and their bytes. The last ended at lastPush.
	pushes, pushed atomic.Int64
	lastPush       atomic.Pointer[time.Time]
	version        int
	sample         sample
}

// measure runs every phase, and then the floor, and fills in r.
func (b *bench) measure(ctx context.Context, stack *testbed.Stack, r *report) error {
	if err := b.setUp(ctx, stack, r.sites); err != nil {
		return err
	}
	for _, p := range b.phases() {
		result, err := b.observe(ctx, p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		progress("%s: %.1f s, with %.1f s of CPU", p.name, result.wall.Seconds(), result.usage.CPU.Seconds())
		r.results = append(r.results, result)
	}
	b.process.Stop()
	if b.baseline != "" || b.pullRequest {
		return nil
	}
	encoded, err := json.Marshal(b.sample.published)
	if err != nil {
		return err
	}
	r.object = len(encoded)
	before, errBefore := b.CPU(ctx)
	r.floor, err = floor(ctx, stack.Cluster, b.sample, r.sites)
	after, errAfter := b.CPU(ctx)
	r.floorCPU = after - before
	return errors.Join(errBefore, err, errAfter)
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

	timing, err := p.run(ctx)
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
