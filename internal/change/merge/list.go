package merge

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// entry is an item of a list, or a flag and its value.
type entry []*yaml.Node

func (e entry) canonical() string {
	switch len(e) {
	case 0:
		return absent
	case 1:
		return canonical(e[0])
	}
	return canonical(manifest.Sequence(e...))
}

// list is the three versions of a list. Entries with one key are one item.
type list struct {
	entries trio[[]entry]
	keys    trio[[]string]
	// selectors is set if the keys are fields, and so name an item at any site.
	selectors bool
	// whole has the items that a side replaced, and did not just edit.
	whole map[string]bool
}

func (m *merger) items(at place, nodes trio[*yaml.Node]) []*yaml.Node {
	items := each(nodes, manifest.Items)
	l := identify(at.schema, items)
	l.pairReplacements()
	known := len(m.conflicts)
	positions := each(l.keys, positionsOf)
	indexes := each(items, positionsOf)
	merged := map[string]entry{}
	for _, key := range allKeys(positions, strings.Compare) {
		var versions trio[entry]
		index, selector := 0, ""
		for s := range versions {
			if i, ok := positions[s][key]; ok {
				versions[s] = l.entries[s][i]
				index = indexes[s][versions[s][0]]
			}
		}
		if l.selectors {
			selector = key
		}
		merged[key] = m.entry(at.item(selector, index), versions, l.whole[key])
	}
	var content []*yaml.Node
	for _, key := range arrange(l.keys, m.order(at, l, positions[inBase]), func(key string) bool { return merged[key] != nil }) {
		content = append(content, merged[key]...)
	}
	// Two ports with one name differ in their keys, and are no valid list.
	if len(m.conflicts) == known && named(items[inUpstream]) && named(items[inLocal]) && !named(content) {
		return items[m.choose(at, each(nodes, canonical))]
	}
	return content
}

func (m *merger) entry(at place, versions trio[entry], whole bool) entry {
	size := len(versions[inLocal])
	apart := size == 0 || size != len(versions[inUpstream]) || versions[inBase] != nil && size != len(versions[inBase])
	if apart || whole {
		values := each(versions, entry.canonical)
		if _, ok := changed(values); apart || !ok {
			return versions[m.choose(at, values)]
		}
	}
	merged := make(entry, size)
	for i := range merged {
		here := at
		if i > 0 && !at.secret {
			here = at.about(versions[inLocal][0].Value)
		}
		merged[i] = m.node(here, each(versions, func(e entry) *yaml.Node {
			if e == nil {
				return nil
			}
			return e[i]
		}))
	}
	return merged
}

// order returns the side whose order of the items holds.
func (m *merger) order(at place, l list, base map[string]int) side {
	orders := sharedOrder(l.keys)
	if slices.Equal(orders[inBase], orders[inLocal]) {
		return inUpstream
	}
	return m.choose(at.about("order"), each(orders, func(keys []string) string {
		if !l.selectors {
			for i, key := range keys {
				keys[i] = l.entries[inBase][base[key]].canonical()
			}
		}
		return "[" + strings.Join(keys, ", ") + "]"
	}))
}

// identify gives each item a key, by the first rule that fits all three lists.
func identify(s schema, items trio[[]*yaml.Node]) list {
	single := each(items, func(items []*yaml.Node) []entry {
		entries := make([]entry, len(items))
		for i := range items {
			entries[i] = items[i : i+1]
		}
		return entries
	})
	rules := []func(*yaml.Node) string{byFields(s.keys()), byFields([]listKey{{name: "name"}})}
	if s.listType() == "set" {
		rules = slices.Insert(rules, 0, canonical)
	}
	for _, rule := range rules {
		keys := each(items, func(items []*yaml.Node) []string { return distinctKeys(items, rule) })
		if keys[inBase] != nil && keys[inUpstream] != nil && keys[inLocal] != nil {
			return list{entries: single, keys: keys, selectors: true, whole: map[string]bool{}}
		}
	}
	return trace(withFlagValues(items))
}

// byFields returns a rule for keys such as port=53,protocol=UDP. It gives "" for
// an item that has none of the fields.
func byFields(fields []listKey) func(*yaml.Node) string {
	return func(item *yaml.Node) string {
		parts, found := make([]string, len(fields)), false
		for i, field := range fields {
			value := manifest.Text(item, field.name)
			found = found || value != ""
			if value == "" {
				value = field.fallback
			}
			parts[i] = field.name + "=" + compare.Quoted(value)
		}
		if !found {
			return ""
		}
		return strings.Join(parts, ",")
	}
}

// distinctKeys returns nil unless each item has a key of its own.
func distinctKeys(items []*yaml.Node, rule func(*yaml.Node) string) []string {
	keys := make([]string, len(items))
	seen := map[string]bool{"": true}
	for i, item := range items {
		keys[i] = rule(item)
		if seen[keys[i]] {
			return nil
		}
		seen[keys[i]] = true
	}
	return keys
}

func named(items []*yaml.Node) bool {
	return distinctKeys(items, func(item *yaml.Node) string { return manifest.Text(item, "name") }) != nil
}

// pairReplacements finds the items that both sides replaced, as by changing a port's
// number. Both new items get the old key, so that they conflict rather than both stay.
func (l list) pairReplacements() {
	in := each(l.keys, positionsOf)
	var replacements trio[map[string]string]
	for s := inUpstream; s <= inLocal; s++ {
		onlyInBase := func(key string) bool { return !has(in[s], key) && !has(in[s.other()], key) }
		onlyOnThisSide := func(key string) bool { return !has(in[inBase], key) && !has(in[s.other()], key) }
		replacements[s] = map[string]string{}
		for _, h := range hunks(l.keys[inBase], l.keys[s]) {
			gone := filter(l.keys[inBase][h.Start:h.End], onlyInBase)
			fresh := filter(l.keys[s][h.ReplStart:h.ReplEnd], onlyOnThisSide)
			for i := range min(len(gone), len(fresh)) {
				replacements[s][gone[i]] = fresh[i]
			}
		}
	}
	for key, upstream := range replacements[inUpstream] {
		if local, ok := replacements[inLocal][key]; ok {
			l.keys[inUpstream][in[inUpstream][upstream]] = key
			l.keys[inLocal][in[inLocal][local]] = key
			l.whole[key] = true
		}
	}
}
