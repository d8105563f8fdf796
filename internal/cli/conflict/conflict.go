// Package conflict groups the merge conflicts of sites, and decides which
// resolutions `sluice resolve` writes.
package conflict

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxResolutions is the bound of spec.resolutions.
const maxResolutions = 256

// Choice is the conflicts that a command is about, and the side that is to win.
type Choice struct {
	// ID is empty to mean all conflicts.
	ID string
	// Take is empty if the conflicts are only listed.
	Take v1alpha1.Side
}

// In returns the chosen conflicts of h, which is s or one of its sites. Until a
// resolution is published it can be changed by its ID, but only if s names that site.
func (c Choice) In(s subject.Ref, h *v1alpha1.Hydration) (refs []v1alpha1.ConflictReference) {
	for _, conflict := range h.Status.Conflicts {
		if c.ID == "" || conflict.ID == c.ID {
			refs = append(refs, conflict.ConflictReference)
		}
	}
	if len(refs) > 0 || s.IsSet() || c.Take == "" || subject.IsSettled(h) {
		return refs
	}
	for _, r := range h.Spec.Resolutions {
		if r.ID == c.ID {
			refs = append(refs, r.ConflictReference)
		}
	}
	return refs
}

// Resolve adds a resolution for each of refs to list. It drops the resolutions of
// earlier merges, and the oldest ones where the list would grow too long.
func Resolve(list []v1alpha1.Resolution, refs []v1alpha1.ConflictReference, take v1alpha1.Side) []v1alpha1.Resolution {
	for _, ref := range refs {
		list = slices.DeleteFunc(list, func(r v1alpha1.Resolution) bool { return r.ConflictReference == ref || r.From != ref.From })
		list = append(list, v1alpha1.Resolution{ConflictReference: ref, Take: take})
	}
	return list[max(0, len(list)-maxResolutions):]
}

// Group is one conflict with the sites of one namespace that have it. Its JSON is the output of `sluice resolve`.
type Group struct {
	Namespace string `json:"namespace"`
	v1alpha1.Conflict
	Hydrations []string `json:"hydrations"`
}

// Groups groups the conflicts of one namespace's sites, the most widespread first. An id that is not "" picks one.
func Groups(sites []v1alpha1.Hydration, id string) []*Group {
	groups := map[string]*Group{}
	for _, h := range sites {
		for _, c := range h.Status.Conflicts {
			if id != "" && c.ID != id {
				continue
			}
			if groups[c.ID] == nil {
				groups[c.ID] = &Group{Namespace: h.Namespace, Conflict: c}
			}
			groups[c.ID].Hydrations = append(groups[c.ID].Hydrations, h.Name)
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *Group) int {
		return cmp.Or(
			cmp.Compare(len(b.Hydrations), len(a.Hydrations)),
			strings.Compare(a.Object, b.Object),
			strings.Compare(a.Field, b.Field),
			strings.Compare(a.ID, b.ID),
		)
	})
}

// Print prints each conflict with its three values.
func Print(out io.Writer, groups []*Group) {
	for _, g := range groups {
		n := len(g.Hydrations)
		fmt.Fprintf(out, "Conflict %s at %s: %s\n", text.Line(g.ID, 16), text.Count(n, "site"), text.Names(g.Hydrations, n))
		rows := [][2]string{{"object", g.Object}, {"field", g.Field}, {"base", g.Base}, {"upstream", g.Upstream}, {"local", g.Local}}
		for _, row := range rows {
			label := row[0] + ":"
			for line := range strings.Lines(row[1]) {
				// A value's indentation is part of it.
				indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
				fmt.Fprintf(out, "  %-9s %s%s\n", label, indent, text.Line(line, subject.MaxMessage))
				label = ""
			}
		}
		fmt.Fprintln(out)
	}
}

// PrintOutcome says what has become of the sites whose conflicts were resolved.
func PrintOutcome(out io.Writer, s subject.Ref, sites []v1alpha1.Hydration) {
	if settled := subject.Filter(sites, subject.IsSettled); len(settled) > 0 {
		fmt.Fprintf(out, "Git holds the result at %s.\n", text.Count(len(settled), "site"))
	}
	held := subject.Filter(sites, func(h *v1alpha1.Hydration) bool { return !h.Waiting() && !subject.IsSettled(h) })
	if len(held) > 0 {
		fmt.Fprintf(out, "Something else holds %s:\n", text.Count(len(held), "site"))
		subject.PrintSites(out, held)
	}
	if waiting := subject.Filter(sites, (*v1alpha1.Hydration).Waiting); len(waiting) > 0 {
		fmt.Fprintf(out, "Git changes at %s once this is approved: %s\n", text.Count(len(waiting), "site"), s.Command("approve"))
	}
}
