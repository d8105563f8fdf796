//go:build unix

package custom

import (
	"os/exec"
	"syscall"
)

// runWithChildren ends whatever the program has started, when it is cancelled.
func runWithChildren(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}
