package controllers_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

// ui runs sluice ui as a user until the test ends, and returns what it says to open.
func (w *world) ui(user string, flags ...string) string {
	w.t.Helper()
	printed, out := io.Pipe()
	cmd := w.command(user, "ui "+strings.Join(flags, " "))
	cmd.SetOut(out)
	var running sync.WaitGroup
	running.Go(func() { out.CloseWithError(cmd.ExecuteContext(w.ctx)) })
	w.t.Cleanup(running.Wait)
	lines := bufio.NewScanner(printed)
	for lines.Scan() {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "http://") {
			return line
		}
	}
	w.t.Fatalf("sluice ui printed no address: %v", lines.Err())
	return ""
}

// approvalWith returns the Approval that has this comment.
func (w *world) approvalWith(comment string) *v1alpha1.Approval {
	w.t.Helper()
	var approvals v1alpha1.ApprovalList
	w.must(suite.cluster.Client.List(w.ctx, &approvals, client.InNamespace(w.ns)))
	for i, a := range approvals.Items {
		if a.Spec.Comment == comment {
			return &approvals.Items[i]
		}
	}
	w.t.Fatalf("no Approval has the comment %q: %+v", comment, approvals.Items)
	return nil
}

// decideInPage answers the question that is open with the keyboard.
func decideInPage(p *browser.Page, comment, outcome string) {
	p.Type(comment + kb.Tab + kb.Tab + kb.Enter)
	p.Await("#outcome", outcome)
	p.Type(kb.Enter)
}

func TestWebViewDecidesOnWhatItShowed(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.patch(w.repo("fleet"), `{"spec":{"refusePlainSecrets":false}}`)
	const password, markup = "correct-horse", "<script>alert(1)</script>"
	w.release("upf", "v3", files("upf/more.yaml", configMap("note", markup)+
		fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: %s}\n", password)))
	p.Open(w.ui("alice"))
	p.Await("#empty", "has no set yet")

	w.createSites(4)
	w.applyRollout("v3", "{waves: [{count: 1}]}", "")
	shown := w.awaitPlan(4, 4)
	p.Await("#changes", "in 4 sites", blob.Short(shown, 12), "Deployment")
	p.Await("#map", "region-00", "region-03")
	p.Await("#waves", "0 of 1 in Git", "0 of 3 in Git")
	p.Screenshot("first")

	p.Type("/00002" + kb.Enter)
	p.Await("#site .diff", "+kind: Secret", markup)
	p.Screenshot("diff")
	p.Click("#site button", "Files")
	p.Click("#site button", "more.yaml")
	p.Await("#site .code", "password", markup)
	sent := browser.Eval[string](p,
		`import("./api.js").then(api => `+
			`Promise.all(["sites/upf-site-00002", "sets/upf/review"].map(path => api.call(path)))).then(JSON.stringify)`)
	if strings.Contains(sent, password) {
		t.Errorf("the page got a Secret's value: %s", sent)
	}

	// The site changes under the reader, who then approves the plan that they read.
	w.patch(w.site(2), `{"data":{"size":"small"}}`)
	p.Await("#site", "The site has changed")
	p.Type(kb.Escape)
	p.Await("#changes", "The plan has changed", blob.Short(shown, 12))
	p.Click("#changes button", "Approve")
	p.Await("#decide", shown, "no longer what was shown")
	p.Screenshot("question")
	decideInPage(p, "CHG-1", "Approved as alice")
	if a := w.approvalWith("CHG-1"); a.Spec.Digest != shown || a.Spec.Approver != "alice" || a.Spec.AllowDeletions {
		t.Errorf("got %+v", a.Spec)
	}
	current := w.awaitPlan(1, 4)
	p.Await("#progress", "3 In Git", "1 Awaiting approval")
	p.Await("#waves", "1 of 1 in Git", "2 of 3 in Git")

	p.Click("#changes button", "Show the new plan")
	p.Await("#changes", "in 1 site", blob.Short(current, 12))
	w.awaitButton(p, "#changes .reject", true)
	p.Type("r")
	decideInPage(p, "too small", "Rejected as alice")
	p.Await("#progress", "1 Rejected")
	p.Await("#decisions", "too small", "CHG-1")
	p.Screenshot("rejected")
	w.delete(w.approvalWith("too small"))

	p.Click("#changes button", "upf-site-00002")
	p.Await("#site header", "Awaiting approval", "Approve")
	w.awaitButton(p, "#site .approve", true)
	p.Type("a")
	decideInPage(p, "this one", "Approved as alice")
	w.awaitPublished(4)
	p.Click("#site button", "History")
	p.Await("#site table", w.git("rev-parse", "main")[:12], "v3", "alice")
	p.Screenshot("history")
	p.Type(kb.Escape)
	p.Await("#changes", "No change is waiting")

	// A removal cannot be approved without the box.
	w.delete(w.site(3))
	p.Await("#changes", "deletes", "upf-site-00003")
	p.Click("#changes button", "Approve")
	p.Await("#confirm:disabled", "Approve 0 sites")
	p.Click("#deletions-field", "Allow the deletions of 1 site")
	p.Screenshot("removal")
	p.Click("#confirm", "Approve 1 site")
	w.awaitPublished(3)
	if a := w.approvalWith(""); !a.Spec.AllowDeletions {
		t.Errorf("got %+v", a.Spec)
	}
	p.Await("#headline", "3 sites")
	p.Await("#changes", "No change is waiting")
}

func TestWebViewLetsAReaderOnlyLook(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.sluice("auditor", "", "ui", false, "sluice-viewer")
	w.must(suite.cluster.Client.Create(w.ctx, &rbacv1.RoleBinding{
		ObjectMeta: w.meta("auditor"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "sluice-viewer"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "auditor"}},
	}))
	w.createSet(1)
	w.applyHydration("lab", "upf", "v9", "lab/upf")
	digest := w.awaitPlan(1, 1)
	p.Open(w.ui("auditor"))
	p.Await("#changes", "in 1 site", "Deciding takes the role sluice-approver")
	refusal := browser.Eval[string](p, fmt.Sprintf(`import("./api.js").then(api =>
		api.call("decisions", {subject: {kind: "PackageVariantSet", name: "upf"}, digest: %q, decision: "Approve"})).catch(String)`,
		digest))
	if !strings.Contains(refusal, "forbidden") {
		t.Errorf("a reader's decision gave %q", refusal)
	}
	p.Click("#sets button", "Without a set")
	p.Await("#progress", "1 Failed")
	p.Type("m" + kb.Enter)
	p.Await("#site", "lab", "v9")
}
