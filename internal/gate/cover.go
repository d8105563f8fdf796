package gate

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fanout"
)

// Cover returns what a person's decision is about, given the plan that it quotes and the
// sites as they are when it is first seen. The Approval's status keeps that from then on.
//
// A draft's digest says nothing of terms, so its Approval is bound to those in force now.
func Cover(a *v1alpha1.Approval, quoted *Plan, sites map[string]Site) *Plan {
	rejects := a.Spec.Decision == v1alpha1.Reject
	if quoted.Terms != nil && !rejects {
		return quoted
	}
	plan := *quoted
	plan.Entries = slices.Clone(quoted.Entries)
	if rejects {
		plan.spare(sites)
	} else {
		plan.bind(sites)
	}
	return &plan
}

// spare marks the drafts that it is too late to reject.
func (p *Plan) spare(sites map[string]Site) {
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

// bind gives p the present terms of its sites.
func (p *Plan) bind(sites map[string]Site) {
	p.Terms = NewTerms(nil)
	for i, entry := range p.Entries {
		site, exists := sites[entry.Hydration]
		if !exists {
			continue
		}
		repos := p.Terms.Repositories
		p.Terms = NewTerms(site.Set)
		p.Terms.Repositories = repos
		p.Terms.AddRepository(site.Repo)
		if site.Plan != nil && site.Plan.Terms != nil {
			p.Terms.Idle, p.Terms.Excused = site.Plan.Terms.Idle, site.Plan.Terms.Excused
		}
		found, zone := fanout.Member{Child: site.Hydration}.Site(site.rollout())
		p.Entries[i].Terms = NewSiteTerms(site.Hydration, site.rollout(), zone)
		if entry.Labels == nil {
			p.Entries[i].Labels = found
		}
	}
}

// labels returns those that the site's set last gave it.
func (s Site) labels() labels.Set {
	found, _ := fanout.Member{Child: s.Hydration}.Site(nil)
	return found
}
