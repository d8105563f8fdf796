package fanout

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// evaluation is what a target's expressions have given for one site and package.
type evaluation struct {
	record record
	// site is the name of what it was selected for, without any package.
	site string
	// variant is nil if the filter has dropped it. separated is the same as a site of its own, once that is needed.
	variant, separated *Variant
	// position is its place in the last expansion, and crowded is as markCrowded has set it there.
	position int
	crowded  bool
	// want, unless it is the zero value, is the revision that was asked for, and chosen the answer.
	want   catalog.Want
	chosen resolved
}

// memoKey names an evaluation, by the name of its object or else by its row. name is the package's.
type memoKey struct {
	target *target
	object string
	row    inventory.Row
	name   string
}

func keyOf(t *target, r record, name string) memoKey {
	if r.object != nil {
		return memoKey{target: t, object: r.object.GetName(), name: name}
	}
	return memoKey{target: t, row: r.row, name: name}
}

// memo keeps the evaluations of selected objects and rows, so that a changed one costs its own expressions alone.
type memo struct {
	evaluations map[memoKey]*evaluation
	// packages are those of the last expansion.
	packages []string
	// repositories are those that the expressions saw.
	repositories map[string]*v1alpha1.Repository
}

// renew starts an expansion, and returns the evaluations that may still stand.
func (m *memo) renew(repositories map[string]*v1alpha1.Repository) map[memoKey]*evaluation {
	last := m.evaluations
	if !SameRepositories(m.repositories, repositories) {
		last = nil
	}
	m.evaluations, m.repositories = make(map[memoKey]*evaluation, len(last)), repositories
	return last
}

// SameRepositories reports whether two versions of a namespace's Repositories look the same to a set's
// selectors and expressions. Those see no status.
func SameRepositories(a, b map[string]*v1alpha1.Repository) bool {
	return maps.EqualFunc(a, b, func(a, b *v1alpha1.Repository) bool { return sameMetadata(&a.ObjectMeta, &b.ObjectMeta) })
}

func sameMetadata(a, b *metav1.ObjectMeta) bool {
	return a.UID == b.UID && a.Generation == b.Generation && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations)
}

// isOf reports whether e, which may be nil, is that of a record.
func (e *evaluation) isOf(r record) bool { return e != nil && e.record == r }

// stands reports whether e would get the same revision now.
func (e *evaluation) stands(revisions *resolver) bool {
	if e.want == (catalog.Want{}) {
		return true
	}
	now := revisions.of(e.want)
	return cmp.Or(now.err, e.chosen.err) == nil && now.ResolvedUpstream == e.chosen.ResolvedUpstream
}

// arrange sorts the evaluations of an expansion by their targets, and marks those that are crowded.
func (m *memo) arrange(kept []*evaluation) []*evaluation {
	slices.SortStableFunc(kept, func(a, b *evaluation) int { return strings.Compare(a.variant.Target, b.variant.Target) })
	for i, e := range kept {
		e.position = i
	}
	markCrowded(kept, m.repositories)
	return kept
}

// Replace brings x, the last expansion, up to date with one object of a kind, which is nil if it is gone. It returns the positions
// of the variants that it has replaced. It reports false if the change can reach other variants, and then Expand must follow.
func (p *Program) Replace(x *Expansion, kind schema.GroupVersionKind, name string, o *unstructured.Unstructured) (changed []int, ok bool) {
	for i := range p.targets {
		t := &p.targets[i]
		if t.kind != kind {
			continue
		}
		for _, pkg := range p.memo.packages {
			key := memoKey{target: t, object: name, name: pkg}
			old := p.memo.evaluations[key]
			if selected := o != nil && t.selects(o); selected != (old != nil) {
				return changed, false
			} else if !selected || old.record.object == o {
				continue
			}
			e := p.evaluate(t, site{record: record{object: o}}, pkg, func(catalog.Want) resolved { return old.chosen })
			if !e.replaces(old) {
				return changed, false
			}
			p.memo.evaluations[key], e.position = e, old.position
			if e.variant != nil {
				x.Variants[e.position] = e.variantIf(x.Variants[e.position] == old.separated)
				changed = append(changed, e.position)
			}
		}
	}
	return changed, true
}

// replaces reports whether e has the revision, the target and the folder of old, which are all that other variants depend on.
func (e *evaluation) replaces(old *evaluation) bool {
	a, b := e.variant, old.variant
	if a == nil || b == nil {
		return a == b && e.want == old.want
	}
	return e.want == old.want && a.Target == b.Target && a.Spec.Downstream == b.Spec.Downstream && (a.Err == nil) == (b.Err == nil)
}

// variantIf returns e's variant, if need be as a site of its own.
func (e *evaluation) variantIf(separate bool) *Variant {
	if !separate {
		return e.variant
	}
	if e.separated == nil {
		e.separated = new(*e.variant)
		e.separated.Spec.Downstream.Site = e.variant.Spec.Downstream.Package
	}
	return e.separated
}
