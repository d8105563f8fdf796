package mirror

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// recallDepths are the numbers of commits that are read for the histories of folders, until one is enough.
var recallDepths = []int{16, 128}

// forgotten returns the folders of l whose history someone needs, and no status has. asking is as in index.ByAsking.
func (r *Remotes) forgotten(
	ctx context.Context, repo *v1alpha1.Repository, l *ledger.Ledger, asking []*v1alpha1.Hydration,
) (folders []*ledger.Folder, _ error) {
	sets, err := r.Sets(ctx, repo.Namespace)
	if err != nil {
		return nil, err
	}
	// A set chooses what its rollback restores before it creates a Hydration.
	rollsBack := slices.ContainsFunc(sets, func(set v1alpha1.PackageVariantSet) bool { return set.Spec.Rollback != nil })
	if r.Planning && !rollsBack {
		return nil, nil
	}
	for _, h := range asking {
		if draft.MayLackHistory(h) {
			owned := slices.Clone(l.OwnedBy(draft.OwnerOf(h)))
			folders = append(folders, slices.DeleteFunc(owned, func(f *ledger.Folder) bool { return !draft.LacksHistory(h, f) })...)
		}
	}
	if !rollsBack {
		return folders, nil
	}
	owners := r.HydrationsByName(ctx, repo.Namespace)
	for _, f := range l.Folders {
		if f.Lock == nil || f.Lock.Owner.Namespace != repo.Namespace {
			continue
		}
		if h := owners(f.Lock.Owner.Name); h == nil || h.Spec.Downstream.Repo != repo.Name {
			folders = append(folders, f)
		}
	}
	return folders, nil
}

// recall returns the digest of a ledger.Recalled that has the forgotten folders of l, the tip's ledger, or "" if there are none.
func (r *Remotes) recall(
	ctx context.Context, repo *v1alpha1.Repository, m *Mirror, l *ledger.Ledger, asking []*v1alpha1.Hydration,
) (string, error) {
	folders, err := r.forgotten(ctx, repo, l, asking)
	if err != nil {
		return "", err
	}
	if len(folders) == 0 {
		m.recalled = recalled{}
	}
	if !slices.ContainsFunc(folders, func(f *ledger.Folder) bool { return !m.recalled.drafts[f.Lock.Draft] }) {
		return m.recalled.digest, nil
	}
	found, drafts, locks := ledger.Recalled{}, map[string]bool{}, make([]string, len(folders))
	for i, f := range folders {
		found[f.Lock.Draft], drafts[f.Lock.Draft], locks[i] = nil, true, l.LockPath(f)
	}
	for _, depth := range recallDepths {
		history, whole, err := m.historyOf(ctx, m.Tip, depth, gittree.NewScope(locks...))
		if err != nil {
			// Nothing that is published rests on a history, so the Repository goes on without.
			log.FromContext(ctx).Error(err, "read the history of folders whose Hydrations are new")
			break
		}
		more := false
		for _, f := range folders {
			var cut bool
			found[f.Lock.Draft], cut = l.Recall(f, history)
			more = more || cut
		}
		if whole || !more {
			break
		}
	}
	blobs := blob.Set{}
	digest := blobs.AddJSON(found)
	if err := r.Store.Put(ctx, blobs); err != nil {
		return "", err
	}
	m.recalled = recalled{digest, drafts}
	return digest, nil
}

// lacksHistories reports whether other histories are needed than the last ledger has, though the tip has stayed. l may be nil.
func (r *Remotes) lacksHistories(
	ctx context.Context, repo *v1alpha1.Repository, m *Mirror, l *ledger.Ledger, asking []*v1alpha1.Hydration,
) (bool, error) {
	if l == nil || m.scanned.commit != m.Tip.Commit {
		return false, nil
	}
	digest, err := r.recall(ctx, repo, m, l, asking)
	return digest != l.Recalled, err
}

// recalled is a stored ledger.Recalled, with its keys.
type recalled struct {
	digest string
	drafts map[string]bool
}
