// Package worker renders in child processes of the running program. Go cannot stop a
// goroutine, limit its memory or survive its stack overflow, but it can end a process.
package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/function/custom"
)

// minMemory is about twice what a worker takes before its first render.
var minMemory, maxMemory = resource.MustParse("128Mi"), resource.MustParse("1Ti")

// Options configure a Pool.
type Options struct {
	// Workers is the most processes that may use all of Memory at once.
	Workers int
	// Timeout limits one render, and Memory the resident set of one process.
	Timeout time.Duration
	Memory  resource.QuantityValue
	// Functions is the path of a file of custom functions, or "".
	Functions string
}

// Defaults returns the options that fit the chart's memory limit.
func Defaults() Options {
	return Options{Workers: 3, Timeout: 20 * time.Second, Memory: resource.QuantityValue{Quantity: resource.MustParse("640Mi")}}
}

// FitInto lowers Memory, if need be, so that all workers together leave the manager
// three eighths of a container's memory limit.
func (o *Options) FitInto(limit int64) {
	const mebibyte = 1 << 20
	workers := max(o.Workers, 1)
	parts := int64(workers)*sparePart + spares(workers)
	each := limit / 8 * 5 / parts * sparePart / mebibyte * mebibyte
	o.Memory.Quantity.Set(min(o.Memory.Value(), max(each, minMemory.Value())))
}

// Pool starts workers as it needs them, and keeps them. It is safe for concurrent use.
type Pool struct {
	options       Options
	settings      settings
	slots, spares *semaphore.Weighted
	// open is read-locked during each call.
	open sync.RWMutex
	mu   sync.Mutex
	idle []*process
}

// settings are a worker's first message. The functions travel as data, so that all
// workers have the same ones even if the file changes.
type settings struct {
	Memory        int64
	FunctionsFile string
	Functions     []byte
}

// The calls to a worker, and those that it makes back.
const (
	setUpMethod    method[settings, struct{}]          = "setUp"
	describeMethod method[string, Description]         = "describe"
	renderMethod   method[renderRequest, renderResult] = "render"

	sourceMethod method[struct{}, render.Source] = "source"
	allowMethod  method[time.Duration, struct{}] = "allow"
)

// NewPool checks the options, and starts no process yet.
func NewPool(o Options) (_ *Pool, err error) {
	switch {
	case o.Workers < 1:
		return nil, errors.New("--render-workers must be at least 1")
	case o.Timeout < time.Second:
		return nil, errors.New("--render-timeout must be at least 1s")
	case o.Memory.Cmp(minMemory) < 0, o.Memory.Cmp(maxMemory) > 0:
		return nil, fmt.Errorf("--render-memory must be at least %s, and at most %s", &minMemory, &maxMemory)
	}
	s := settings{FunctionsFile: o.Functions}
	if o.Functions != "" {
		if s.Functions, err = os.ReadFile(o.Functions); err != nil {
			return nil, fmt.Errorf("read the functions: %w", err)
		}
	}
	functions, err := custom.Load(s.FunctionsFile, s.Functions)
	if err != nil {
		return nil, err
	}
	s.Memory = o.Memory.Value() + functions.MaxMemory
	o.Memory.Quantity = *resource.NewQuantity(s.Memory, o.Memory.Format)
	return &Pool{
		options: o, settings: s, slots: semaphore.NewWeighted(int64(o.Workers)), spares: semaphore.NewWeighted(spares(o.Workers)),
	}, nil
}

// Workers returns how many renders can begin at once.
func (p *Pool) Workers() int { return p.options.Workers }

// Close waits for the calls in progress, and ends the workers.
func (p *Pool) Close() {
	p.open.Lock()
	for _, w := range p.idle {
		w.stop()
	}
}

// Blueprint names a blueprint. Read is called only for a worker that has yet to compile it.
type Blueprint struct {
	Digest string
	Read   func() (render.Source, error)
}

// BlueprintOf returns the Blueprint of files that are at hand.
func BlueprintOf(source render.Source) Blueprint {
	digest := blob.SumJSON([]string{source.Dir, blob.Set{}.AddFiles(source.Files)})
	return Blueprint{Digest: digest, Read: func() (render.Source, error) { return source, nil }}
}

// Description is what all sites of a blueprint have in common.
type Description struct {
	Points []render.Point
	Files  []usable.File
	// UsesHelm is set if a render reads its variant's Cluster.
	UsesHelm bool
}

// Describe compiles a blueprint. Its errors are those of Render.
func (p *Pool) Describe(ctx context.Context, b Blueprint) (d Description, err error) {
	err = p.runOn(ctx, b, func(w *process, source handler) (err error) {
		d, err = describeMethod.call(w.conn, b.Digest, source)
		return err
	})
	return d, err
}

type renderRequest struct {
	Digest  string
	Variant render.Variant
}

// renderResult leaves out the files that the worker's last result had too. Sites often
// share megabytes of CRDs.
type renderResult struct {
	Output    render.Output
	Unchanged []string
	// TimedOut is set if a custom function did.
	TimedOut bool
}

// Render returns an *Error for a mistake in the blueprint or the variant, and a *RunawayError if
// they crash or pass a limit. Any other error is not their fault.
func (p *Pool) Render(ctx context.Context, b Blueprint, v render.Variant) (render.Output, error) {
	var result renderResult
	err := p.runOn(ctx, b, func(w *process, source handler) (err error) {
		result, err = renderMethod.call(w.conn, renderRequest{b.Digest, v}, source, w.allowHandler())
		for _, name := range result.Unchanged {
			result.Output.Files[name] = w.lastFiles[name]
		}
		w.lastFiles = maps.Clone(result.Output.Files)
		return err
	})
	if err != nil && result.TimedOut && ctx.Err() == nil {
		err = &RunawayError{cause: err.Error(), timedOut: true}
	}
	return result.Output, err
}

// ChartRenderer returns a function that renders a chart with its own values.
func (p *Pool) ChartRenderer(ctx context.Context) draft.ChartRenderer {
	return func(chart tree.Files) (tree.Files, error) {
		b := BlueprintOf(render.Source{Files: chart, Dir: "."})
		output, err := p.Render(ctx, b, render.Variant{Helm: &render.Helm{AllowRandom: true}})
		if _, refused := errors.AsType[*Error](err); refused {
			return nil, nil // It may need a site's values.
		}
		return output.Files, err
	}
}

// runOn is run for a call that may be asked for b's files.
func (p *Pool) runOn(ctx context.Context, b Blueprint, call func(w *process, source handler) error) error {
	var readErr error
	source := sourceMethod.handler(func(struct{}) (files render.Source, _ error) {
		files, readErr = b.Read()
		return files, readErr
	})
	err := p.run(ctx, func(w *process) error { return call(w, source) })
	if readErr != nil {
		return readErr // It has come back from the worker as an *Error.
	}
	return err
}

// run makes a call to a worker. If that crashes or runs out of memory, the call is
// repeated in a new one: the cause may be what earlier renders left, or a signal.
func (p *Pool) run(ctx context.Context, call func(*process) error) error {
	p.open.RLock()
	defer p.open.RUnlock()
	if err := p.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	at := &place{pool: p}
	defer at.release()
	err := p.attempt(ctx, p.takeIdle(), at, call)
	if failure, ok := errors.AsType[*RunawayError](err); ok && !failure.timedOut && ctx.Err() == nil && at.moveBack(ctx) == nil {
		err = p.attempt(ctx, nil, at, call)
		if again, ok := errors.AsType[*RunawayError](err); ok && again.timedOut {
			err = failure // The repeat had only the rest of the time.
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// attempt starts a process if w is nil.
func (p *Pool) attempt(ctx context.Context, w *process, at *place, call func(*process) error) (err error) {
	if w == nil {
		if w, err = startProcess(); err != nil {
			return fmt.Errorf("start a render worker: %w", err)
		}
		err = w.supervise(ctx, at, func() error {
			w.allowed.Store(int64(startTime))
			defer w.allowed.Store(0)
			_, err := setUpMethod.call(w.conn, p.settings)
			return err
		})
		if err != nil {
			w.stop()
			return fmt.Errorf("start a render worker: %s", err.Error())
		}
	}
	err = w.supervise(ctx, at, func() error { return call(w) })
	if !w.stopped() && !p.putIdle(w) {
		w.stop()
	}
	return err
}

// putIdle reports false if enough workers are idle, as after one had a spare place.
func (p *Pool) putIdle(w *process) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == p.options.Workers {
		return false
	}
	p.idle = append(p.idle, w)
	return true
}

// takeIdle returns the worker that was used last, which most likely has the blueprint, or nil.
func (p *Pool) takeIdle() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}
