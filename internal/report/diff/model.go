package diff

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/change/compare"
)

// model is the part of one added object. In a first rollout, most objects differ
// from a model in a few values, and take all their other lines from it.
type model struct {
	object *compare.Object
	part   *part
	// index finds a line by its field.
	index map[string]int
}

func newModel(o *compare.Object) *model {
	m := &model{object: o, part: objectPart(nil, o), index: map[string]int{}}
	for i, l := range m.part.lines {
		m.index[l.field] = i
	}
	return m
}

// added returns the same as objectPart(nil, o), and shares the model's lines where it can.
func (m *model) added(o *compare.Object) *part {
	if o.ID.Kind == "" || o.ID.Kind != m.object.ID.Kind {
		return objectPart(nil, o)
	}
	p := whole(compare.Add, o.ID.Kind, nameOf(o))
	p.lines = slices.Clone(m.part.lines)
	for _, c := range compare.Objects(m.object, o) {
		was, is := details(c.Field, c.Before), details(c.Field, c.After)
		// An item's name is part of its siblings' fields.
		sameShape := c.Op == compare.Modify && isScalar(c.Before) && isScalar(c.After) && len(was) == len(is)
		if !sameShape || strings.HasSuffix(c.Field, "].name") {
			return objectPart(nil, o)
		}
		for n, l := range is {
			i, ok := m.index[l.field]
			if !ok {
				return objectPart(nil, o)
			} else if *l != *was[n] {
				p.lines[i] = l
			}
		}
	}
	return p
}

func isScalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}
