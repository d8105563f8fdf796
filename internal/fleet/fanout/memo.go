package fanout

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// evaluation is what a target's expressions have given for one site and package.
type evaluation struct {
	target *target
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

// memoKey names an evaluation. name is the package's.
type memoKey struct {
	target *target
	record record
	name   string
}

// memo keeps the evaluations of selected objects and rows, so that a changed one costs its own expressions alone.
type memo struct {
	evaluations map[memoKey]*evaluation
	// sorted are those of the last expansion that have a variant.
	sorted []*evaluation
	// repositories are those that the expressions saw.
	repositories map[string]*v1alpha1.Repository
}

// renew starts an expansion, and returns the evaluations that may still stand.
func (m *memo) renew(repositories map[string]*v1alpha1.Repository) map[memoKey]*evaluation {
	last := m.evaluations
	if !SameRepositories(m.repositories, repositories) {
		last, m.sorted = nil, nil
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

// stands reports whether e, which may be nil, would get the same revision now.
func (e *evaluation) stands(revisions *resolver) bool {
	if e == nil || e.want == (catalog.Want{}) {
		return e != nil
	}
	now := revisions.of(e.want)
	return cmp.Or(now.err, e.chosen.err) == nil && now.ResolvedUpstream == e.chosen.ResolvedUpstream
}

// arrange sorts the evaluations of an expansion by their targets, and marks those that are crowded.
func (m *memo) arrange(kept []*evaluation) []*evaluation {
	if sorted, ok := m.asBefore(kept); ok {
		m.sorted = sorted
		return sorted
	}
	slices.SortStableFunc(kept, func(a, b *evaluation) int { return strings.Compare(a.variant.Target, b.variant.Target) })
	for i, e := range kept {
		e.position = i
	}
	markCrowded(kept, m.repositories)
	m.sorted = kept
	return kept
}

// asBefore arranges evaluations like the last ones. It fails unless each new one has the target and the folder of one that is gone.
func (m *memo) asBefore(kept []*evaluation) ([]*evaluation, bool) {
	if len(kept) != len(m.sorted) {
		return nil, false
	}
	sorted := make([]*evaluation, len(kept))
	var fresh []*evaluation
	for _, e := range kept {
		if m.sorted[e.position] == e {
			sorted[e.position] = e
		} else {
			fresh = append(fresh, e)
		}
	}
	byTarget := func(e *evaluation, target string) int { return strings.Compare(e.variant.Target, target) }
	for _, e := range fresh {
		i, _ := slices.BinarySearchFunc(m.sorted, e.variant.Target, byTarget)
		// Several entries of a set can have the same target.
		for i < len(sorted) && sorted[i] != nil && m.sorted[i].variant.Target == e.variant.Target {
			i++
		}
		if i == len(sorted) || sorted[i] != nil || !e.replaces(m.sorted[i]) {
			return nil, false
		}
		sorted[i], e.position, e.crowded = e, i, m.sorted[i].crowded
	}
	return sorted, true
}

func (e *evaluation) replaces(old *evaluation) bool {
	return e.target == old.target && e.site == old.site && e.variant.pairsLike(old.variant)
}
