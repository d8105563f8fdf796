package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sluice-gitops/sluice/internal/testbed"
)

// waitTimeout bounds each wait.
const waitTimeout = time.Minute

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sluice": main, "kubectl-sluice": main, "kubectl_complete-sluice": main})
}

// TestScripts runs each file of testdata/script, in parallel. To add one, add the
// file, and run it with -run TestScripts/NAME. $CHECKOUT is the project's root.
// A script has no cluster until it asks for one. These commands are Sluice's own:
//
//	cluster [-own]
//		Get the namespace $NAMESPACE in a shared API server, or in one that the script
//		may break, and kubectl. $KUBECONFIG has the contexts admin, which is current,
//		manager, approver, viewer and nobody. Start a manager with
//		exec sluice manager --context manager --store store.db --namespaces $NAMESPACE &
//	cluster -stop | -restart
//		Stop or restart the script's own API server.
//	fleet SITES
//		Create examples/upf but for its set, with upf at v1 and v2. The Git remotes
//		"blueprints" and "fleet" are at $BLUEPRINTS and $FLEET, and are polled hourly.
//	commit REMOTE DIR [TAG]
//		Commit the files below DIR to that folder of a remote.
//	await REGEXP PROGRAM [ARG...]
//		Run a program until its standard output matches, whatever its exit code.
//	exits CODE PROGRAM [ARG...]
//		Run a program that must fail with that code.
func TestScripts(t *testing.T) {
	checkout, err := testbed.Path(".")
	if err != nil {
		t.Fatal(err)
	}
	shared := newServers()
	t.Cleanup(func() {
		if err := shared.stop(); err != nil {
			t.Error(err)
		}
	})
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("CHECKOUT", checkout)
			env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
			env.Setenv("KUBECACHEDIR", filepath.Join(env.WorkDir, ".kube"))
			env.Values[worldKey{}] = &world{ctx: t.Context(), servers: shared}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"cluster": command(0, 1, (*world).cluster),
			"fleet":   command(1, 1, (*world).fleet),
			"commit":  command(2, 3, (*world).commit),
			"await":   command(2, 100, (*world).await),
			"exits":   command(2, 100, (*world).exits),
		},
	})
}

type worldKey struct{}

func command(least, most int, run func(*world, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least || len(args) > most {
			ts.Fatalf("wrong usage: see the comment of TestScripts")
		}
		run(ts.Value(worldKey{}).(*world), ts, args)
	}
}

func (w *world) await(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	ctx, cancel := context.WithTimeout(w.ctx, waitTimeout)
	defer cancel()
	ts.Check(testbed.Poll(ctx, strings.Join(args, " "), func() error {
		if err := ts.Exec(args[1], args[2:]...); !pattern.MatchString(ts.ReadFile("stdout")) {
			return fmt.Errorf("got %q and the error %q", ts.ReadFile("stdout"), fmt.Sprint(err))
		}
		return nil
	}))
}

func (*world) exits(ts *testscript.TestScript, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want the exit code %s", err, args[0])
	}
}

// addToPath makes one program of a folder available to a script.
func addToPath(ts *testscript.TestScript, program string) {
	dir := ts.MkAbs(".bin")
	ts.Check(os.MkdirAll(dir, 0o750))
	ts.Check(os.Symlink(program, filepath.Join(dir, filepath.Base(program))))
	ts.Setenv("PATH", dir+string(filepath.ListSeparator)+ts.Getenv("PATH"))
}
