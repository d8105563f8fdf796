package controllers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

// assertLacks checks that what a selector shows has none of the words.
func assertLacks(t *testing.T, p *browser.Page, selector string, words ...string) {
	t.Helper()
	text := p.Text(selector)
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%s has %q: %s", selector, word, text)
		}
	}
}

// awaitButton waits until a button can be pressed, or cannot.
func (w *world) awaitButton(p *browser.Page, selector string, enabled bool) {
	w.t.Helper()
	w.eventually(fmt.Sprintf("%s to be enabled: %t", selector, enabled), func() error {
		got := browser.Eval[string](p, fmt.Sprintf(`String(document.querySelector(%q)?.disabled)`, selector))
		if got != fmt.Sprint(!enabled) {
			return fmt.Errorf("disabled is %s", got)
		}
		return nil
	})
}

// assertSaysOfSite checks that the page and the commands give one site the same verdict.
func (w *world) assertSaysOfSite(p *browser.Page, site int, verdict string) {
	w.t.Helper()
	name := w.child(site).Name
	p.Await("#map", "region-00")
	p.Type("/" + name + kb.Enter)
	p.Await("#site dl", verdict[1:]) // The page begins it with a capital.
	if !strings.HasPrefix(verdict, "awaits") {
		assertLacks(w.t, p, "#site", "awaits approval", "Awaiting approval")
	}
	p.Type(kb.Escape)
	p.Click("#matches button", "Clear")
	for _, args := range []string{"status", "status set/upf", "status hydration/" + name, "diff set/upf", "diff hydration/" + name} {
		w.sluice("alice", "", args, true, verdict)
	}
}

func TestLaterWaveSaysWhoApprovedItAndWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.createSites(4)
	w.applyRollout("v1", "{waves: [{count: 1}, {count: 1}, {count: 1}], soak: 1h}", "")
	w.awaitPlan(4, 4)
	p.Open(w.ui("alice"))
	w.assertSaysOfSite(p, 3, "awaits approval: 0 of 1 approver; wave 4")

	w.sluice("alice", "", "approve set/upf --yes", true, ": upf v1 for 4 sites; ")
	set := await(w, w.set(), v1alpha1.ScheduledReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Rollout != nil && s.Status.Rollout.Until != nil
	})
	p.Await("#reasons", "Approved by alice; wave 4; waits for wave 1 to soak until ", set.Status.Rollout.Until.Local().Format("15:04"))
	w.assertSaysOfSite(p, 3, "approved by alice; wave 4; waits for wave 1 to soak until ")
	p.Screenshot("waves")

	w.sluice("bob", "", "reject hydration/upf-site-00003 --yes -m leaks", true, "Rejected as bob")
	w.assertSaysOfSite(p, 3, "rejected by bob: leaks; wave 4")
	w.sluice("alice", "no\n", "approve hydration/upf-site-00003", true, "rejected by bob: leaks")
	w.sluice("alice", "", "approve hydration/upf-site-00003", true, "a person counts once. `sluice withdraw set/upf ")
	w.sluice("alice", "", "status set/upf", true, "rejected by bob, whose Reject vetoes 1 waiting draft")
}

func TestApprovedSiteSaysThatItWaitsForAWindowOrAPush(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.createSites(1)
	opens := time.Now().Add(12 * time.Hour).UTC()
	w.applyRollout("v1", fmt.Sprintf(`{windows: [{schedule: "0 %d * * *", duration: 1h}]}`, opens.Hour()), "")
	w.vote("alice", w.set(), w.awaitPlan(1, 1))
	p.Open(w.ui("alice"))
	p.Await("#reasons", opens.Truncate(time.Hour).Local().Format("15:04"))
	w.assertSaysOfSite(p, 0, "approved by alice; wave 1; waits for a maintenance window until ")

	w.fleet.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "git-receive-pack") {
			http.Error(rw, "the branch is protected", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(rw, r)
	})
	w.applyRollout("v1", "", "")
	await(w, w.set(), v1alpha1.AwaitingApprovalReason, nil)
	p.Await("#reasons", "alice's approval does not count, since the terms have been loosened")
	w.sluice("alice", "", "approve set/upf --yes", true, "Approved as alice")
	await(w, w.repo("fleet"), v1alpha1.PushFailedReason, nil)
	w.assertSaysOfSite(p, 0, `approved by alice; waits for the push by Repository "fleet", which reports: `)
}

func TestSiteThatIsFixedDuringASoakAloneAwaitsApproval(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.createSites(6)
	// Without this label, its folder's expression fails.
	w.patch(w.site(5), `{"metadata":{"labels":{"region":null}}}`)
	w.applyRollout("v1", "{waves: [{count: 2}], soak: 1h}", "")
	p.Open(w.ui("alice"))
	p.Await("#progress", "5 Awaiting approval", "1 Failed")
	p.Type("/site-00005" + kb.Enter)
	p.Await("#site", "region", "no Hydration yet")
	p.Type(kb.Escape)
	p.Click("#changes button", "Approve")
	p.Await("#confirm", "Approve 5 sites")
	decideInPage(p, "all", "Approved as alice: upf v1 for 5 sites")
	p.Await("#progress", "2 In Git", "3 Approved", "1 Failed")

	w.patch(w.site(5), `{"metadata":{"labels":{"region":"region-05"}}}`)
	p.Await("#progress", "2 In Git", "3 Approved", "1 Awaiting approval")
	p.Click("#changes button", "Show the new plan")
	p.Await("#changes", "in 4 sites")
	p.Click("#changes button", "Approve")
	p.Await("#confirm", "Approve 1 site")
	decideInPage(p, "the last", "Approved as alice: upf v1 for 1 site;")
	p.Await("#progress", "4 Approved")
}

func TestSiteWhoseTargetFailsIsNotCalledPublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.createSet(2)
	w.awaitPublished(2)
	w.patch(w.site(1), `{"metadata":{"labels":{"region":null}}}`)
	awaitStatus(w, w.set(), "have a failed target", func(s *v1alpha1.PackageVariantSet) bool { return s.Status.FailedTargets != "" })
	w.reconcile(w.set())
	w.sluice("alice", "", "status hydration/"+w.child(1).Name, true, "Status:     Failed: its set cannot bring it up to date")
	w.sluice("alice", "", "diff set/upf --site site-00001", true, "This site fails: ")
}

func TestRejectedSitesStayRejectedWhenOneChanges(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.createSet(4)
	w.vote("bob", w.set(), w.awaitPlan(4, 4), reject)
	p.Open(w.ui("alice"))
	p.Await("#progress", "4 Rejected")
	p.Await("#headline .tag", "Rejected")
	assertLacks(t, p, "body", "Awaiting approval", "is awaited", "Withdraw")
	w.awaitButton(p, "#changes .approve", false)
	w.sluice("alice", "", "status set/upf", true, "Status:     Rejected")

	w.patch(w.site(2), `{"data":{"size":"small"}}`)
	p.Await("#progress", "3 Rejected", "1 Awaiting approval")
	w.assertSaysOfSite(p, 2, "awaits approval: 0 of 1 approver, and it takes an approval made after bob's Reject")
	p.Click("#changes button", "Show the new plan")
	p.Click("#changes button", "Approve")
	p.Await("#decide", "Approve 1 site", "3 sites rejected by bob")
	decideInPage(p, "only this", "upf v1 for 1 site")
	p.Await("#progress", "3 Rejected", "1 In Git")
}

func TestDecisionOnARemovalSaysWhatItChanged(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.createSet(4)
	w.vote("alice", w.set(), w.awaitPlan(4, 4))
	w.awaitPublished(4)
	w.delete(w.site(3))
	w.patch(w.site(2), `{"data":{"size":"small"}}`)
	await(w, w.set(), v1alpha1.AwaitingApprovalReason, func(s *v1alpha1.PackageVariantSet) bool {
		return s.Status.Plan != nil && s.Status.Counts.AwaitingApproval == 2
	})
	p.Open(w.ui("alice"))
	p.Await("#changes", "in 2 sites")
	p.Click("#changes button", "Approve")
	p.Await("#confirm", "Approve 1 site")
	p.Click("#deletions-field", "Allow the deletions of 1 site")
	p.Await("#confirm", "Approve 2 sites")
	p.Click("#cancel", "")

	// The panel stays open while its site goes, and another site goes on waiting.
	p.Click("#changes button", "upf-site-00003")
	p.Await("#site .diff", "-kind: Deployment")
	w.sluice("alice", "", "approve hydration/upf-site-00003 --yes --allow-deletions", true, "the removal of upf v1 from 1 site")
	p.Await("#site", "This site has been removed")
	assertLacks(t, p, "#site", "Try again", "no Hydration")
	p.Type(kb.Escape)
	p.Await("#changes", "in 1 site")
	assertLacks(t, p, "#changes", "upf-site-00003")

	p.Click("#changes button", "Show the new plan")
	p.Click("#changes button", "Approve")
	decideInPage(p, "smaller", "upf v1 for 1 site")
	w.awaitPublished(3)
	// Until the page has seen this plan end, it would keep it on the screen in place of the next.
	p.Await("#changes", "No change is waiting")
	w.delete(w.site(2))
	p.Await("#changes", "deletes", "upf-site-00002")
	p.Click("#changes button", "Approve")
	p.Click("#deletions-field", "Allow the deletions of 1 site")
	p.Click("#confirm", "Approve 1 site")
	p.Await("#decisions", "Git holds the removal of upf v1 from 1 site")
	p.Await("#changes", "No change is waiting")
	assertLacks(t, p, "body", "of 3 drafts")
}

func TestStoppedWaveSaysWhatGitHolds(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newFleet(t, 1)
	w.applyRollout("v2", "{waves: [{count: 2}]}", checked)
	w.vote("alice", w.set(), w.awaitDrafts(3))
	w.failCanary()
	p.Open(w.ui("alice"))
	p.Await("#reasons", "Approved by alice; wave 2; waits for a fix, since the rollout has stopped in wave 1")

	// The rollback is drafted, and Git holds the bad version until it is approved.
	w.sluice("eve", "", "rollback set/upf", true, "")
	p.Await("#reasons", "Awaits approval")
	p.Await("#waves .wave[aria-current]", "2 of 2 in Git at v2; 2 newer drafts not in Git")
	p.Screenshot("stopped")
	w.sluice("alice", "", "approve set/upf --yes", true, "the rollback to upf v1 at 2 sites")
	w.assertUpgraded("")
	w.report(0, "well")
	w.report(1, "well")
	p.Await("#headline .tag", "Pinned")
	p.Await("#headline", "2 of them pinned to v1")
	w.sluice("alice", "", "status set/upf", true, "Status:     Pinned")
}

func TestAPersonVotesOnceAndWithdrawsOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	alice, bob := browser.Start(t), browser.Start(t)
	w := newWorld(t, 2)
	w.createSet(2)
	plan := w.awaitPlan(2, 2)
	alice.Open(w.ui("alice"))
	bob.Open(w.ui("bob"))
	alice.Click("#changes button", "Approve")
	decideInPage(alice, "first", "1 of 2 approvers")
	alice.Await("#reasons", "Awaits approval: 1 of 2 approvers; approved by alice")
	w.awaitButton(alice, "#changes .approve", false)
	w.sluice("alice", "", "approve set/upf --yes -m again", true, "You have approved that already")

	// With kubectl she can still make a second Approval.
	second := w.vote("alice", w.set(), plan, func(s *v1alpha1.ApprovalSpec) { s.Comment = "second" })
	alice.Await("#decisions", "first", "second", "Withdraw")
	if rows := browser.Eval[int](alice, `document.querySelectorAll("#decisions li").length`); rows != 1 {
		t.Errorf("alice has %d rows", rows)
	}
	alice.Screenshot("quorum")
	bob.Await("#decisions", "alice", "second")
	w.awaitButton(bob, "#changes .approve", true)
	assertLacks(t, bob, "body", "Withdraw", "approval/", second.Name, w.approvalWith("first").Name)
	w.sluice("bob", "", "withdraw set/upf --yes", false, "only alice can withdraw theirs")
	refusal := browser.Eval[string](bob,
		fmt.Sprintf(`import("./api.js").then(api => api.call("withdrawals", [%q])).catch(String)`, second.Name))
	w.assertSays(refusal, "only alice can withdraw")

	alice.Click("#decisions button", "Withdraw")
	alice.Click("#withdraw .danger", "Withdraw")
	alice.Await("#outcome", "Your approval is withdrawn")
	alice.Type(kb.Enter)
	bob.Await("#reasons", "0 of 2 approvers")

	w.sluice("alice", "", "approve set/upf --yes", true, "Approved as alice")
	w.sluice("alice", "", "reject hydration/upf-site-00001 --yes", true, "Rejected as alice")
	w.sluice("bob", "", "approve set/upf --yes", true, "upf v1 for 1 site")
	w.awaitPlan(1, 2)
	w.sluice("alice", "", "withdraw set/upf --yes", false, "--only")
	w.sluice("alice", "", "withdraw set/upf --only veto", false, "neither approve nor reject")
	w.sluice("alice", "no\n", "withdraw set/upf --only reject", false, "go at once")
	w.sluice("alice", "y\n", "withdraw set/upf --only reject", true, "Your veto is withdrawn")
	w.awaitPublished(2)
}
