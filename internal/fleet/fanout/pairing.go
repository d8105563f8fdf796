package fanout

import "github.com/sluice-gitops/sluice/api/v1alpha1"

// Renew returns a member of a set with its Hydration as that is now. It reports false if
// Pair could now decide otherwise, for this member or for another.
func (n Namespace) Renew(set string, m Member) (Member, bool) {
	if m.Child == nil {
		// The name of a Hydration that is yet to be made depends on those of other sets.
		return m, m.Variant.Err != nil
	}
	child := n.Child(set, m.Name)
	if child == nil || !pairsLike(m.Child, child) {
		return m, false
	}
	m.Child = child
	if m.Variant == nil || child.Status.Published != nil {
		return m, true
	}
	// Git, and which other sets there are, decide on a Hydration that has published nothing.
	owner := n.owner(set, m.Variant)
	return m, owner == "" || owner == m.Name
}

// Child returns the Hydration of a name if it belongs to a set, and else nil.
func (n Namespace) Child(set, name string) *v1alpha1.Hydration {
	if h := n.Hydration(name); h != nil && SetLabel(h.OwningSet()) == SetLabel(set) {
		return h
	}
	return nil
}

func pairsLike(a, b *v1alpha1.Hydration) bool {
	return a == b || a.Annotations[v1alpha1.TargetAnnotation] == b.Annotations[v1alpha1.TargetAnnotation] &&
		a.Spec.Downstream.Folder() == b.Spec.Downstream.Folder() && (a.Status.Published == nil) == (b.Status.Published == nil)
}
