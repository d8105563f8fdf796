// Package site keeps the packages that one cluster syncs from holding the same
// object, which would fail Flux's build of all of them.
package site

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Together reports whether one cluster syncs two packages of a Repository: the
// site of one holds the other. A default site is only a guess, so it does not
// reach a package that names its own.
func Together(a, b v1alpha1.Downstream) bool {
	reaches := func(a, b v1alpha1.Downstream) bool { return a.SiteHolds(b.Package) && (a.Site != "" || b.Site == "") }
	// Nested packages are a conflict of paths.
	return !tree.Nested(a.Package, b.Package) && (reaches(a, b) || reaches(b, a))
}

// Neighbour is another package of a site, in Git or on its way there.
type Neighbour struct {
	Path string
	// Hydration owns the folder, or else wants it. It may be nil.
	Hydration *v1alpha1.Hydration
}

// Neighbours returns the other packages that are synced with h's, by path. near
// are the Hydrations whose package is in h's site, or whose site holds h's
// package. find returns a folder's owner, or nil.
func Neighbours(
	h *v1alpha1.Hydration, l *ledger.Ledger, near []*v1alpha1.Hydration, find func(lock.Owner) *v1alpha1.Hydration,
) []Neighbour {
	if h.Spec.AsBlueprint != nil {
		return nil
	}
	to := h.Spec.Downstream
	var found []Neighbour
	for _, other := range near {
		if there := other.Spec.Downstream; other.Name != h.Name && other.Spec.AsBlueprint == nil && Together(to, there) {
			found = append(found, Neighbour{there.Package, other})
		}
	}
	// A folder outlives its Hydration, and stays while that moves away.
	for _, f := range l.Below(to.SiteFolder()) {
		if f.Lock == nil || f.Lock.PublishedAs != "" || tree.Nested(f.Path, to.Package) {
			continue
		}
		owner, there := find(f.Lock.Owner), v1alpha1.Downstream{Package: f.Path}
		if owner != nil {
			there.Site = namedSite(owner.Spec.Downstream, f.Path)
		}
		if Together(to, there) {
			found = append(found, Neighbour{f.Path, owner})
		}
	}
	slices.SortFunc(found, Neighbour.compare)
	return slices.CompactFunc(found, func(a, b Neighbour) bool { return a.compare(b) == 0 })
}

func (n Neighbour) compare(other Neighbour) int {
	return cmp.Or(strings.Compare(n.Path, other.Path), strings.Compare(n.name(), other.name()))
}

func (n Neighbour) name() string {
	if n.Hydration == nil {
		return ""
	}
	return n.Hydration.Name
}

// Of returns the site of a folder that a Hydration has, or had before it moved.
func Of(to v1alpha1.Downstream, folder string) string {
	return v1alpha1.Downstream{Package: folder, Site: namedSite(to, folder)}.SiteFolder()
}

func namedSite(to v1alpha1.Downstream, folder string) string {
	switch {
	case to.Site == "":
	case to.SiteHolds(folder):
		return to.Site
	case to.Site == to.Package:
		return folder
	}
	return ""
}
