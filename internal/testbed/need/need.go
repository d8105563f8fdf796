// Package need lets a test say what it needs besides Go, and skips it where that is not to be had.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Server skips a test under -short, with which `make quick` runs the tests that
// start no API server, database or browser.
func Server(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it needs a server, and -short is set")
	}
}

// Program returns the path of a program. Without it a test fails where CI is
// set, and is skipped elsewhere, so that Go, Git and make are enough to start.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		tb.Fatal(err)
	} else if err != nil {
		tb.Skipf("%v: .ci/run shows where to get it", err)
	}
	return path
}
