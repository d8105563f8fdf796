package diff

import (
	"cmp"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/sluice-gitops/sluice/internal/change/compare"
)

// The kinds of changes to something other than a Kubernetes object.
const (
	folderKind = "Folder"
	fileKind   = "File"
	tagKind    = "Tag"
)

// part is the changes to one object of a site. Sites with equal files share it.
type part struct {
	op   compare.Op
	kind string
	// shown is name with <site> in place of the site's own name.
	name, shown string
	lines       []*line
	// shape hashes all but the values.
	shape uint64
	// crd has the two versions of a CustomResourceDefinition that is added or changed.
	crd compare.Pair
}

// Each line of a part has a text in each of these columns, or "" for none.
const (
	beforeColumn = iota
	afterColumn
	stepColumn
	nameColumn
	columns
)

// line is one change. Parts share lines, so a line is never altered.
type line struct {
	op compare.Op
	// pattern is field with <site> in place of the site's own name.
	field, pattern string
	texts          [nameColumn]string
	// detail is set for a field of an added object.
	detail   bool
	imageTag bool
}

func (p *part) text(line, column int) string {
	if column == nameColumn {
		return p.shown
	}
	return p.lines[line].texts[column]
}

var seed = maphash.MakeSeed()

// finish works out the shape, once the patterns are known.
func (p *part) finish() {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, p.kind)
	maphash.WriteComparable(&h, p.crd.After != nil)
	for _, l := range p.lines {
		maphash.WriteComparable(&h, [2]string{string(l.op), l.pattern})
		maphash.WriteComparable(&h, [2]bool{l.texts[beforeColumn] == "", l.texts[afterColumn] == ""})
	}
	p.shape = h.Sum64()
}

// whole returns the part of something that is only named.
func whole(op compare.Op, kind, name string) *part {
	return &part{op: op, kind: kind, name: name, shown: name, lines: []*line{newLine(op, "", "", "")}}
}

func newLine(op compare.Op, field, before, after string) *line {
	l := &line{op: op, field: field, pattern: field, texts: [nameColumn]string{before, after}}
	if before != "" && after != "" {
		l.texts[stepColumn] = step(before, after)
	}
	return l
}

func nameOf(o *compare.Object) string { return strings.TrimPrefix(o.ID.Namespace+"/"+o.ID.Name, "/") }

// objectPart compares two versions of an object. It has no lines if they are equal.
func objectPart(before, after *compare.Object) *part {
	changes := compare.Objects(before, after)
	if len(changes) == 0 {
		return &part{}
	}
	first, name := changes[0], nameOf(cmp.Or(after, before))
	switch {
	case first.Object.Kind == "":
		return whole(first.Op, fileKind, name)
	case after == nil:
		return whole(compare.Remove, first.Object.Kind, name)
	case before == nil:
		p := whole(compare.Add, first.Object.Kind, name)
		compare.Leaves("", first.After, func(field string, leaf any) { p.lines = append(p.lines, details(field, leaf)...) })
		return p
	}
	p := &part{op: compare.Modify, kind: first.Object.Kind, name: name, shown: name}
	for _, c := range changes {
		p.addChange(c)
	}
	return p
}

// details returns the lines for one leaf of an added object.
func details(field string, leaf any) (lines []*line) {
	add := func(field, text string) {
		l := newLine(compare.Add, field, "", text)
		l.detail = true
		lines = append(lines, l)
	}
	switch text, _ := leaf.(string); {
	case field == "kind", field == "metadata.name", field == "metadata.namespace":
	case strings.Contains(text, "\n"):
		for i, text := range strings.Split(text, "\n") {
			add(field+" line "+strconv.Itoa(i+1), textLines([]string{text}))
		}
	default:
		add(field, formatValue(leaf))
	}
	return lines
}

func (p *part) addChange(c compare.Change) {
	add := func(field, before, after string) {
		l := newLine(c.Op, field, before, after)
		l.imageTag = c.ImageTag
		p.lines = append(p.lines, l)
	}
	before, wasText := c.Before.(string)
	after, isText := c.After.(string)
	switch {
	case c.Op == compare.Add:
		compare.Leaves(c.Field, c.After, func(field string, leaf any) { add(field, "", formatValue(leaf)) })
	case c.Op == compare.Remove:
		compare.Leaves(c.Field, c.Before, func(field string, leaf any) { add(field, formatValue(leaf), "") })
	case wasText && isText && strings.Contains(before+after, "\n"):
		// The other lines may differ from site to site.
		was, is := strings.Split(before, "\n"), strings.Split(after, "\n")
		for _, h := range lcs.DiffLines(was, is) {
			add(c.Field+linesMark+heading(was, h.Start), textLines(was[h.Start:h.End]), textLines(is[h.ReplStart:h.ReplEnd]))
		}
	default:
		add(c.Field, formatValue(c.Before), formatValue(c.After))
	}
}
