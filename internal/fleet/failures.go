package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/render/validate"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of a set's status.failures.
const (
	maxFailures = 10
	maxTargets  = 5
	maxMessage  = 1024
)

// FailedTarget is a target that its set could not give its Hydration.
type FailedTarget struct {
	Target string `json:"target"`
	// Hydration names the one that it has from earlier, if any.
	Hydration string            `json:"hydration,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
	Message   string            `json:"message"`
}

// Explain says what that means for the target's Hydration.
func (f FailedTarget) Explain() string {
	return "its set cannot bring it up to date, so it stays as it is: " + f.Message
}

func failedTarget(site Site) FailedTarget {
	f := FailedTarget{Target: site.Target, Labels: site.Labels, Message: text.Line(site.Err.Error(), maxMessage)}
	if site.Last != nil {
		f.Hydration = site.Last.Name
	}
	return f
}

// rival names the Hydrations that stand in a site's way. Each site has its own.
var rival = regexp.MustCompile(`Hydration [^:]*`)

type cause struct{ reason, pattern string }

// causes groups failures whose messages differ only in the site's own names.
type causes struct {
	groups map[cause]*v1alpha1.Failure
	// held are the sites that findings hold. Those can be grouped only once all are known.
	held []Site
}

func (c *causes) add(site Site, reason, message string) {
	if reason == v1alpha1.InvalidOutputReason && site.Err == nil && hasFinding(site.Child, v1alpha1.OutcomeHeld) {
		c.held = append(c.held, site)
		return
	}
	own := []string{`"` + site.Target + `"`, "?"}
	if site.Child != nil {
		own = append(own, `"`+site.Child.Spec.Downstream.Package+`"`, "?", `"`+site.Child.Spec.Downstream.SiteFolder()+"/", "?")
	}
	key := cause{reason, strings.NewReplacer(own...).Replace(message)}
	if reason == v1alpha1.PathConflictReason || reason == v1alpha1.NotOwnedReason {
		key.pattern = rival.ReplaceAllString(key.pattern, "?")
	}
	c.count(key, site, message)
}

func hasFinding(h *v1alpha1.Hydration, outcome v1alpha1.Outcome) bool {
	return slices.ContainsFunc(h.Status.Findings, func(f v1alpha1.Finding) bool { return f.Outcome == outcome })
}

// countHeld gives one cause to the sites whose findings are in the same groups of a review.
func (c *causes) countHeld() {
	sites := make([]validate.Site, len(c.held))
	for i, site := range c.held {
		sites[i] = validate.SiteOf(site.Child, v1alpha1.OutcomeHeld)
	}
	for i, groups := range validate.Group(sites) {
		slices.Sort(groups)
		c.count(cause{v1alpha1.InvalidOutputReason, fmt.Sprint(groups)}, c.held[i], c.held[i].Child.Status.Ready().Message)
	}
	c.held = nil
}

func (c *causes) count(key cause, site Site, message string) {
	if c.groups == nil {
		c.groups = map[cause]*v1alpha1.Failure{}
	}
	if c.groups[key] == nil {
		c.groups[key] = &v1alpha1.Failure{Reason: key.reason, Message: text.Line(message, maxMessage)}
	}
	f := c.groups[key]
	f.Count++
	if len(f.Targets) < maxTargets {
		f.Targets = append(f.Targets, text.Line(site.Target, 512))
	}
}

func (c *causes) largest() []v1alpha1.Failure {
	c.countHeld()
	sorted := slices.SortedFunc(maps.Values(c.groups), func(a, b *v1alpha1.Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), slices.Compare(a.Targets, b.Targets), strings.Compare(a.Message, b.Message))
	})
	var failures []v1alpha1.Failure
	for _, f := range sorted[:min(maxFailures, len(sorted))] {
		failures = append(failures, *f)
	}
	return failures
}
