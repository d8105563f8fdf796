// Package check judges whether an installation of Sluice is sound.
package check

import (
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/report/status"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Verdict is the outcome of one check.
type Verdict string

// Only Broken makes an installation unsound.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	// Unknown says that the caller may not look, or that there is nothing to look at.
	Unknown Verdict = "unknown"
	Broken  Verdict = "broken"
)

// Result is one check. Its JSON is the output of `sluice check`.
type Result struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	// Advice says what to do.
	Advice string `json:"advice,omitempty"`
}

var (
	// oldestServer is the oldest that Sluice is tested with.
	oldestServer = version.MajorMinor(1, 34)
	// firstWithPolicies is the first with ValidatingAdmissionPolicy v1.
	firstWithPolicies = version.MajorMinor(1, 30)
)

// Server judges the version that an API server gives.
func Server(gitVersion string) Result {
	r := Result{Name: "API server", Verdict: OK, Message: "Kubernetes " + gitVersion}
	upgrade := fmt.Sprintf("Upgrade the cluster to %s or newer.", oldestServer)
	switch v, err := version.ParseGeneric(gitVersion); {
	case err != nil || v.Major() == 0:
		r.Verdict = Unknown
		r.Message = fmt.Sprintf("it calls its version %q", gitVersion)
		r.Advice = fmt.Sprintf("See that it is Kubernetes %s or newer.", oldestServer)
	case !v.AtLeast(firstWithPolicies):
		r.Verdict = Broken
		r.Message += " lacks the admission policies that guard Approvals"
		r.Advice = upgrade
	case !v.AtLeast(oldestServer):
		r.Verdict = Warning
		r.Message += " is older than any that Sluice is tested with"
		r.Advice = upgrade
	}
	return r
}

// Repository judges a Repository by its status.
func Repository(repo *v1alpha1.Repository) Result {
	state := status.StateOf(repo)
	r := Result{Name: "Repository " + repo.Namespace + "/" + repo.Name, Verdict: OK, Message: state.Reason + ": " + state.Message}
	subject := fmt.Sprintf("repository/%s -n %s", repo.Name, repo.Namespace)
	switch {
	case repo.Spec.Suspend:
		r.Verdict = Warning
		r.Message = "it is suspended"
		r.Advice = fmt.Sprintf("Go on with `sluice resume %s`.", subject)
	case state.Phase == status.Waiting:
		r.Verdict = Unknown
	case state.Reason == v1alpha1.ThrottledReason:
		r.Verdict = Warning
	case state.Reason == v1alpha1.InvalidRulesReason:
		r.Verdict = Broken
		r.Advice = fmt.Sprintf("Mend spec.validation, or the folders that it names in Git, and run `sluice reconcile %s`.", subject)
	case state.Phase == status.Failing:
		r.Verdict = Broken
		r.Advice = fmt.Sprintf("Mend its spec, Secret or server, and run `sluice reconcile %s`.", subject)
	}
	return r
}

// Unanswered names the objects whose spec no manager has seen.
func Unanswered(sets []v1alpha1.PackageVariantSet, repos []v1alpha1.Repository) (names []string) {
	add := func(kind string, o status.Object) {
		if o.Summary().ObservedGeneration != o.GetGeneration() {
			names = append(names, kind+" "+o.GetNamespace()+"/"+o.GetName())
		}
	}
	for i := range repos {
		add("Repository", &repos[i])
	}
	for i := range sets {
		add("set", &sets[i])
	}
	return names
}

// Sum returns a sentence on all results, and whether nothing is broken.
func Sum(results []Result) (sentence string, sound bool) {
	counts := map[Verdict]int{}
	for _, r := range results {
		counts[r.Verdict]++
	}
	if counts[Broken] > 0 {
		return fmt.Sprintf("%d of %s failed", counts[Broken], text.Count(len(results), "check")), false
	}
	var doubts []string
	if counts[Warning] > 0 {
		doubts = append(doubts, text.Count(counts[Warning], "warning"))
	}
	if counts[Unknown] > 0 {
		doubts = append(doubts, text.Count(counts[Unknown], "check")+" without an answer")
	}
	if len(doubts) > 0 {
		return "Found nothing broken, with " + strings.Join(doubts, " and ") + ".", true
	}
	return "The installation is sound.", true
}

// Print prints a line for each result. Where results in a row have the same advice, it follows only the last of them.
func Print(out io.Writer, painter text.Painter, results []Result) {
	const maxLine = 2048
	colours := map[Verdict]text.Colour{OK: text.Green, Warning: text.Yellow, Unknown: text.Faint, Broken: text.Red}
	for i, r := range results {
		verdict := painter.Paint(colours[r.Verdict], fmt.Sprintf("%-8s", r.Verdict))
		fmt.Fprintf(out, "%s %s\n", verdict, text.Line(r.Name+": "+r.Message, maxLine))
		if r.Advice != "" && (i+1 == len(results) || results[i+1].Advice != r.Advice) {
			fmt.Fprintf(out, "%-8s %s\n", "", text.Line(r.Advice, maxLine))
		}
	}
}
