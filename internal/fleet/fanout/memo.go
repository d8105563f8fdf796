package fanout

import (
	"cmp"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// evaluation is what a target's expressions have given for one site and package.
type evaluation struct {
	// site is the target without its package.
	site string
	// variant is nil if the filter has dropped it.
	variant *Variant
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

// stands reports whether e, which may be nil, would get the same revision now.
func (e *evaluation) stands(revisions *resolver) bool {
	if e == nil || e.want == (catalog.Want{}) {
		return e != nil
	}
	now := revisions.of(e.want)
	return cmp.Or(now.err, e.chosen.err) == nil && now.ResolvedUpstream == e.chosen.ResolvedUpstream
}

// Same reports whether two variants are known to be equal without comparing them, since
// both come from one evaluation.
func (v *Variant) Same(other *Variant) bool {
	return v.origin != nil && v.origin == other.origin &&
		v.Spec.Downstream == other.Spec.Downstream && v.Spec.Upstream == other.Spec.Upstream
}
