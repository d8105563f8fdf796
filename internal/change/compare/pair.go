package compare

import (
	"cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Pair is two versions of one object. Before is nil for one that is added, and After for one that is removed.
type Pair struct {
	Before, After *Object
}

func (p Pair) id() manifest.ID { return cmp.Or(p.After, p.Before).ID }

// Pairs returns a pair for each of next, in order, and then one for each of old that is removed.
// An object that gains a namespace is still the same object.
func Pairs(old, next []*Object) []Pair {
	waiting := map[manifest.ID][]int{}
	for i, o := range old {
		waiting[o.ID.Key()] = append(waiting[o.ID.Key()], i)
	}
	taken := make([]bool, len(old))
	take := func(key manifest.ID) *Object {
		i := waiting[key][0]
		waiting[key] = waiting[key][1:]
		taken[i] = true
		return old[i]
	}

	pairs := make([]Pair, len(next))
	for i, o := range next {
		pairs[i].After = o
		if key := o.ID.Key(); len(waiting[key]) > 0 {
			pairs[i].Before = take(key)
		}
	}
	for i, o := range next {
		bare := o.ID
		bare.Namespace = ""
		if same := waiting[bare.Key()]; pairs[i].Before == nil && len(same) > 0 && old[same[0]].ID == bare {
			pairs[i].Before = take(bare.Key())
		}
	}
	for i, o := range old {
		if !taken[i] {
			pairs = append(pairs, Pair{Before: o})
		}
	}
	return pairs
}
