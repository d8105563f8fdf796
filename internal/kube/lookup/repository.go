// Package lookup reads what one reconciler has said in its status, for the
// others: it follows a status's digest into the store.
package lookup

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
)

// Reader joins the cache and the store. What it returns is shared and must not
// be changed.
type Reader struct {
	Cache client.Reader
	Store *store.Store
}

// Repository returns a Repository.
func (r Reader) Repository(ctx context.Context, namespace, name string) (*v1alpha1.Repository, error) {
	repo, err := index.Get[v1alpha1.Repository](ctx, r.Cache, client.ObjectKey{Namespace: namespace, Name: name})
	if apierrors.IsNotFound(err) {
		return nil, problem.Stall(v1alpha1.RepositoryNotFoundReason, "there is no Repository %q in namespace %s", name, namespace)
	}
	return repo, err
}

// Repositories returns a namespace's Repositories by name.
func (r Reader) Repositories(ctx context.Context, namespace string) (map[string]*v1alpha1.Repository, error) {
	var list v1alpha1.RepositoryList
	err := r.Cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	repos := make(map[string]*v1alpha1.Repository, len(list.Items))
	for i := range list.Items {
		repos[list.Items[i].Name] = &list.Items[i]
	}
	return repos, err
}

// Catalog returns a Repository's last catalog, which outlasts an outage.
func (r Reader) Catalog(ctx context.Context, repo *v1alpha1.Repository) (*catalog.Catalog, error) {
	if repo.Status.Catalog == nil {
		return nil, unanswered(repo, nil)
	}
	c, err := store.Shared[catalog.Catalog](ctx, r.Store, repo.Status.Catalog.Digest)
	if err != nil || c.Origin != catalog.OriginOf(&repo.Spec) {
		return nil, unanswered(repo, err)
	}
	return c, nil
}

// Source returns the blueprint that an upstream names, and where it comes from.
func (r Reader) Source(ctx context.Context, namespace string, upstream v1alpha1.Upstream) (catalog.Source, catalog.Origin, error) {
	return r.answer(ctx, namespace, upstream.Repo, catalog.WantOf(upstream))
}

// BlueprintDigest returns that of an upstream's blueprint, or "" if there is none. It fails only while a Repository is about to answer.
func (r Reader) BlueprintDigest(ctx context.Context, namespace string, upstream v1alpha1.Upstream) (string, error) {
	source, _, err := r.Source(ctx, namespace, upstream)
	if problem.IsPending(err) {
		return "", err
	}
	return source.Digest, nil
}

// Inventory returns the rows of a target's file. They stay at one address for as long as the file stays the same.
func (r Reader) Inventory(ctx context.Context, namespace string, file *v1alpha1.FileTarget) (*inventory.Table, error) {
	source, _, err := r.answer(ctx, namespace, file.Repo, catalog.WantOfFile(file))
	if err != nil {
		return nil, err
	}
	return catalog.ReadInventory(r.Store.Getter(ctx), source.Digest)
}

func (r Reader) answer(ctx context.Context, namespace, name string, want catalog.Want) (catalog.Source, catalog.Origin, error) {
	repo, err := r.Repository(ctx, namespace, name)
	if err != nil {
		return catalog.Source{}, catalog.Origin{}, err
	}
	c, err := r.Catalog(ctx, repo)
	if err != nil {
		return catalog.Source{}, catalog.Origin{}, err
	}
	source, ok := c.Source(want)
	if !ok {
		err = unanswered(repo, nil)
	} else if err = source.Err(); err != nil {
		err = fmt.Errorf("in Repository %q: %w", repo.Name, err)
	}
	return source, c.Origin, err
}

// Ledger returns a deployment Repository's last ledger, which outlasts an outage.
func (r Reader) Ledger(ctx context.Context, repo *v1alpha1.Repository) (*ledger.Ledger, error) {
	if !repo.Spec.Deployment {
		return nil, problem.Stall(v1alpha1.NotDeploymentReason,
			"Sluice may not write to Repository %q: it lacks spec.deployment: true", repo.Name)
	}
	if repo.Status.Ledger == nil && repo.Status.Stalled() {
		return nil, notReady(repo)
	} else if repo.Status.Ledger == nil {
		return nil, unanswered(repo, nil)
	}
	l, err := store.Shared[ledger.Ledger](ctx, r.Store, repo.Status.Ledger.Digest)
	if err != nil || l.Remote != repo.Spec.Git {
		return nil, unanswered(repo, err)
	}
	return l, nil
}

// LedgerOf is Ledger by the Repository's name.
func (r Reader) LedgerOf(ctx context.Context, namespace, name string) (*ledger.Ledger, error) {
	repo, err := r.Repository(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	return r.Ledger(ctx, repo)
}

// Recalled returns the histories that a ledger names, if any.
func (r Reader) Recalled(ctx context.Context, l *ledger.Ledger) (ledger.Recalled, error) {
	return readIfStored[ledger.Recalled](ctx, r.Store, l.Recalled)
}

// Past returns the ledger of an earlier commit that a rollback wants, or an empty one if l names none.
func (r Reader) Past(ctx context.Context, l *ledger.Ledger, commit string) (*ledger.Ledger, error) {
	if l.Past[commit] == "" {
		return &ledger.Ledger{}, nil
	}
	return store.Shared[ledger.Ledger](ctx, r.Store, l.Past[commit])
}

// unanswered tells a Repository that is about to answer from one that cannot.
// cause is the store's error, if any.
func unanswered(repo *v1alpha1.Repository, cause error) error {
	switch {
	case cause != nil && !errors.Is(cause, blob.ErrMissing):
		return cause
	case repo.Status.Unread && repo.Status.ObservedGeneration == repo.Generation:
		return notReady(repo)
	}
	if cause != nil {
		return fmt.Errorf("waiting for Repository %q to fill the store, which all managers of a namespace must share: %w", repo.Name, cause)
	}
	return problem.Pend("waiting for Repository %q to read its remote", repo.Name)
}

func notReady(repo *v1alpha1.Repository) error {
	return problem.Wait(v1alpha1.RepositoryNotReadyReason, "Repository %q is not ready: %s", repo.Name, repo.Status.Ready().Message)
}
