package status

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

const barWidth = 24

// Lines returns one line for each object, as a log wants it.
func (st Style) Lines(o Report) (lines []string) {
	for _, s := range o.Sets {
		lines = append(lines, fmt.Sprintf("%s: %s; %s", st.name("set", s.State), s.progress(), st.condition(s.State)))
	}
	for _, h := range o.Hydrations {
		lines = append(lines, st.name("hydration", h.State)+": "+st.condition(h.State))
	}
	for _, r := range o.Repositories {
		lines = append(lines, st.name("repository", r.State)+": "+st.condition(r.State))
	}
	return lines
}

// Frame returns the lines that a terminal redraws, with a bar for each set.
func (st Style) Frame(o Report) (lines []string) {
	for _, s := range o.Sets {
		name := st.Painter.Paint(text.Bold, st.name("set", s.State))
		lines = append(lines, fmt.Sprintf("%s %s  %s", st.bar(s.Counts), name, s.progress()), "  "+st.condition(s.State))
		for _, cause := range st.causes(s) {
			lines = append(lines, "  "+cause)
		}
	}
	return append(lines, st.Lines(Report{Hydrations: o.Hydrations, Repositories: o.Repositories})...)
}

func (s Set) progress() string {
	if s.Rollout == nil {
		return tally(s.Counts)
	}
	return fmt.Sprintf("wave %d of %d, %s", s.Rollout.Wave, s.Rollout.Waves, tally(s.Counts))
}

func tally(c v1alpha1.SetCounts) string {
	parts := []string{text.Number(c.Published) + " of " + text.Number(c.Targets+c.Lost) + " published"}
	for _, part := range []struct {
		sites int32
		state string
	}{
		{c.Mirroring, "being mirrored"}, {c.Released, "being published"}, {c.Scheduled, "scheduled"}, {c.AwaitingApproval, "unapproved"},
		{c.Pending, "drafting"}, {c.Suspended, "suspended"}, {c.Failed, "failed"}, {c.Healthy, "healthy"}, {c.Unhealthy, "unhealthy"},
		{c.Pinned, "pinned"}, {c.Drifted, "drifted"},
	} {
		if part.sites > 0 {
			parts = append(parts, text.Number(part.sites)+" "+part.state)
		}
	}
	return strings.Join(parts, ", ")
}

// bar gives each state that has a site at least one cell, so that neither one
// failure nor one straggler hides among thousands. It reads without colour too.
func (st Style) bar(c v1alpha1.SetCounts) string {
	parts := []struct {
		sites  int32
		mark   string
		colour text.Colour
		cells  int
	}{
		{sites: c.Published, mark: "█", colour: text.Green},
		{sites: c.Mirroring + c.Released + c.Scheduled, mark: "▒", colour: text.Yellow},
		{sites: c.AwaitingApproval + c.Pending + c.Suspended, mark: "·", colour: text.Faint},
		{sites: c.Failed, mark: "x", colour: text.Red},
	}
	var total, used int
	largest := &parts[2]
	for _, p := range parts {
		total += max(0, int(p.sites))
	}
	for i := range parts {
		if p := &parts[i]; p.sites > 0 {
			p.cells = cmp.Or(int(p.sites)*barWidth/total, 1)
			used += p.cells
			if p.sites > largest.sites {
				largest = p
			}
		}
	}
	largest.cells += barWidth - used
	var b strings.Builder
	for _, p := range parts {
		b.WriteString(st.Painter.Paint(p.colour, strings.Repeat(p.mark, p.cells)))
	}
	return "[" + b.String() + "]"
}
