package serve

import (
	"context"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/report/diff"
)

// Catalog returns the catalog that repo's status names.
func (c *Client) Catalog(ctx context.Context, repo *v1alpha1.Repository) (*catalog.Catalog, error) {
	a, err := c.read(ctx, catalogView, repo, nil)
	if err != nil {
		return nil, err
	}
	return decode[catalog.Catalog](a.get, repo.Status.Catalog.Digest)
}

// Package returns any revision of a package that repo lists, and where it is from.
func (c *Client) Package(ctx context.Context, repo *v1alpha1.Repository, want catalog.Want) (render.Source, catalog.Source, error) {
	a, err := c.read(ctx, packageView, repo, url.Values{"package": {want.Package}, "revision": {want.Revision}})
	if err != nil {
		return render.Source{}, catalog.Source{}, err
	}
	source, err := catalog.ReadBlueprint(a.get, a.Source.Digest)
	return source, a.Source, err
}

// Draft returns h's unpublished draft, and all files of the folders that it names.
func (c *Client) Draft(ctx context.Context, h *v1alpha1.Hydration) (*draft.Draft, blob.Getter, error) {
	a, err := c.read(ctx, draftView, h, nil)
	if err != nil {
		return nil, nil, err
	}
	d, err := decode[draft.Draft](a.get, h.Status.Draft.Digest)
	return d, a.get, err
}

// Published returns the files of the output and render in h's status.published.
func (c *Client) Published(ctx context.Context, h *v1alpha1.Hydration) (blob.Getter, error) {
	a, err := c.read(ctx, publishedView, h, nil)
	if err != nil {
		return nil, err
	}
	return a.get, nil
}

// Changes returns the plan that set's status names.
func (c *Client) Changes(ctx context.Context, set *v1alpha1.PackageVariantSet) (*diff.Changes, error) {
	return c.ChangesAmong(ctx, set, nil)
}

// ChangesAmong is Changes with only the findings of the selected sites, and those that hold any site.
func (c *Client) ChangesAmong(ctx context.Context, set *v1alpha1.PackageVariantSet, only *v1alpha1.LabelSelector) (*diff.Changes, error) {
	selector, err := only.AsSelector()
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	if !selector.Empty() {
		query.Set("selector", selector.String())
	}
	a, err := c.read(ctx, planView, set, query)
	if err != nil {
		return nil, err
	}
	emptyPages := blob.Set{}
	for _, digest := range a.Omitted.Pages {
		if digest != set.Status.Plan.Digest {
			emptyPages[digest] = []byte("{}")
		}
	}
	changes := &diff.Changes{Omitted: a.Omitted.Selected, Get: a.get, Warnings: a.Warnings, Places: a.Places, Findings: a.Findings}
	if changes.Plan, err = decode[gate.Plan](emptyPages.Over(a.get), set.Status.Plan.Digest); err != nil {
		return nil, err
	}
	published := sets.New(a.Published...)
	waiting := slices.DeleteFunc(slices.Clone(changes.Plan.Entries), func(e gate.Entry) bool { return published.Has(e.Hydration) })
	changes.Drafts = make([]*draft.Draft, len(waiting))
	var group errgroup.Group
	for first := 0; first < len(waiting); first += draftsAtOnce {
		group.Go(func() (err error) {
			for i := first; i < min(len(waiting), first+draftsAtOnce) && err == nil; i++ {
				changes.Drafts[i], err = decode[draft.Draft](a.get, waiting[i].Draft)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return changes, nil
}
