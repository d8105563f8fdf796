//go:build e2e

package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed"
	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

const pulls = "repos/owner/fleet/pulls"

// giteaPull is a pull request as Gitea's API has it.
type giteaPull struct {
	Title, Body, State string
	Merged             bool
	Head               struct{ SHA string }
}

// No Approval is needed here, so the reviewer has only an account at Gitea. Sluice polls once a day, and hears of all else by webhook.
func TestPullRequestsTakeAFleetThroughAProtectedBranch(t *testing.T) {
	t.Parallel()
	program, keyscan := need.Program(t, "gitea"), need.Program(t, "ssh-keyscan")
	run(t, 2, func(w *world) {
		f := newForge(w, program, keyscan)
		hook, err := testbed.FreeAddress(w.ctx)
		w.must(err)
		reviewer := f.protect(hook)
		f.point("fleet", "https", `"interval":"24h","approval":{"required":0},"webhookSecretRef":{"name":"hook"}`)
		manager := w.manager("--webhook-address", hook)
		w.must(w.AwaitRepositories(w.ctx))
		_, err = testbed.Run(w.ctx, w.AdminKubeconfig, w.Binary, "check")
		if err == nil || !strings.Contains(err.Error(), "main is protected") {
			t.Errorf("sluice check says %v", err)
		}
		f.point("fleet", "https", `"pullRequest":{"provider":"Gitea"}`)
		w.must(w.AwaitRepositories(w.ctx))
		if out, err := testbed.Run(w.ctx, w.AdminKubeconfig, w.Binary, "check"); err != nil || !strings.Contains(out, "is sound") {
			t.Errorf("sluice check says %s%v", out, err)
		}
		review := func(n int) {
			w.must(reviewer.API(w.ctx, http.MethodPost, fmt.Sprintf("%s/%d/reviews", pulls, n), `{"event":"APPROVED"}`))
		}
		merge := func(n int, how string) {
			f.awaitPull(n, "open", "success")
			review(n)
			w.must(testbed.Poll(w.ctx, "Gitea to merge", func() error {
				return reviewer.API(w.ctx, http.MethodPost, fmt.Sprintf("%s/%d/merge", pulls, n), fmt.Sprintf(`{"Do":%q}`, how))
			}))
		}

		w.must(w.CreateSet(w.ctx))
		merge(1, "merge")
		w.must(w.AwaitReady(w.ctx, "upf", 2))
		f.startFluxOnGitea()
		w.kubectl("patch", "packagevariantset", "upf", "--type=json", "-p", `[
			{"op": "add", "path": "/spec/targets/0/template/health", "value": {"source": "Flux"}},
			{"op": "add", "path": "/spec/rollout", "value": {"waves": [{"count": 1}], "soak": "1s"}}]`)
		healthy := v1alpha1.SetCounts{Targets: 2, Published: 2, Applied: 2, Healthy: 2}
		w.awaitSet(v1alpha1.PublishedReason, healthy)

		// The canary's pull request outlasts a crash with a lost store, and is squashed.
		w.must(w.Upgrade(w.ctx))
		if pr := f.awaitPull(2, "open", "success"); !strings.Contains(pr.Title, "wave 1 of 2") || !strings.Contains(pr.Body, "1.1.0") {
			t.Errorf("the pull request is %+v", pr)
		}
		w.must(manager.Kill())
		w.deleteStore()
		w.manager("--webhook-address", hook)
		merge(2, "squash")

		// Flux finds the canary healthy at the squashed commit. A person says no to the next wave, and then asks again.
		f.awaitPull(3, "open", "success")
		w.must(reviewer.API(w.ctx, http.MethodPatch, pulls+"/3", `{"state":"closed"}`))
		f.awaitPull(3, "closed", "pending")
		f.awaitOnlyMain()
		_, err = testbed.Run(w.ctx, w.AdminKubeconfig, w.Binary, "reconcile", "set/upf")
		w.must(err)

		// With autoMerge, Sluice waits for the review.
		f.point("fleet", "https", `"pullRequest":{"autoMerge":true,"mergeMethod":"Rebase"}`)
		f.awaitRepository("fleet", "to be refused a merge", func(r *v1alpha1.Repository) bool {
			return strings.Contains(r.Status.Ready().Message, "/pulls/4, which the host does not let Sluice merge yet: ") &&
				strings.Contains(r.Status.Ready().Message, "approvals")
		})
		review(4)
		w.awaitSet(v1alpha1.PublishedReason, healthy)
		f.awaitOnlyMain()
		f.mirror(f.Deployments, "fetch", "fleet", "main:main")
		for i := range w.Sites {
			w.wantApplied(siteName(i), w.upfObjects(i, siteName(i), "v2"))
			f.wantCleanHistory(i)
		}
		var all []giteaPull
		if w.must(f.gitea.Get(w.ctx, pulls+"?state=all", &all)); len(all) != 4 {
			t.Errorf("there were %d pull requests", len(all))
		}
	})
}

// protect gives main a first commit, and then has it take only a reviewed pull request with Sluice's status.
func (f *forge) protect(hook string) (reviewer *testbed.Gitea) {
	f.t.Helper()
	reviewer, err := f.gitea.AddUser(f.ctx, "reviewer")
	f.must(err)
	f.api(http.MethodPut, "repos/owner/fleet/collaborators/reviewer", `{"permission":"write"}`)
	f.api(http.MethodPost, "repos/owner/fleet/contents/README.md", `{"content":%q}`, base64.StdEncoding.EncodeToString([]byte("Sites.\n")))
	f.api(http.MethodPost, "repos/owner/fleet/branch_protections",
		`{"rule_name":"main","required_approvals":1,"enable_status_check":true,"status_check_contexts":[%q]}`, v1alpha1.CheckName)
	f.api(http.MethodPost, "repos/owner/fleet/hooks", `{"type":"gitea","active":true,"events":["push","pull_request"],`+
		`"config":{"url":"http://%s/git/default/fleet","content_type":"json","secret":"knock"}}`, hook)
	return reviewer
}

func (f *forge) startFluxOnGitea() {
	f.t.Helper()
	f.must(f.StartFlux(f.ctx))
	f.apply(fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet}
spec: {url: %q, ref: {branch: main}, interval: 2s, secretRef: {name: https}}
`, f.gitea.URL("https", "fleet")))
	for i := range f.Sites {
		f.must(client.IgnoreAlreadyExists(f.Client.Create(f.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: siteName(i)}})))
		f.sync(siteName(i), testbed.SiteFolder(i), siteName(i))
	}
}

// awaitPull waits until a pull request has a state, and its commit a status.
func (f *forge) awaitPull(n int, state, check string) (pr giteaPull) {
	f.t.Helper()
	f.must(testbed.Poll(f.ctx, fmt.Sprintf("pull request %d to be %s and %s", n, state, check), func() error {
		var combined struct{ State string }
		if err := f.gitea.Get(f.ctx, fmt.Sprint(pulls, "/", n), &pr); err != nil {
			return err
		} else if err := f.gitea.Get(f.ctx, "repos/owner/fleet/commits/"+pr.Head.SHA+"/status", &combined); err != nil {
			return err
		} else if pr.State != state || combined.State != check {
			return fmt.Errorf("it is %s and %s", pr.State, combined.State)
		}
		return nil
	}))
	return pr
}

func (f *forge) awaitOnlyMain() {
	f.t.Helper()
	f.must(testbed.Poll(f.ctx, "the branches to be deleted", func() error {
		var branches []struct{ Name string }
		err := f.gitea.Get(f.ctx, "repos/owner/fleet/branches", &branches)
		if len(branches) != 1 {
			err = errors.Join(err, fmt.Errorf("there are %v", branches))
		}
		return err
	}))
}

func (f *forge) wantCleanHistory(site int) {
	f.t.Helper()
	var h v1alpha1.Hydration
	f.must(f.Client.Get(f.ctx, client.ObjectKey{Namespace: testbed.Namespace, Name: "upf-" + siteName(site)}, &h))
	if history := h.Status.History; len(history) != 2 || history[0].OutOfTurn || history[1].OutOfTurn || h.Status.Drift != nil {
		f.t.Errorf("the status of %s is %+v", h.Name, h.Status)
	}
}
