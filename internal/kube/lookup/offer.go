package lookup

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/store"
)

// OfferedSites returns the drafts of some Hydrations, with the votes on them as of a time.
func (r Reader) OfferedSites(ctx context.Context, namespace string, names []string, at time.Time) (map[string]offer.Site, error) {
	bySubject := map[v1alpha1.Subject][]*v1alpha1.Hydration{}
	for _, name := range names {
		if h, err := index.Get[v1alpha1.Hydration](ctx, r.Cache, client.ObjectKey{Namespace: namespace, Name: name}); err == nil {
			subject := v1alpha1.SubjectOf(h.OwningSet(), name)
			bySubject[subject] = append(bySubject[subject], h)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	sites := make(map[string]offer.Site, len(names))
	for _, hydrations := range bySubject {
		if err := r.addOfferedSites(ctx, hydrations, at, sites); err != nil {
			return nil, err
		}
	}
	return sites, nil
}

// addOfferedSites takes Hydrations of one subject.
func (r Reader) addOfferedSites(ctx context.Context, hydrations []*v1alpha1.Hydration, at time.Time, sites map[string]offer.Site) error {
	set, err := r.SetOf(ctx, hydrations[0])
	if err != nil || set == nil && hydrations[0].OwningSet() != "" {
		return err
	}
	// The drafts come first. One that the store gets after the count would seem not to match an automatic rule.
	drafts := map[string]*draft.Draft{}
	for _, h := range hydrations {
		if !draft.Unpublished(&h.Status) {
			continue
		}
		drafts[h.Name], err = store.Read[draft.Draft](ctx, r.Store, h.Status.Draft.Digest)
		if err != nil && !errors.Is(err, blob.ErrMissing) {
			return err
		}
	}
	tallies, err := r.tallies(ctx, set, hydrations, at)
	if err != nil && !errors.Is(err, blob.ErrMissing) {
		return err
	}
	for _, h := range hydrations {
		sites[h.Name] = offer.Site{Hydration: h, Draft: drafts[h.Name], Tally: tallies[h.Name]}
	}
	return nil
}

// pullRequests returns, by Hydration, the pull request that each draft of a namespace waits for.
func (r Reader) pullRequests(ctx context.Context, namespace string) (map[string]*v1alpha1.PullRequestLink, error) {
	repos, err := r.Repositories(ctx, namespace)
	if err != nil {
		return nil, err
	}
	links := map[string]*v1alpha1.PullRequestLink{}
	for _, repo := range repos {
		for _, pr := range repo.Status.PullRequests {
			if !pr.Awaited() {
				continue
			}
			names, err := readIfStored[[]string](ctx, r.Store, pr.Sites)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				links[name] = &pr.PullRequestLink
			}
		}
	}
	return links, nil
}
