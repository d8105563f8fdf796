package custom

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"
)

// program runs with the manager's own rights. All that it is denied is the
// manager's environment and working folder.
type program struct {
	path string
	args []string
	env  map[string]string
}

func (program) prepare() error { return nil }

func (p program) run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	dir, err := os.MkdirTemp("", "sluice-function-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	cmd := exec.CommandContext(ctx, p.path, p.args...)
	cmd.Dir = dir
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.Env = []string{} // Nil would pass the manager's on.
	for key, value := range p.env {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	// A child of the program could hold its output open for ever.
	cmd.WaitDelay = time.Second
	return runWithChildren(cmd)
}
