package explain

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// maxFields bounds the answer for a sub-tree.
const maxFields = 500

// chain is one field after each step.
type chain struct {
	path path
	// paths differ from it before an item on the way was renamed.
	paths []path
	nodes []*yaml.Node
	// from holds the inputs that each step's value depends on.
	from map[int][]*mutation
	// edit is nil unless a person's commit is known to have made the last change.
	edit *Version
}

func (t *tracing) newChain(p path) *chain {
	n := len(t.lineage)
	c := &chain{path: p, paths: make([]path, n), nodes: make([]*yaml.Node, n), from: map[int][]*mutation{}}
	for i, o := range slices.Backward(t.lineage) {
		c.paths[i] = p
		c.nodes[i] = p.in(o)
		// For people's edits, as for a diff, a renamed item is a new one.
		if i > 0 && t.steps[i].link != byIdentity {
			p = p.beforeRenaming(o, t.lineage[i-1])
		}
	}
	return c
}

func (c *chain) changesAt(i int) bool {
	if i == 0 {
		return c.nodes[0] != nil
	}
	return !sameValue(c.nodes[i-1], c.nodes[i])
}

func sameValue(a, b *yaml.Node) bool {
	return a == b || a != nil && b != nil && reflect.DeepEqual(manifest.Value(a), manifest.Value(b))
}

// leaves returns the fields at and below p: those of the output, and those that
// the blueprint or the render had. Others may have keys that were never published.
func (t *tracing) leaves(p path) ([]path, error) {
	last := len(t.lineage) - 1
	output := t.lineage[last]
	p = p.named(output)
	if !slices.ContainsFunc(t.lineage, func(o *manifest.Object) bool { return p.in(o) != nil }) {
		return nil, t.unknown(p)
	}
	var found []path
	seen := map[string]bool{}
	var walk func(o *manifest.Object, p path, node *yaml.Node)
	walk = func(o *manifest.Object, p path, node *yaml.Node) {
		if node == nil || len(found) > maxFields {
			return
		}
		below := children(node)
		if len(below) > 0 && !isSecret(o, p) {
			for _, s := range below {
				walk(o, p.with(s), s.in(node))
			}
		} else if !seen[p.String()] && (o == output || p.in(output) == nil) {
			found = append(found, p)
			seen[p.String()] = true
		}
	}
	for _, i := range []int{last, last - 1, 0} {
		if i > 0 || !t.steps[0].injects {
			walk(t.lineage[i], p, p.in(t.lineage[i]))
		}
	}
	if len(found) == 0 {
		found = append(found, p)
	} else if len(found) > maxFields {
		found = found[:maxFields]
		t.warnf("only the first %d fields are shown: ask for a part", maxFields)
	}
	return found, nil
}

// unknown lists what there is at the deepest part of p that exists.
func (t *tracing) unknown(p path) error {
	o := t.lineage[len(t.lineage)-1]
	if o == nil {
		return fmt.Errorf("%s was removed, and never had the field %s", t.answer.Object, p)
	}
	known := p
	for known.in(o) == nil {
		known = known[:len(known)-1]
	}
	var names []string
	for _, s := range children(known.in(o)) {
		names = append(names, path{s}.String())
	}
	place := "it"
	if len(known) > 0 {
		place = known.String()
	}
	if len(names) == 0 || isSecret(o, known) {
		return fmt.Errorf("%s has no field %s: there is none below %s", t.answer.Object, p, place)
	}
	return fmt.Errorf("%s has no field %s: %s has %s", t.answer.Object, p, place, list(names))
}

// field describes a chain, with only the steps that matter to it.
func (t *tracing) field(c *chain, v *redactor) Field {
	f := Field{Path: c.path.String(), Value: v.show(c, len(c.nodes)-1)}
	for i, s := range t.steps {
		if !c.changesAt(i) && len(c.from[i]) == 0 {
			continue
		}
		origin := s.origin
		origin.Action = Set
		origin.Value = v.show(c, i)
		switch {
		case !c.changesAt(i):
			origin.Action = Keep
		case c.nodes[i] == nil:
			origin.Action = Remove
		}
		for _, k := range c.from[i] {
			origin.From = append(origin.From, k.Input)
		}
		t.locate(&origin, c, i)
		f.Origins = append(f.Origins, origin)
	}
	return f
}

// locate adds what depends on the object or the field.
func (t *tracing) locate(origin *Origin, c *chain, i int) {
	o := t.lineage[i]
	if o == nil {
		o = t.lineage[i-1]
	}
	switch origin.Kind {
	case Blueprint:
		origin.File, origin.Line = o.Origin.File, c.nodes[i].Line
	case Template, Values:
		// A layer that switches an object on has not written all of its values.
		origin.File = o.File()
		if i > 0 && t.lineage[i-1] == nil {
			origin.Kind = Template
		}
	case Injection:
		var names []string
		for _, in := range t.replay.Inputs(t.replay.blueprint).Injected {
			if o.Is(in.APIVersion, in.Kind) {
				names = append(names, in.Describe())
			}
		}
		origin.Name = strings.Join(names, ", ")
	case Edit:
		if c.edit != nil {
			origin.Commit = c.edit.Commit
			origin.Author = c.edit.Author
			origin.Time = c.edit.Time
		}
	default:
	}
}
