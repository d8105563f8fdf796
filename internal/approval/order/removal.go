package order

import (
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
)

// DependsOn reports whether a set names another in its dependsOn, also by a name that the other had before.
func DependsOn(set, other *v1alpha1.PackageVariantSet) bool {
	return slices.ContainsFunc(set.Spec.DependsOn, func(d v1alpha1.Dependency) bool { return other.HasName(d.Name) })
}

// RemovedFirst names those of some dependants whose packages leave a site before the one that they need.
// A set that orphans its folders leaves them there.
func RemovedFirst(dependants []*v1alpha1.PackageVariantSet) (names []string) {
	orphans := func(t v1alpha1.Target) bool { return t.Template.DeletionPolicy == v1alpha1.DeletionOrphan }
	for _, set := range dependants {
		if !slices.ContainsFunc(set.Spec.Targets, orphans) {
			names = append(names, set.Name)
		}
	}
	return names
}

// remains reports whether Git or the site's artifact has h's folder.
func remains(h *v1alpha1.Hydration) bool { return draft.InGit(h) || h.Mirroring() }

// dependants holds a removal while the site has a package that needs it, or may have one.
func (s Site) dependants(h *v1alpha1.Hydration) Wait {
	for _, set := range s.Dependants {
		if what := s.awaitedOf(set, h); what != "" {
			return Wait{For: "set/" + set.Name + ", which depends on it, " + what, Firm: true}
		}
	}
	return Wait{}
}

// awaitedOf says what a dependant has to do before h's folder can go, or returns "".
func (s Site) awaitedOf(set *v1alpha1.PackageVariantSet, h *v1alpha1.Hydration) string {
	packages := s.packagesOf(set.Name, h)
	i := slices.IndexFunc(packages, remains)
	switch {
	case i >= 0 && packages[i].Spec.DeletionPolicy == v1alpha1.DeletionOrphan:
		return "to orphan its folder, which then stays at the site without this package"
	case i >= 0:
		return "to be removed from the site"
	// A set that has just been created again has folders, and no Hydrations yet.
	case !set.Spec.Suspend && !set.HasPlan():
		return "to have a plan"
	}
	folders, err := s.Ownerless()
	if err != nil {
		return "to be known to have left the site"
	}
	for _, f := range folders {
		if set.HasName(f.Record.Set) {
			return fmt.Sprintf("to be removed from the site, where %q has no Hydration: delete that folder in Git", f.Path)
		}
	}
	return ""
}
