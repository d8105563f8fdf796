package controllers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
	"github.com/sluice-gitops/sluice/internal/testbed/forgeserver"
)

// hosted is a world whose Repository "fleet" publishes by pull request, to a stand-in.
type hosted struct {
	*world
	host *forgeserver.Server
}

func newHosted(t *testing.T, provider v1alpha1.Provider, required int) hosted {
	t.Helper()
	w := hosted{world: newWorld(t, required)}
	w.fleet = w.remote("acme/fleet")
	w.host = forgeserver.Start(provider, w.fleet)
	t.Cleanup(w.host.Close)
	w.commit(w.fleet, files("README.md", "Sites."))
	w.putSecret("token", map[string][]byte{"username": []byte("git"), "password": []byte(forgeserver.Token)})
	w.patch(w.repo("fleet"), `{"spec":{"git":{"url":%q},"secretRef":{"name":"token"},"pullRequest":{"provider":%q}}}`, w.host.URL, provider)
	await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, nil)
	return w
}

// awaitPull waits until pull request n is open, with a state of Sluice's status, and is the latest.
func (w hosted) awaitPull(n int, check string) (pr forgeserver.PullRequest) {
	w.t.Helper()
	w.eventually(fmt.Sprintf("pull request %d to be %s", n, check), func() error {
		all := w.host.PullRequests()
		if len(all) > n {
			w.t.Fatalf("there are %d pull requests: %+v", len(all), all)
		} else if len(all) < n {
			return fmt.Errorf("there are %d", len(all))
		}
		if pr = all[n-1]; !pr.Open || w.host.Check(pr.Head) != check {
			return fmt.Errorf("it is open: %t, and %q", pr.Open, w.host.Check(pr.Head))
		}
		return nil
	})
	return pr
}

func (w hosted) merge(n int, method v1alpha1.MergeMethod) {
	w.t.Helper()
	w.awaitPull(n, "success")
	w.must(w.host.Merge(n, method))
}

// awaitWithdrawn waits until Sluice has closed pull request n for a cause, and deleted its branch.
func (w hosted) awaitWithdrawn(n int, cause string) {
	w.t.Helper()
	w.eventually(fmt.Sprintf("pull request %d to be withdrawn", n), func() error {
		pr := w.host.PullRequests()[n-1]
		check, comments := w.host.Check(pr.Head), strings.Join(pr.Comments, " ")
		kept := w.git("branch", "--list", pr.Branch) != ""
		if pr.Open || kept || !strings.HasPrefix(check, "fail") || !strings.Contains(comments, cause) {
			return fmt.Errorf("it is open: %t, %q, with the comments %q", pr.Open, check, comments)
		}
		return nil
	})
}

// assertPulls checks that there have been n pull requests, and that it stays so.
func (w hosted) assertPulls(n int) {
	w.t.Helper()
	w.awaitPolls(w.fleet, 4)
	if all := w.host.PullRequests(); len(all) != n {
		w.t.Fatalf("there are %d pull requests, want %d: %+v", len(all), n, all)
	}
}

func (w hosted) awaitOnlyMain() {
	w.t.Helper()
	w.eventually("the branches to be deleted", func() error {
		if branches := w.git("branch", "--format=%(refname:short)"); branches != "main" {
			return fmt.Errorf("there are %q", branches)
		}
		return nil
	})
}

func (w hosted) awaitState(state v1alpha1.PullRequestState, words ...string) {
	w.t.Helper()
	await(w.world, w.set(), v1alpha1.PublishingReason, func(s *v1alpha1.PackageVariantSet) bool {
		return len(s.Status.PullRequests) == 1 && s.Status.PullRequests[0].State == state
	}, words...)
}

func TestEveryWayToMergePublishes(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitHub, 0)
	w.createSet(2)
	for i, method := range []v1alpha1.MergeMethod{v1alpha1.MergeBySquash, v1alpha1.MergeByCommit, v1alpha1.MergeByRebase} {
		if i > 0 {
			w.applySet([]string{"v1", "v2"}[i%2], "edge")
		}
		pr := w.awaitPull(i+1, "success")
		if parent := w.git("rev-parse", pr.Head+"^"); parent != w.git("rev-parse", "main") {
			t.Errorf("the commit's parent is %s", parent)
		}
		w.commit(w.fleet, files("README.md", string(method)))
		w.assertPulls(i + 1)
		w.merge(i+1, method)
		w.awaitPublished(2)
		h := await(w.world, w.child(0), v1alpha1.PublishedReason, nil)
		p := h.Status.History[0]
		if len(h.Status.History) != i+1 || p.OutOfTurn || p.Commit != w.git("rev-parse", "main") || h.Status.Drift != nil {
			t.Errorf("after a %s the status is %+v", method, h.Status)
		}
		w.awaitOnlyMain()
	}
	calls := w.host.Calls()
	w.assertPulls(3)
	if idle := w.host.Calls() - calls; idle > 1 {
		t.Errorf("an idle Repository made %d calls", idle)
	}

	w.run("eve", "rollback hydration/"+w.child(0).Name, true, "")
	w.merge(4, v1alpha1.MergeBySquash)
	w.awaitFile(sitePath(0)+"/deployment.yaml", newImage)
}

func TestRemovalByPullRequestTakesAllowDeletionsAndIsNoUndo(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitLab, 0)
	w.createSet(2)
	w.merge(1, v1alpha1.MergeBySquash)
	w.awaitPublished(2)
	w.delete(w.site(1))
	plan := await(w.world, w.set(), v1alpha1.AwaitingApprovalReason, hasDeletions).Status.Plan.Digest
	w.assertPulls(1)
	w.vote("alice", w.set(), plan, allowDeletions)
	w.merge(2, v1alpha1.MergeBySquash)
	w.awaitPublished(1)

	// If the merge counted as a person's deletion, this would take a person.
	w.must(suite.cluster.Client.Create(w.ctx, w.site(1)))
	w.merge(3, v1alpha1.MergeBySquash)
	w.awaitPublished(2)
	w.commit(w.fleet, map[string][]byte{sitePath(1): nil})
	await(w.world, w.child(1), v1alpha1.AwaitingApprovalReason, needsPerson, "someone undid")
}

func TestOnlyReleasedBytesAreOffered(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitLab, 1)
	// Only watches can now wake the Repository.
	w.patch(w.repo("fleet"), `{"spec":{"interval":"1h"}}`)
	w.createSet(2)
	plan := w.awaitPlan(2, 2)
	a := w.vote("alice", w.set(), plan, func(s *v1alpha1.ApprovalSpec) { s.Comment = "for @bob, fixes #1" })
	pr := w.awaitPull(1, "success")
	w.assertSays(pr.Description, "Approved by alice: for @bob", "2 sites change", v1alpha1.CheckName)
	w.assertSays(pr.Title, "Publish set/upf v1: add 2 folders")

	w.delete(a)
	w.awaitWithdrawn(1, "an Approval was withdrawn")
	w.vote("bob", w.set(), plan)
	w.awaitPull(2, "success")
	veto := w.vote("alice", w.set(), plan, reject)
	w.awaitWithdrawn(2, "rejected")
	w.delete(veto)
	w.awaitPull(3, "success")

	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	w.awaitWithdrawn(3, "newer draft")
	w.assertSays(w.awaitPull(4, "success").Title, "add 1 folder")

	w.patch(w.repo("fleet"), `{"spec":{"suspend":true}}`)
	w.awaitPull(4, "pending")
	w.patch(w.repo("fleet"), `{"spec":{"suspend":false}}`)
	w.awaitPull(4, "success")
	w.delete(w.repo("fleet"))
	w.awaitPull(4, "pending")
}

func TestNewerDraftGivesOnePullRequestWithAllSites(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitHub, 0)
	w.createSet(3)
	w.awaitPull(1, "success")
	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	w.awaitWithdrawn(1, "newer draft")
	w.merge(2, v1alpha1.MergeBySquash)
	w.awaitPublished(3)
	w.awaitFile(sitePath(1)+"/deployment.yaml", "replicas: 6")
}

func TestSetsDoNotWaitForEachOtherButAHandoverIsOnePullRequest(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitHub, 0)
	w.releaseObjects("a", "v2", "a")
	w.releaseObjects("b", "v2", "b", "shared")
	w.releaseObjects("a", "v1", "a", "shared")
	w.releaseObjects("b", "v1", "b")
	w.applyHydration("a", "a", "v1", "site/a")
	w.awaitPull(1, "success")
	b := w.applyHydration("b", "b", "v1", "site/b")
	w.merge(2, v1alpha1.MergeByCommit)
	await(w.world, b, v1alpha1.PublishedReason, nil)
	w.assertPulls(2)
	w.must(w.host.Merge(1, v1alpha1.MergeByCommit))
	await(w.world, w.hydration("a"), v1alpha1.PublishedReason, nil)

	w.patch(w.repo("fleet"), `{"spec":{"approval":{"required":1}}}`)
	a := await(w.world, w.applyHydration("a", "a", "v2", "site/a"), v1alpha1.AwaitingApprovalReason, nil)
	b = await(w.world, w.applyHydration("b", "b", "v2", "site/b"), v1alpha1.AwaitingApprovalReason, nil)
	w.approveDraft(a)
	await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, holdsADraft)
	w.approveDraft(b)
	w.merge(3, v1alpha1.MergeBySquash)
	w.awaitFile("site/b/objects.yaml", "name: shared")
	if holders := w.holders("shared"); !slices.Equal(holders[len(holders)-2:], []string{"site/a/objects.yaml", "site/b/objects.yaml"}) {
		t.Errorf("the object was in %q", holders)
	}
}

func TestClosedPullRequestStaysClosedAndAnAlteredOneIsNotMerged(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitHub, 0)
	w.host.Protect(forgeserver.Rules{Review: true})
	w.patch(w.repo("fleet"), `{"spec":{"pullRequest":{"autoMerge":true}}}`)
	w.createSet(2)
	closePull := func(n int) {
		w.awaitPull(n, "success")
		w.host.Edit(n, func(pr *forgeserver.PullRequest) { pr.Open = false })
		// The set may still show the one that was closed before.
		await(w.world, w.set(), v1alpha1.PublishingReason, func(s *v1alpha1.PackageVariantSet) bool {
			return strings.Contains(s.Status.Ready().Message, fmt.Sprint("/pull/", n))
		})
		w.awaitState(v1alpha1.PullRequestDeclined, fmt.Sprint("/pull/", n), "a person has closed")
		w.awaitOnlyMain()
		w.assertPulls(n)
	}
	closePull(1)
	w.run("alice", "status set/upf", true, "which a person has closed")
	w.run("eve", "reconcile set/upf", true, "This asks for a new pull request in place of http")
	closePull(2)
	w.patch(w.site(1), `{"data":{"size":"large"}}`)
	pr := w.awaitPull(3, "success")
	w.assertSays(pr.Title, "add 2 folders")

	_, err := w.fleet.Commit(pr.Branch, "Mine", files("mine.txt", "Mine."))
	w.must(err)
	w.host.Edit(3, func(pr *forgeserver.PullRequest) { pr.Reviewed = true })
	w.awaitState(v1alpha1.PullRequestAltered, "someone else has changed")
	w.assertPulls(3)
	if pr := w.host.PullRequests()[2]; !pr.Open || len(pr.Comments) != 1 {
		t.Fatalf("the altered pull request is %+v", pr)
	}
	w.run("eve", "reconcile repository/fleet", true, "")
	w.awaitPull(4, "success")
	w.awaitState(v1alpha1.PullRequestOpen, "/pull/4")
	w.host.Edit(4, func(pr *forgeserver.PullRequest) { pr.Reviewed = true })
	w.awaitPublished(2)
	if len(w.folder("")["mine.txt"]) > 0 || w.git("branch", "--list", pr.Branch) == "" {
		t.Error("the person's commit was merged, or its branch deleted")
	}
}

// Gitea keeps a pull request open when its branch is renamed, and reopens one that has none.
func TestRenamedOrReopenedPullRequestIsNotLeftBehind(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitHub, 0)
	w.createSet(2)
	pr := w.awaitPull(1, "success")
	moveTo := func(branch string) {
		w.git("branch", branch, pr.Head)
		w.host.Edit(1, func(pr *forgeserver.PullRequest) { pr.Branch, pr.Open = branch, true })
	}
	moveTo("renamed")
	w.git("branch", "-D", pr.Branch)
	w.awaitState(v1alpha1.PullRequestDeclined)
	w.assertPulls(1)
	if w.host.PullRequests()[0].Open || w.host.Check(pr.Head) != "pending" {
		t.Errorf("the renamed pull request is still open, or its status is %q", w.host.Check(pr.Head))
	}

	moveTo("reopened")
	w.run("eve", "reconcile set/upf", true, "")
	w.awaitPull(2, "success")
	if w.host.PullRequests()[0].Open {
		t.Error("the reopened pull request is still open")
	}
}

func TestMergeThatBeganWhileGreenIsInTurn(t *testing.T) {
	w := newHosted(t, v1alpha1.GitHub, 0)
	w.createSet(2)
	pr := w.awaitPull(1, "success")
	var merge sync.Once
	finishMerge := func() { merge.Do(func() { w.must(w.host.Merge(1, v1alpha1.MergeBySquash)) }) }
	// Without its store, the manager takes the green away. The merge ends right after it has looked once more.
	restartManager(t, func() {
		w.must(os.RemoveAll(storeDir()))
		w.host.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(rw, r)
			if r.Method == http.MethodGet && w.host.Check(pr.Head) == "pending" {
				finishMerge()
			}
		})
	})
	w.awaitPolls(w.fleet, 6)
	finishMerge()
	if h := await(w.world, w.child(0), v1alpha1.PublishedReason, nil); h.Status.History[0].OutOfTurn {
		t.Error("it counts as out of turn")
	}
}

func TestWaveIsAPullRequestAndAMergeOutOfTurnOpensNone(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newHosted(t, v1alpha1.GitHub, 0)
	w.createSites(3)
	w.applyRollout("v1", "{waves: [{count: 1}, {count: 1}]}", "")
	w.assertSays(w.awaitPull(1, "success").Description, "wave 1 of 3")
	url := strings.TrimSuffix(w.host.URL, ".git") + "/pull/1"
	p.Open(w.ui("alice"))
	p.Await("#reasons a", url)
	w.assertSaysOfSite(p, 0, "needs no approver; wave 1; waits for pull request "+url+", which awaits review and merge")
	p.Screenshot("pull-request")
	w.merge(1, v1alpha1.MergeBySquash)
	w.assertSays(w.awaitPull(2, "success").Title, "wave 2 of 3: add 1 folder")

	// A freeze keeps the pull request, and only takes its green away.
	now := time.Now().UTC()
	w.patch(w.repo("fleet"), `{"spec":{"freezes":[{"start":%q,"end":%q}]}}`,
		now.Add(-time.Hour).Format(time.RFC3339), now.Add(time.Hour).Format(time.RFC3339))
	w.awaitPull(2, "pending")
	w.must(w.host.Merge(2, v1alpha1.MergeByCommit))
	await(w.world, w.child(1), v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.History[0].OutOfTurn })
	w.patch(w.repo("fleet"), `{"spec":{"freezes":null}}`)
	await(w.world, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return strings.Contains(s.Status.Ready().Message, "upf-site-00001 went out of turn")
	})
	w.assertPulls(2)
	w.run("alice", "history set/upf", true, "(merged out of turn)")
	p.Type("/" + w.child(1).Name + kb.Enter)
	p.Click("#site button", "History")
	p.Await("#site", "merged out of turn")

	w.run("alice", "approve set/upf --yes", true, "was merged out of turn")
	w.merge(3, v1alpha1.MergeBySquash)
	w.awaitPublished(3)
}

func TestStopClosesThePullRequest(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitLab, 0)
	w.createSites(2)
	w.applyRollout("v1", "{waves: [{count: 1}]}", checked)
	w.merge(1, v1alpha1.MergeByCommit)
	await(w.world, w.child(0), v1alpha1.PublishedReason, nil)
	w.assertPulls(1)
	w.report(0, "well")
	w.awaitPull(2, "success")
	w.report(0, "ill")
	w.awaitWithdrawn(2, "its rollout has stopped")
}

func TestLostRepliesGiveOnePullRequestAndOneMerge(t *testing.T) {
	t.Parallel()
	for _, provider := range []v1alpha1.Provider{v1alpha1.GitHub, v1alpha1.GitLab} {
		w := newHosted(t, provider, 0)
		w.patch(w.repo("fleet"), `{"spec":{"pullRequest":{"autoMerge":true}}}`)
		var seen sync.Map
		loseFirst := func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, again := seen.LoadOrStore(r.Method+r.URL.Path, true); again || r.Method == http.MethodGet {
				next.ServeHTTP(rw, r)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), r)
			rw.WriteHeader(http.StatusBadGateway)
		}
		w.host.Intercept(loseFirst)
		w.fleet.Intercept(loseFirst)
		w.createSet(2)
		w.awaitPublished(2)
		w.awaitOnlyMain()
		w.assertPulls(1)
		if h := await(w.world, w.child(0), v1alpha1.PublishedReason, nil); h.Status.History[0].OutOfTurn {
			t.Errorf("at %s, Sluice's own merge counts as out of turn", provider)
		}
	}
}

func TestPullRequestOutlivesTheStoreAndTheStatus(t *testing.T) {
	w := newHosted(t, v1alpha1.GitHub, 1)
	w.createSet(2)
	plan := w.awaitPlan(2, 2)
	w.vote("alice", w.set(), plan)
	w.awaitPull(1, "success")
	loseAll := func() {
		w.must(os.RemoveAll(storeDir()))
		repo := awaitStatus(w.world, w.repo("fleet"), "exist", func(*v1alpha1.Repository) bool { return true })
		repo.Status.PullRequests = nil
		w.must(suite.cluster.Client.Status().Update(w.ctx, repo))
	}
	restartManager(t, loseAll)
	await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, func(r *v1alpha1.Repository) bool {
		return len(r.Status.PullRequests) == 1 && r.Status.PullRequests[0].Check == v1alpha1.CheckSuccess
	})
	w.assertPulls(1)

	w.host.Edit(1, func(pr *forgeserver.PullRequest) { pr.Open = false })
	w.awaitOnlyMain()
	restartManager(t, func() { w.must(os.RemoveAll(storeDir())) })
	w.reconcile(w.child(0), w.child(1))
	w.awaitPolls(w.fleet, 6)
	w.assertPulls(1)
	w.run("eve", "reconcile repository/fleet", true, "")
	w.awaitPull(2, "success")

	// No manager is there to take the green away.
	restartManager(t, func() {
		veto := w.vote("bob", w.set(), plan, reject)
		w.host.Now = func() time.Time { return veto.CreationTimestamp.Add(time.Second) }
		w.must(w.host.Merge(2, v1alpha1.MergeBySquash))
	})
	if h := await(w.world, w.child(0), v1alpha1.PublishedReason, nil); !h.Status.History[0].OutOfTurn {
		t.Error("a merge after a Reject counts as in turn")
	}
}

func TestBlueprintIsTaggedAfterItsMerge(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitHub, 0)
	h := w.applyHydration("dns", "upf", "v1", "catalog/upf", "asBlueprint: {}")
	w.awaitPull(1, "success")
	if tags := w.git("tag"); tags != "" {
		t.Errorf("before the merge there are the tags %s", tags)
	}
	w.merge(1, v1alpha1.MergeBySquash)
	awaitTags := func(want string) {
		w.eventually("the tags "+want, func() error {
			if got := w.git("tag", "--points-at", "main"); got != want {
				return fmt.Errorf("main has %q", got)
			}
			return nil
		})
	}
	awaitTags("catalog/upf/v1")
	w.patch(h, `{"spec":{"asBlueprint":{"deleteVersions":["v1"]}}}`)
	h = await(w.world, h, v1alpha1.AwaitingApprovalReason, needsAllowDeletions)
	w.vote("alice", h, h.Status.Draft.Digest, allowDeletions)
	awaitTags("")
	await(w.world, h, v1alpha1.PublishedReason, nil)
	w.assertPulls(1)
}

func TestGoingBackToPushesClosesThePullRequests(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitLab, 0)
	w.createSet(1)
	pr := w.awaitPull(1, "success")
	w.patch(w.repo("fleet"), `{"spec":{"pullRequest":null}}`)
	w.awaitPublished(1)
	w.awaitOnlyMain()
	if w.host.PullRequests()[0].Open || w.host.Check(pr.Head) == "success" {
		t.Error("the pull request can still be merged")
	}
}

func TestCheckFindsWhatWouldStopTheFirstRollout(t *testing.T) {
	t.Parallel()
	w := newHosted(t, v1alpha1.GitLab, 1)
	says := func(patch, verdict, words string) {
		t.Helper()
		w.patch(w.repo("fleet"), `{"spec":%s}`, patch)
		await(w.world, w.repo("fleet"), v1alpha1.SyncedReason, nil)
		var out strings.Builder
		cmd := w.command("alice", "check")
		cmd.SetOut(&out)
		err := cmd.ExecuteContext(w.ctx)
		isLine := func(line string) bool {
			return strings.HasPrefix(line, verdict) && strings.Contains(line, "Rights of Repository") && strings.Contains(line, words)
		}
		if !slices.ContainsFunc(strings.Split(out.String(), "\n"), isLine) || (err != nil) != (verdict == "broken") {
			t.Errorf("with %s it says\n%s%v", patch, &out, err)
		}
	}
	says(`{}`, "warning", "does not require the status sluice/release")
	w.host.Protect(forgeserver.Rules{NoPushes: true, Check: true})
	says(`{}`, "ok", "may open pull requests")
	says(`{"git":{"branch":"absent"}}`, "broken", "the branch absent does not exist")
	says(`{"git":{"branch":"main"},"pullRequest":{"provider":"GitHub"}}`, "broken", "cannot use the API of GitHub")
	says(`{"pullRequest":null}`, "broken", "the branch main is protected")
	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("service") == "git-receive-pack" {
			rw.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(rw, r)
	})
	says(`{}`, "broken", "it may not push")
}
