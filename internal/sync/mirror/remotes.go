// Package mirror reads what a Repository's remote holds into the store: its catalog,
// its ledger and the digests of images. It never pushes. The reconciler gives it a
// cluster's objects, and a plan gives it those of files.
package mirror

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/rule"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/access"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Remotes reads the remotes of Repositories, and remembers them between passes.
// One Repository has one pass at a time.
type Remotes struct {
	lookup.Reader
	// Live reads Secrets.
	Live client.Reader
	// Flux returns a Flux source, or nil if there is none.
	Flux func(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error)
	// StandIns are read in place of the Git remotes of some Repositories. A manager has none.
	StandIns map[client.ObjectKey]StandIn
	// Planning is for a command that never pushes. It holds every file of a commit, and waits for every search.
	Planning bool

	// mirrors holds each Repository's *Mirror by its key.
	mirrors  sync.Map
	memories memories
	// hosts is shared by all Repositories, since a host counts their requests together.
	hosts access.Hosts
}

// StandIn is another address that takes the same credentials.
type StandIn struct {
	URL string
	// Local, if set, is read instead, and URL only names it.
	Local git.Reader
}

// Forget drops what is remembered of a Repository.
func (r *Remotes) Forget(key client.ObjectKey) {
	r.mirrors.Delete(key)
	r.memories.Delete(key)
}

// Sync reads repo's remote, names the catalog in its status, and says what it found.
// If Sluice may write there, it calls syncLedger, which has to end with Scan.
func (r *Remotes) Sync(ctx context.Context, repo *v1alpha1.Repository, syncLedger func(*Mirror) error) (message string, err error) {
	m := r.memories.of(repo)
	defer r.memories.keep(repo, m)
	repo.Status.Unread = true
	if err := r.revoke(ctx, repo, m); err != nil {
		return "", err
	} else if repo.Spec.Suspend {
		return "", conditions.ErrSuspended
	}
	from, err := r.reach(ctx, repo, m, r.polled)
	if err != nil {
		return "", err
	}
	yields, conflict := r.conflict(ctx, repo)
	inGit, ok := from.(*gitOrigin)
	scanned := true
	if ok && repo.Spec.Deployment && !yields {
		err = syncLedger(inGit.mirror)
		err = problem.Join(err, r.count(ctx, repo))
		scanned = inGit.mirror.ledger != "" && inGit.mirror.scanned.commit == inGit.mirror.Tip.Commit
	} else {
		repo.Status.Ledger = nil
	}
	// The ledger and the catalog can each fail without holding up the other.
	errCatalog := r.syncCatalog(ctx, repo, from, m)
	err = problem.Join(errCatalog, err, conflict, checkRule(repo))
	repo.Status.Commit = ""
	if ok {
		repo.Status.Commit = inGit.mirror.Tip.Commit
	}
	message, unread := from.outcome()
	repo.Status.Unread = !scanned || errCatalog != nil || unread != nil
	if l := repo.Status.Ledger; l != nil && l.Ownerless > 0 {
		message += fmt.Sprintf("; no Hydration owns %s any more: %s",
			text.Count(l.Ownerless, "folder"), text.Names(l.OwnerlessPaths, int(l.Ownerless)))
	}
	return message, problem.Join(err, unread)
}

func checkRule(repo *v1alpha1.Repository) error {
	if spec := repo.Spec.Approval.Automatic; spec != nil {
		if _, err := rule.Compile(*spec); err != nil {
			return problem.Stall(v1alpha1.InvalidRuleReason, "approval.automatic matches no draft: %w", err)
		}
	}
	return nil
}
