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

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// These bound the listings that a walk holds, and the store's connections that it takes.
const draftsAtOnce, partsAtOnce = 256, 2

var errForeign = errors.New("the status names a draft or plan of another object")

// walk sends what one view reaches, each blob once.
type walk struct {
	*handler
	ending ending

	// mu guards the rest, since a plan is walked in parts.
	mu   sync.Mutex
	out  *writer
	sent map[string]bool
}

func (w *walk) view(ctx context.Context, v view, o client.Object, query url.Values) error {
	if v.isVerdicts() {
		return w.verdicts(ctx, o, query.Has(waitingParameter))
	} else if v.isSearch() {
		return w.search(ctx, o, query)
	}
	switch o := o.(type) {
	case *v1alpha1.PackageVariantSet:
		return w.plan(ctx, o, query.Get("selector"))
	case *v1alpha1.Hydration:
		if v == originView {
			return w.origin(ctx, o, query)
		}
		if v == publishedView {
			return w.folders(ctx, o.Status.Published.Output, o.Status.Published.Render)
		}
		drafts, err := w.drafts(ctx, o.Namespace, []string{v.root(o)})
		if err != nil {
			return err
		}
		folders := foldersOf(drafts[0])
		if write := drafts[0].Write; write != nil {
			folders = append(folders, write.Render)
		}
		return w.folders(ctx, folders...)
	case *v1alpha1.Repository:
		if v == rightsView {
			var err error
			w.ending.Rights, err = w.port.options.Rights(ctx, o)
			return err
		}
		if v == packageView {
			return w.blueprint(ctx, o, catalog.Want{Package: query.Get("package"), Revision: query.Get("revision")})
		}
	}
	return w.send(ctx, v.root(o))
}

func (w *walk) write(digest string, data []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sent[digest] {
		return nil
	}
	w.sent[digest] = true
	return w.out.blob(data)
}

func (w *walk) send(ctx context.Context, digests ...string) error {
	slices.Sort(digests)
	w.mu.Lock()
	digests = slices.DeleteFunc(slices.Compact(digests), func(digest string) bool { return w.sent[digest] })
	w.mu.Unlock()
	return w.Store.Each(ctx, digests, w.write)
}

// listings sends and returns the listings that digests name. "" is no folder.
func (w *walk) listings(ctx context.Context, digests []string) (map[string]blob.Listing, error) {
	slices.Sort(digests)
	digests = slices.DeleteFunc(slices.Compact(digests), func(digest string) bool { return digest == "" })
	listings := make(map[string]blob.Listing, len(digests))
	return listings, w.Store.Each(ctx, digests, func(digest string, data []byte) error {
		var listing blob.Listing
		if err := json.Unmarshal(data, &listing); err != nil {
			return err
		}
		listings[digest] = listing
		return w.write(digest, data)
	})
}

func (w *walk) folders(ctx context.Context, digests ...string) error {
	listings, err := w.listings(ctx, digests)
	if err != nil {
		return err
	}
	var files []string
	for _, listing := range listings {
		files = slices.AppendSeq(files, maps.Values(listing))
	}
	return w.send(ctx, files...)
}

func (w *walk) drafts(ctx context.Context, namespace string, digests []string) ([]*draft.Draft, error) {
	var drafts []*draft.Draft
	err := w.Store.Each(ctx, digests, func(digest string, data []byte) error {
		d := &draft.Draft{}
		if json.Unmarshal(data, d) != nil || d.Owner.Namespace != namespace {
			return errForeign
		}
		drafts = append(drafts, d)
		return w.write(digest, data)
	})
	return drafts, err
}

// foldersOf names the listings of what d replaces, writes and leaves.
func foldersOf(d *draft.Draft) []string {
	var digests []string
	if d.Write != nil {
		digests = append(digests, d.Write.Base.Files, d.Write.Output)
	}
	for _, leave := range d.Leave {
		digests = append(digests, leave.Base.Files, leave.Kept)
	}
	return digests
}

// changedFiles names the old and new bytes of each file that d changes.
func changedFiles(d *draft.Draft, listings map[string]blob.Listing) []string {
	var digests []string
	only := func(in, other blob.Listing) {
		for name, digest := range in {
			if other[name] != digest {
				digests = append(digests, digest)
			}
		}
	}
	if d.Write != nil {
		was, is := listings[d.Write.Base.Files], listings[d.Write.Output]
		only(was, is)
		only(is, was)
	}
	for _, leave := range d.Leave {
		only(listings[leave.Base.Files], nil)
		only(listings[leave.Kept], nil)
	}
	return digests
}

func (w *walk) changes(ctx context.Context, namespace string, digests []string) error {
	drafts, err := w.drafts(ctx, namespace, digests)
	if err != nil {
		return err
	}
	var folders, files []string
	for _, d := range drafts {
		folders = append(folders, foldersOf(d)...)
	}
	listings, err := w.listings(ctx, folders)
	if err != nil {
		return err
	}
	for _, d := range drafts {
		files = append(files, changedFiles(d, listings)...)
	}
	return w.send(ctx, files...)
}

// source finds a package in the store if a spec wants it, and else at its origin.
func (w *walk) source(ctx context.Context, repo *v1alpha1.Repository, want catalog.Want) (source catalog.Source, _ blob.Getter, _ error) {
	c, err := w.Catalog(ctx, repo)
	if err != nil {
		return source, nil, err
	} else if !c.Offers(want.Package) {
		return source, nil, fmt.Errorf("the Repository %q lists no package %.200q", repo.Name, want.Package)
	}
	fetched := blob.Set{}
	source, ok := c.Source(want)
	if !ok {
		if source, err = w.fetch(ctx, repo, want, fetched); err != nil {
			return source, nil, err
		}
	}
	err = source.Err()
	if err == nil && source.Site != "" { // Those files are for the readers of a Hydration.
		err = fmt.Errorf("%q is no blueprint: it holds a site's published folder, %q", want.Package, source.Site)
	}
	return source, fetched.Over(w.Store.Getter(ctx)), err
}

func (w *walk) blueprint(ctx context.Context, repo *v1alpha1.Repository, want catalog.Want) error {
	source, get, err := w.source(ctx, repo, want)
	if err != nil {
		return err
	}
	stored, err := decode[catalog.Blueprint](get, source.Digest)
	if err != nil {
		return err
	}
	listing, err := get.Listing(stored.Files)
	if err != nil {
		return err
	}
	for _, digest := range slices.AppendSeq([]string{source.Digest, stored.Files}, maps.Values(listing)) {
		data, err := get(digest)
		if err == nil {
			err = w.write(digest, data)
		}
		if err != nil {
			return err
		}
	}
	w.ending.Source = source
	return nil
}
