package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// profiler saves the manager's profiles, in a folder for each phase. A nil profiler does nothing.
type profiler struct {
	address, dir string
	// folder is that of the current phase, and parts counts the CPU profiles in it.
	folder        string
	phases, parts int
	// stopping and stopped are set while CPU profiles are being taken.
	stopping chan struct{}
	stopped  chan error
}

func newProfiler(ctx context.Context, dir string) (*profiler, error) {
	// `go tool pprof` would merge the parts of an earlier run with those of this one.
	if _, err := os.Stat(dir); err == nil {
		return nil, fmt.Errorf("%s has the profiles of an earlier run: remove it, or choose another folder", dir)
	}
	address, err := testbed.FreeAddress(ctx)
	return &profiler{address: address, dir: dir}, err
}

// enter makes the folder of the next phase. Its number tells the upgrades apart.
func (p *profiler) enter(phase string) error {
	if p == nil {
		return nil
	}
	p.phases++
	p.folder, p.parts = filepath.Join(p.dir, fmt.Sprintf("%02d-%s", p.phases, strings.ReplaceAll(phase, " ", "-"))), 0
	return os.MkdirAll(p.folder, 0o750)
}

// start takes one CPU profile after another until stop is called, since Go needs to know a profile's length beforehand.
func (p *profiler) start(ctx context.Context) {
	if p == nil {
		return
	}
	stopping, stopped := make(chan struct{}), make(chan error, 1)
	p.stopping, p.stopped = stopping, stopped
	go func() {
		for {
			file := fmt.Sprintf("cpu-%03d.pprof", p.parts)
			err := p.save(ctx, "profile?seconds=5", file)
			if err == nil {
				p.parts++
			}
			select {
			case <-stopping:
				stopped <- err
				return
			default:
			}
			if err != nil {
				// A manager that is being restarted does not answer.
				_, _ = wait(ctx, 20*time.Millisecond)
			}
		}
	}()
}

// stop waits for the end of the current CPU profile. Call it before waiting for idleness, since a profiled manager is never idle.
func (p *profiler) stop() error {
	if p == nil || p.stopping == nil {
		return nil
	}
	close(p.stopping)
	p.stopping = nil
	return <-p.stopped
}

// saveHeap has the manager collect its garbage first, so that the profile shows what it holds now.
func (p *profiler) saveHeap(ctx context.Context) error {
	if p == nil {
		return nil
	}
	return p.save(ctx, "heap?gc=1", "heap.pprof")
}

func (p *profiler) save(ctx context.Context, profile, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.address+"/debug/pprof/"+profile, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("get the profile %s: %s: %s", profile, response.Status, content)
	}
	return os.WriteFile(filepath.Join(p.folder, file), content, 0o600)
}
