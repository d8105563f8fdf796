package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
)

// minShared is how many objects must have a change before it is said once.
const minShared = 3

// Shared is the changes that several objects have alike: at each site, in the same field and between the same values.
type Shared struct {
	Objects []Object `json:"objects"`
	// Changes are those of the first object.
	Changes []Change `json:"changes"`
}

// Object names one as a Change does.
type Object struct {
	Kind string `json:"kind"`
	Name Value  `json:"name"`
}

// Unfold takes back all folding. What a CRD's changes mean is still said.
func (r *Report) Unfold() {
	for i := range r.Groups {
		g := &r.Groups[i]
		g.Shared = nil
		for j := range g.Changes {
			g.Changes[j].Folded = false
		}
	}
}

// foldShared marks the changes that many objects have, and returns each once. rows are those of the changes.
func (t *table) foldShared(rows []*row, changes []Change) []Shared {
	var all []Shared
	byObjects := map[string]int{}
	for _, same := range t.alike(rows, changes) {
		if len(same) < minShared {
			continue
		}
		var objects []Object
		var parts []int
		for _, i := range same {
			objects = append(objects, Object{changes[i].Kind, changes[i].Name})
			parts = append(parts, rows[i].part)
		}
		key := fmt.Sprint(parts)
		if _, ok := byObjects[key]; !ok {
			byObjects[key] = len(all)
			all = append(all, Shared{Objects: objects})
		}
		shared := &all[byObjects[key]]
		change := changes[same[0]]
		change.CRD = nil
		shared.Changes = append(shared.Changes, change)
		for _, i := range same {
			changes[i].Folded = true
		}
	}
	// What the fewest objects have is the likeliest to matter.
	slices.SortStableFunc(all, func(a, b Shared) int { return cmp.Compare(len(a.Objects), len(b.Objects)) })
	return all
}

// alike sorts the indexes of the rows that may fold by their change, in order.
func (t *table) alike(rows []*row, changes []Change) (sets [][]int) {
	// The first site's line tells most rows apart. nth keeps an object from being in a set twice.
	type key struct {
		first line
		nth   int
	}
	candidates := map[key][]int{}
	for i, r := range rows {
		if changes[i].Folded || !r.mayFold() {
			continue
		}
		k := key{*r.line, r.key.nth}
		n := slices.IndexFunc(candidates[k], func(set int) bool { return t.sameAtEachSite(rows[sets[set][0]], r) })
		if n < 0 {
			n = len(candidates[k])
			candidates[k] = append(candidates[k], len(sets))
			sets = append(sets, nil)
		}
		set := candidates[k][n]
		sets[set] = append(sets[set], i)
	}
	return sets
}

func (r *row) mayFold() bool {
	switch {
	case r.field == "":
		return false
	case r.texts[beforeColumn] == maskedText, r.texts[afterColumn] == maskedText:
		// Two values of Secrets look alike, whatever they are.
		return false
	case r.detail:
		// The rest of a new object makes sense only as a whole.
		return strings.HasPrefix(r.field, "metadata.labels") || strings.HasPrefix(r.field, "metadata.annotations")
	}
	return true
}

var maskedText = formatValue(compare.Masked)

func (r *row) varies() bool {
	return r.fieldVaries || r.columns[beforeColumn].varies() || r.columns[afterColumn].varies()
}

// sameAtEachSite takes two rows that are the same at the first site.
func (t *table) sameAtEachSite(a, b *row) bool {
	if !a.varies() && !b.varies() {
		return true
	}
	return !slices.ContainsFunc(t.sites, func(s *site) bool {
		return *s.parts[a.part].lines[a.index] != *s.parts[b.part].lines[b.index]
	})
}
