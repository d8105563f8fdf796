package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

type finding = v1alpha1.Finding

// found gives the findings to a site, with its name for each "$". They are held unless they say otherwise.
func found(site string, findings ...finding) *v1alpha1.Hydration {
	h := &v1alpha1.Hydration{}
	h.Name, h.Spec.Downstream.Package, h.Status.Phase = site, site+"/app", v1alpha1.PhaseFailed
	for _, f := range findings {
		for _, text := range []*string{&f.Object, &f.Field, &f.Message} {
			*text = strings.ReplaceAll(*text, "$", site)
		}
		if f.Outcome == "" {
			f.Outcome = v1alpha1.OutcomeHeld
		}
		h.Status.Findings = append(h.Status.Findings, f)
	}
	return h
}

func grouped(sites ...*v1alpha1.Hydration) []Findings {
	var all []SiteFindings
	for _, h := range sites {
		all = append(all, FindingsToReview(h))
	}
	return GroupFindings(all...)
}

func TestWhichFindingsAreOneGroup(t *testing.T) {
	message := func(check v1alpha1.Check, message string) finding {
		return finding{Check: check, Object: "Pod ns/web", Message: message}
	}
	at := func(object, field, file string) finding { return finding{Object: object, Field: field, File: file} }
	for name, c := range map[string]struct {
		east, west finding
		same       bool
	}{
		"namespace and name": {at("Pod one/x1", "spec.a", "p.yaml:3"), at("Pod two/x2", "spec.a", "p.yaml:3"), true},
		"name in a template": {at("Pod one/x1", "spec.a", "p.yaml"), at("Pod two/x2", "spec.a", "p.yaml"), true},
		"list index":         {at("Pod web", "spec.env[1].a", "p.yaml:3"), at("Pod web", "spec.env[12].a", "p.yaml:9"), true},
		"site in a key":      {at("Pod web", "data[$.conf]", ""), at("Pod web", "data[$.conf]", ""), true},
		"quoted value":       {message("", `invalid value "a \" b": no`), message("", `invalid value "c": no`), true},
		"quantity":           {message("", "cannot change from 1Gi to 2Gi"), message("", "cannot change from 500Mi to 2Gi"), true},
		"wrong type":         {message("WrongType", "must be a string, not true"), message("WrongType", "must be a string, not 4"), true},
		"policy's words":     {message("Policy", "$ may not run a/b"), message("Policy", "$ may not run c/d:1"), true},
		"another line":       {at("Pod web", "spec.a", "p.yaml:3"), at("Pod db", "spec.a", "p.yaml:9"), false},
		"another file":       {at("Pod web", "spec.a", "web.yaml"), at("Pod db", "spec.a", "db.yaml"), false},
		"another kind":       {at("Pod web", "spec.a", ""), at("Job.batch web", "spec.a", ""), false},
		"another field":      {at("Pod web", "spec.a", ""), at("Pod web", "spec.b", ""), false},
		"another rule":       {message("", `invalid value "a": too short`), message("", `invalid value "a": not a port`), false},
		"another policy":     {finding{Policy: "a"}, finding{Policy: "b"}, false},
		"another waiver":     {finding{Waiver: "a"}, finding{Waiver: "b"}, false},
	} {
		groups := grouped(found("east", c.east), found("west", c.west))[0].Groups
		if same := len(groups) == 1 && groups[0].Count == 2; same != c.same {
			t.Errorf("%s: got %+v", name, groups)
		}
	}
}

func TestObjectsOfOneTemplateStayApart(t *testing.T) {
	web, db := finding{Object: "Pod ns/web-$", File: "pods.yaml"}, finding{Object: "Pod ns/db-$", File: "pods.yaml"}
	twins := []finding{{Object: "Job one/first"}, {Object: "Job one/second"}}
	var got []string
	for _, g := range grouped(found("east", db, web), found("west", web), found("north", db), found("south", twins...))[0].Groups {
		got = append(got, fmt.Sprint(g.Example.Object, g.Sites))
	}
	want := []string{"Pod ns/db-east[east north]", "Pod ns/web-east[east west]", "Job one/first[south]", "Job one/second[south]"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func printed(t *testing.T, r *Report) (plain, markdown string) {
	t.Helper()
	var a, b strings.Builder
	if err := r.WriteText(&a, false); err != nil {
		t.Fatal(err)
	}
	if err := r.WriteMarkdown(&b); err != nil {
		t.Fatal(err)
	}
	return a.String(), b.String()
}

func TestReviewSaysEachOutcomeOnce(t *testing.T) {
	grown := finding{Check: "ImmutableField", Object: "StatefulSet.apps $/db", Field: "spec.x", Message: "cannot change", File: "db.yaml:9"}
	other := func(outcome v1alpha1.Outcome, waiver string) finding {
		return finding{Outcome: outcome, Check: "Policy", Policy: "limits", Object: "Pod web", Message: "no limits", Waiver: waiver}
	}
	suspended := found("e", grown)
	suspended.Spec.Suspend = true
	r := &Report{Subject: "set/db", Failed: 3, Failures: []v1alpha1.Failure{
		{Reason: v1alpha1.InvalidOutputReason, Message: "db.yaml:9: cannot change", Count: 2, Targets: []string{"a", "b"}},
	}}
	r.SetFindings(grouped(found("b", grown), found("a", grown), suspended, found("c",
		other(v1alpha1.OutcomeReplaced, ""), other(v1alpha1.OutcomeWaived, "a webhook adds them"), other(v1alpha1.OutcomeRestored, ""),
		other(v1alpha1.OutcomeInGit, ""), other(v1alpha1.OutcomeWarned, ""),
		finding{Outcome: v1alpha1.OutcomeWarned, Check: "Unchecked", Object: "Widget.example.com", Message: "no schema"})))
	want := `set/db: no site changes, 3 fail

2 sites: held as InvalidOutput, since a cluster would refuse this (a, b)
  ! db.yaml:9: StatefulSet.apps a/db: spec.x: cannot change [ImmutableField] (as at a)
  ` + ImmutableAdvice + `

1 site: replaced by deleting the object and creating it again, which takes --allow-deletions (c)
  ! Pod web: no limits [Policy limits]

1 site: waived by the Repository (c)
  ! Pod web: no limits [Policy limits], waived because: a webhook adds them

1 site: restored by a rollback, though a cluster may refuse this (c)
  ! Pod web: no limits [Policy limits]

1 site: already in Git, though a cluster would refuse this (c)
  ! Pod web: no limits [Policy limits]

1 site: a warning, which holds nothing (c)
  ! Pod web: no limits [Policy limits]

1 site: unchecked kinds, which hold nothing (c)
  ! Widget.example.com: no schema [Unchecked]

1 more site fails (for other causes)
`
	plain, markdown := printed(t, r)
	if diff := cmp.Diff(want, plain); diff != "" {
		t.Error(diff)
	}
	if strings.Count(markdown, "cannot change") != 1 || r.Failures[0].Message != HeldMessage {
		t.Errorf("the finding is repeated in %+v or in\n%s", r.Failures, markdown)
	}
}

func TestNoWaivedFindingIsCutInSilence(t *testing.T) {
	long := strings.Repeat("x", 500)
	var sites []*v1alpha1.Hydration
	for i := range 30 {
		held := finding{Object: "Pod " + long, Field: fmt.Sprint(long, i), Message: long, File: long, Policy: long}
		waived := held
		waived.Outcome, waived.Waiver = v1alpha1.OutcomeWaived, "known"
		sites = append(sites, found(fmt.Sprintf("s%02d", i), held, waived))
	}
	full := found("full", finding{Object: "Pod web"})
	full.Status.MoreFindings = 4
	plain, markdown := printed(t, &Report{Findings: grouped(append(sites, full)...)})
	for name, out := range map[string]string{"text": plain, "Markdown": markdown} {
		shown := strings.Count(out, "waived because: known")
		if shown == 0 || shown > maxFindingGroups || !strings.Contains(out, fmt.Sprintf("%d more findings: waived", 30-shown)) {
			t.Errorf("%s shows %d waived findings, and does not count the rest", name, shown)
		}
		if !strings.Contains(out, "4 more findings, for full. Some may be waived.") {
			t.Errorf("%s does not say that a status is cut", name)
		}
	}
	if len(markdown) > maxMarkdown {
		t.Errorf("the Markdown has %d bytes", len(markdown))
	}
}

func TestFindingsStayText(t *testing.T) {
	plain, markdown := printed(t, &Report{Findings: grouped(found("a", finding{Object: "Pod a", Waiver: "\x1b[2J\n```\n<img>"}))})
	if !strings.HasSuffix(plain, "\\x1b[2J ``` <img>\n") || !strings.HasSuffix(markdown, "\\x1b[2J ``` <img>\n````\n") {
		t.Errorf("got %q and %q", plain, markdown)
	}
}

func BenchmarkFindingsOfTenThousandSites(b *testing.B) {
	var sites []*v1alpha1.Hydration
	for i := range 10_000 {
		sites = append(sites, found(fmt.Sprintf("site-%05d", i),
			finding{Object: "Deployment.apps $/web", Field: "spec.containers[0].name", Message: `invalid value "$": must be a label`},
			finding{Outcome: v1alpha1.OutcomeWarned, Check: "Unchecked", Object: "Widget.example.com", Message: "no schema"}))
	}
	for b.Loop() {
		grouped(sites...)
	}
}
