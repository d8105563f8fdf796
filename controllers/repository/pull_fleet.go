package repository

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/report/description"
)

// pullFleet is one Repository's namespace as a pulls.Fleet, for one pass.
type pullFleet struct {
	r    *reconciler
	repo *v1alpha1.Repository
	m    branch
	// hydrations are those of the released drafts.
	hydrations map[string]*v1alpha1.Hydration
	// unwantedTags are those that released drafts delete.
	unwantedTags map[string]string
}

func (f *pullFleet) Released(ctx context.Context, l *ledger.Ledger) (changes []publish.Change, behind bool, err error) {
	released, behind, err := f.r.released(ctx, f.repo, l)
	if err != nil || len(released.changes) == 0 {
		return nil, behind, err
	}
	changes, unseen, err := f.r.confirm(ctx, f.repo, released)
	if err != nil {
		return nil, false, err
	}
	f.hydrations, f.unwantedTags = released.hydrations, map[string]string{}
	for _, c := range changes {
		maps.Copy(f.unwantedTags, c.DeleteTags)
	}
	return slices.DeleteFunc(changes, func(c publish.Change) bool { return len(c.DeleteTags) > 0 }), behind || unseen, nil
}

func (f *pullFleet) Sites(ctx context.Context, names []string, at time.Time) (map[string]offer.Site, error) {
	return f.r.OfferedSites(ctx, f.repo.Namespace, names, at)
}

func (f *pullFleet) Request(ctx context.Context, subjects []v1alpha1.Subject) string {
	requests := []string{f.repo.Annotations[v1alpha1.ReconcileRequestAnnotation]}
	for _, subject := range subjects {
		if o := f.r.Subject(ctx, f.repo.Namespace, subject); o != nil && o.GetAnnotations()[v1alpha1.ReconcileRequestAnnotation] != "" {
			requests = append(requests, o.GetAnnotations()[v1alpha1.ReconcileRequestAnnotation])
		}
	}
	return blob.Short(blob.SumJSON(requests), 16)
}

func (f *pullFleet) Drafting(ctx context.Context, subject v1alpha1.Subject) bool {
	set, ok := f.r.Subject(ctx, f.repo.Namespace, subject).(*v1alpha1.PackageVariantSet)
	return ok && (set.Status.Drafting || set.Status.ObservedGeneration != set.Generation)
}

func (f *pullFleet) Build(ctx context.Context, l *ledger.Ledger, changes []publish.Change) (publish.Batch, error) {
	author, err := f.r.author(ctx, f.repo)
	if err != nil {
		return publish.Batch{}, err
	}
	return publish.BuildOffer(f.m.Tip, f.m.remoteOf(f.repo), l, changes, f.Get(ctx), author)
}

func (f *pullFleet) Describe(ctx context.Context, changes []publish.Change) (title, text string, err error) {
	in := description.Input{Changes: changes, Hydrations: f.hydrations, Get: f.Get(ctx)}
	in.Set, _ = f.r.Subject(ctx, f.repo.Namespace, changes[0].Subject()).(*v1alpha1.PackageVariantSet)
	return description.Of(in)
}

func (f *pullFleet) Get(ctx context.Context) blob.Getter { return f.r.Store.Getter(ctx) }

func (f *pullFleet) Put(ctx context.Context, blobs blob.Set) error { return f.r.Store.Put(ctx, blobs) }
