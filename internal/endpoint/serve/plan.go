package serve

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/store"
)

// plan sends what a review of a set takes. That follows the size of the change, and not of the fleet.
func (w *walk) plan(ctx context.Context, set *v1alpha1.PackageVariantSet, selector string) error {
	only, err := labels.Parse(selector)
	if err != nil {
		return fmt.Errorf("the selector: %w", err)
	}
	plan, err := store.Shared[gate.Plan](ctx, w.Store, set.Status.Plan.Digest)
	if err != nil {
		return err
	} else if plan.UID != set.UID {
		return errForeign
	}
	troubled, err := index.Hydrations(ctx, w.Cache, set.Namespace, index.ByTrouble, fanout.SetLabel(set.Name))
	if err != nil {
		return err
	}
	u := unpublishedOf(plan, w.ChildrenOf(ctx, set.Namespace, set.Name), only)
	w.ending.Published, w.ending.Omitted = u.published, u.omitted
	if err := w.addPlaces(ctx, set, slices.Concat(u.sites, troubled)); err != nil {
		return err
	}
	// This runs while the parts wait for the store.
	var grouping sync.WaitGroup
	defer grouping.Wait()
	grouping.Go(func() { w.ending.Findings = findingsOf(troubled, only) })
	w.ending.Warnings = warningsOf(u.sites, troubled)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for some := range slices.Chunk(u.drafts, draftsAtOnce) {
		group.Go(func() error { return w.changes(running, set.Namespace, some) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return w.send(ctx, append(u.pages, set.Status.Plan.Digest)...)
}

// unpublished is the part of a plan that is not in Git.
type unpublished struct {
	drafts []string
	// sites are the Hydrations of those drafts, as far as they exist.
	sites []*v1alpha1.Hydration
	// pages have at least one of the drafts, and published names their other entries.
	pages, published []string
	omitted          omitted
}

// unpublishedOf leaves out a published draft, which stays in the plan but is not rebuilt with the store.
func unpublishedOf(plan *gate.Plan, child func(name string) *v1alpha1.Hydration, only labels.Selector) (u unpublished) {
	for page := range plan.Pages(child) {
		if page.Digest != "" && len(page.Unpublished) == 0 {
			u.omitted.Pages = append(u.omitted.Pages, page.Digest)
			u.omitted.Selected += int(page.Published(only))
			continue
		} else if page.Digest != "" {
			u.pages = append(u.pages, page.Digest)
		}
		rest := page.Unpublished
		for _, entry := range page.Entries {
			if len(rest) == 0 || rest[0].Hydration != entry.Hydration {
				u.published = append(u.published, entry.Hydration)
				continue
			}
			rest, u.drafts = rest[1:], append(u.drafts, entry.Draft)
			if h := child(entry.Hydration); h != nil {
				u.sites = append(u.sites, h)
			}
		}
	}
	return u
}

// omitted is the pages of a plan whose drafts are all in Git.
type omitted struct {
	Pages []string `json:"pages"`
	// Selected counts their entries that the request's selector matches.
	Selected int `json:"selected"`
}

// addPlaces gives the places of some Hydrations, and of the set's other packages at their sites.
func (w *walk) addPlaces(ctx context.Context, set *v1alpha1.PackageVariantSet, hydrations []*v1alpha1.Hydration) error {
	w.ending.Places = make(diff.Places, len(hydrations))
	for _, h := range hydrations {
		if _, added := w.ending.Places[h.Name]; added {
			continue
		}
		to := h.Spec.Downstream
		together, err := index.Hydrations(ctx, w.Cache, set.Namespace, index.BySite, index.SiteKey(to.Repo, to.SiteFolder()))
		if err != nil {
			return err
		}
		for _, other := range together {
			if other.OwningSet() == h.OwningSet() {
				w.ending.Places.Add(other)
			}
		}
	}
	return nil
}

// warningsOf returns those about the drafts of some sites, and those of the sites that fail.
func warningsOf(drafted, troubled []*v1alpha1.Hydration) diff.Warnings {
	warnings := diff.Warnings{}
	for _, h := range troubled {
		if h.Phase() == v1alpha1.PhaseFailed {
			warnings.Add(h)
		}
	}
	for _, h := range drafted {
		if h.Phase() != v1alpha1.PhaseFailed {
			warnings.Add(h)
		}
	}
	return warnings
}
