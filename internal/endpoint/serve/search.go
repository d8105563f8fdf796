package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/report/find"
)

// These bound the matches in a set, and those in one file.
const maxMatches, maxFileHits = 200_000, 2_000

var errTooManyMatches = errors.New("there are too many matches: narrow the search, as with --object or --selector")

// Find returns the matches at the sites of a set, or at one Hydration. only selects among a set's, and may be nil.
func (c *Client) Find(ctx context.Context, o client.Object, q find.Query, only *v1alpha1.LabelSelector) ([]find.Match, error) {
	v := siteSearchView
	if _, isSet := o.(*v1alpha1.PackageVariantSet); isSet {
		v = setSearchView
	}
	selector, err := only.AsSelector()
	if err != nil {
		return nil, err
	}
	a, err := c.read(ctx, v, o, url.Values{
		"image": {q.Image}, "object": {q.Object}, "field": {q.Field}, "value": {q.Value}, "selector": {selector.String()},
	})
	if err != nil {
		return nil, err
	}
	matches, err := decode[[]find.Match](a.get, a.Found)
	if err != nil {
		return nil, err
	}
	return *matches, nil
}

// search reads the files where they are, since a fleet's are many times the size of the answer.
type search struct {
	*handler
	matcher *find.Matcher

	mu sync.Mutex
	// files holds the hits by the digest of their file.
	files   map[string][]find.Hit
	matches []find.Match
}

func (w *walk) search(ctx context.Context, o client.Object, query url.Values) error {
	matcher, errQuery := find.Compile(find.Query{
		Image: query.Get("image"), Object: query.Get("object"), Field: query.Get("field"), Value: query.Get("value"),
	})
	sites, errSites := w.sitesOf(ctx, o, query.Get("selector"))
	if err := errors.Join(errQuery, errSites); err != nil {
		return err
	}
	s := &search{handler: w.handler, matcher: matcher, files: map[string][]find.Hit{}}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for some := range slices.Chunk(sites, draftsAtOnce) {
		group.Go(func() error { return s.sites(running, some) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	blobs := blob.Set{}
	w.ending.Found = blobs.AddJSON(s.matches)
	return w.write(w.ending.Found, blobs[w.ending.Found])
}

func (w *walk) sitesOf(ctx context.Context, o client.Object, selector string) ([]*v1alpha1.Hydration, error) {
	if h, ok := o.(*v1alpha1.Hydration); ok {
		return []*v1alpha1.Hydration{h}, nil
	}
	only, err := labels.Parse(selector)
	if err != nil {
		return nil, fmt.Errorf("the selector: %w", err)
	}
	sites, err := index.Hydrations(ctx, w.Cache, o.GetNamespace(), index.BySet, fanout.SetLabel(o.GetName()))
	if only.Empty() {
		return sites, err
	}
	return slices.DeleteFunc(sites, func(h *v1alpha1.Hydration) bool {
		found, _ := gate.PlacementOf(h, nil)
		return !only.Matches(found)
	}), err
}

func (s *search) sites(ctx context.Context, sites []*v1alpha1.Hydration) error {
	versions, err := s.versions(ctx, sites)
	if err != nil {
		return err
	}
	var listings []string
	for _, v := range versions {
		listings = append(listings, v.InGit, v.Drafted)
	}
	hits := map[string][]find.Hit{}
	if err := s.listings(ctx, listings, hits); err != nil {
		return err
	}
	var matches []find.Match
	for i, v := range versions {
		// Nothing rebuilds an earlier version that the store has lost.
		if err := s.listings(ctx, []string{v.Applied}, hits); errors.Is(err, blob.ErrMissing) {
			v.AppliedKnown = false
		} else if err != nil {
			return err
		}
		matches = append(matches, v.Matches(sites[i], hits)...)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.matches = append(s.matches, matches...)
	if len(s.matches) > maxMatches {
		return errTooManyMatches
	}
	return nil
}

// versions fails for a folder that cannot be read, which must not pass for one without a match.
func (s *search) versions(ctx context.Context, sites []*v1alpha1.Hydration) ([]find.Versions, error) {
	var waiting []string
	for _, h := range sites {
		if h.Waiting() {
			waiting = append(waiting, h.Status.Draft.Digest)
		}
	}
	drafts := map[string]*draft.Draft{}
	if err := s.Store.Each(ctx, waiting, func(_ string, data []byte) error {
		d := &draft.Draft{}
		if json.Unmarshal(data, d) != nil || d.Owner.Namespace != sites[0].Namespace {
			return errForeign
		}
		drafts[d.Owner.Name] = d
		return nil
	}); err != nil {
		return nil, err
	}
	versions := make([]find.Versions, len(sites))
	for i, h := range sites {
		repo, published := h.Spec.Downstream.Repo, h.Status.Published
		if published != nil {
			repo = published.Repo
		}
		l, err := s.LedgerOf(ctx, h.Namespace, repo)
		if err != nil {
			if published != nil || !problem.IsStalled(err) {
				return nil, err
			}
			continue
		}
		var folder *ledger.Folder
		if owned := l.OwnedBy(draft.OwnerOf(h)); len(owned) > 0 {
			folder = owned[0]
		}
		versions[i] = find.VersionsOf(h, folder, drafts[h.Name])
	}
	return versions, nil
}

// listings adds to hits those of the listings that it lacks. "" is no folder.
func (s *search) listings(ctx context.Context, digests []string, hits map[string][]find.Hit) error {
	digests = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(digests))), func(digest string) bool {
		_, known := hits[digest]
		return known || digest == ""
	})
	listings, unread := map[string]blob.Listing{}, map[string]string{}
	if err := s.Store.Each(ctx, digests, func(digest string, data []byte) error {
		var listing blob.Listing
		err := json.Unmarshal(data, &listing)
		listings[digest] = listing
		for name, file := range listing {
			if _, known := s.file(file); !known && manifest.HasExtension(name) {
				unread[file] = name
			}
		}
		return err
	}); err != nil {
		return err
	}
	if err := s.Store.Each(ctx, slices.Collect(maps.Keys(unread)), func(digest string, data []byte) error {
		found := s.matcher.File(unread[digest], data)
		if len(found) > maxFileHits {
			return errTooManyMatches
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.files[digest] = found
		return nil
	}); err != nil {
		return err
	}
	for digest, listing := range listings {
		var all []find.Hit
		for _, file := range listing {
			found, _ := s.file(file)
			all = append(all, found...)
		}
		hits[digest] = all
	}
	return nil
}

func (s *search) file(digest string) ([]find.Hit, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hits, known := s.files[digest]
	return hits, known
}
