package hydrate

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/site"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// maxNeighbours bounds the drafts that are kept for their neighbours. One takes about 2 KiB.
const maxNeighbours = 8192

// maxOverlaps bounds a Hydration's status.overlaps. Its message has no room for more.
const maxOverlaps = 10

// expectations are the drafts that the cache has yet to show. Without them, two
// packages that are drafted at one moment would both ask for approval.
type expectations struct {
	// locks let one draft of a site at a time be compared and recorded.
	locks [64]sync.Mutex
	// drafts holds an expectation by its Hydration's key.
	drafts sync.Map
}

// expectation is valid while the cache has the version that it replaces.
type expectation struct{ replaces, digest string }

func (a *expectations) lockFor(h *v1alpha1.Hydration) *sync.Mutex {
	return &a.locks[int(crc32.ChecksumIEEE([]byte(h.Spec.Downstream.SiteFolder()))>>1)%len(a.locks)]
}

// waiting returns the digest of h's draft, if that is on its way to Git.
func (a *expectations) waiting(h *v1alpha1.Hydration) string {
	stored, _ := a.drafts.Load(client.ObjectKeyFromObject(h))
	if last, ok := stored.(expectation); ok && last.replaces == h.ResourceVersion {
		return last.digest
	}
	return draft.Pending(h)
}

// review compares h's draft with the other packages of its site. was is the
// digest of the draft that h had waiting before, if any.
func (r *Drafter) review(
	ctx context.Context, h *v1alpha1.Hydration, d *draft.Draft, l *ledger.Ledger, get blob.Getter, was string,
) (notes []string, err error) {
	if d.Repo != h.Spec.Downstream.Repo {
		return nil, nil
	}
	turn := r.expected.lockFor(h)
	turn.Lock()
	defer turn.Unlock()
	others, err := r.others(ctx, h, l, was)
	if err != nil {
		return nil, err
	}
	warnings, err := site.SizeWarnings(d, l, others, get)
	if err != nil {
		return nil, err
	}
	h.Status.Draft.Warnings = append(h.Status.Draft.Warnings, warnings...)
	// One that is alone is recorded too: its neighbour may be created in a moment.
	overlaps, err := site.Review(d, l, others, get)
	for _, o := range overlaps[:min(len(overlaps), maxOverlaps)] {
		h.Status.Overlaps = append(h.Status.Overlaps, o.Overlap)
		notes = append(notes, o.Note)
	}
	if err == nil {
		r.expected.drafts.Store(client.ObjectKeyFromObject(h), expectation{h.ResourceVersion, h.Status.Draft.Digest})
	} else if problem.IsStalled(err) {
		h.Status.RefusedOutput = d.Write.Output
	}
	return notes, err
}

// others reads the other packages of h's site. was is as for review.
func (r *Drafter) others(ctx context.Context, h *v1alpha1.Hydration, l *ledger.Ledger, was string) ([]site.Other, error) {
	neighbours, err := index.Neighbours(ctx, r.Cache, h, l)
	if err != nil {
		return nil, err
	}
	others, sets := make([]site.Other, len(neighbours)), r.SetsByName(ctx, h.Namespace)
	for i, n := range neighbours {
		if others[i], err = r.other(ctx, h, n); err != nil {
			return nil, err
		}
		others[i].Yields = others[i].Yields && was != ""
		// A package that goes first cannot wait for one that goes after it to bring a Namespace.
		if n.Hydration != nil && sets.Precedes(h.OwningSet(), n.Hydration.OwningSet()) {
			others[i].Yields = true
		} else if n.Hydration != nil && sets.Precedes(n.Hydration.OwningSet(), h.OwningSet()) {
			others[i].Yields = false
		}
	}
	return others, nil
}

// wantedByOthers returns the listings that the other packages of h's site have drafted, or were refused.
func (r *Drafter) wantedByOthers(
	ctx context.Context, h *v1alpha1.Hydration, ledgers func() (map[string]*ledger.Ledger, error),
) (listings []string, _ error) {
	all, err := ledgers()
	if err != nil {
		return nil, err
	}
	others, err := r.others(ctx, h, all[h.Spec.Downstream.Repo], "")
	for _, other := range others {
		listing := other.Refused
		if other.Draft != nil {
			listing, _ = other.Draft.Result(other.Path)
		}
		if listing != "" {
			listings = append(listings, listing)
		}
	}
	return listings, err
}

// other reads a neighbour's draft. The first to have a draft keeps it, and where
// both have one, the older Hydration does.
func (r *Drafter) other(ctx context.Context, h *v1alpha1.Hydration, n site.Neighbour) (site.Other, error) {
	other := site.Other{Path: n.Path}
	if n.Hydration == nil {
		return other, nil
	}
	// An expectation ends once the cache has moved on, so read it anew.
	current, err := index.Get[v1alpha1.Hydration](ctx, r.Cache, client.ObjectKeyFromObject(n.Hydration))
	if err != nil {
		return other, client.IgnoreNotFound(err)
	}
	other.Hydration = current.Name
	digest := r.expected.waiting(current)
	if digest == "" {
		if n.MayTake(h.Spec.Downstream.Repo) {
			other.Refused = current.Status.RefusedOutput
		}
		return other, nil
	}
	d, err := r.NeighbourDraft(ctx, digest)
	if errors.Is(err, blob.ErrMissing) && current.Status.Phase != v1alpha1.PhaseDrafted {
		return other, nil // Nothing is about to store it again.
	} else if err != nil || d.Repo != h.Spec.Downstream.Repo {
		return other, err
	}
	other.Draft = d
	other.Yields = cmp.Or(h.CreationTimestamp.Compare(current.CreationTimestamp.Time), strings.Compare(h.Name, current.Name)) < 0
	return other, nil
}

// NeighbourDraft returns a draft that all packages of a site read. It must not be changed.
func (r *Drafter) NeighbourDraft(ctx context.Context, digest string) (*draft.Draft, error) {
	if d, ok := r.neighbours.Get(digest); ok {
		return d, nil
	}
	d, err := store.Read[draft.Draft](ctx, r.Store, digest)
	if err == nil {
		r.neighbours.Add(digest, d, 1)
	}
	return d, err
}
