package merge

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// hunks returns the replacements that turn a into b. The library gives up after
// a hundred differences, so it gets only what lies between lines that each side
// has once.
func hunks(a, b []string) []lcs.Diff {
	var all []lcs.Diff
	whole := trimmed(a, b, lcs.Diff{End: len(a), ReplEnd: len(b)})
	i, j := whole.Start, whole.ReplStart
	for _, anchor := range append(anchors(a, b, whole), [2]int{whole.End, whole.ReplEnd}) {
		gap := trimmed(a, b, lcs.Diff{Start: i, End: anchor[0], ReplStart: j, ReplEnd: anchor[1]})
		i = anchor[0] + 1
		j = anchor[1] + 1
		removed := gap.End - gap.Start
		added := gap.ReplEnd - gap.ReplStart
		switch {
		case removed+added == 0:
		case removed == 0, added == 0, removed == 1 && added == 1:
			all = append(all, gap)
		default:
			for _, h := range lcs.DiffLines(a[gap.Start:gap.End], b[gap.ReplStart:gap.ReplEnd]) {
				all = append(all, lcs.Diff{
					Start: gap.Start + h.Start, End: gap.Start + h.End,
					ReplStart: gap.ReplStart + h.ReplStart, ReplEnd: gap.ReplStart + h.ReplEnd,
				})
			}
		}
	}
	return all
}

func trimmed(a, b []string, h lcs.Diff) lcs.Diff {
	for h.Start < h.End && h.ReplStart < h.ReplEnd && a[h.Start] == b[h.ReplStart] {
		h.Start++
		h.ReplStart++
	}
	for h.Start < h.End && h.ReplStart < h.ReplEnd && a[h.End-1] == b[h.ReplEnd-1] {
		h.End--
		h.ReplEnd--
	}
	return h
}

// anchors returns the positions of the most lines within h that a and b each
// have once, and in the same order.
func anchors(a, b []string, h lcs.Diff) [][2]int {
	inA, inB := count(a), count(b)
	positions := positionsOf(b)
	var pairs [][2]int
	var previous, tails []int // tails[n] is the pair that ends the best run of n+1
	for i := h.Start; i < h.End; i++ {
		if inA[a[i]] != 1 || inB[a[i]] != 1 {
			continue
		}
		j := positions[a[i]]
		n := sort.Search(len(tails), func(n int) bool { return pairs[tails[n]][1] > j })
		before := -1
		if n > 0 {
			before = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, 0)
		}
		tails[n] = len(pairs)
		pairs = append(pairs, [2]int{i, j})
		previous = append(previous, before)
	}
	if len(tails) == 0 {
		return nil
	}
	var run [][2]int
	for at := tails[len(tails)-1]; at >= 0; at = previous[at] {
		run = append(run, pairs[at])
	}
	slices.Reverse(run)
	return run
}

func count(items []string) map[string]int {
	counts := make(map[string]int, len(items))
	for _, item := range items {
		counts[item]++
	}
	return counts
}

func positionsOf[K comparable](keys []K) map[K]int {
	positions := make(map[K]int, len(keys))
	for i, key := range keys {
		positions[key] = i
	}
	return positions
}

func has[K comparable, V any](m map[K]V, key K) bool {
	_, ok := m[key]
	return ok
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// sharedOrder returns each side's order of the keys that all sides have.
func sharedOrder[K comparable](keys trio[[]K]) trio[[]K] {
	in := each(keys, positionsOf)
	return each(keys, func(keys []K) []K {
		return filter(keys, func(key K) bool { return has(in[inBase], key) && has(in[inUpstream], key) && has(in[inLocal], key) })
	})
}

// arrange orders the keys that are kept. Those on both sides follow lead. Each
// of the others comes after all that stood before it on its own side, and
// upstream's come before local's.
func arrange[K comparable](keys trio[[]K], lead side, kept func(K) bool) []K {
	in := each(keys, positionsOf)
	shared := filter(keys[lead], func(key K) bool { return kept(key) && has(in[lead.other()], key) })
	sharedAt := positionsOf(shared)
	type extra struct {
		key K
		// next is the first of the base's keys that follow. It keeps an item
		// ahead of what replaces its neighbour.
		next int
	}
	gaps := make([][]extra, len(shared)+1)
	for _, own := range keys[inUpstream:] {
		next := make([]int, len(own)+1)
		next[len(own)] = len(keys[inBase])
		for i, key := range slices.Backward(own) {
			next[i] = next[i+1]
			if at, ok := in[inBase][key]; ok {
				next[i] = min(next[i], at)
			}
		}
		gap := 0
		for i, key := range own {
			if at, ok := sharedAt[key]; ok {
				gap = max(gap, at+1)
			} else if kept(key) {
				gaps[gap] = append(gaps[gap], extra{key, next[i]})
			}
		}
	}
	var order []K
	for i, gap := range gaps {
		slices.SortStableFunc(gap, func(a, b extra) int { return a.next - b.next })
		for _, e := range gap {
			order = append(order, e.key)
		}
		order = append(order, shared[i:min(i+1, len(shared))]...)
	}
	return order
}
