// Package pgserver runs a real PostgreSQL on loopback, for one test.
package pgserver

import (
	"context"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

// Server has one empty database.
type Server struct {
	// URL is the connection string of that database.
	URL string

	tb             testing.TB
	bin, dir, port string
	user           *syscall.Credential
}

// Start runs a server until the test ends.
func Start(tb testing.TB) *Server {
	tb.Helper()
	need.Server(tb)
	initdb := "initdb"
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		initdb = debian[0]
	}
	s := &Server{tb: tb, bin: filepath.Dir(need.Program(tb, initdb))}
	var err error
	s.dir, err = os.MkdirTemp("", "sluice-postgres-") //nolint:usetesting // Another user cannot enter the test's own folder.
	s.must(err)
	tb.Cleanup(func() { s.must(os.RemoveAll(s.dir)) })
	if os.Geteuid() == 0 {
		s.dropRoot()
	}
	address, err := testbed.FreeAddress(tb.Context())
	s.must(err)
	_, s.port, _ = net.SplitHostPort(address)
	s.URL = "postgres://sluice@" + address + "/postgres?sslmode=disable"

	s.run("initdb", "--no-sync", "--auth=trust", "--username=sluice", "--no-locale")
	s.start()
	tb.Cleanup(s.stop)
	return s
}

// dropRoot picks another user, since PostgreSQL refuses to run as root.
func (s *Server) dropRoot() {
	nobody, err := user.Lookup("nobody")
	s.must(err)
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 31)
	gid, _ := strconv.ParseUint(nobody.Gid, 10, 31)
	s.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	s.must(os.Chown(s.dir, int(uid), int(gid)))
}

// Restart stops the server as a crash would, and starts it after between.
func (s *Server) Restart(between func()) {
	s.tb.Helper()
	s.stop()
	defer s.start()
	between()
}

func (s *Server) start() {
	s.run("pg_ctl", "start", "--log=log", "-o", "-F -h 127.0.0.1 -k '' -p "+s.port)
}

func (s *Server) stop() { s.run("pg_ctl", "stop", "--mode=immediate") }

func (s *Server) run(program string, args ...string) {
	s.tb.Helper()
	cmd := exec.CommandContext(context.Background(), filepath.Join(s.bin, program), append(args, "--pgdata=data")...)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user}
	if out, err := cmd.CombinedOutput(); err != nil {
		s.tb.Fatalf("%s: %v: %s", program, err, out)
	}
}

func (s *Server) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
