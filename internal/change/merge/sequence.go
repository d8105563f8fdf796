package merge

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var flagName = regexp.MustCompile(`^--?[A-Za-z][\w.-]*(=|$)`)

// flagOf returns the name of the command-line flag that a node is, or "".
func flagOf(node *yaml.Node) string { return strings.TrimSuffix(flagName.FindString(node.Value), "=") }

// withFlagValues joins each flag with the value that follows it.
func withFlagValues(items trio[[]*yaml.Node]) trio[[]entry] {
	words := each(items, func(items []*yaml.Node) map[string]int {
		counts := map[string]int{}
		for _, item := range items {
			counts[item.Value]++
		}
		return counts
	})
	everywhere := func(word string) bool { return lookup(words, word) == trio[int]{1, 1, 1} }
	follows := each(items, func(items []*yaml.Node) map[string]string {
		before := map[string]string{}
		for i := 1; i < len(items); i++ {
			before[items[i].Value] = items[i-1].Value
		}
		return before
	})
	// If a side has moved a word away from the flag before it, the word is not that flag's value.
	operand := func(word string) bool {
		before := lookup(follows, word)
		parted := before[inBase] != before[inUpstream] || before[inBase] != before[inLocal]
		return parted && everywhere(word) && (everywhere(before[inBase]) || !flagName.MatchString(before[inBase]))
	}
	return each(items, func(items []*yaml.Node) []entry {
		var entries []entry
		for len(items) > 0 {
			size := 1
			if flag := flagOf(items[0]); flag != "" && flag == items[0].Value && len(items) > 1 &&
				items[1].Kind == yaml.ScalarNode && flagOf(items[1]) == "" && items[1].Value != "--" && !operand(items[1].Value) {
				size = 2
			}
			entries = append(entries, items[:size])
			items = items[size:]
		}
		return entries
	})
}

func (e entry) features() features {
	if flag := flagOf(e[0]); flag != "" {
		return features{flag: true}
	}
	return features{}.add("", e[0])
}

// trace gives keys to a list that has none, by following each entry of the base
// to where each side has it now.
func trace(entries trio[[]entry]) list {
	l := list{entries: entries, whole: map[string]bool{}}
	var values trio[[]string]
	repeated := map[string]bool{"": true}
	for s := range entries {
		seen := map[string]bool{}
		for _, e := range entries[s] {
			flag := flagOf(e[0])
			values[s] = append(values[s], e.canonical())
			repeated[flag] = repeated[flag] || seen[flag]
			seen[flag] = true
		}
		l.keys[s] = make([]string, len(entries[s]))
	}
	for i := range entries[inBase] {
		l.keys[inBase][i] = strconv.Itoa(i)
	}
	for s := inUpstream; s <= inLocal; s++ {
		for from, to := range follow(entries, values, s) {
			key := l.keys[inBase][from]
			l.keys[s][to] = key
			if e := entries[s][to]; e[0].Kind == yaml.MappingNode && values[inBase][from] != values[s][to] {
				l.whole[key] = l.whole[key] || e.features().similarity(entries[inBase][from].features()) < minSimilarity
			}
		}
		// What both sides added is there once. A flag has one value, unless
		// some side shows that it can have more.
		added := map[string]int{}
		for i, value := range values[s] {
			switch flag := flagOf(entries[s][i][0]); {
			case l.keys[s][i] != "":
			case !repeated[flag]:
				l.keys[s][i] = flag
			default:
				added[value]++
				l.keys[s][i] = fmt.Sprintf("+%d %s", added[value], value)
			}
		}
	}
	return l
}

// follow maps positions in the base to those on side s. It pairs the entries that
// stayed, then those that moved, then similar ones, and last those in the same place.
func follow(entries trio[[]entry], values trio[[]string], s side) map[int]int {
	found, taken := map[int]int{}, map[int]bool{}
	pair := func(from, to int) {
		found[from] = to
		taken[to] = true
	}
	changes := hunks(values[inBase], values[s])
	from, to := 0, 0
	arrived := map[string][]int{}
	for _, h := range append(changes, lcs.Diff{Start: len(values[inBase])}) {
		for ; from < h.Start; from, to = from+1, to+1 {
			pair(from, to)
		}
		for from = h.End; to < h.ReplEnd; to++ {
			arrived[values[s][to]] = append(arrived[values[s][to]], to)
		}
	}
	for i, value := range values[inBase] {
		if free := arrived[value]; !has(found, i) && len(free) > 0 {
			pair(i, free[0])
			arrived[value] = free[1:]
		}
	}
	counts := each(values, count)
	open := func(h lcs.Diff) (gone, fresh []int) {
		for i := h.Start; i < h.End; i++ {
			if !has(found, i) {
				gone = append(gone, i)
			}
		}
		for i := h.ReplStart; i < h.ReplEnd; i++ {
			// A value that is new on both sides must get one key.
			if value := values[s][i]; !taken[i] && counts[s.other()][value] <= counts[inBase][value] {
				fresh = append(fresh, i)
			}
		}
		return gone, fresh
	}
	gone, fresh := open(lcs.Diff{End: len(values[inBase]), ReplEnd: len(values[s])})
	ofGone := func(i int) features { return entries[inBase][i].features() }
	ofFresh := func(i int) features { return entries[s][i].features() }
	for from, to := range pairSimilar(gone, fresh, ofGone, ofFresh) {
		pair(from, to)
	}
	for _, h := range changes {
		gone, fresh := open(h)
		for i := range min(len(gone), len(fresh)) {
			if flagOf(entries[inBase][gone[i]][0]) == flagOf(entries[s][fresh[i]][0]) {
				pair(gone[i], fresh[i])
			}
		}
	}
	return found
}
