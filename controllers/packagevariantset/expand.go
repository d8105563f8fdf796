package packagevariantset

import (
	"context"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// expansionInputs is all that an expansion depends on, besides the set and the objects that it selects.
type expansionInputs struct {
	repos map[string]*v1alpha1.Repository
	// catalog is the digest of the upstream Repository's.
	catalog string
	tables  map[*v1alpha1.FileTarget]*inventory.Table
	// unread names the Repositories whose ledgers the expansion had to do without.
	unread sets.Set[string]
}

func (r *reconciler) expansionInputs(ctx context.Context, set *v1alpha1.PackageVariantSet, p *fanout.Program) (*expansionInputs, error) {
	repos, err := r.Repositories(ctx, set.Namespace)
	if err != nil {
		return nil, err
	}
	in := &expansionInputs{repos: repos, unread: sets.New[string]()}
	if from := repos[set.Spec.Upstream.Repo]; from != nil && from.Status.Catalog != nil {
		in.catalog = from.Status.Catalog.Digest
	}
	in.tables, err = p.Tables(func(file *v1alpha1.FileTarget) (*inventory.Table, error) {
		return r.Inventory(ctx, set.Namespace, file)
	})
	return in, err
}

// stands reports whether the inputs of an expansion, which may be nil, are still as they were.
func (in *expansionInputs) stands(now *expansionInputs, ns fanout.Namespace) bool {
	if in == nil || in.catalog != now.catalog || !maps.Equal(in.tables, now.tables) || !fanout.SameRepositories(in.repos, now.repos) {
		return false
	}
	for repo := range in.unread {
		if ns.Ledger(repo) != nil {
			return false
		}
	}
	return true
}

// expand works out the variants of all targets.
func (r *reconciler) expand(
	ctx context.Context, set *v1alpha1.PackageVariantSet, p *fanout.Program,
	from *expansionInputs, children []*v1alpha1.Hydration, ns fanout.Namespace,
) (none fanout.Expansion, err error) {
	in := fanout.Input{Children: children, Repositories: from.repos, Tables: from.tables}
	in.Objects = map[schema.GroupVersionKind][]*unstructured.Unstructured{}
	for _, kind := range p.Kinds() {
		if in.Objects[kind], err = r.inputs.List(ctx, kind, set.Namespace); err != nil {
			return none, err
		}
	}
	in.Catalog = sync.OnceValues(func() (*catalog.Catalog, error) {
		repo, err := r.Repository(ctx, set.Namespace, set.Spec.Upstream.Repo)
		if err != nil {
			return nil, err
		}
		return r.Catalog(ctx, repo)
	})
	in.Ledger = func(repo string) *ledger.Ledger {
		l := ns.Ledger(repo)
		if l == nil {
			from.unread.Insert(repo)
		}
		return l
	}
	return p.Expand(in)
}
