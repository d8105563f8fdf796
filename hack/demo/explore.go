package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// devKubeconfig is the same in every run, so another terminal keeps working.
const devKubeconfig = "dev.kubeconfig"

const suggestions = `
    export KUBECONFIG=%[1]q
    export PATH="%[2]s:$PATH"

    # Look around.
    kubectl get repositories,packagevariantsets,approvals
    kubectl get hydrations
    kubectl explain packagevariantset.spec

    # Change one site, or upgrade them all.
    kubectl patch configmap site-00007 -p '{"data":{"size":"large"}}'
    kubectl patch packagevariantset upf --type merge -p '{"spec":{"upstream":{"revision":"v2"}}}'

    # Wait for the plan, and release it.
    kubectl get packagevariantset upf --watch
    sluice approve set/upf

    # Both repositories take pushes too.
    git clone %[3]s
    git clone %[4]s

    # Follow the manager.
    tail -f %[5]q

docs/start/tutorial.md goes on from here. Press Ctrl-C to stop everything and delete its files.
`

// claim keeps a second `make dev` from taking the first one's kubeconfig. The
// lock ends when its file is closed, or with the process, however that ends.
func claim(bin string) (io.Closer, error) {
	lock, err := os.Create(filepath.Join(bin, "dev.lock"))
	if err != nil {
		return nil, err
	}
	switch err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		err = fmt.Errorf("`make dev` is already running in this checkout: use its %s, or stop it first", filepath.Join(bin, devKubeconfig))
		return nil, errors.Join(err, lock.Close())
	case err != nil:
		return nil, errors.Join(fmt.Errorf("lock %s: %w", lock.Name(), err), lock.Close())
	}
	return lock, nil
}

// explore hands the stack to the user until ctx ends.
func (t *tour) explore(ctx context.Context, bin string) error {
	content, err := t.fleet.Kubeconfig(t.fleet.Config)
	if err != nil {
		return err
	}
	kubeconfig := filepath.Join(bin, devKubeconfig)
	if err := os.WriteFile(kubeconfig, content, 0o600); err != nil {
		return err
	}
	defer os.Remove(kubeconfig)

	t.say("The stack is running. In another terminal:")
	path := strings.Join(slices.Compact([]string{bin, filepath.Dir(t.kubectlPath)}), ":")
	fmt.Printf(suggestions, kubeconfig, path, t.fleet.Deployments.URL, t.fleet.Blueprints.URL, t.manager.Log)
	<-ctx.Done()
	return nil
}
