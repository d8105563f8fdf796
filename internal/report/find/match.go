package find

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Match is a Hit at one site.
type Match struct {
	// Site is the target's name, or the folder that the cluster syncs if the Hydration has no Set.
	Site      string `json:"site"`
	Set       string `json:"set,omitempty"`
	Hydration string `json:"hydration"`
	Hit
	// InGit is set if the site's folder has it, with people's edits.
	InGit bool `json:"inGit"`
	// Waiting is what a draft that is not in Git yet does to it: adds, removes or keeps.
	Waiting string `json:"waiting,omitempty"`
	// Applied is yes or no if the version that the site has last taken up is known, and else unknown.
	Applied string `json:"applied"`
}

// Compare orders Matches by their site.
func Compare(a, b Match) int {
	return cmp.Or(strings.Compare(a.Site, b.Site), strings.Compare(a.Hydration, b.Hydration),
		strings.Compare(a.Object, b.Object), strings.Compare(a.Field, b.Field), strings.Compare(a.Value, b.Value))
}

// Versions are the listings of one Hydration's folder. "" is no folder.
type Versions struct {
	InGit string
	// Drafted counts only if HasDraft is set, and Applied if AppliedKnown is.
	Drafted, Applied       string
	HasDraft, AppliedKnown bool
}

// VersionsOf returns those of h. f is its folder and d its waiting draft. Either may be nil.
func VersionsOf(h *v1alpha1.Hydration, f *ledger.Folder, d *draft.Draft) (v Versions) {
	if d != nil && !d.Orphan && len(d.DeleteTags) == 0 {
		v.HasDraft = true
		if d.Write != nil {
			v.Drafted = d.Write.Output
		}
	}
	if f == nil {
		return v
	}
	v.InGit = f.Files
	health, history := h.Status.Health, h.Status.History
	switch {
	case health == nil, health.Digest != f.Lock.Draft:
	case health.Applied:
		v.Applied, v.AppliedKnown = f.Files, true
	// A site that is switched off still runs what it had before.
	case len(history) > 1 && (history[1].Health == v1alpha1.HealthHealthy || history[1].Health == v1alpha1.HealthUnhealthy):
		v.Applied, v.AppliedKnown = f.Lock.Previous.Files, f.Lock.Previous.Files != ""
	}
	return v
}

// Matches returns one for each Hit in any of the versions. hits holds them by listing.
func (v Versions) Matches(h *v1alpha1.Hydration, hits map[string][]Hit) (matches []Match) {
	seen := map[Hit]bool{}
	for _, hit := range slices.Concat(hits[v.InGit], hits[v.Drafted], hits[v.Applied]) {
		if seen[hit] {
			continue
		}
		seen[hit] = true
		m := Match{
			Site: cmp.Or(h.SiteName(), h.Spec.Downstream.SiteFolder()), Set: h.OwningSet(), Hydration: h.Name,
			Hit: hit, InGit: slices.Contains(hits[v.InGit], hit), Applied: "unknown",
		}
		switch drafted := slices.Contains(hits[v.Drafted], hit); {
		case drafted && m.InGit:
			m.Waiting = "keeps"
		case drafted:
			m.Waiting = "adds"
		case v.HasDraft && m.InGit:
			m.Waiting = "removes"
		}
		if slices.Contains(hits[v.Applied], hit) {
			m.Applied = "yes"
		} else if v.AppliedKnown {
			m.Applied = "no"
		}
		matches = append(matches, m)
	}
	return matches
}
