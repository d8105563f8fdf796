package controllers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

// faultyAPI returns a flag that has a command reach the API server as alice, by way of fault.
func (w *world) faultyAPI(fault func(http.ResponseWriter, *http.Request, http.Handler)) string {
	w.t.Helper()
	cfg, err := suite.cluster.User("alice")
	w.must(err)
	target, err := url.Parse(cfg.Host)
	w.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval = -1
	proxy.ErrorHandler = func(rw http.ResponseWriter, _ *http.Request, _ error) { rw.WriteHeader(http.StatusBadGateway) }
	proxy.Transport, err = rest.TransportFor(cfg)
	w.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { fault(rw, r, proxy) }))
	w.t.Cleanup(server.Close)
	return "--server=" + server.URL
}

func createsAnApproval(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/approvals")
}

func (w *world) assertApprovals(want int) {
	w.t.Helper()
	var all v1alpha1.ApprovalList
	w.must(suite.cluster.Client.List(w.ctx, &all, client.InNamespace(w.ns)))
	if len(all.Items) != want {
		w.t.Fatalf("got the Approvals %+v, want %d", all.Items, want)
	}
}

func TestStoppedManagerIsNoticedAndSoIsItsReturn(t *testing.T) {
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.createSet(2)
	w.vote("alice", w.set(), w.awaitPlan(2, 2))
	w.awaitPublished(2)
	address := w.ui("alice")
	p.Open(address)
	p.Await("#changes", "No change is waiting")
	assertStale := func() {
		p.Await("#trouble", "States may be old", "Cannot reach the manager")
		p.Await("#live", "Not live")
		p.Await("#changes", "Whether a change waits is not known")
	}
	restartManager(t, func() {
		w.patch(w.site(1), `{"data":{"size":"large"}}`)
		assertStale()
		p.Open(address)
		assertStale()
		p.Screenshot("stale")
		w.sluice("alice", "", "status", true, "States may be old: cannot reach the manager")
		w.sluice("alice", "", "status set/upf -o json", true, `"States may be old: `)
		for _, args := range []string{"status set/upf --watch", "approve set/upf --yes", "diff hydration/upf-site-00000"} {
			var out strings.Builder
			cmd := w.command("alice", args)
			cmd.SetOut(&out)
			cmd.SetErr(&out)
			w.must(cmd.ExecuteContext(w.ctx))
			w.assertSays(out.String(), "States may be old")
		}
		p.Type("/site-00000" + kb.Enter)
		p.Await("#site", "The files could not be read")
		assertLacks(t, p, "#site", "There are no files")
	})
	p.Await("#site .code", "kind:")
	p.Type(kb.Escape)
	p.Await("#changes", "in 1 site")
	assertLacks(t, p, "body", "Not live", "may be old")
}

func TestHungAPIServerIsNoticed(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 1)
	w.createSet(1)
	var hung atomic.Bool
	server := w.faultyAPI(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if hung.Load() {
			<-r.Context().Done()
			return
		}
		next.ServeHTTP(rw, r)
	})
	p.Open(w.ui("alice", server))
	p.Await("#progress", "1 Awaiting approval")
	hung.Store(true)
	p.Await("#trouble", "States may be old", "The API server does not answer")
	hung.Store(false)
	p.Await("#live.healthy", "Live")
}

func TestCancelWithdrawsADecisionThatIsOnItsWay(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 2)
	w.createSet(2)
	arrive := make(chan struct{})
	p.Open(w.ui("alice", w.faultyAPI(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if createsAnApproval(r) {
			select {
			case <-arrive:
			case <-w.ctx.Done():
			}
		}
		next.ServeHTTP(rw, r)
	})))
	p.Click("#changes button", "Approve")
	p.Click("#confirm", "Approve 2 sites")
	p.Await("#decide-progress", "Sending your decision")
	p.Screenshot("sending")
	p.Click("#cancel", "")
	p.Await("#outcome", "on its way already")
	p.Type(kb.Enter)

	// A veto can be asked for meanwhile.
	p.Click("#changes button", "Reject")
	w.awaitButton(p, "#confirm", true)
	p.Click("#cancel", "")

	close(arrive)
	p.Await("#outcome", "had been recorded before you cancelled", "Your approval is withdrawn")
	w.assertApprovals(0)
}

func TestLostReplyIsLookedInto(t *testing.T) {
	t.Parallel()
	p := browser.Start(t)
	w := newWorld(t, 2)
	w.createSet(1)
	var arrives atomic.Bool
	server := w.faultyAPI(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if !createsAnApproval(r) {
			next.ServeHTTP(rw, r)
			return
		}
		if arrives.Load() {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	})
	p.Open(w.ui("alice", server))
	p.Click("#changes button", "Approve")
	p.Click("#confirm", "Approve 1 site")
	p.Await("#decide-error", "Nothing was recorded")
	w.assertApprovals(0)

	// Now the reply is lost twice: on the way from the API server, and on the way to the page.
	arrives.Store(true)
	browser.Eval[bool](p, fmt.Sprintf(`{
		const send = fetch;
		window.fetch = (path, init) => send(path, init).then(reply => path === %q ? Promise.reject(new TypeError("lost")) : reply);
		true }`, "api/decisions"))
	p.Click("#confirm", "Approve 1 site")
	p.Await("#outcome", "Approved as alice: upf v1 for 1 site")
	w.assertApprovals(1)
	w.sluice("alice", "", "reject set/upf --yes "+server, true, "Rejected as alice")
}
