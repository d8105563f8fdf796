package mirror

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// connector returns a mirror that has read its remote's refs.
type connector func(context.Context, *v1alpha1.Repository) (*Mirror, error)

// gitOrigin offers the folders of a Git repository.
type gitOrigin struct {
	mirror *Mirror
	memory *memory
	trust  func(context.Context) (catalog.Trust, error)
}

// refListing is what depends on the refs alone, and is kept until one moves.
type refListing struct {
	offer    *catalog.Offer
	packages catalog.Catalog
	// trust is the digest of what must be signed.
	trust string
}

func (g *gitOrigin) list(ctx context.Context, _ []string, _ *catalog.Catalog) (catalog.Catalog, error) {
	trust, err := g.trust(ctx)
	if err != nil {
		return catalog.Catalog{}, err
	}
	m := g.memory
	if m.refs != nil && m.refs.trust != trust.Digest {
		m.refs, m.answers = nil, nil
	}
	if m.refs == nil || !m.refs.offer.Shows(g.mirror.Refs) {
		offer := catalog.NewOffer(g.mirror.Spec, g.mirror.Refs, trust)
		m.refs = &refListing{offer, offer.Catalog(g.mirror.Tip, &m.finder), trust.Digest}
	}
	return m.refs.packages, nil
}

func (g *gitOrigin) resolve(_ context.Context, want catalog.Want) (catalog.Ref, catalog.Source) {
	return g.memory.refs.offer.Resolve(want)
}

func (g *gitOrigin) open(ctx context.Context, ref catalog.Ref) (extractor, error) {
	offer := g.memory.refs.offer
	commit, err := g.mirror.fetch(ctx, ref)
	// Anyone can mistype a hash, so only a failure to fetch what is listed ends the pass.
	if errors.Is(err, errSearching) || err != nil && ref.Name != "" && !errors.Is(err, gittree.ErrNoCommit) {
		return nil, err
	}
	return func(want catalog.Want, blobs blob.Set) catalog.Source {
		for err == nil {
			source, missed := offer.Extract(want, ref, commit, blobs)
			if len(missed) == 0 {
				return source
			}
			// The blueprint refers to files outside the directory, so those are held from now on.
			g.mirror.hold(missed)
			commit, err = g.mirror.refetch(ctx, ref)
		}
		if errors.Is(err, gittree.ErrNoCommit) {
			return offer.NotFound(want)
		}
		return catalog.Unread(want, err)
	}, nil
}

// versionsDepth is how many commits are searched for the versions of a file.
const versionsDepth = 20

func (g *gitOrigin) versions(ctx context.Context, file string, ref catalog.Ref) (versions [][]byte, _ error) {
	commit, err := g.mirror.refetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	name := path.Join(ledger.Directory(g.mirror.Spec), file)
	history, _, err := g.mirror.historyOf(ctx, commit, versionsDepth, gittree.NewScope(name))
	if err != nil {
		return nil, g.mirror.Failed(v1alpha1.FetchFailedReason, "read the history of", err)
	}
	for _, revision := range slices.Backward(history) {
		if e, found := revision.Root.Find(name); found && e.IsFile() && !e.Node.Large() {
			versions = append(versions, e.Node.Data())
		}
	}
	return slices.CompactFunc(versions, bytes.Equal), nil
}

func (g *gitOrigin) outcome() (string, error) {
	if g.mirror.Tip.Commit == "" {
		return fmt.Sprintf("branch %s does not exist yet", g.mirror.Spec.Branch), nil
	}
	return fmt.Sprintf("branch %s is at %s", g.mirror.Spec.Branch, blob.Short(g.mirror.Tip.Commit, 12)), nil
}

func (m *Mirror) fetch(ctx context.Context, ref catalog.Ref) (gittree.Snapshot, error) {
	switch {
	case ref.Hash == m.Tip.Commit:
		return m.Tip, nil
	case ref.Name == "":
		commit, err := m.find(ctx, ref.Hash)
		if err == nil {
			delete(m.searches, ref.Hash)
		}
		return commit, err
	}
	return m.refetch(ctx, ref)
}

// refetch returns a commit that is known to exist, with all paths that are held now.
func (m *Mirror) refetch(ctx context.Context, ref catalog.Ref) (gittree.Snapshot, error) {
	commit, err := m.reader.Fetch(ctx, ref.Hash, m.Held())
	if err != nil && ref.Name == "" {
		commit, err = m.reader.Search(ctx, ref.Hash, m.scope, slices.Collect(maps.Keys(m.tips())), nil)
	}
	if err != nil {
		return commit, m.Failed(v1alpha1.FetchFailedReason, "fetch from", err)
	}
	if ref.Hash == m.Tip.Commit {
		m.Tip = commit
	}
	return commit, nil
}
