package validate

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/summary"
)

// maxProbes bounds the search for the fields whose change is refused.
const maxProbes = 100

// transition is what the API server says to a change of an object.
type transition struct {
	// rules are all that the change breaks. A creation can break more, since
	// the API server lets a value stand that a CRD has forbidden since.
	rules []rule
	// causes are for those that a creation would not break.
	causes []cause
}

// change is an object as Git holds it, and as it is to become.
type change struct {
	was, is    *kind
	last, next *manifest.Object
	probes     int
}

func (c *change) check() transition {
	t := transition{rules: c.broken(c.next, guess{})}
	if len(t.rules) == 0 {
		return t
	}
	next := read(c.next, c.is.shape, guess{})
	created := rulesOf(c.is.create(next.content))
	high := c.broken(c.next, guess{high: true})
	for _, r := range t.rules {
		// A mistake in a field is reported once, whatever words an update has for it.
		isMistake := slices.ContainsFunc(created, func(other rule) bool { return other.field == r.field && other.kind == r.kind })
		if !isMistake && slices.Contains(high, r) {
			t.causes = append(t.causes, c.explain(r)...)
		}
	}
	return t
}

// broken returns the rules that a change from c.last to next breaks.
func (c *change) broken(next *manifest.Object, g guess) []rule {
	return rulesOf(c.is.update(c.was, read(c.last, c.was.shape, g).content, read(next, c.is.shape, g).content))
}

// explain names the fields whose change breaks a rule. The API server often names only a whole spec.
func (c *change) explain(r rule) (causes []cause) {
	hide := c.next.IsSecret()
	whole := difference{last: c.last.Node, next: c.next.Node, put: func(node *yaml.Node) *yaml.Node { return node }}
	for _, d := range c.narrow(whole, r) {
		message := "cannot change"
		if !hide && isScalar(d.last) && isScalar(d.next) {
			message += " from " + describe(d.last, false) + " to " + describe(d.next, false)
		}
		if d.path == "" {
			d.path = r.field
		}
		if !holds(r.field, d.path) && !hide {
			message += ": " + r.field
		}
		found := cause{check: v1alpha1.CheckImmutableField, field: d.path, message: message + ": " + r.words(hide), warns: d.isHidden()}
		found.mends = d.mends
		if found.warns {
			found.message = "may change, which only the cluster can tell: " + r.words(hide)
		}
		causes = append(causes, found)
	}
	return causes
}

// narrow returns the innermost parts of d that break r even if nothing else changes.
func (c *change) narrow(d difference, r rule) (found []difference) {
	for _, part := range d.parts() {
		if c.probes++; c.probes > maxProbes {
			break
		}
		if slices.Contains(c.broken(c.last.With(part.put(part.next)), guess{}), r) {
			part.mends = d.mends || holds(r.field, part.path) && c.faults(part.put(part.next)) < c.faults(c.last.Node)
			found = append(found, c.narrow(part, r)...)
		}
	}
	if len(found) == 0 {
		return []difference{d}
	}
	return found
}

// faults counts what a cluster would refuse of the old object, with this content.
func (c *change) faults(content *yaml.Node) int {
	return len(slices.DeleteFunc(checkCreation(c.was, c.last.With(content)), func(c cause) bool { return c.warns }))
}

// difference is a field with two values, of which one may be nil.
type difference struct {
	path       string
	last, next *yaml.Node
	// put returns the old object with another value in this field.
	put func(*yaml.Node) *yaml.Node
	// mends is set if the old object has fewer faults with the new value.
	mends bool
}

// parts returns the fields or items that differ. Lists of different lengths have none.
func (d difference) parts() (parts []difference) {
	add := func(path string, last, next *yaml.Node, with func(*yaml.Node) *yaml.Node) {
		if summary.Digest(last) != summary.Digest(next) {
			put := func(node *yaml.Node) *yaml.Node { return d.put(with(node)) }
			parts = append(parts, difference{path: path, last: last, next: next, put: put})
		}
	}
	switch {
	case d.last == nil || d.next == nil || d.last.Kind != d.next.Kind:
	case d.last.Kind == yaml.MappingNode:
		for _, key := range keysOf(d.last, d.next) {
			add(keyPath(d.path, key), manifest.Get(d.last, key), manifest.Get(d.next, key), func(node *yaml.Node) *yaml.Node {
				if node == nil {
					return manifest.Without(d.last, func(name string) bool { return name == key })
				}
				return manifest.Set(d.last, node, key)
			})
		}
	case len(d.last.Content) == len(d.next.Content):
		for i := range d.last.Content {
			add(itemPath(d.path, i), d.last.Content[i], d.next.Content[i], func(node *yaml.Node) *yaml.Node {
				return manifest.WithContent(d.last, slices.Replace(slices.Clone(d.last.Content), i, i+1, node))
			})
		}
	}
	return parts
}

func keysOf(mappings ...*yaml.Node) (keys []string) {
	for _, mapping := range mappings {
		for key := range manifest.Fields(mapping) {
			keys = append(keys, key.Value)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isHidden reports whether the two values may be the same once the cluster has filled them in.
func (d difference) isHidden() bool {
	if !isScalar(d.last) || !isScalar(d.next) {
		return false
	}
	return isCipher(d.last.Value) || isCipher(d.next.Value) || !slices.Equal(variablesIn(d.last.Value), variablesIn(d.next.Value))
}

func isScalar(node *yaml.Node) bool { return node != nil && node.Kind == yaml.ScalarNode }
