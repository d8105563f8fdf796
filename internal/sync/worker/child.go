package worker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/render/function/custom"
	"github.com/sluice-gitops/sluice/internal/report/explain"
)

// childArgument makes a process a worker.
const childArgument = "render-worker"

// A compiled blueprint takes up to this many times the size of its files.
const compiledGrowth = 20

// Any program with a Pool can be its own worker, a test's binary too.
func init() {
	if len(os.Args) == 2 && os.Args[1] == childArgument {
		runChild()
		os.Exit(0)
	}
}

// child is the state of a worker process.
type child struct {
	conn      *conn
	engine    *render.Engine
	functions *custom.Functions
	compiled  *lru.Cache[*render.Blueprint]
	// lastFiles are those of the last render, which the parent keeps too.
	lastFiles tree.Files
	// timedOut is set if the last custom function of this render did.
	timedOut bool
	// calling is held while a custom function runs.
	calling sync.Mutex
}

// runChild returns once standard input closes, whatever a render is doing. The system
// closes it when the parent dies.
func runChild() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	in, forward := io.Pipe()
	go func() {
		_, _ = io.Copy(forward, os.Stdin) // An error ends the worker as well.
		stop()
	}()
	c := &child{conn: newConn(in, os.Stdout)}

	// Helm and kustomize print values, which may be secret. Only a crash is to reach the parent.
	log.SetOutput(io.Discard)
	defer runtime.KeepAlive(os.Stderr) // Collecting it would close the descriptor.
	os.Stdout, os.Stderr = nil, nil

	go func() {
		_, _ = c.conn.serve([]handler{ // The parent notices the end.
			setUpMethod.handler(c.setUp),
			describeMethod.handler(c.describe),
			renderMethod.handler(func(r renderRequest) (renderResult, error) { return c.render(ctx, r) }),
			explainMethod.handler(func(r explainRequest) (*explain.Explanation, error) { return c.explain(ctx, r) }),
		})
		stop()
	}()
	<-ctx.Done()
	// Wait for a function's program to be killed, or it would run on with no timeout.
	c.calling.Lock()
}

func (c *child) setUp(s settings) (_ struct{}, err error) {
	// The parent enforces the limit. These keep garbage from reaching it, and let an
	// endless recursion fail as what it is.
	debug.SetGCPercent(200)
	debug.SetMemoryLimit(s.Memory * 3 / 4)
	debug.SetMaxStack(int(s.Memory / 4))
	runtime.MemProfileRate = 0 // Nothing can ask a worker for its heap profile.

	c.compiled = lru.New[*render.Blueprint](int(s.Memory/2/compiledGrowth), 1)
	c.functions, err = custom.Load(s.FunctionsFile, s.Functions)
	c.engine = render.NewEngine(c)
	return struct{}{}, err
}

// load asks the parent for a blueprint's files, unless it has compiled them before.
func (c *child) load(digest string) (*render.Blueprint, error) {
	if b, ok := c.compiled.Get(digest); ok {
		return b, nil
	}
	source, err := sourceMethod.call(c.conn, struct{}{})
	if err != nil {
		return nil, err
	}
	b, err := c.engine.Load(source)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, data := range source.Files {
		size += len(data)
	}
	c.compiled.Add(digest, b, size)
	return b, nil
}

func (c *child) describe(digest string) (Description, error) {
	b, err := c.load(digest)
	if err != nil {
		return Description{}, err
	}
	return Description{Points: b.Points(), Files: b.Files(), UsesHelm: b.UsesHelm()}, nil
}

func (c *child) render(ctx context.Context, r renderRequest) (result renderResult, _ error) {
	c.timedOut = false
	b, err := c.load(r.Digest)
	if err == nil {
		result.Output, err = b.Render(ctx, r.Variant)
	}
	if ctx.Err() != nil {
		select {} // The process is about to end, and that is no answer of the blueprint's.
	}
	result.TimedOut = c.timedOut
	last := c.lastFiles
	c.lastFiles = maps.Clone(result.Output.Files)
	for name, data := range c.lastFiles {
		if len(data) > 0 && bytes.Equal(data, last[name]) {
			result.Unchanged = append(result.Unchanged, name)
			delete(result.Output.Files, name)
		}
	}
	return result, err
}

// Lookup implements render.Functions. A custom function has a timeout of its own, so the
// parent allows for that while one runs.
func (c *child) Lookup(image string) function.Compiler {
	compile := c.functions.Lookup(image)
	if compile == nil {
		return nil
	}
	return func(config *manifest.Object) (function.Func, error) {
		run, err := compile(config)
		return func(ctx context.Context, objects []*manifest.Object) (function.Result, error) {
			// These calls fail only once the parent has gone, which ends ctx.
			_, _ = allowMethod.call(c.conn, c.functions.TimeLimit(image))
			defer func() { _, _ = allowMethod.call(c.conn, 0) }()
			c.calling.Lock()
			defer c.calling.Unlock()
			result, err := run(ctx, objects)
			c.timedOut = errors.Is(err, custom.ErrTimeout)
			return result, err
		}, err
	}
}
