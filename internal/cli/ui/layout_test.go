package ui

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

func TestSiteHasAnAddressAndBackClosesIt(t *testing.T) {
	server, _, _ := serve(t, &synthetic{sites: 3, after: "upf:1.1.0"})
	p := browser.Start(t)
	back := func() {
		t.Helper()
		browser.Eval[bool](p, `new Promise(done => { addEventListener("popstate", () => done(true)); history.back() })`)
		if got := p.Text("#site") + browser.Eval[string](p, "location.search"); strings.Contains(got, "site") {
			t.Errorf("Back leaves %q", got)
		}
		p.Await("#map", "region-01")
	}
	p.Open(server.URL())
	p.Await("#map", "region-01")
	p.Type("/00001" + kb.Enter)
	p.Await("#site", siteName(1))
	if got, want := browser.Eval[string](p, "location.search"), "?set=upf&site="+siteName(1); got != want {
		t.Errorf("the address ends in %q, want %q", got, want)
	}
	p.Do(chromedp.Reload())
	p.Await("#site", siteName(1), "Awaiting approval")
	back()

	p.Open(strings.Replace(server.URL(), "#", "?site="+siteName(2)+"#", 1))
	p.Await("#site", siteName(2), "Awaiting approval")
	back()
	p.Open(strings.Replace(server.URL(), "#", "?site=nowhere#", 1))
	p.Await("#site", "There is no such site")
}

func TestSearchFindsAFolderAndAFailedTarget(t *testing.T) {
	server, _, _ := serve(t, &synthetic{sites: 3, failed: []fleet.FailedTarget{{Target: "Store-7", Message: "no label region"}}})
	p := browser.Start(t)
	p.Open(server.URL())
	p.Await("#progress", "1 Failed")
	p.Type("/clusters/2/upf")
	p.Await("#matches", "1 site", siteName(2))
	p.Click("#matches button", "Clear")
	p.Type("/store-7" + kb.Enter)
	p.Await("#site", "Store-7", "No label region")
}

func TestPageFitsAPhone(t *testing.T) {
	server, model, _ := serve(t, &synthetic{sites: 3, after: "upf:1.1.0"})
	long := newSet(v1alpha1.SetCounts{})
	long.Name = strings.Repeat("a-long-name-", 10) + "set"
	model.Put(long)
	p := browser.Start(t)
	p.Do(chromedp.EmulateViewport(375, 720))
	p.Open(server.URL())
	p.Await("#changes", "in 3 sites")
	p.Screenshot("phone")
	for name, holds := range map[string]string{
		"the page fits": `document.documentElement.scrollWidth <= innerWidth`,
		"all tabs show": `document.querySelector("#sets button:last-child").getBoundingClientRect().right <= innerWidth`,
		"the hint fits": `{
			const search = document.querySelector("#search");
			search.value = search.placeholder;
			const fits = search.scrollWidth <= search.clientWidth;
			search.value = "";
			fits }`,
	} {
		if !browser.Eval[bool](p, holds) {
			t.Errorf("it is not so that %s", name)
		}
	}
	p.Type("/00001" + kb.Enter)
	p.Click("#site button", "History")
	p.Await("#site table", "alice", "CHG-1: the new image")
	p.Screenshot("phone-history")
	if !browser.Eval[bool](p, `[...document.querySelectorAll("#site th")].every(th => {
		const range = document.createRange();
		range.selectNodeContents(th);
		return range.getClientRects().length === 1 })`) {
		t.Error("a heading breaks inside its word")
	}
}

func TestHiddenMapThrowsNothing(t *testing.T) {
	server, _, _ := serve(t, &synthetic{sites: 3})
	p := browser.Start(t)
	p.Open(strings.Replace(server.URL(), "#", "?set=gone#", 1))
	p.Await("#empty", "There is no set gone")
	p.Click("#sets button", "upf")
	p.Await("#map", "region-01")
	if errors := p.Errors(); len(errors) > 0 {
		t.Errorf("the console has %q", errors)
	}
}
