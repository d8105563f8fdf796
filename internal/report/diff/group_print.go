package diff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/text"
)

var signs = map[compare.Op]string{compare.Add: "+", compare.Remove: "-", compare.Modify: "~", Omit: "!"}

func (g Group) refersToMain() bool {
	return g.Also || slices.ContainsFunc(g.Changes, func(c Change) bool { return c.Op == Omit })
}

func (g Group) section() section {
	sites, unit := len(g.Sites), "site"
	title := text.Count(sites, unit)
	if g.SiteCount > 0 && g.SiteCount < len(g.Sites) {
		sites, unit = g.SiteCount, "package"
		title = text.Count(sites, "site") + " (" + text.Count(len(g.Sites), unit) + ")"
	}
	s := section{title: title + ": " + g.Action, sites: names(g.Sites, len(g.Sites)), alarming: g.Deletions}
	if g.Deletions {
		s.title += ", which takes --allow-deletions"
	}
	getsMain := "These sites get the main change, shown above"
	if sites == 1 {
		getsMain = "This site gets the main change, shown above"
	}
	switch {
	case g.Also && len(g.Changes) == 0:
		s.body = []string{getsMain + "."}
	case g.Also:
		s.body = []string{getsMain + ", and also:"}
	case len(g.Changes) == 0:
		s.body = []string{"  no file changes but the lock"}
	}
	s.body = append(s.body, g.lines(unit)...)
	return s
}

// lines has what is an object's own, then the CRDs' summaries, and last what many objects share.
func (g Group) lines(unit string) []string {
	var own, crds, shared []string
	for _, changes := range byObject(g.Changes) {
		if changes[0].CRD == nil {
			own = append(own, objectLines(changes, unit)...)
		} else {
			crds = append(crds, objectLines(changes, unit)...)
		}
	}
	for _, s := range g.Shared {
		shared = append(shared, s.lines(unit)...)
	}
	lines := slices.Concat(own, crds, shared)
	folded := 0
	for _, c := range g.Changes {
		if c.Folded {
			folded++
		}
	}
	if folded > 0 {
		lines = append(lines, "Summed up here: "+text.Count(folded, "change")+". --unfold lists each.")
	}
	return lines
}

// byObject cuts changes where another object begins. Two objects can have one name, in different API groups.
func byObject(changes []Change) (objects [][]Change) {
	for i, c := range changes {
		if i == 0 || c.Field == "" || c.CRD != nil || changes[i-1].Kind != c.Kind || !reflect.DeepEqual(changes[i-1].Name, c.Name) {
			objects = append(objects, nil)
		}
		objects[len(objects)-1] = append(objects[len(objects)-1], c)
	}
	return objects
}

// objectLines returns none for an object whose changes are all shared.
func objectLines(changes []Change, unit string) []string {
	first := changes[0]
	var body []string
	if first.CRD != nil {
		for _, line := range first.CRD.Breaking {
			body = append(body, "!   "+text.Line(line, maxText))
		}
		for _, line := range first.CRD.Harmless {
			body = append(body, "~   "+text.Line(line, maxText))
		}
	}
	for _, c := range changes {
		if c.Field != "" && !c.Folded {
			body = append(body, c.lines(unit)...)
		}
	}
	heading := Object{first.Kind, first.Name}.title(unit)
	switch {
	case first.More > 0:
		heading = fmt.Sprintf("+ %s (--site shows %s)", heading, text.Count(first.More, "more field"))
	case first.Field == "":
		heading = signs[first.Op] + " " + heading
	case len(body) == 0:
		return nil
	default:
		heading = "  " + heading
	}
	return slices.Insert(body, 0, heading)
}

func (s Shared) lines(unit string) []string {
	var titles []string
	for _, o := range s.Objects {
		titles = append(titles, o.title(unit))
	}
	lines := []string{fmt.Sprintf("  Each of %s (%s)", text.Count(len(titles), "object"), text.Names(titles, len(titles)))}
	for _, c := range s.Changes {
		lines = append(lines, c.lines(unit)...)
	}
	return lines
}

func (o Object) title(unit string) string {
	if o.Name.Distinct > len(o.Name.Samples) {
		return text.Line(o.Kind, maxText) + ", with " + o.Name.summary(unit)
	}
	return text.Line(o.Kind, maxText) + " " + o.Name.summary(unit)
}

func (c Change) lines(unit string) []string {
	lead := signs[c.Op] + "   " + text.Line(c.Field, 1024) + ":"
	isBlock := func(v *Value) bool { return v != nil && v.Distinct == 1 && strings.Contains(v.Samples[0].Text, "\n") }
	switch {
	case c.Op == Omit:
		return []string{lead + " missing"}
	case isBlock(c.Before), isBlock(c.After), strings.Contains(c.Field, linesMark) && c.Steps == nil:
		return slices.Concat([]string{lead}, c.Before.block("-     ", unit), c.After.block("+     ", unit))
	case c.Before == nil:
		return []string{lead + " " + c.After.summary(unit)}
	case c.After == nil:
		return []string{lead + " " + c.Before.summary(unit)}
	case c.Steps != nil:
		return []string{lead + " " + c.Steps.summary(unit)}
	}
	return []string{lead + " " + text.Line(step(c.Before.Samples[0].Text, c.After.Samples[0].Text), maxText)}
}

func (v *Value) block(lead, unit string) []string {
	switch {
	case v == nil:
		return nil
	case v.Distinct > 1:
		return []string{lead + v.summary(unit)}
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
func (v *Value) summary(unit string) string {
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
			sample += " (" + text.Count(s.Sites, unit) + ")"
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
