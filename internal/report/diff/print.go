package diff

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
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
	body         []string
}

// WriteText prints the report for a terminal.
func (r *Report) WriteText(w io.Writer, p text.Painter) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", p.Paint(text.Bold, text.Line(r.Subject, 512)), r.headline())
	if r.Digest != "" {
		fmt.Fprintf(&b, "Digest: %s\n", r.Digest)
	}
	for _, note := range slices.Concat(r.Notes, r.Warnings) {
		fmt.Fprintln(&b, p.Paint(text.Yellow, text.Line(note, maxText)))
	}
	_ = WriteFindings(&b, p, r.Findings) // A Builder does not fail.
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
	b.WriteString(markdownList("Notes", "(of the whole set)", r.Notes))
	b.WriteString(markdownList("Warnings", "(each once, with its sites)", r.Warnings))
	sections := r.sections()
	// The last group is the largest, and others refer to it.
	last := ""
	if n := len(sections) - 1; n >= 0 {
		last = sections[n].markdown()
		sections = sections[:n]
	}
	b.WriteString(markdownFindings(r.Findings, (maxMarkdown-b.Len()-len(last))/2))
	for i, s := range sections {
		next := s.markdown()
		if b.Len()+len(next)+len(last) > maxMarkdown {
			fmt.Fprintf(&b, "\n**Left out for length: %s.** The text output has all.\n", text.Count(len(sections)-i, "more group"))
			break
		}
		b.WriteString(next)
	}
	_, err := io.WriteString(w, b.String()+last)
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
	return s.markdown()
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
	parts := []string{"no site changes"}
	if r.Changed > 0 {
		parts[0] = text.Count(r.Changed, "site") + " " + verb(r.Changed, "change")
	}
	if r.Failed > 0 {
		parts = append(parts, text.Number(r.Failed)+" "+verb(r.Failed, "fail"))
	}
	if r.Unchanged > 0 {
		parts = append(parts, text.Number(r.Unchanged)+" unchanged")
	}
	return strings.Join(parts, ", ")
}

func names(sites []string, total int) string {
	return "(" + text.Line(text.Names(sites, total), 1024) + ")"
}

func (r *Report) sections() []section {
	var failures []section
	listed := HeldSites(r.Findings)
	for _, f := range r.Failures {
		if r.isAmongFindings(f) {
			continue
		}
		n := int(f.Count)
		listed += n
		failures = append(failures, section{
			title: text.Count(n, "site") + " " + verb(n, "fail"), sites: names(f.Targets, n), alarming: true,
			body: []string{"! " + text.Line(f.Reason+": "+f.Message, 2048)},
		})
	}
	if n := r.Failed - listed; n > 0 {
		title := text.Count(n, "more site") + " " + verb(n, "fail")
		failures = append(failures, section{title: title, sites: "(for other causes)", alarming: true})
	}
	var sections []section
	for i, g := range r.Groups {
		if !g.Deletions || i == len(r.Groups)-1 && i > 0 {
			sections = append(sections, failures...)
			failures = nil
		}
		sections = append(sections, g.section())
	}
	return append(sections, failures...)
}

var signs = map[compare.Op]string{compare.Add: "+", compare.Remove: "-", compare.Modify: "~", Omit: "!"}

func (g *Group) section() section {
	s := section{title: text.Count(len(g.Sites), "site") + ": " + g.Action, sites: names(g.Sites, len(g.Sites)), alarming: g.Deletions}
	if g.Deletions {
		s.title += ", which takes --allow-deletions"
	}
	getsMain := "These sites get the main change, shown last"
	if len(g.Sites) == 1 {
		getsMain = "This site gets the main change, shown last"
	}
	switch {
	case g.Also && len(g.Changes) == 0:
		s.body = []string{getsMain + "."}
	case g.Also:
		s.body = []string{getsMain + ", and also:"}
	case len(g.Changes) == 0:
		s.body = []string{"  no file changes but the lock"}
	}
	for i, c := range g.Changes {
		object := text.Line(c.Kind, maxText) + " " + c.Name.summary()
		if c.Name.Distinct > len(c.Name.Samples) {
			object = text.Line(c.Kind, maxText) + ", with " + c.Name.summary()
		}
		switch {
		case c.More > 0:
			s.body = append(s.body, fmt.Sprintf("+ %s (--site shows %s)", object, text.Count(c.More, "more field")))
			continue
		case c.Field == "":
			s.body = append(s.body, signs[c.Op]+" "+object)
			continue
		case i == 0 || g.Changes[i-1].Kind != c.Kind || !reflect.DeepEqual(g.Changes[i-1].Name, c.Name):
			s.body = append(s.body, "  "+object)
		}
		s.body = append(s.body, c.lines()...)
	}
	return s
}

func (c Change) lines() []string {
	lead := signs[c.Op] + "   " + text.Line(c.Field, 1024) + ":"
	isBlock := func(v *Value) bool { return v != nil && v.Distinct == 1 && strings.Contains(v.Samples[0].Text, "\n") }
	switch {
	case c.Op == Omit:
		return []string{lead + " missing"}
	case isBlock(c.Before), isBlock(c.After), strings.Contains(c.Field, linesMark) && c.Steps == nil:
		return slices.Concat([]string{lead}, c.Before.block("-     "), c.After.block("+     "))
	case c.Before == nil:
		return []string{lead + " " + c.After.summary()}
	case c.After == nil:
		return []string{lead + " " + c.Before.summary()}
	case c.Steps != nil:
		return []string{lead + " " + c.Steps.summary()}
	}
	return []string{lead + " " + text.Line(step(c.Before.Samples[0].Text, c.After.Samples[0].Text), maxText)}
}

func (v *Value) block(lead string) []string {
	switch {
	case v == nil:
		return nil
	case v.Distinct > 1:
		return []string{lead + v.summary()}
	}
	all := strings.Split(strings.TrimSuffix(v.Samples[0].Text, "\n"), "\n")
	var lines []string
	for _, line := range all[:min(maxLines, len(all))] {
		indent := min(len(line)-len(strings.TrimLeft(line, " ")), maxText)
		lines = append(lines, lead+line[:indent]+text.Line(line, maxText))
	}
	if len(all) > maxLines {
		lines = append(lines, lead+"(and "+text.Count(len(all)-maxLines, "more line")+")")
	}
	return lines
}

// summary says a value in one line.
func (v *Value) summary() string {
	var samples []string
	for _, s := range v.Samples {
		sample := text.Line(s.Text, maxText)
		switch {
		case v.Distinct == 1:
			return sample
		case v.Distinct > len(v.Samples):
		case s.Sites == 1:
			sample += " (" + text.Line(s.Site, 253) + ")"
		default:
			sample += " (" + text.Count(s.Sites, "site") + ")"
		}
		samples = append(samples, sample)
	}
	switch count := text.Count(v.Distinct, "value"); {
	case v.Distinct == len(v.Samples):
		return strings.Join(samples, ", ")
	case v.Numeric:
		return fmt.Sprintf("%s from %s to %s", count, samples[0], samples[len(samples)-1])
	default:
		return fmt.Sprintf("%s, such as %s and %s", count, samples[0], samples[len(samples)-1])
	}
}
