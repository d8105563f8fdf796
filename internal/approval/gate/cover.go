package gate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Cover returns what a decision is about, given the plan that it quotes and the sites as they are
// when it is first seen. A person's Approval keeps that in its status from then on.
//
// A draft's digest says nothing of terms, so its Approval is bound to those in force now.
//
// others, which may be nil, finds the Hydrations that sites lacks. It is enough for a decision that is Narrow.
func Cover(a *v1alpha1.Approval, quoted *Plan, sites map[string]Candidate, others func(name string) *v1alpha1.Hydration) *Plan {
	if Narrow(a, quoted) {
		return quoted.unsettled(a, func(name string) *v1alpha1.Hydration {
			if site, ok := sites[name]; ok || others == nil {
				return site.Hydration
			}
			return others(name)
		})
	}
	plan := *quoted
	plan.Entries = slices.Clone(quoted.Entries)
	if a.Spec.Decision == v1alpha1.Reject {
		plan.spare(sites)
	} else {
		plan.bind(a, sites)
	}
	return &plan
}

// Narrow reports whether a decision on a plan is only about the drafts that are not in Git.
func Narrow(a *v1alpha1.Approval, quoted *Plan) bool {
	return a.Spec.Decision != v1alpha1.Reject && (quoted.Terms != nil || a.Spec.Automatic)
}

// unsettled returns p without the drafts that are in Git already. So an Approval of one site's
// change costs that site, in each count and in its copies, and not the fleet.
func (p *Plan) unsettled(a *v1alpha1.Approval, find func(name string) *v1alpha1.Hydration) *Plan {
	selector := selectorFor(a)
	rest := &Plan{UID: p.UID, AutoRollback: p.AutoRollback, Terms: p.Terms, Refused: p.Refused, Settled: p.Settled}
	for page := range p.Pages(find) {
		rest.Entries = append(rest.Entries, page.Unpublished...)
		rest.Settled += page.Published(selector)
	}
	return rest
}

// spare marks the drafts that it is too late to reject.
func (p *Plan) spare(sites map[string]Candidate) {
	for i, entry := range p.Entries {
		site, exists := sites[entry.Hydration]
		if !exists {
			continue
		}
		p.Entries[i].Spared = published(entry, site) || overtakes(site, entry)
		if blueprint := upgrade(site.Hydration); blueprint != "" && entry.is(site.Status.Draft) && !slices.Contains(p.Refused, blueprint) {
			p.Refused = append(p.Refused, blueprint)
		}
	}
}

// bind gives p the present terms of its sites, unless those may have changed since a was made.
func (p *Plan) bind(a *v1alpha1.Approval, sites map[string]Candidate) {
	terms := NewTerms(nil)
	p.Terms = terms
	for i, entry := range p.Entries {
		site, exists := sites[entry.Hydration]
		if !exists {
			continue
		}
		terms.AddRepository(site.Repo)
		terms.Unknown = terms.Unknown || changedSince(a, site.Hydration, &site.Status.Summary)
		if repo := site.Repo; repo != nil {
			terms.Unknown = terms.Unknown || changedSince(a, repo, &repo.Status.Summary)
		}
		if set := site.Set; set != nil {
			terms.setSet(set)
			terms.Unknown = terms.Unknown || changedSince(a, set, &set.Status.Summary)
		}
		if len(site.Dependants) > 0 {
			terms.Dependants = site.Dependants
		}
		if site.Plan != nil && site.Plan.Terms != nil {
			terms.Idle, terms.Excused = site.Plan.Terms.Idle, site.Plan.Terms.Excused
			terms.OutOfTurn = site.Plan.Terms.OutOfTurn
		}
		found, zone := PlacementOf(site.Hydration, site.rollout())
		p.Entries[i].Terms = NewSiteTerms(site.Hydration, site.rollout(), zone)
		if entry.Labels == nil {
			p.Entries[i].Labels = found
		}
	}
}

// changedSince reports whether o's spec may have changed after an Approval was made.
//
// Times are kept only to the second, and say when the manager saw a spec. Resource versions
// give the order of the writes, since an API server keeps all custom resources in one etcd.
func changedSince(a *v1alpha1.Approval, o metav1.Object, status *v1alpha1.Summary) bool {
	version := o.GetResourceVersion()
	if status.ObservedGeneration == o.GetGeneration() {
		if status.ObservedAt == nil || status.ObservedAt.Before(&a.CreationTimestamp) {
			return false
		}
		version = status.ObservedVersion
	}
	// An Approval that has a status no longer has the version that it was created with.
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, version)
	return a.Status.ObservedGeneration > 0 || err != nil || order < 0
}

// labels returns those that the site's set last gave it.
func (s Candidate) labels() labels.Set {
	found, _ := PlacementOf(s.Hydration, nil)
	return found
}
