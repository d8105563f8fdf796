package plan

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/sync/hydrate"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
)

// maxPinRounds bounds how often a chart with random output can ask for new images.
const maxPinRounds = 3

// draft makes passes of the Hydration reconciler, until another would change nothing.
func (p *planner) draft(ctx context.Context) error {
	if err := p.pass(ctx, p.sitesWhere(func(*v1alpha1.Hydration) bool { return true })); err != nil {
		return err
	}
	if err := p.retrySpared(ctx); err != nil {
		return err
	}
	pinning := p.sitesWhere(func(h *v1alpha1.Hydration) bool { return h.Spec.Images != nil })
	pages := map[scope]images.Page{}
	for round := 0; round < maxPinRounds && len(pinning) > 0; round++ {
		if err := p.pin(ctx, pages); err != nil {
			return err
		}
		if err := p.pass(ctx, pinning); err != nil {
			return err
		}
		pinning = p.sitesWhere(func(h *v1alpha1.Hydration) bool { return h.Spec.Images != nil && p.unfinished(h) })
	}
	again := p.sitesWhere(func(h *v1alpha1.Hydration) bool {
		return readsLaterDrafts(h) || order.Concerns(h, p.SetsByName(ctx, h.Namespace)(h.OwningSet()))
	})
	if err := p.pass(ctx, again); err != nil {
		return err
	}
	// A package that keeps an object only so that it is not pruned gives it up when another asks for it.
	asked := map[[2]string]bool{}
	for _, held := range p.sitesWhere(func(h *v1alpha1.Hydration) bool { return h.Status.RefusedOutput != "" }) {
		for _, overlap := range held.Child.Status.Overlaps {
			asked[[2]string{held.Child.Spec.Downstream.Repo, overlap.Path}] = true
		}
	}
	isAsked := func(h *v1alpha1.Hydration) bool {
		return asked[[2]string{h.Spec.Downstream.Repo, h.Spec.Downstream.Package}]
	}
	if err := p.pass(ctx, p.sitesWhere(isAsked)); err != nil {
		return err
	}
	// A package that takes an object from another is held until that one has its draft.
	for before := -1; ; {
		held := p.sitesWhere(func(h *v1alpha1.Hydration) bool { return h.Status.RefusedOutput != "" })
		if len(held) == before {
			break
		} else if err := p.pass(ctx, held); err != nil {
			return err
		}
		before = len(held)
	}
	for _, site := range p.sitesWhere(p.unfinished) {
		site.Err = errors.New(site.Child.Status.Ready().Message)
	}
	return nil
}

// readsLaterDrafts reports whether h may need to know the objects of a package that was drafted after it.
func readsLaterDrafts(h *v1alpha1.Hydration) bool {
	mayNeed := func(f v1alpha1.Finding) bool {
		return f.Check == v1alpha1.CheckUnchecked || f.Check == v1alpha1.CheckPolicy
	}
	return h.CreatedNamespace() != "" || slices.ContainsFunc(h.Status.Findings, mayNeed)
}

// retrySpared tries the sites that runaways beside them have kept from being rendered, for
// as long as that renders some.
func (p *planner) retrySpared(ctx context.Context) error {
	isSpared := func(h *v1alpha1.Hydration) bool { return errors.Is(p.outcome(h), hydrate.ErrSpared) }
	isRendered := func(s *fleet.Site) bool {
		_, ranAway := errors.AsType[*worker.RunawayError](p.outcome(s.Child)) // A spared site's error has one too.
		return !ranAway
	}
	for {
		spared := p.sitesWhere(isSpared)
		// Neighbours tend to share a mistake, so start from the other end.
		slices.Reverse(spared)
		p.drafter.RetrySpared()
		if err := p.pass(ctx, spared); err != nil || !slices.ContainsFunc(spared, isRendered) {
			return err
		}
	}
}

// unfinished reports whether a manager would have tried h again.
func (p *planner) unfinished(h *v1alpha1.Hydration) bool {
	err := p.outcome(h)
	class, _ := problem.Of(err)
	return err != nil && (class == problem.Pending || class == problem.Transient)
}

// outcome returns the error of h's last pass.
func (p *planner) outcome(h *v1alpha1.Hydration) error {
	stored, _ := p.outcomes.Load(draft.OwnerOf(h))
	err, _ := stored.(error)
	return err
}

func (p *planner) sitesWhere(keep func(*v1alpha1.Hydration) bool) []*fleet.Site {
	var sites []*fleet.Site
	for _, s := range p.subjects {
		for i := range s.sites {
			if site := &s.sites[i]; site.Err == nil && keep(site.Child) {
				sites = append(sites, site)
			}
		}
	}
	return sites
}

// pass drafts each site once. It drafts the packages of one cluster in order, so
// that of two which claim an object, the same one always loses.
func (p *planner) pass(ctx context.Context, sites []*fleet.Site) error {
	var clusters [][]*fleet.Site
	at := map[[3]string]int{}
	for _, site := range sites {
		to := site.Child.Spec.Downstream
		key := [3]string{site.Child.Namespace, to.Repo, to.SiteFolder()}
		if _, ok := at[key]; !ok {
			at[key] = len(clusters)
			clusters = append(clusters, nil)
		}
		clusters[at[key]] = append(clusters[at[key]], site)
	}
	return each(ctx, clusters, runtime.GOMAXPROCS(0), func(packages []*fleet.Site) error {
		for _, site := range packages {
			h := site.Child.DeepCopy()
			err := p.drafter.Sync(ctx, h)
			p.outcomes.Store(draft.OwnerOf(h), err)
			conditions.Summarize(h, err)
			p.cache.put(h)
			site.Child = h
			site.Blueprint = h.Status.Blueprint
			site.Objects = h.Status.Inputs.Objects
		}
		return nil
	})
}
