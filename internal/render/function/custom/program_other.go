//go:build !unix

package custom

import "os/exec"

// runWithChildren can end only the program itself, without process groups.
func runWithChildren(cmd *exec.Cmd) error { return cmd.Run() }
