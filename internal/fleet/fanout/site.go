package fanout

import (
	"fmt"
	"path"
	"strings"
	"sync"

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

// separate returns the variants of some evaluations. It makes each package its own site where the template names
// none and the package is crowded. That lasts while the package stays, so that the last of a crowd is still a site.
// The lock says so too, for a set that is created again.
func separate(evaluations []*evaluation, in Input) []*Variant {
	publishedSeparate := func(to *v1alpha1.Downstream) bool {
		l := in.Ledger(to.Repo)
		if l == nil {
			return false
		}
		f := l.Folder(to.Package)
		return f.IsPackage() && f.Record.Site == f.Path
	}
	alreadySeparate := sync.OnceValue(func() map[v1alpha1.Downstream]bool {
		own := map[v1alpha1.Downstream]bool{}
		for _, child := range in.Children {
			if to := child.Spec.Downstream; to.Site == to.Package {
				own[to.Folder()] = true
			}
		}
		return own
	})
	variants := make([]*Variant, len(evaluations))
	for i, e := range evaluations {
		to := &e.variant.Spec.Downstream
		variants[i] = e.variantIf(e.variant.Err == nil && to.Site == "" && (e.crowded || alreadySeparate()[*to] || publishedSeparate(to)))
	}
	return variants
}

// markCrowded finds the packages whose parent folder different targets share, as in clusters/<name>.
//
// A site names its artifact, which must not change when the second target comes. So with
// artifacts, it is enough that a package has the name of its target.
func markCrowded(evaluations []*evaluation, repos map[string]*v1alpha1.Repository) {
	parent := func(e *evaluation) v1alpha1.Downstream {
		to := e.variant.Spec.Downstream
		return v1alpha1.Downstream{Repo: to.Repo, Package: path.Dir(to.Package)}
	}
	first, shared := make(map[v1alpha1.Downstream]*evaluation, len(evaluations)), map[v1alpha1.Downstream]bool{}
	for _, e := range evaluations {
		if e.variant.Err != nil {
			continue
		}
		dir := parent(e)
		if repo := repos[dir.Repo]; repo != nil && repo.Spec.Artifacts != nil && isNamedAsTarget(e.variant) {
			shared[dir] = true
		}
		if other := first[dir]; other == nil {
			first[dir] = e
		} else if other.site != e.site && other.variant.Spec.Downstream.Package != e.variant.Spec.Downstream.Package {
			shared[dir] = true
		}
	}
	for _, e := range evaluations {
		e.crowded = shared[parent(e)]
	}
}

// isNamedAsTarget reports whether v's package is as in clusters/<name>, and not as in <name>/<name>.
func isNamedAsTarget(v *Variant) bool {
	dir, last := path.Split(v.Spec.Downstream.Package)
	return last == v.Target && dir != "" && !strings.Contains("/"+dir, "/"+last+"/")
}
