package fanout

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Pairing is Pair for one pass after another. Most passes find only a newer version of some
// children, and then no site is paired again. The zero value is ready.
type Pairing struct {
	members []Member
	// byName holds the position of each member that has a child.
	byName map[string]int
	// children are theirs. A cache replaces an object that changes, so the address tells.
	children map[*v1alpha1.Hydration]bool
}

// Pair returns what the function of that name would. Callers must not change the members.
func (p *Pairing) Pair(set string, variants []*Variant, children []*v1alpha1.Hydration, ns Namespace) []Member {
	// Git, and which other sets there are, decide on a Hydration that has published nothing.
	mayInherit := func(m Member) bool {
		if m.Variant == nil || m.Child == nil || m.Child.Status.Published != nil {
			return false
		}
		owner := ns.owner(set, m.Variant)
		return owner != "" && owner != m.Name
	}
	if members, ok := p.refresh(variants, children); ok && !slices.ContainsFunc(members, mayInherit) {
		p.members = members
		return members
	}
	p.members = Pair(set, variants, children, ns)
	p.byName, p.children = make(map[string]int, len(children)), make(map[*v1alpha1.Hydration]bool, len(children))
	for i, m := range p.members {
		if m.Child != nil {
			p.byName[m.Name], p.children[m.Child] = i, true
		}
	}
	return p.members
}

// refresh returns the last members with the present variants and children, unless anything has changed that Pair reads.
func (p *Pairing) refresh(variants []*Variant, children []*v1alpha1.Hydration) ([]Member, bool) {
	if len(children) != len(p.byName) || len(variants) > len(p.members) {
		return nil, false
	}
	members := slices.Clone(p.members)
	for i := range members {
		m := &members[i]
		if i >= len(variants) {
			if m.Variant != nil {
				return nil, false
			}
			continue
		}
		// The name of a Hydration that is yet to be made depends on those of other sets.
		if m.Variant == nil || !m.Variant.pairsLike(variants[i]) || m.Child == nil && m.Variant.Err == nil {
			return nil, false
		}
		m.Variant = variants[i]
	}
	for _, child := range children {
		if p.children[child] {
			continue
		}
		i, known := p.byName[child.Name]
		if !known || !pairsLike(members[i].Child, child) {
			return nil, false
		}
		delete(p.children, members[i].Child)
		members[i].Child, p.children[child] = child, true
	}
	return members, true
}

func (v *Variant) pairsLike(other *Variant) bool {
	return v == other ||
		v.Target == other.Target && v.Spec.Downstream.Folder() == other.Spec.Downstream.Folder() && (v.Err == nil) == (other.Err == nil)
}

func pairsLike(a, b *v1alpha1.Hydration) bool {
	return a == b || a.Annotations[v1alpha1.TargetAnnotation] == b.Annotations[v1alpha1.TargetAnnotation] &&
		a.Spec.Downstream.Folder() == b.Spec.Downstream.Folder() && (a.Status.Published == nil) == (b.Status.Published == nil)
}
