package mirror

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// answerKey is all that a blueprint depends on.
type answerKey struct {
	pkg  string
	file bool
	ref  catalog.Ref
}

// syncCatalog lists the packages, and stores each blueprint that is wanted. On
// failure the last catalog stands.
func (r *Remotes) syncCatalog(ctx context.Context, repo *v1alpha1.Repository, from origin, m *memory) error {
	wants, names, err := r.wants(ctx, repo)
	if err != nil {
		return err
	}
	if err := r.forgetMissing(ctx, m); err != nil {
		return err
	}
	last, err := r.Catalog(ctx, repo)
	if err != nil {
		last = &catalog.Catalog{}
	}
	c, err := from.list(ctx, names, last)
	if err != nil {
		return err
	}
	read := reading{from: from, last: last, known: m.answers, blobs: blob.Set{}, get: r.Store.Getter(ctx)}
	if c.Sources, err = read.sources(ctx, wants); err != nil {
		return err
	}
	downloaded := len(read.blobs) > 0
	digest := read.blobs.AddJSON(c)
	if downloaded || digest != m.stored {
		if err := r.Store.Put(ctx, read.blobs); err != nil {
			return err
		}
	}
	m.answers, m.stored = read.answers, digest
	repo.Status.Catalog, repo.Status.Tags = c.Status(digest), c.Tags(repo.Status.Tags)
	return nil
}

// forgetMissing makes m forget what the store no longer has.
func (r *Remotes) forgetMissing(ctx context.Context, m *memory) error {
	drops, err := r.Store.Drops(ctx)
	if err != nil {
		return err
	}
	// Blobs are stored together, so the catalog's stands for its blueprints until one is dropped.
	found, err := r.Store.Has(ctx, m.stored)
	if err != nil || found && drops == m.drops {
		return err
	}
	m.stored, m.drops = "", drops
	maps.DeleteFunc(m.answers, func(_ answerKey, source catalog.Source) bool {
		_, err := catalog.ReadBlueprint(r.Store.Getter(ctx), source.Digest)
		return err != nil
	})
	return nil
}

// wants returns what the namespace's sets and Hydrations ask of repo, and the names
// of the packages. A set needs its package's versions before it can want one.
func (r *Remotes) wants(ctx context.Context, repo *v1alpha1.Repository) ([]catalog.Want, []string, error) {
	hydrations, err := index.Hydrations(ctx, r.Cache, repo.Namespace, index.ByUpstream, repo.Name)
	if err != nil {
		return nil, nil, err
	}
	sets, err := r.Sets(ctx, repo.Namespace)
	if err != nil {
		return nil, nil, err
	}
	wants, names := map[catalog.Want]bool{}, map[string]bool{}
	for _, h := range hydrations {
		wants[catalog.WantOf(h.Spec.Upstream)] = true
	}
	for i := range sets {
		if set := &sets[i]; set.Spec.Upstream.Repo == repo.Name {
			names[set.Spec.Upstream.Package] = true
			for _, u := range set.Status.Upstreams {
				wants[catalog.Want{Package: u.Package, Revision: u.Revision}] = true
				// The answer to its range tells a set which chart can be read.
				if u.Range != "" && repo.Spec.Helm != nil {
					wants[catalog.Want{Package: u.Package, Revision: u.Range}] = true
				}
			}
		}
	}
	for want := range wants {
		names[want.Package] = true
	}
	for i := range sets {
		for _, t := range sets[i].Spec.Targets {
			if t.File != nil && t.File.Repo == repo.Name {
				wants[catalog.WantOfFile(t.File)] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(wants), catalog.Want.Compare), slices.Sorted(maps.Keys(names)), nil
}

// reading is one pass over the wanted blueprints.
type reading struct {
	from origin
	// last stands in for what cannot be read now.
	last *catalog.Catalog
	// known are the answers of the last pass, and answers those of this one.
	known, answers map[answerKey]catalog.Source
	blobs          blob.Set
	// get reads the store, which has the last version of each inventory.
	get blob.Getter
}

// sources answers the Wants in their order, but for those whose commit is still being searched for.
// It downloads each commit or chart once, and holds one at a time.
func (r *reading) sources(ctx context.Context, wants []catalog.Want) ([]catalog.Source, error) {
	r.answers = map[answerKey]catalog.Source{}
	sources := make([]catalog.Source, len(wants))
	positions := map[catalog.Ref][]int{}
	var refs []catalog.Ref
	for i, want := range wants {
		var ref catalog.Ref
		ref, sources[i] = r.from.resolve(ctx, want)
		if ref.Hash == "" {
			continue
		} else if positions[ref] == nil {
			refs = append(refs, ref)
		}
		positions[ref] = append(positions[ref], i)
	}
	for _, ref := range refs {
		open := sync.OnceValues(func() (extractor, error) { return r.from.open(ctx, ref) })
		for _, i := range positions[ref] {
			var err error
			sources[i], err = r.answer(ctx, wants[i], ref, open)
			if errors.Is(err, errSearching) {
				// The last answer stands until there is another.
				if was, answered := r.last.Source(wants[i]); answered {
					sources[i] = was
				}
			} else if err != nil {
				return nil, err
			}
		}
	}
	for i, source := range sources {
		if was, _ := r.last.Source(source.Want); source.Reason == v1alpha1.FetchFailedReason && was.Digest != "" {
			sources[i] = was
			r.keep(was)
		}
	}
	return slices.DeleteFunc(sources, func(s catalog.Source) bool { return s.Digest == "" && s.Reason == "" }), nil
}

func (r *reading) answer(
	ctx context.Context, want catalog.Want, ref catalog.Ref, open func() (extractor, error),
) (catalog.Source, error) {
	key := answerKey{want.Package, want.File, ref}
	source, ok := r.answers[key]
	if !ok {
		source, ok = r.known[key]
	}
	if !ok {
		extract, err := open()
		if err != nil {
			return catalog.Source{}, err
		}
		source = extract(want, r.blobs)
		if want.File {
			was, _ := r.last.Source(want)
			history := func() ([][]byte, error) { return r.from.versions(ctx, want.Package, ref) }
			source = catalog.CheckInventory(source, was, r.blobs.Over(r.get), history)
		}
	}
	// These two say nothing of the content, so the same Ref may fare better next time.
	if source.Reason != v1alpha1.FetchFailedReason && source.Reason != v1alpha1.RevisionNotFoundReason {
		r.answers[key] = source
	}
	return source.For(want, ref), nil
}

// keep goes on remembering a blueprint, so that an outage costs no new download.
func (r *reading) keep(source catalog.Source) {
	for key, known := range r.known {
		if known.Digest == source.Digest {
			r.answers[key] = known
		}
	}
}
