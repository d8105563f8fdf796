package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/render/function"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxWarnings bounds a review, since every site can have warnings of its own.
const maxWarnings = 20

// WarningsOf returns what h's render and its draft warn of. They are in the status, and so outlast a restart.
func WarningsOf(h *v1alpha1.Hydration) (warnings []string) {
	// A removal and a rollback render nothing, so the last render is of other files.
	if h.Spec.State != v1alpha1.Absent && h.Pin() == nil {
		warnings = slices.Clone(h.Status.Warnings)
		for _, r := range h.Status.Results {
			if r.Severity == function.SeverityWarning {
				finding := function.Finding{Message: r.Message, Object: r.Object, Field: r.Field, File: r.File}
				warnings = append(warnings, fmt.Sprintf("function %s: %s", r.Function, finding))
			}
		}
	}
	if h.Status.Draft != nil {
		warnings = append(warnings, h.Status.Draft.Warnings...)
	}
	if draft.Unpublished(&h.Status) && len(h.Status.Draft.Undone) > 0 {
		warnings = append(warnings, draft.WhatWasUndone(h.Status.Draft.Undone))
	}
	return warnings
}

// Warnings holds, for each warning, the names of the Hydrations that have it.
type Warnings map[string][]string

// Add adds those of h.
func (w Warnings) Add(h *v1alpha1.Hydration) {
	for _, warning := range slices.Compact(slices.Sorted(slices.Values(WarningsOf(h)))) {
		w[warning] = append(w[warning], h.Name)
	}
}

// Among leaves out the sites of a plan that no group has. Those that fail are in no plan, and stay.
func (w Warnings) Among(groups []Group, plan *gate.Plan) Warnings {
	leftOut := map[string]bool{}
	for _, e := range plan.Entries {
		leftOut[e.Hydration] = true
	}
	for _, g := range groups {
		for _, name := range g.Sites {
			delete(leftOut, name)
		}
	}
	among := Warnings{}
	for warning, names := range w {
		for _, name := range names {
			if !leftOut[name] {
				among[warning] = append(among[warning], name)
			}
		}
	}
	return among
}

// Notes says each warning once, the commonest first. places tells each site's own names, and may be nil.
func (w Warnings) Notes(places Places) (notes []string) {
	w = w.merged(places)
	warnings := slices.Sorted(maps.Keys(w))
	slices.SortStableFunc(warnings, func(a, b string) int { return len(w[b]) - len(w[a]) })
	shown := min(maxWarnings, len(warnings))
	for _, warning := range warnings[:shown] {
		notes = append(notes, fmt.Sprintf("Warning for %s: %s.", w.sitesOf(warning), strings.TrimSuffix(warning, ".")))
	}
	if rest := warnings[shown:]; len(rest) > 0 {
		notes = append(notes, fmt.Sprintf("Left out: %s, for %s. --site shows those of one site.",
			text.Count(len(rest), "more warning"), w.sitesOf(rest...)))
	}
	return notes
}

// merged joins the warnings that differ only in their sites' own names, and puts <site> for those.
func (w Warnings) merged(places Places) Warnings {
	ownWords := places.ownWords()
	texts := map[string][]string{}
	for warning, names := range w {
		pattern := warning
		// A text that several sites have is the blueprint's, even if one of them is called "metrics".
		if len(places.sitesOf(names)) == 1 {
			for _, word := range ownWords(slices.Min(names)) {
				pattern = replaceWord(pattern, word)
			}
		}
		texts[pattern] = append(texts[pattern], warning)
	}
	merged := Warnings{}
	for pattern, warnings := range texts {
		var names []string
		for _, warning := range warnings {
			names = append(names, w[warning]...)
		}
		if len(places.sitesOf(names)) > 1 && len(warnings) > 1 {
			merged[pattern] = names
			continue
		}
		for _, warning := range warnings {
			merged[warning] = w[warning]
		}
	}
	return merged
}

func (w Warnings) sitesOf(warnings ...string) string {
	var names []string
	for _, warning := range warnings {
		names = append(names, w[warning]...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return text.Names(names, len(names))
}
