package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxChange bounds an Approval's status.change.
const maxChange = 512

// describeChange says what a vote is about, as in "upf v2 for 108 sites", or "" if none of its drafts waits.
// A plan also holds drafts that are in Git or approved already, and those are no part of the decision.
func describeChange(vote *Vote, tallies map[string]*Tally) string {
	covered, decided := sitesByAction{}, sitesByAction{}
	for _, entry := range vote.Entries {
		t := tallies[entry.Hydration]
		if t == nil || !entry.is(t.Site.Status.Draft) {
			continue
		}
		covered.add(t.Site.Hydration)
		if t.restsOn(vote) {
			decided.add(t.Site.Hydration)
		}
	}
	sites := decided
	if len(sites) == 0 {
		sites = covered // The vote only renews another, or has to wait for a veto to end.
	}
	actions := slices.SortedFunc(maps.Keys(sites), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(sites[b]), len(sites[a])), strings.Compare(a, b))
	})
	for i, action := range actions {
		actions[i] = action + " " + text.Count(len(sites[action]), "site")
	}
	return text.Line(text.Names(actions, len(actions)), maxChange)
}

// sitesByAction holds each site as its Repository and its folder.
type sitesByAction map[string]map[[2]string]bool

func (s sitesByAction) add(h *v1alpha1.Hydration) {
	action := actionOf(h)
	if s[action] == nil {
		s[action] = map[[2]string]bool{}
	}
	s[action][[2]string{h.Spec.Downstream.Repo, h.Spec.Downstream.SiteFolder()}] = true
}

// actionOf returns words for h's waiting draft, to be followed by a number of sites.
func actionOf(h *v1alpha1.Hydration) string {
	revision := h.Status.Draft.Revision
	removes := h.Spec.State == v1alpha1.Absent
	if removes && len(h.Status.History) > 0 {
		revision = h.Status.History[0].Revision
	}
	blueprint := strings.TrimSpace(cmp.Or(h.Spec.Upstream.Package, h.Spec.Upstream.ConfigMap) + " " + revision)
	switch {
	case removes && h.Spec.DeletionPolicy == v1alpha1.DeletionOrphan:
		return "the orphaning of " + blueprint + " at"
	case removes:
		return "the removal of " + blueprint + " from"
	case h.Pin() != nil:
		return "the rollback to " + blueprint + " at"
	}
	return blueprint + " for"
}

// restsOn reports whether the draft's standing would be another without a vote.
func (t *Tally) restsOn(v *Vote) bool {
	switch i := slices.Index(t.people, v); {
	case len(t.vetoes) > 0:
		return slices.Contains(t.vetoes, v)
	case i >= 0:
		return i < max(1, int(t.Site.Required)) || v.Spec.Emergency || t.refusal != nil
	}
	return slices.Contains(t.approving(), v)
}
