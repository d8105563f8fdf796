package diff

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
)

// table is some sites of one shape, with a row for each of their lines.
type table struct {
	sites []*site
	rows  []row
}

type row struct {
	*line
	// name is that of the first site's object.
	name string
	// key finds the row in a table of another shape.
	key rowKey
	// part and index lead to the line of any site.
	part, index             int
	fieldVaries, nameVaries bool
	columns                 [columns]column
}

// objectKey identifies an object across sites, such as "the second Service that is added".
type objectKey struct {
	op   compare.Op
	kind string
	nth  int
}

type rowKey struct {
	object  objectKey
	op      compare.Op
	pattern string
	nth     int
}

func newTable(sites []*site) *table {
	t := &table{sites: sites}
	objects, lines := map[objectKey]int{}, map[rowKey]int{}
	for i, first := range sites[0].parts {
		object := objectKey{op: first.op, kind: first.kind}
		objects[object]++
		object.nth = objects[object]
		rows := make([]row, len(first.lines))
		for j := range rows {
			key := rowKey{object: object, op: first.lines[j].op, pattern: first.lines[j].pattern}
			lines[key]++
			key.nth = lines[key]
			rows[j] = row{line: first.lines[j], name: first.name, key: key, part: i, index: j}
		}
		uses := map[*part]int{}
		for _, s := range sites {
			uses[s.parts[i]]++
		}
		for _, s := range sites {
			if p := s.parts[i]; uses[p] > 0 {
				for j := range rows {
					rows[j].add(p, s.name, uses[p])
				}
				uses[p] = 0
			}
		}
		t.rows = append(t.rows, rows...)
	}
	return t
}

func (r *row) add(p *part, site string, sites int) {
	r.fieldVaries = r.fieldVaries || p.lines[r.index].field != r.field
	r.nameVaries = r.nameVaries || p.name != r.name
	for c := range r.columns {
		r.columns[c].add(p.text(r.index, c), site, sites)
	}
}

// category returns the part of a column's text that tells one change from another,
// or nil if the column has none.
func (t *table) category(r *row, column int) func(string) string {
	switch {
	case r.imageTag && (column == beforeColumn || column == afterColumn):
		return func(image string) string {
			_, tag, _ := strings.Cut(path.Base(image), ":")
			tag, _, _ = strings.Cut(tag, "@")
			return tag
		}
	case column == nameColumn && r.key.object.kind != folderKind && t.sites[0].action != "add":
		return path.Base
	}
	return nil
}

// split sets apart the sites with an odd value, another object or another image
// tag. To sum them up with the rest would hide them.
func (t *table) split() []*table {
	marks := make([]strings.Builder, len(t.sites))
	for i := range t.rows {
		r := &t.rows[i]
		for c := range r.columns {
			// All rows of an object have its name.
			if !r.columns[c].varies() || c == nameColumn && r.index > 0 {
				continue
			}
			odd, categories := r.columns[c].odd(), r.columns[c].categories(t.category(r, c))
			for n := 0; n < len(t.sites) && len(odd)+len(categories) > 0; n++ {
				if text := t.sites[n].parts[r.part].text(r.index, c); odd[text] || categories != nil {
					fmt.Fprintf(&marks[n], "%d.%d %t %q ", i, c, odd[text], categories[text])
				}
			}
		}
	}
	subsets := partition(t.sites, func(n int) string { return marks[n].String() })
	if len(subsets) == 1 {
		return []*table{t}
	}
	var tables []*table
	for _, sites := range subsets {
		// What was one odd value among many can be the usual one of its subset.
		tables = append(tables, newTable(sites).split()...)
	}
	return tables
}

// partition keeps the order of sites.
func partition[K comparable](sites []*site, key func(int) K) [][]*site {
	var subsets [][]*site
	index := map[K]int{}
	for n, s := range sites {
		k := key(n)
		if _, ok := index[k]; !ok {
			index[k] = len(subsets)
			subsets = append(subsets, nil)
		}
		subsets[index[k]] = append(subsets[index[k]], s)
	}
	return subsets
}

func (t *table) removes() bool {
	return t.sites[0].deletions || slices.ContainsFunc(t.sites[0].parts, func(p *part) bool { return p.op == compare.Remove })
}

// covers reports whether a reader of r learns nothing from other, which may be nil.
func (r *row) covers(other *row) bool {
	for c := range r.columns {
		if other == nil || !r.columns[c].covers(&other.columns[c]) {
			return false
		}
	}
	return true
}

func (r *row) change() Change {
	c := Change{
		Op: r.op, Kind: r.key.object.kind, Field: r.field,
		Before: r.columns[beforeColumn].value(), After: r.columns[afterColumn].value(),
	}
	if name := r.columns[nameColumn].value(); name != nil {
		c.Name = *name
	}
	if !r.nameVaries && c.Name.Distinct == 1 {
		c.Name.Samples[0].Text = r.name
	}
	if r.columns[beforeColumn].varies() || r.columns[afterColumn].varies() {
		c.Steps = r.columns[stepColumn].value()
	}
	if r.fieldVaries {
		c.Field = r.pattern
	}
	return c
}

func (t *table) byKey() map[rowKey]*row {
	rows := make(map[rowKey]*row, len(t.rows))
	for i := range t.rows {
		rows[t.rows[i].key] = &t.rows[i]
	}
	return rows
}
