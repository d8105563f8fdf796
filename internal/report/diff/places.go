package diff

import (
	"maps"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Place is where a Hydration publishes. Its draft does not say which site that is.
type Place struct {
	Site    Site   `json:"site"`
	Package string `json:"package"`
	// Names are further words that may be the site's own, such as its target's name.
	Names []string `json:"names,omitempty"`
}

// Site identifies the folder that one cluster syncs.
type Site struct {
	Namespace string `json:"namespace"`
	Repo      string `json:"repo"`
	Folder    string `json:"folder"`
}

// Places holds the Place of each Hydration by its name. One that it lacks counts as a site of its own.
type Places map[string]Place

// Add adds that of h.
func (p Places) Add(h *v1alpha1.Hydration) {
	to := h.Spec.Downstream
	place := Place{Site: Site{h.Namespace, to.Repo, to.SiteFolder()}, Package: to.Package}
	if h.Spec.AsBlueprint != nil {
		// No cluster syncs a blueprint, so it shares no site with its neighbours.
		place.Site.Folder = to.Package
	}
	if target := h.Annotations[v1alpha1.TargetAnnotation]; target != "" {
		place.Names = append(place.Names, target)
	}
	if helm := h.Spec.Helm; helm != nil {
		place.Names = append(place.Names, helm.Namespace, helm.ReleaseName)
	}
	p[h.Name] = place
}

func (p Places) siteOf(name string) Site {
	if place, ok := p[name]; ok {
		return place.Site
	}
	return Site{Folder: name}
}

func (p Places) sitesOf(names []string) map[Site]bool {
	sites := map[Site]bool{}
	for _, name := range names {
		sites[p.siteOf(name)] = true
	}
	return sites
}

// CountSites must follow the groups and the failures.
func (r *Report) CountSites(places Places) {
	changed := map[Site]bool{}
	for i := range r.Groups {
		g := &r.Groups[i]
		sites := places.sitesOf(g.Sites)
		g.SiteCount = len(sites)
		maps.Copy(changed, sites)
	}
	r.ChangedSites, r.sites = len(changed), changed
	r.SeveralPackages = len(places.sitesOf(slices.Collect(maps.Keys(places)))) < len(places) || failsTwice(r.Failures)
}

// failsTwice reports whether two packages of a target fail. They may have no Hydration, and so no place.
func failsTwice(failures []v1alpha1.Failure) bool {
	seen := map[string]bool{}
	for _, f := range failures {
		for _, target := range f.Targets {
			// Such a target's name ends in its package's path, whose folder is the site.
			site, _ := path.Split(target)
			if site != "" && seen[site] {
				return true
			}
			seen[site] = true
		}
	}
	return false
}

// Unit is the word for what one Hydration publishes.
func (r *Report) Unit() string {
	if r.SeveralPackages {
		return "package"
	}
	return "site"
}

// Changing says that some packages change, and at how many sites.
func Changing(sites, packages int) string {
	if packages == 0 {
		return "no site changes"
	}
	if sites == 0 || sites == packages {
		return text.Count(packages, "site") + " " + verb(packages, "change")
	}
	return text.Count(sites, "site") + " " + verb(sites, "change") + " (" + text.Count(packages, "package") + ")"
}
