package fanout

import (
	"iter"
	"regexp"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// InheritedAnnotation marks a Hydration that was given the site patches of its folder's lock.
const InheritedAnnotation = "sluice.dev/inherited"

// maxFormerNames bounds a set's status.formerNames.
const maxFormerNames = 64

// Namespace is what a set's Hydrations are named by, besides the set.
type Namespace struct {
	Name string
	// Hydration returns nil if there is none of that name.
	Hydration func(name string) *v1alpha1.Hydration
	// Sets holds the SetLabel of each set.
	Sets map[string]bool
	// Ledger returns a Repository's, or nil.
	Ledger func(repo string) *ledger.Ledger
}

// Folder returns what Git holds at a variant's path, if a Hydration of the namespace has published it there.
func (n Namespace) Folder(to v1alpha1.Downstream) *ledger.Folder {
	l := n.Ledger(to.Repo)
	if l == nil {
		return nil
	}
	if f := l.Folder(to.Package); f.IsPackage() && f.Lock.Owner.Namespace == n.Name {
		return f
	}
	return nil
}

// taken reports whether a Hydration outside a set has a name.
func (n Namespace) taken(set, name string) bool {
	h := n.Hydration(name)
	return h != nil && SetLabel(h.OwningSet()) != SetLabel(set)
}

// owner returns the name of the Hydration that v's folder belongs to, if the set is to have that one, and else "".
// So it is for a folder of the set itself, and for one that a set which is gone has made from the same
// blueprint: that is a rename. Since the name stays, Git needs no commit.
func (n Namespace) owner(set string, v *Variant) string {
	if v.Err != nil {
		return ""
	}
	f := n.Folder(v.Spec.Downstream)
	if f == nil {
		return ""
	}
	holder := f.Record.Set
	if h := n.Hydration(f.Lock.Owner.Name); h != nil {
		holder = h.OwningSet()
	}
	renamed := holder != "" && !n.Sets[SetLabel(holder)] && f.Record.Package == v.Spec.Upstream.Package
	if !renamed && SetLabel(holder) != SetLabel(set) {
		return ""
	}
	return f.Lock.Owner.Name
}

// FormerName returns the other set that the lock of a set's member names, or "". f is nil if the member has no folder.
func FormerName(set string, f *ledger.Folder) string {
	if f == nil || f.Record.Set == set || !setName.MatchString(f.Record.Set) {
		return ""
	}
	return f.Record.Set
}

// FormerNames returns a set's status.formerNames, given what FormerName has returned for its members.
func FormerNames(names iter.Seq[string]) []string {
	sorted := slices.DeleteFunc(slices.Compact(slices.Sorted(names)), func(name string) bool { return name == "" })
	if len(sorted) == 0 {
		return nil
	}
	return sorted[:min(maxFormerNames, len(sorted))]
}

// setName keeps what a person has written into a lock from making a status invalid.
var setName = regexp.MustCompile(`^[-a-z0-9._]{1,253}$`)

// FolderOf returns the folder that a member's Hydration has at its destination, or nil.
func (n Namespace) FolderOf(m Member) *ledger.Folder {
	f := n.Folder(m.Destination())
	if f == nil || f.Lock.Owner.Name != m.Name {
		return nil
	}
	return f
}

// Inherits returns the folder whose site patches a member's Hydration has yet to be given, or nil.
func (n Namespace) Inherits(m Member) *ledger.Folder {
	h := m.Child
	hasItsOwn := h != nil && (h.Status.Published != nil || len(h.Spec.SitePatches) > 0 || h.Annotations[InheritedAnnotation] != "")
	if m.Variant == nil || hasItsOwn {
		return nil
	}
	if f := n.FolderOf(m); f != nil && f.Record.SitePatches {
		return f
	}
	return nil
}

// Heir returns the least Hydration that has some site patches and belongs to the set of desired. It is applied
// under another field manager, so that the patches stay people's to change.
func Heir(desired *v1alpha1.Hydration, patches []v1alpha1.Patch) *v1alpha1.Hydration {
	h := &v1alpha1.Hydration{TypeMeta: desired.TypeMeta}
	h.Namespace, h.Name = desired.Namespace, desired.Name
	h.Labels = map[string]string{v1alpha1.SetLabel: desired.Labels[v1alpha1.SetLabel]}
	h.Annotations = map[string]string{
		v1alpha1.TargetAnnotation: desired.Annotations[v1alpha1.TargetAnnotation],
		InheritedAnnotation:       "sitePatches",
		AppliedAnnotation:         "sitePatches",
	}
	h.Spec = v1alpha1.HydrationSpec{Upstream: desired.Spec.Upstream, Downstream: desired.Spec.Downstream, SitePatches: patches}
	return h
}
