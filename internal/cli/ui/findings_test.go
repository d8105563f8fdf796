package ui

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/testbed/browser"
)

func TestPageShowsHeldAndWaivedFindings(t *testing.T) {
	const markup, mistake = `<img src=x onerror="document.title='run'">`, "there is no such field"
	typo := func(i int) []v1alpha1.Finding {
		return []v1alpha1.Finding{{
			Check: v1alpha1.CheckUnknownField, Outcome: v1alpha1.OutcomeHeld, Object: "Deployment.apps " + siteName(i) + "/upf",
			Field: "spec.replica", Message: mistake, File: "upf.yaml:5",
		}}
	}
	server, model, _ := serve(t, &synthetic{sites: 3, after: "upf:1.1.0", findings: typo(1)})
	p := browser.Start(t)
	p.Open(server.URL())
	p.Await("#changes", "Changes in 3 sites")

	for i := range 2 {
		held := site(i, v1alpha1.InvalidOutputReason, "")
		held.Status.Findings, held.Status.Warnings = typo(i), []string{"a key is repeated"}
		model.Put(held)
	}
	waived := waiting(2)
	waived.Status.Findings = []v1alpha1.Finding{{
		Check: v1alpha1.CheckPolicy, Policy: "limits", Outcome: v1alpha1.OutcomeWaived,
		Object: "Pod upf", Message: "no limits", Waiver: markup,
	}}
	model.Put(waived)
	fail := func(counts v1alpha1.SetCounts) {
		set := newSet(counts)
		set.Status.Failures = []v1alpha1.Failure{
			{Reason: v1alpha1.InvalidOutputReason, Message: mistake, Count: 2, Targets: []string{"a", "b"}},
		}
		set.Status.Conditions[0].Message = "2 of 3 sites failed: a, b: " + mistake
		model.Put(set)
	}
	fail(v1alpha1.SetCounts{AwaitingApproval: 1, Failed: 2})
	p.Await("#headline", "2 of 3 sites failed")
	p.Await("#changes", "2 sites: held", "upf.yaml:5", "spec.replica", "1 site: waived", "Policy limits", markup)
	p.Screenshot("findings")
	if text := p.Text("main"); strings.Count(text, mistake) != 1 {
		t.Errorf("want the mistake once in %s", text)
	}

	// With no draft left there is no review, and the findings stay.
	fail(v1alpha1.SetCounts{Failed: 2})
	p.Await("#changes", "No change is waiting", "2 sites: held", "Warning for upf-site-00000, upf-site-00001: a key is repeated")
	p.Click("#changes button", siteName(1))
	p.Await("#site", "Held as InvalidOutput", siteName(1)+"/upf", mistake)
	if browser.Eval[bool](p, `!!document.querySelector("main img")`) || len(p.Errors()) > 0 {
		t.Errorf("text became markup, or the console has %q", p.Errors())
	}
}
