package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/report/verdict"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Bounds on what is printed of one value. JSON and the unified diff have it all.
const (
	maxText  = 2000
	maxLines = 20
	// maxMarkdown fits a comment on a pull request.
	maxMarkdown = 60_000
)

// section is a failure, a group or some findings, ready for either format. A line of its body
// that shows a change starts with a sign, as in a diff.
type section struct {
	title, sites string
	alarming     bool
	// main is set for the group that others refer to.
	main bool
	body []string
}

// WriteText prints the report for a terminal.
func (r *Report) WriteText(w io.Writer, p text.Painter) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", p.Paint(text.Bold, text.Line(r.Subject, 512)), r.headline())
	if r.Digest != "" {
		fmt.Fprintf(&b, "Digest: %s\n", r.Digest)
	}
	for _, line := range verdict.Lines(r.Verdicts) {
		fmt.Fprintln(&b, "Waiting:", line)
	}
	for _, note := range slices.Concat(r.Notes, r.Warnings) {
		fmt.Fprintln(&b, p.Paint(text.Yellow, text.Line(note, maxText)))
	}
	b.WriteString(textFindings(p, r.Findings, r.Unit()))
	for _, s := range r.sections() {
		s.writeText(&b, p)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

var colours = map[byte]text.Colour{'+': text.Green, '-': text.Red, '!': text.Yellow}

func (s section) writeText(b *strings.Builder, p text.Painter) {
	title := p.Paint(text.Bold, s.title)
	if s.alarming {
		title = p.Paint(text.Red, title)
	}
	fmt.Fprintf(b, "\n%s %s\n", title, p.Paint(text.Faint, s.sites))
	for _, line := range s.body {
		if colour, ok := colours[line[0]]; ok {
			line = p.Paint(colour, line)
		}
		fmt.Fprintf(b, "  %s\n", line)
	}
}

// WriteMarkdown prints the report for a pull request. Users' text stands only in code blocks.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "### `%s`: %s\n", strings.ReplaceAll(text.Line(r.Subject, 512), "`", "'"), r.headline())
	b.WriteString(markdownList("Waiting", "(who has decided, and what is missing)", verdict.Lines(r.Verdicts)))
	b.WriteString(markdownList("Notes", "(of the whole set)", r.Notes))
	b.WriteString(markdownList("Warnings", "(each once, with its sites)", r.Warnings))
	sections := r.sections()
	// Others refer to the main change, so its room is set aside until it is printed.
	reserved := 0
	if i := slices.IndexFunc(sections, func(s section) bool { return s.main }); i >= 0 {
		reserved = len(sections[i].markdown())
	}
	b.WriteString(markdownFindings(r.Findings, r.Unit(), (maxMarkdown-b.Len()-reserved)/2))
	leftOut := 0
	for _, s := range sections {
		switch next := s.markdown(); {
		case s.main:
			b.WriteString(next)
			reserved = 0
		case leftOut > 0, b.Len()+len(next)+reserved > maxMarkdown:
			leftOut++
		default:
			b.WriteString(next)
		}
	}
	if leftOut > 0 {
		fmt.Fprintf(&b, "\n**Left out for length: %s.** The text output has all.\n", text.Count(leftOut, "more group"))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// markdownList returns "" for no lines.
func markdownList(title, sites string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	s := section{title: title, sites: sites}
	for _, line := range lines {
		s.body = append(s.body, "! "+text.Line(line, maxText))
	}
	// Three lists and the main change must fit together.
	return s.markdownWithin(maxMarkdown / 6)
}

func (s section) markdown() string { return s.markdownWithin(maxMarkdown / 3) }

func (s section) markdownWithin(limit int) string {
	body := "# " + s.sites + "\n"
	for i, line := range s.body {
		if len(body)+len(line) > limit {
			body += "# and " + text.Count(len(s.body)-i, "more line") + "\n"
			break
		}
		body += line + "\n"
	}
	fence := "```"
	for strings.Contains(body, fence) {
		fence += "`"
	}
	return fmt.Sprintf("\n**%s**\n\n%sdiff\n%s%s\n", s.title, fence, body, fence)
}

// verb conjugates for a number of sites.
func verb(sites int, plural string) string {
	if sites == 1 {
		return plural + "s"
	}
	return plural
}

func (r *Report) headline() string {
	count := text.Number[int]
	if r.SeveralPackages {
		count = func(n int) string { return text.Count(n, "package") }
	}
	parts := []string{Changing(r.ChangedSites, r.Changed)}
	if r.Failed > 0 {
		parts = append(parts, count(r.Failed)+" "+verb(r.Failed, "fail"))
	}
	if r.Unchanged > 0 {
		parts = append(parts, count(r.Unchanged)+" unchanged")
	}
	return strings.Join(parts, ", ")
}

func names(sites []string, total int) string {
	return "(" + text.Line(text.Names(sites, total), 1024) + ")"
}

// sections has the groups that delete, the failures, and then the other groups. The main change leads
// those of its kind, so that no group refers to one that comes later.
func (r *Report) sections() []section {
	var deleting, others []section
	isReferredTo := slices.ContainsFunc(r.Groups, Group.refersToMain)
	for i, g := range r.Groups {
		list := &others
		if g.Deletions {
			list = &deleting
		}
		s := g.section()
		if i < len(r.Groups)-1 {
			*list = append(*list, s)
			continue
		}
		s.main = true
		if isReferredTo {
			s.body = slices.Insert(s.body, 0, "This is the main change:")
		}
		*list = slices.Insert(*list, 0, s)
	}
	return slices.Concat(deleting, r.failures(), others)
}

func (r *Report) failures() (failures []section) {
	listed := HeldSites(r.Findings)
	for _, f := range r.Failures {
		if r.isAmongFindings(f) {
			continue
		}
		n := int(f.Count)
		listed += n
		failures = append(failures, section{
			title: text.Count(n, r.Unit()) + " " + verb(n, "fail"), sites: names(f.Targets, n), alarming: true,
			body: []string{"! " + text.Line(f.Reason+": "+f.Message, 2048)},
		})
	}
	if n := r.Failed - listed; n > 0 {
		title := text.Count(n, "more "+r.Unit()) + " " + verb(n, "fail")
		failures = append(failures, section{title: title, sites: "(for other causes)", alarming: true})
	}
	return failures
}
