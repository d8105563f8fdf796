package explain

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/sluice-gitops/sluice/internal/render"
)

// Limits on the search for inputs.
const (
	maxProbes = 400
	probeTime = 10 * time.Second
)

// probe finds the inputs that the fields depend on. No function says what it has
// read, and equal values prove nothing. So it changes inputs, and renders again.
func (t *tracing) probe(ctx context.Context) {
	if t.replay == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	left := maxProbes
	// Most inputs do not matter, so it tries many at once, and halves those that do.
	var search func(mutations []*mutation)
	search = func(mutations []*mutation) {
		if len(mutations) == 0 {
			return
		}
		left--
		if left < 0 || ctx.Err() != nil {
			t.unprobed = true
			return
		}
		v := t.replay.Variant
		for _, k := range mutations {
			k.apply(&v)
		}
		// A render that fails still shows the stages before the failure.
		_, stages, _ := t.replay.tracer.Trace(ctx, v)
		marks, whole := t.effects(stages, mutations[0].chart)
		if len(mutations) == 1 {
			for _, m := range marks {
				m.add(mutations[0])
			}
		} else if len(marks) > 0 || !whole {
			search(mutations[:len(mutations)/2])
			search(mutations[len(mutations)/2:])
		}
	}
	switches := slices.ContainsFunc(t.chains, func(c *chain) bool {
		return slices.ContainsFunc(c.nodes, func(node *yaml.Node) bool { return node != nil && node.Tag == yaml.NodeTagBool })
	})
	for _, mutations := range t.replay.mutations() {
		// A chart's own switches are many, and most only add or remove objects.
		search(slices.DeleteFunc(mutations, func(k *mutation) bool {
			_, isSwitch := k.value.(bool)
			return k.chart && isSwitch && !switches
		}))
	}
	t.unprobed = t.unprobed || ctx.Err() != nil
	if t.unprobed {
		t.warnf("there were too many inputs to try, so some that matter may not be named: ask for a single field")
	}
}

// mark is a step of a chain that an input has reached.
type mark struct {
	*chain
	step int
}

func (m mark) add(k *mutation) {
	if !slices.ContainsFunc(m.from[m.step], func(known *mutation) bool { return known.Input == k.Input }) {
		m.from[m.step] = append(m.from[m.step], k)
	}
}

// effects compares a probe's stages with the real ones. whole is false if it
// lacks the object or a field somewhere. With valuesOnly, that is no effect.
func (t *tracing) effects(stages []render.Stage, valuesOnly bool) (marks []mark, whole bool) {
	whole = true
	differed := make([]bool, len(t.chains))
	for i, s := range t.steps {
		o := t.lineage[i]
		if s.stage == 0 || o == nil {
			continue
		} else if s.stage > len(stages) {
			return marks, false
		}
		other := counterpart(o, s.objects, stages[s.stage-1].Objects)
		if other == nil {
			return marks, false
		}
		for n, c := range t.chains {
			node := c.paths[i].inVariant(other, o)
			differs := !sameValue(node, c.nodes[i])
			switch {
			case differs && valuesOnly && (node == nil || c.nodes[i] == nil):
				whole = whole && node != nil
			case !differs, c.nodes[i] == nil && !c.changesAt(i):
			case s.stage == 1:
				marks = append(marks, mark{c, t.decider(c, i)})
			case c.changesAt(i) || !differed[n]:
				marks = append(marks, mark{c, i})
			}
			differed[n] = differs
		}
	}
	return marks, whole
}

// decider returns the step within Helm or kustomize that gave the value which
// they ended with at step i. A probe sees only that end.
func (t *tracing) decider(c *chain, i int) int {
	for j := i; j >= 0; j-- {
		if c.changesAt(j) && !t.steps[j].files {
			return j
		}
	}
	return i
}
