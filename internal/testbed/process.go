package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// stopTimeout is how long a process has to end by itself.
const stopTimeout = 15 * time.Second

// Process is a running program whose output goes to a file.
type Process struct {
	// Log is the path of that file.
	Log string

	cmd      *exec.Cmd
	stop     context.CancelFunc
	stopping atomic.Bool
	exited   chan struct{}
}

// startProcess starts a program. If it exits unexpectedly, crashed is called with the cause.
func startProcess(log string, env []string, crashed func(error), path string, args ...string) (*Process, error) {
	out, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer out.Close()

	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = out, out
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	// In its own process group it does not get Ctrl-C, so the stack can stop its parts in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		stop()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	p := &Process{Log: log, cmd: cmd, stop: stop, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // ProcessState says how it ended.
		if !p.stopping.Load() {
			crashed(fmt.Errorf("%s exited unexpectedly (%s)", filepath.Base(path), cmd.ProcessState))
		}
	}()
	return p, nil
}

// Stop sends SIGTERM and waits. After stopTimeout the process is killed.
func (p *Process) Stop() {
	p.stopping.Store(true)
	p.stop()
	<-p.exited
}

// Kill ends the process as a crash would, and waits.
func (p *Process) Kill() error {
	p.stopping.Store(true)
	if err := p.cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	p.Stop()
	return nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// ExitCode returns the exit code after Stop, or -1 if the process was killed.
func (p *Process) ExitCode() int { return p.cmd.ProcessState.ExitCode() }

// Pause freezes the process.
func (p *Process) Pause() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// ResumeToEnd lets a paused process go on, and waits until it ends by itself.
func (p *Process) ResumeToEnd(ctx context.Context) error {
	p.stopping.Store(true)
	if err := p.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the resumed process did not end: %w", context.Cause(ctx))
	}
}

// Tail returns the last lines of the process's output.
func (p *Process) Tail(lines int) string {
	out, err := os.ReadFile(p.Log)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(out)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
