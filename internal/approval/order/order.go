// Package order decides what a site's draft waits for because of dependsOn.
package order

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Sets returns a set of the namespace, or nil if there is none of that name.
type Sets func(name string) *v1alpha1.PackageVariantSet

// Needs reports whether a set, which may be nil, names another in its dependsOn.
func Needs(set *v1alpha1.PackageVariantSet, other string) bool {
	return set != nil && slices.Contains(set.Spec.DependsOn, v1alpha1.Dependency{Name: other})
}

// chain returns the shortest chain of sets by which one depends on another, with both ends, or nil.
func (sets Sets) chain(from, to string) []string {
	seen := map[string]bool{}
	for queue := [][]string{{from}}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		set := sets(path[len(path)-1])
		if set == nil {
			continue
		}
		for _, next := range set.Spec.DependsOn {
			longer := append(slices.Clip(path), next.Name)
			if next.Name == to {
				return longer
			} else if !seen[next.Name] {
				seen[next.Name] = true
				queue = append(queue, longer)
			}
		}
	}
	return nil
}

// Precedes reports whether one set goes before another. Within a cycle, none does.
func (sets Sets) Precedes(first, second string) bool {
	return sets.chain(second, first) != nil && sets.chain(first, second) == nil
}

// Check fails if a set depends on one that does not exist, or on itself.
func (sets Sets) Check(set *v1alpha1.PackageVariantSet) error {
	for _, d := range set.Spec.DependsOn {
		if sets(d.Name) == nil {
			return problem.Stall(v1alpha1.InvalidDependencyReason, "dependsOn: there is no set %q in namespace %s", d.Name, set.Namespace)
		}
	}
	if cycle := sets.chain(set.Name, set.Name); cycle != nil {
		return problem.Stall(v1alpha1.InvalidDependencyReason, "dependsOn has a cycle: %s", strings.Join(cycle, " needs "))
	}
	return nil
}

// Wait is what a draft waits for. The zero value is nothing.
type Wait struct {
	// For follows the words "waits for". It is the same for all sites that wait alike.
	For string
	// Firm is set if not even an emergency skips it, since the draft could not work.
	Firm bool
}

// Site is what bears on the order at one site.
type Site struct {
	Sets Sets
	// These two are for a removal. Dependants are the sets that depend on its own, in order. Ownerless
	// returns the folders of the site that have no Hydration.
	Dependants []*v1alpha1.PackageVariantSet
	Ownerless  func() ([]*ledger.Folder, error)
	// Near are the Hydrations that publish near the site's folder, and Namesakes those whose target has its name.
	Near, Namesakes []*v1alpha1.Hydration
	// Current reports whether a Hydration has seen the blueprint that its Repository offers now.
	Current func(*v1alpha1.Hydration) bool
	// Fails, if set, reports whether one that its status calls healthy has failed since.
	Fails func(*v1alpha1.Hydration) bool
}

// packagesOf returns a set's Hydrations at h's site. Where it has none in the folder that h's cluster
// syncs, the cluster may sync a second folder, so the target's name decides.
func (s Site) packagesOf(set string, h *v1alpha1.Hydration) []*v1alpha1.Hydration {
	elsewhere := func(other *v1alpha1.Hydration) bool {
		return other.OwningSet() != set || !site.Together(h.Spec.Downstream, other.Spec.Downstream)
	}
	found := slices.DeleteFunc(slices.Clone(s.Near), elsewhere)
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(s.Namesakes), func(other *v1alpha1.Hydration) bool { return other.OwningSet() != set })
	}
	slices.SortFunc(found, func(a, b *v1alpha1.Hydration) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// Concerns reports whether h's draft can have anything to wait for. set is h's, and may be nil.
func Concerns(h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet) bool {
	switch {
	case set == nil:
		return false
	case h.Spec.State == v1alpha1.Absent:
		return h.Spec.DeletionPolicy != v1alpha1.DeletionOrphan
	}
	// A rollback restores what has run at the site, and is most needed when something there fails.
	return len(set.Spec.DependsOn) > 0 && h.Pin() == nil
}

// Awaited returns what the draft of h waits for, given that it Concerns the order.
func (s Site) Awaited(h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet) Wait {
	if h.Spec.State == v1alpha1.Absent {
		return s.dependants(h)
	}
	var first Wait
	for _, d := range set.Spec.DependsOn {
		if w := s.dependency(h, set, d.Name); w.Firm {
			return w
		} else if first.For == "" {
			first = w
		}
	}
	return first
}

func (s Site) dependency(h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet, name string) Wait {
	needed, packages := s.Sets(name), s.packagesOf(name, h)
	until := func(what string) Wait {
		return Wait{For: "set/" + name + " " + what, Firm: !draft.InGit(h) && !slices.ContainsFunc(packages, draft.InGit)}
	}
	switch {
	case needed == nil:
		return until("to exist")
	// Without a plan, a change of that set may be on its way to the site.
	case !needed.Spec.Suspend && !needed.HasPlan():
		return until("to have a plan")
	case !slices.ContainsFunc(packages, func(p *v1alpha1.Hydration) bool { return p.Spec.State != v1alpha1.Absent }):
		return until("to have a package for the site")
	}
	for _, p := range packages {
		switch {
		case p.Spec.State == v1alpha1.Absent:
		case tradesWith(h, p): // The two go in one commit, so neither can wait for the other.
		case !s.settled(p):
			return until("to be published at the site")
		case p.Mirroring():
			return until("to be in the site's artifact")
		case !s.proven(p, h, set):
			return until("to be healthy at the site")
		case !isExposed(h, p):
		case p.Pin() != nil:
			return until("to end its rollback at the site")
		case needed.Spec.Paused && draft.Upgrades(h):
			return until("to be resumed")
		}
	}
	return Wait{}
}

// isExposed reports whether h's draft may count on a change of p that a rollback or a pause keeps from the site.
// A first publication has nothing that works to lose, and one that fails needs its fix.
func isExposed(h, p *v1alpha1.Hydration) bool { return draft.InGit(h) && !fails(h) && !p.Spec.Suspend }

func fails(h *v1alpha1.Hydration) bool {
	return h.Status.Health != nil && h.Status.Health.State.Failed()
}

// settled takes a suspension as the word that the package stays as it is.
func (s Site) settled(p *v1alpha1.Hydration) bool {
	return draft.InGit(p) && (p.Spec.Suspend || p.Phase() == v1alpha1.PhasePublished && s.Current(p))
}

// tradesWith reports whether objects move between h's package and p's.
func tradesWith(h, p *v1alpha1.Hydration) bool {
	return slices.ContainsFunc(h.Status.Overlaps, func(o v1alpha1.Overlap) bool { return o.Path == p.Spec.Downstream.Package })
}

// proven reports whether the health of p lets the draft of h go. set is h's.
func (s Site) proven(p, h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet) bool {
	health := p.Status.Health
	switch {
	case p.Spec.Health == nil:
		return true
	case health == nil, len(p.Status.History) == 0:
		return false
	case health.State == v1alpha1.HealthHealthy && (s.Fails == nil || !s.Fails(p)):
		return true
	// A site that is switched off must not hold a rollout that may pass it over.
	case p.Status.History[0].Silent && set.Spec.Rollout != nil && set.Spec.Rollout.MaxSilent != nil:
		return true
	}
	// Packages that share a check fail together. If h went last, it is the likely cause, and its draft the fix.
	return fails(h) && len(h.Status.History) > 0 && p.Status.History[0].Time.Before(&h.Status.History[0].Time)
}
