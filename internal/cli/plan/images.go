package plan

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// scope is a set or a lone Hydration, which has one pin for each image.
type scope struct {
	namespace string
	images.Scope
}

// pin pins the images that the Hydrations use: to the digests that their locks record,
// or else to those of the registries. pages holds the results so far.
func (p *planner) pin(ctx context.Context, pages map[scope]images.Page) error {
	byScope := map[scope][]*v1alpha1.Hydration{}
	for _, site := range p.sitesWhere(func(h *v1alpha1.Hydration) bool { return h.Spec.Images != nil }) {
		s := scope{site.Child.Namespace, images.ScopeOf(site.Child)}
		byScope[s] = append(byScope[s], site.Child)
	}
	books := map[client.ObjectKey]map[images.Scope]images.Page{}
	for s, hydrations := range byScope {
		repos, ledgers := p.downstreams(ctx, hydrations)
		if len(repos) == 0 {
			continue
		}
		page, open := images.Decide(s.Scope, pages[s], hydrations, ledgers)
		answers := make([]*images.Answer, len(open))
		for i, key := range open {
			answers[i] = &images.Answer{Refresh: key.Refresh, Ref: images.Prefer(key.Question, page.Find(key).Ref)}
		}
		if err := each(ctx, answers, connections, func(a *images.Answer) error {
			*a, _ = p.remotes.Resolve(ctx, *a, repos)
			return nil
		}); err != nil {
			return err
		}
		for _, a := range answers {
			page = append(page, *a)
			if a.Digest != "" && a.Failure.Message != "" {
				p.notes.add("the last pin stands: %s", a.Failure.Message)
			}
		}
		pages[s], _ = images.Decide(s.Scope, page, hydrations, ledgers)
		for _, repo := range repos {
			key := client.ObjectKeyFromObject(repo)
			if books[key] == nil {
				books[key] = map[images.Scope]images.Page{}
			}
			books[key][s.Scope] = pages[s]
		}
	}
	blobs := blob.Set{}
	for key, bound := range books {
		repo, err := p.Repository(ctx, key.Namespace, key.Name)
		if err != nil {
			return err
		}
		book, summary := images.NewResolved(bound)
		summary.Digest = blobs.AddJSON(book)
		repo.Status.Images = &summary
		p.cache.put(repo)
	}
	return p.Store.Put(ctx, blobs)
}

// downstreams returns the deployment Repositories of some Hydrations, sorted by name.
// It skips a missing one, which the Hydration's own pass reports.
func (p *planner) downstreams(
	ctx context.Context, hydrations []*v1alpha1.Hydration,
) (repos []*v1alpha1.Repository, ledgers []*ledger.Ledger) {
	names := map[string]bool{}
	for _, h := range hydrations {
		names[h.Spec.Downstream.Repo] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if repo, err := p.Repository(ctx, hydrations[0].Namespace, name); err == nil {
			if l, err := p.Ledger(ctx, repo); err == nil {
				repos = append(repos, repo)
				ledgers = append(ledgers, l)
			}
		}
	}
	return repos, ledgers
}
