package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxDetail bounds the values that a summary quotes. The changes have them whole.
const maxDetail = 300

// CRD sums up what the changes to a CustomResourceDefinition mean.
type CRD struct {
	// Breaking has a line for each change that can break an object or a client.
	Breaking []string `json:"breaking,omitempty"`
	// Harmless counts the others, by version and kind of change.
	Harmless []string `json:"harmless,omitempty"`
}

// foldSchemas gives the first change of each CRD a summary, and marks the changes that this stands for.
// rows are those of the changes. usual has the main change's, or is nil.
func (t *table) foldSchemas(rows []*row, changes []Change, usual map[rowKey]*row) {
	for start, end := 0, 0; start < len(rows); start = end {
		part := rows[start].part
		for end < len(rows) && rows[end].part == part {
			end++
		}
		if t.sites[0].parts[part].crd.After != nil && foldSchema(rows[start:end], changes[start:end], usual) {
			changes[start].CRD = summarize(t.effectsOf(part), len(t.sites))
		}
	}
}

// foldSchema takes the rows of one CRD, and reports whether they need a summary.
func foldSchema(rows []*row, changes []Change, usual map[rowKey]*row) (needsSummary bool) {
	isUnusual := func(r *row) bool { return usual != nil && (usual[r.key] == nil || !usual[r.key].covers(r)) }
	unusual := 0
	for _, r := range rows {
		if isUnusual(r) && compare.InSchema(r.field) {
			unusual++
		}
	}
	for i, r := range rows {
		// A summary may not show what sets sites apart, so that stays in view unless it is long itself.
		standsOut := r.varies() || isUnusual(r) && unusual <= maxLines
		changes[i].Folded = compare.InSchema(r.field) && !standsOut
		needsSummary = needsSummary || changes[i].Folded || !r.detail && strings.HasPrefix(r.field, "spec")
	}
	return needsSummary
}

// effect is one that some packages of a group have.
type effect struct {
	compare.Effect
	packages int
}

// effectsOf looks at every version of a CRD, since the same lines can mean something else at another site.
func (t *table) effectsOf(index int) (all []effect) {
	uses := map[*part]int{}
	for _, s := range t.sites {
		uses[s.parts[index]]++
	}
	known := map[compare.Effect]int{}
	for _, s := range t.sites {
		p := s.parts[index]
		if uses[p] == 0 {
			continue
		}
		counted := map[compare.Effect]bool{}
		for _, e := range compare.Effects(p.crd.Before, p.crd.After) {
			key := e
			key.Detail = ""
			if _, ok := known[key]; !ok {
				known[key] = len(all)
				all = append(all, effect{Effect: e})
			}
			merged := &all[known[key]]
			if merged.Detail != e.Detail {
				merged.Detail = "(the values differ between the sites)"
			}
			if !counted[key] {
				merged.packages += uses[p]
			}
			counted[key] = true
		}
		uses[p] = 0
	}
	return all
}

// summarize returns nil for no effects.
func summarize(effects []effect, packages int) *CRD {
	if len(effects) == 0 {
		return nil
	}
	type class struct{ version, what string }
	var classes []class
	fields := map[class][]string{}
	crd := &CRD{}
	for _, e := range effects {
		switch c := (class{e.Version, e.What}); {
		case e.Breaking:
			crd.Breaking = append(crd.Breaking, e.sentence(packages))
		case e.Detail != "":
			crd.Harmless = append(crd.Harmless, e.sentence(packages))
		default:
			if fields[c] == nil {
				classes = append(classes, c)
			}
			fields[c] = append(fields[c], e.Field)
		}
	}
	for _, c := range classes {
		// The shallowest fields say the most.
		slices.SortStableFunc(fields[c], func(a, b string) int { return strings.Count(a, ".") - strings.Count(b, ".") })
		crd.Harmless = append(crd.Harmless, fmt.Sprintf("%s: %s: %s", c.version, c.what, text.Names(fields[c], len(fields[c]))))
	}
	return crd
}

func (e effect) sentence(packages int) string {
	var words []string
	if e.Version != "" {
		words = append(words, e.Version+":")
	}
	words = append(words, e.Field, e.What, text.Line(e.Detail, maxDetail))
	if e.packages < packages {
		words = append(words, fmt.Sprintf("(in %s of %s)", text.Number(e.packages), text.Count(packages, "package")))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}
