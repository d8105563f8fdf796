package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/render/validate"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Each outcome has these bounds to itself, so that no number of others can crowd out a waived finding.
const (
	maxFindingGroups = 20
	maxFindingSites  = 5
)

// Unchecked stands among the outcomes for the kinds that have no schema.
const Unchecked = v1alpha1.Outcome(v1alpha1.CheckUnchecked)

// HeldMessage replaces a message that would only repeat the findings beside it.
const HeldMessage = "a cluster would refuse what the findings name"

// ImmutableAdvice says how to go on when a change to an immutable field holds a site.
const ImmutableAdvice = "To go on, undo the change to the immutable field, or rename the object, or have it replaced: annotate it with " +
	"`kustomize.toolkit.fluxcd.io/force: enabled` for Flux, or `argocd.argoproj.io/sync-options: Force=true,Replace=true` for Argo CD."

// meanings are in the order of a review.
var meanings = []Findings{
	{Outcome: v1alpha1.OutcomeHeld, Meaning: "held as InvalidOutput, since a cluster would refuse this"},
	{Outcome: v1alpha1.OutcomeReplaced, Meaning: "replaced by deleting the object and creating it again, which takes --allow-deletions"},
	{Outcome: v1alpha1.OutcomeWaived, Meaning: "waived by the Repository"},
	{Outcome: v1alpha1.OutcomeRestored, Meaning: "restored by a rollback, though a cluster may refuse this"},
	{Outcome: v1alpha1.OutcomeInGit, Meaning: "already in Git, though a cluster would refuse this"},
	{Outcome: v1alpha1.OutcomeWarned, Meaning: "a warning, which holds nothing"},
	{Outcome: Unchecked, Meaning: "unchecked kinds, which hold nothing"},
}

// Findings are those of a fleet that have one outcome.
type Findings struct {
	// Outcome is the findings' own, or Unchecked. Meaning says it in words.
	Outcome v1alpha1.Outcome `json:"outcome"`
	Meaning string           `json:"meaning"`
	// Sites counts those that have any.
	Sites int `json:"sites"`
	// Groups begin with the largest, and MoreGroups counts those that are left out.
	Groups     []FindingGroup `json:"groups"`
	MoreGroups int            `json:"moreGroups,omitempty"`
	// Notes say how to go on, and what the sites' statuses have no room for.
	Notes []string `json:"notes,omitempty"`
}

// FindingGroup is the findings that differ in nothing but their sites' own names and values.
type FindingGroup struct {
	// Count is the number of sites, and Sites names the Hydrations of the first five.
	Count int      `json:"count"`
	Sites []string `json:"sites"`
	// Example is the first site's finding. Varies is set if another's reads differently.
	Example v1alpha1.Finding `json:"example"`
	Varies  bool             `json:"varies,omitempty"`
}

// SiteFindings is one Hydration's part of a fleet's findings.
type SiteFindings struct {
	name string
	site validate.Site
	// unlisted counts those that its status has no room for.
	unlisted int
}

// FindingsOf returns h's findings that have one of the outcomes, or all if none is given.
func FindingsOf(h *v1alpha1.Hydration, outcomes ...v1alpha1.Outcome) SiteFindings {
	s := SiteFindings{name: h.Name, site: validate.SiteOf(h, outcomes...)}
	// The list is cut at its end, so those that are missing may have the outcome of the last.
	all := h.Status.Findings
	if len(s.site.Findings) > 0 && (len(outcomes) == 0 || slices.Contains(outcomes, all[len(all)-1].Outcome)) {
		s.unlisted = int(h.Status.MoreFindings)
	}
	return s
}

// FindingsToReview is FindingsOf, but has none for a Hydration whose status may describe earlier inputs.
func FindingsToReview(h *v1alpha1.Hydration, outcomes ...v1alpha1.Outcome) SiteFindings {
	if h.Spec.Suspend || h.Phase() == v1alpha1.PhaseDrafting {
		return SiteFindings{}
	}
	return FindingsOf(h, outcomes...)
}

// GroupFindings says each finding of a fleet once. The gravest outcome comes first.
func GroupFindings(sites ...SiteFindings) []Findings {
	sites = slices.DeleteFunc(slices.Clone(sites), func(s SiteFindings) bool { return len(s.site.Findings) == 0 })
	slices.SortFunc(sites, func(a, b SiteFindings) int { return strings.Compare(a.name, b.name) })
	groups := findingGroups(sites)
	slices.SortStableFunc(groups, func(a, b FindingGroup) int {
		return cmp.Or(b.Count-a.Count, slices.Compare(a.Sites, b.Sites))
	})
	var all []Findings
	for _, f := range meanings {
		f.Groups = slices.DeleteFunc(slices.Clone(groups), func(g FindingGroup) bool { return outcomeOf(&g.Example) != f.Outcome })
		if len(f.Groups) == 0 {
			continue
		}
		isImmutable := func(g FindingGroup) bool { return g.Example.Check == v1alpha1.CheckImmutableField }
		if f.Outcome == v1alpha1.OutcomeHeld && slices.ContainsFunc(f.Groups, isImmutable) {
			f.Notes = []string{ImmutableAdvice}
		}
		f.countSites(sites)
		f.keep(maxFindingGroups)
		all = append(all, f)
	}
	return all
}

func findingGroups(sites []SiteFindings) (groups []FindingGroup) {
	compared := make([]validate.Site, len(sites))
	for i, s := range sites {
		compared[i] = s.site
	}
	for i, numbers := range validate.Group(compared) {
		for n, number := range numbers {
			finding := sites[i].site.Findings[n]
			if number == len(groups) {
				groups = append(groups, FindingGroup{Example: finding})
			}
			g := &groups[number]
			g.Count++
			g.Varies = g.Varies || finding != g.Example
			if len(g.Sites) < maxFindingSites {
				g.Sites = append(g.Sites, sites[i].name)
			}
		}
	}
	return groups
}

func outcomeOf(f *v1alpha1.Finding) v1alpha1.Outcome {
	if f.Check == v1alpha1.CheckUnchecked {
		return Unchecked
	}
	return f.Outcome
}

// countSites also notes the sites whose list of findings is cut at this outcome.
func (f *Findings) countSites(sites []SiteFindings) {
	var cut []string
	unlisted := 0
	for _, s := range sites {
		listed := s.site.Findings
		if slices.ContainsFunc(listed, func(one v1alpha1.Finding) bool { return outcomeOf(&one) == f.Outcome }) {
			f.Sites++
		}
		if s.unlisted > 0 && outcomeOf(&listed[len(listed)-1]) == f.Outcome {
			cut = append(cut, s.name)
			unlisted += s.unlisted
		}
	}
	if unlisted == 0 {
		return
	}
	note := fmt.Sprintf("Left out, since a status holds only the gravest: %s, for %s.",
		text.Count(unlisted, "more finding"), text.Names(cut, len(cut)))
	if f.Outcome != Unchecked && validate.Gravity(f.Outcome) <= validate.Gravity(v1alpha1.OutcomeWaived) {
		note += " Some may be waived."
	}
	f.Notes = append(f.Notes, note)
}

// keep counts the groups after the first n as left out.
func (f *Findings) keep(n int) {
	n = min(n, len(f.Groups))
	f.MoreGroups += len(f.Groups) - n
	f.Groups = f.Groups[:n]
}

// SetFindings must follow the failures, since it takes out those of their messages that would repeat the findings.
func (r *Report) SetFindings(all []Findings) {
	r.Findings = all
	r.Failures = slices.Clone(r.Failures)
	for i := range r.Failures {
		if r.isAmongFindings(r.Failures[i]) {
			r.Failures[i].Message = HeldMessage
		}
	}
}

func (r *Report) isAmongFindings(f v1alpha1.Failure) bool {
	return f.Reason == v1alpha1.InvalidOutputReason && HeldSites(r.Findings) > 0
}

// WithoutFindings returns a set's message, less the findings that it quotes from the first of its failures.
func WithoutFindings(message string, failures []v1alpha1.Failure) string {
	if len(failures) == 0 || failures[0].Reason != v1alpha1.InvalidOutputReason {
		return message
	}
	return strings.Replace(message, failures[0].Message, HeldMessage, 1)
}

// HeldSites counts the sites that findings hold.
func HeldSites(all []Findings) int {
	if len(all) == 0 || all[0].Outcome != v1alpha1.OutcomeHeld {
		return 0
	}
	return all[0].Sites
}
