package fanout

import (
	"fmt"
	"path"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

func checkSite(to v1alpha1.Downstream) error {
	if !to.SiteHolds(to.Package) {
		return problem.Stall(v1alpha1.InvalidPathReason,
			"downstream site %.200q is neither the package %q nor a folder above it", to.Site, to.Package)
	}
	return nil
}

// under moves each package into its target's folder below dir.
func under(dir string) step {
	return func(v vars, out *Variant) error {
		target, _ := v["target"].(map[string]any)
		to := &out.Spec.Downstream
		// The parts are not cleaned, so that a name such as ".." is refused instead of leading elsewhere.
		site := strings.TrimPrefix(fmt.Sprint(path.Clean(dir), "/", target["name"]), "./")
		to.Package = strings.TrimSuffix(site+"/"+to.Package, "/.")
		if to.Site == "" && path.Dir(to.Package) != site {
			to.Site = site
		}
		return nil
	}
}

// separate makes each package its own site where the template names none and
// different targets share a parent folder, as in clusters/<name>. That lasts
// while the package stays, so that the last of them is still a site.
//
// A site names its artifact, which must not change when the second target comes. So with
// artifacts, it is enough that a package has the name of its target.
func separate(variants []Variant, children []*v1alpha1.Hydration, repos map[string]*v1alpha1.Repository) {
	parent := func(to v1alpha1.Downstream) v1alpha1.Downstream {
		return v1alpha1.Downstream{Repo: to.Repo, Package: path.Dir(to.Package)}
	}
	first, shared := make(map[v1alpha1.Downstream]*Variant, len(variants)), map[v1alpha1.Downstream]bool{}
	for i := range variants {
		v := &variants[i]
		if v.Err != nil {
			continue
		}
		dir := parent(v.Spec.Downstream)
		if repo := repos[dir.Repo]; repo != nil && repo.Spec.Artifacts != nil && isNamedAsTarget(v) {
			shared[dir] = true
		}
		if other := first[dir]; other == nil {
			first[dir] = v
		} else if other.origin.site != v.origin.site && other.Spec.Downstream.Package != v.Spec.Downstream.Package {
			shared[dir] = true
		}
	}
	own := map[v1alpha1.Downstream]bool{}
	for _, child := range children {
		if to := child.Spec.Downstream; to.Site == to.Package {
			own[to.Folder()] = true
		}
	}
	if len(shared)+len(own) == 0 {
		return
	}
	for i := range variants {
		if to := &variants[i].Spec.Downstream; variants[i].Err == nil && to.Site == "" && (shared[parent(*to)] || own[*to]) {
			to.Site = to.Package
		}
	}
}

// isNamedAsTarget reports whether v's package is as in clusters/<name>, and not as in <name>/<name>.
func isNamedAsTarget(v *Variant) bool {
	dir, last := path.Split(v.Spec.Downstream.Package)
	return last == v.Target && dir != "" && !strings.Contains("/"+dir, "/"+last+"/")
}
