package ui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

const firstMark = `document.querySelector("canvas").getContext("2d").getImageData(2, 2, 1, 1).data.join()`

func TestPageKeepsUpWithTenThousandSites(t *testing.T) {
	const sites, batch = 10_000, 1000
	server, model, _ := serve(t, &synthetic{sites: sites, after: "upf:1.1.0", waves: []int{10, 500, 2500, 6990}})
	p := browser.Start(t)
	p.Open(server.URL())
	p.Await("#progress", "10,000 Awaiting approval")
	p.Await("#changes", "Changes in 10,000 sites")
	p.Await("#waves", "Wave 4", "0 of 6,990 in Git")
	p.Await("#map", "region-19 500")
	before := browser.Eval[string](p, firstMark)

	p.Screenshot("10000")
	update := p.Work(func() {
		for done := batch; done <= sites; done += batch {
			for i := done - batch; i < done; i++ {
				model.Put(site(i, v1alpha1.PublishedReason, v1alpha1.HealthHealthy))
			}
			p.Await("#progress", fmt.Sprintf("%d,000 Healthy", done/1000))
		}
	}) / (sites / batch)
	const presses = 20
	p.Type("m")
	p.Await("#tip", "upf-site-00000")
	move := p.Work(func() { p.Type(strings.Repeat(kb.ArrowRight, presses)) }) / presses
	elements := browser.Eval[int](p, `document.querySelectorAll("*").length`)
	t.Logf("%v for an update of %d sites, %v for a key, and %d elements", update, batch, move, elements)
	if update > 150*time.Millisecond || move > 16*time.Millisecond || elements > 1000 {
		t.Error("the page is too heavy")
	}
	if after := browser.Eval[string](p, firstMark); after == before {
		t.Errorf("the first site still has the colour %s", after)
	}

	p.Type(kb.PageDown + kb.ArrowRight)
	p.Await("#tip", "upf-site-00021", "Healthy, wave 2")
	p.Type(kb.Enter)
	p.Await("#site", "upf-site-00021", "Cannot reach the manager")
	p.Type(kb.Escape + "/region=region-07 site-099")
	p.Await("#matches", "5 sites", "upf-site-09907")
	p.Click("#matches button", "Clear")
	p.Do(chromedp.Focus(chromedp.ID("label")))
	p.Type(kb.ArrowUp)
	p.Await("#map", "9,941 other values")
	if errors := p.Errors(); len(errors) > 0 {
		t.Errorf("the console has %q", errors)
	}
}

func TestPageShowsTextAsTextAndOnlyToItsOwner(t *testing.T) {
	const markup = `<img src=x onerror="document.title='run'">`
	cluster := &synthetic{sites: 3, after: markup + "\u202e", warnings: []string{"Warning for a: " + markup}}
	server, model, stop := serve(t, cluster)
	odd := waiting(0)
	odd.Annotations["sluice.dev/site"] = fmt.Sprintf(`{"labels":{"region":%q,"__proto__":"x"}}`, markup)
	model.Put(odd)
	address, _, _ := strings.Cut(server.URL(), "#")
	p := browser.Start(t)
	p.Prefer("light")
	p.Open(server.URL())
	p.Await("#changes", markup+`\u{202e}`, "Warning for a: "+markup)
	p.Await("#map", markup)
	if browser.Eval[bool](p, `!!document.querySelector("main img") || location.hash != "" || document.cookie != ""`) ||
		len(p.Errors()) > 0 {
		t.Errorf("text became markup, or the token shows; the console has %q", p.Errors())
	}

	const background = `getComputedStyle(document.body).backgroundColor`
	light := browser.Eval[string](p, background)
	p.Prefer("dark")
	dark := browser.Eval[string](p, background)
	p.Click("#theme", "")
	if back := browser.Eval[string](p, background); dark == light || back != light {
		t.Errorf("the background went from %s to %s and %s", light, dark, back)
	}

	// Not even the token lets a page of another port in.
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter,
		_ *http.Request) {
		fmt.Fprint(w, "<!doctype html><body>")
	}))
	defer neighbour.Close()
	p.Open(neighbour.URL)
	got := browser.Eval[string](p, fmt.Sprintf(`(async () => {
		const body = JSON.stringify({subject: {kind: "PackageVariantSet", name: "upf"}, digest: %[3]q, decision: "Approve"});
		const tries = ["cors", "no-cors"].map(mode =>
			fetch(%[1]q + "api/decisions", {method: "POST", mode, body, headers: {Authorization: "Bearer " + %[2]q}})
				.then(r => r.ok, () => false));
		return [...await Promise.all(tries), sessionStorage.length].join() })()`, address, server.token, plan))
	if got != "false,false,0" || len(cluster.decided()) > 0 {
		t.Errorf("the other page got %s, and decided %+v", got, cluster.decided())
	}

	p.Open(address + "#token=wrong")
	p.Await("#trouble", "Open the whole address")
	if text := p.Text("body"); strings.Contains(text, "upf") {
		t.Errorf("a wrong token shows %s", text)
	}
	p.Open(server.URL())
	p.Await("#live", "Live")
	stop()
	p.Await("body", "Not live", "States may be old")
}

func TestPageDecidesOnWhatIsLeft(t *testing.T) {
	server, model, _ := serve(t, &synthetic{sites: 3, after: "upf:1.1.0"})
	p := browser.Start(t)
	p.Open(server.URL())
	p.Await("#changes", "Changes in 3 sites")
	p.Type("/REGION-01")
	p.Await("#matches", "1 site", siteName(1))

	model.Put(site(0, v1alpha1.PublishedReason, ""))
	p.Await("#progress", "1 In Git", "2 Awaiting approval")
	p.Click("#changes button", "Approve")
	p.Await("#decide", "Approve 2 sites")
	p.Click("#cancel", "")

	replan := func(counts v1alpha1.SetCounts, failures ...v1alpha1.Failure) {
		set := newSet(counts)
		set.Status.Plan.Digest, set.Status.Failures = "sha256:other", failures
		model.Put(set)
	}
	replan(v1alpha1.SetCounts{AwaitingApproval: 2})
	p.Await("#changes", "The plan has changed")
	p.Click("#changes button", "Reject")
	p.Click("#confirm", "Reject at most 2 sites")
	p.Await("#outcome", "does not hold the new ones")
	p.Type(kb.Enter)

	replan(v1alpha1.SetCounts{}, v1alpha1.Failure{Reason: "RenderFailed", Count: 2, Targets: []string{"site-00002", "unborn"}})
	p.Await("#changes:focus", "No change is waiting", "unborn")
	p.Click("#changes button", siteName(2))
	p.Await("#site", siteName(2))
}
