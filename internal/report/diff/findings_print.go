package diff

import (
	"io"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/render/validate"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxFindingLine has room for every text of a finding, so that a waiver's reason at its end is never cut.
const maxFindingLine = 4096

// WriteFindings prints findings for a terminal, as a review does. Each heading follows an empty line.
func WriteFindings(w io.Writer, p text.Painter, all []Findings) error {
	_, err := io.WriteString(w, textFindings(p, all, "site"))
	return err
}

func textFindings(p text.Painter, all []Findings, unit string) string {
	var b strings.Builder
	for _, f := range all {
		for _, s := range f.sections(unit) {
			s.writeText(&b, p)
		}
	}
	return b.String()
}

// Line says the group's example in one line that is safe for a terminal.
func (g FindingGroup) Line() string {
	line := validate.Describe(g.Example)
	if g.Varies {
		line += " (as at " + g.Sites[0] + ")"
	}
	if g.Example.Waiver != "" {
		line += ", waived because: " + g.Example.Waiver
	}
	return text.Line(line, maxFindingLine)
}

// sections gives one heading to the groups that have the same sites.
func (f Findings) sections(unit string) (sections []section) {
	title := func(lead string) section {
		return section{title: lead + ": " + f.Meaning, alarming: f.Outcome == v1alpha1.OutcomeHeld || f.Outcome == v1alpha1.OutcomeReplaced}
	}
	for i, g := range f.Groups {
		if i == 0 || g.Count != f.Groups[i-1].Count || !slices.Equal(g.Sites, f.Groups[i-1].Sites) {
			s := title(text.Count(g.Count, unit))
			s.sites = names(g.Sites, g.Count)
			sections = append(sections, s)
		}
		last := &sections[len(sections)-1]
		last.body = append(last.body, "! "+g.Line())
	}
	if f.MoreGroups > 0 {
		s := title(text.Count(f.MoreGroups, "more finding"))
		s.sites = "(left out; --site shows those of one site)"
		sections = append(sections, s)
	}
	for _, note := range f.Notes {
		last := &sections[len(sections)-1]
		last.body = append(last.body, text.Line(note, maxText))
	}
	return sections
}

// markdownFindings gives each outcome an equal share of the room, and counts what does not fit.
func markdownFindings(all []Findings, unit string, room int) string {
	var b strings.Builder
	for _, f := range all {
		part := f.markdown(unit)
		for len(part) > room/len(all) && len(f.Groups) > 0 {
			f.keep(len(f.Groups) - 1)
			part = f.markdown(unit)
		}
		b.WriteString(part)
	}
	return b.String()
}

func (f Findings) markdown(unit string) string {
	var b strings.Builder
	for _, s := range f.sections(unit) {
		b.WriteString(s.markdownWithin(maxMarkdown))
	}
	return b.String()
}
