package mirror

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// scanKey is all that a ledger depends on.
type scanKey struct{ commit, wants string }

// Scan stores the tip's ledger and names it in the status. merged is as in ledger.Known.
func (r *Remotes) Scan(ctx context.Context, repo *v1alpha1.Repository, m *Mirror, merged ...string) (*ledger.Ledger, error) {
	m.Promise = ledger.Promise{}
	asking, err := index.Hydrations(ctx, r.Cache, repo.Namespace, index.ByAsking, repo.Name)
	if err != nil {
		return nil, err
	}
	adopt := adoptable(asking)
	tags := m.unwantedTags(asking)
	previous, _ := r.Ledger(ctx, repo) // Without it, every folder dates from the tip.
	if previous != nil && repo.Status.Ledger.Acknowledged != "" && m.last.ledger != nil {
		previous = m.last.ledger // Folders date from the commit that published them, though another has followed it.
	}
	past, unread, err := r.past(ctx, m, asking, previous)
	if err != nil {
		return nil, err
	}
	forgets, err := r.lacksHistories(ctx, repo, m, previous, asking)
	if err != nil {
		return nil, err
	}
	rules, merges := repo.Spec.Validation, ledger.Merges(repo.Status.PullRequests)
	key := scanKey{m.Tip.Commit, blob.SumJSON([]any{adopt, past, unread, tags, rules.CRDs, rules.Policies, merges})}
	if m.ledger == "" || m.scanned != key || forgets {
		hydrations, err := r.publishers(ctx, repo)
		if err != nil {
			return nil, err
		}
		blobs, scanner := blob.Set{}, m.scanner
		l := scanner.Scan(m.Spec, m.Tip, adopt, previous, blobs)
		l.Past, l.Unread, l.Tags, l.Merges = past, unread, tags, merges
		l.Rules = scanner.ScanRules(rules, m.Tip, blobs)
		l.NoteGone(m.Tip, hydrations)
		if err := r.follow(ctx, repo, m, l, merged); err != nil {
			return nil, err
		}
		if err := r.trace(ctx, m, m.Tip, l, blobs); err != nil {
			return nil, err
		}
		if l.Recalled, err = r.recall(ctx, repo, m, l, asking); err != nil {
			return nil, err
		}
		digest := scanner.Add(l, blobs)
		if err := r.Store.Put(ctx, blobs); err != nil {
			return nil, err
		}
		m.scanner, m.scanned, m.ledger = scanner, key, digest
	}
	l, err := store.Shared[ledger.Ledger](ctx, r.Store, m.ledger)
	if err != nil {
		return nil, err
	}
	m.last, m.Promise = followed{m.Tip, l}, l.Promise
	m.recent, m.whole = nil, true
	// The counts follow at the end of the pass, so that no push waits for them.
	status := *cmp.Or(repo.Status.Ledger, &v1alpha1.LedgerStatus{})
	status.Digest, status.Acknowledged, status.Checkpoint = m.ledger, "", checkpoint(repo, m, l)
	repo.Status.Ledger = &status
	return l, nil
}

// publishers returns the Hydrations that have repo for their downstream.
func (r *Remotes) publishers(ctx context.Context, repo *v1alpha1.Repository) ([]*v1alpha1.Hydration, error) {
	hydrations, err := index.Hydrations(ctx, r.Cache, repo.Namespace, index.ByDownstream, repo.Name)
	return slices.DeleteFunc(hydrations, func(h *v1alpha1.Hydration) bool { return h.Spec.Downstream.Repo != repo.Name }), err
}

// count puts the numbers of folders and sites into repo's status, if that names a ledger which can be read.
func (r *Remotes) count(ctx context.Context, repo *v1alpha1.Repository) error {
	l, _ := r.Ledger(ctx, repo) // Why there is none has been said already.
	if l == nil {
		return nil
	}
	hydrations, err := r.publishers(ctx, repo)
	if err != nil {
		return err
	}
	sites := make(map[string]bool, len(hydrations))
	for _, h := range hydrations {
		if h.Spec.AsBlueprint == nil {
			sites[h.Spec.Downstream.SiteFolder()] = true
		}
	}
	repo.Status.Ledger.Sites = int32(len(sites)) //nolint:gosec // No fleet has 2³¹ sites.
	l.Count(repo.Status.Ledger, func(owner lock.Owner) bool {
		_, err := index.Get[v1alpha1.Hydration](ctx, r.Cache, client.ObjectKey(owner))
		return err == nil
	})
	return nil
}

// adoptable returns the paths whose files a Hydration would take over.
func adoptable(hydrations []*v1alpha1.Hydration) []string {
	var paths []string
	for _, h := range hydrations {
		if to := h.Spec.Downstream; h.Spec.AdoptionPolicy == v1alpha1.AdoptExisting && ledger.CheckDestination(to.Package) == nil {
			paths = append(paths, to.Package)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// unwantedTags returns the commit of each tag that a Hydration wants deleted, or "" if that is gone.
func (m *Mirror) unwantedTags(hydrations []*v1alpha1.Hydration) map[string]string {
	tags := map[string]string{}
	for _, h := range hydrations {
		for _, tag := range draft.UnwantedTags(h, m.Spec) {
			tags[tag] = m.Refs.Tags[tag]
		}
	}
	return tags
}
