package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/forgeserver"
)

// maxPullRequest is how much longer than a push it may take to open a pull request.
const maxPullRequest = 1.5

// comparePullRequest upgrades one fleet by a push, and then by a pull request.
func (o options) comparePullRequest(ctx context.Context, sites int) error {
	r, err := o.run(ctx, sites, "")
	if err != nil {
		return err
	}
	push, pull := r.results[len(r.results)-2].approvalToGit, r.results[len(r.results)-1].approvalToGit
	ratio := pull.Seconds() / push.Seconds()
	fmt.Printf("\nAt %d sites, the push ends %.2f s after the Approval, and the pull request is open after %.2f s: %.2f times as long.\n",
		sites, push.Seconds(), pull.Seconds(), ratio)
	if ratio > maxPullRequest {
		return fmt.Errorf("that is more than %g times", maxPullRequest)
	}
	return nil
}

// useOwnedRemote moves the fleet, before it has published anything, to a remote with an owner, as a host's have.
func (b *bench) useOwnedRemote(ctx context.Context) (err error) {
	if b.Deployments, err = b.Git.Create("acme/fleet"); err != nil {
		return err
	}
	return b.CreateRepositories(ctx)
}

// byPullRequest is a rollout that Sluice merges itself, at a stand-in for GitHub.
func (b *bench) byPullRequest(ctx context.Context) (timing, error) {
	host := forgeserver.Start(v1alpha1.GitHub, b.Deployments)
	defer host.Close()
	var opened atomic.Pointer[time.Time]
	host.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls") {
			opened.Store(new(time.Now()))
		}
	})
	err := b.Apply(ctx, testbed.Namespace, fmt.Appendf(nil, `
apiVersion: v1
kind: Secret
metadata: {name: token}
stringData: {bearerToken: %s}
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: fleet}
spec:
  git: {url: %q}
  deployment: true
  secretRef: {name: token}
  pullRequest: {provider: GitHub, autoMerge: true, apiURL: %q}
`, forgeserver.Token, b.Deployments.URL, strings.TrimSuffix(host.URL, "/acme/fleet.git")+"/api/v3"))
	if err != nil {
		return timing{}, err
	}
	t, err := b.rolloutUntil(ctx, &opened)
	if err != nil {
		return t, err
	}
	if err := b.profiler.stop(); err != nil {
		return t, err
	}
	// The host must outlast the branch.
	_, err = b.process.AwaitIdle(ctx)
	if n := len(host.PullRequests()); err == nil && n != 1 {
		err = fmt.Errorf("there were %d pull requests", n)
	}
	return t, err
}
