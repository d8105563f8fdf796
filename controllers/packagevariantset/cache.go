package packagevariantset

import (
	"context"
	"hash/maphash"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// expansionCache keeps the fan-out of one generation of a set between passes, so that a
// child's status costs no expression. It can be dropped at any time.
type expansionCache struct {
	uid        types.UID
	generation int64
	program    *fanout.Program
	// policy is nil if the set has no rollout, and rollback if it has no rollback.
	policy   *rollout.Policy
	rollback labels.Selector
	// wants is a digest of the upstream and the targets.
	wants string

	// expanded is what expansion was expanded from.
	expanded  expansionInputs
	expansion fanout.Expansion
	pairing   fanout.Pairing
	// repos are those of the last pass.
	repos   map[string]*v1alpha1.Repository
	table   table
	objects siteObjects
	pager   blob.Pager[*gate.Entry]

	// rollBack holds the publications that the last schedule would restore, by
	// Hydration, and next is when that schedule ends.
	rollBack map[string]string
	next     time.Time
	// schedule is the last one, or nil.
	schedule *rollout.Schedule
	// outOfTurn is set if that found a site which went out of turn.
	outOfTurn bool
	barrier   fleet.Barrier

	// writes holds the writes that the cache has yet to show, by name.
	writes map[string]write
	// unwritten is set if the last pass has left writes to the next.
	unwritten bool
}

// expansionInputs is all that an expansion depends on, besides the set.
type expansionInputs struct {
	repos map[string]*v1alpha1.Repository
	// catalog is the digest of the upstream Repository's.
	catalog string
	tables  map[*v1alpha1.FileTarget]*inventory.Table
	// version hashes the addresses of objects. Holding those keeps any other from getting one of them.
	version uint64
	objects map[schema.GroupVersionKind][]*unstructured.Unstructured
}

func (a expansionInputs) same(b expansionInputs) bool {
	return a.version == b.version && a.catalog == b.catalog && maps.Equal(a.tables, b.tables) && fanout.SameRepositories(a.repos, b.repos)
}

type write struct {
	// applied is the AppliedAnnotation that was sent.
	applied string
	at      time.Time
	err     error
}

func (r *reconciler) cacheFor(set *v1alpha1.PackageVariantSet) (*expansionCache, error) {
	key := client.ObjectKeyFromObject(set)
	previous := r.cacheOf(key)
	if previous != nil && previous.uid == set.UID && previous.generation == set.Generation {
		return previous, nil
	}
	program, err := fanout.Compile(set.DeepCopy())
	if err != nil {
		return nil, err
	}
	cache := &expansionCache{uid: set.UID, generation: set.Generation, program: program, writes: map[string]write{}}
	cache.objects = newSiteObjects(r.inputs, set.Namespace)
	cache.wants = blob.SumJSON([]any{set.Spec.Upstream, set.Spec.Targets})
	if spec := set.Spec.Rollout; spec != nil {
		if cache.policy, err = rollout.Compile(*spec.DeepCopy()); err != nil {
			return nil, err
		}
	}
	if spec := set.Spec.Rollback; spec != nil {
		if cache.rollback, err = spec.Selector.AsSelector(); err != nil {
			return nil, problem.Stall(v1alpha1.InvalidTemplateReason, "rollback.selector: %w", err)
		}
	}
	if previous != nil && previous.uid == set.UID {
		cache.writes = previous.writes
	}
	r.caches.Store(key, cache)
	return cache, nil
}

func (r *reconciler) cacheOf(key client.ObjectKey) *expansionCache {
	stored, _ := r.caches.Load(key)
	cache, _ := stored.(*expansionCache)
	return cache
}

// members pairs the set's targets with its children.
func (r *reconciler) members(
	ctx context.Context, set *v1alpha1.PackageVariantSet, cache *expansionCache, ns fanout.Namespace,
) ([]fanout.Member, error) {
	repos, err := r.Repositories(ctx, set.Namespace)
	if err != nil {
		return nil, err
	}
	children, err := index.Hydrations(ctx, r.Cache, set.Namespace, index.BySet, fanout.SetLabel(set.Name))
	if err != nil {
		return nil, err
	}
	in := fanout.Input{Children: children, Objects: map[schema.GroupVersionKind][]*unstructured.Unstructured{}, Repositories: repos}
	in.Tables, err = cache.program.Tables(func(file *v1alpha1.FileTarget) (*inventory.Table, error) {
		return r.Inventory(ctx, set.Namespace, file)
	})
	if err != nil {
		return nil, err
	}
	now := expansionInputs{repos: repos, tables: in.Tables, version: 1, objects: in.Objects}
	if from := repos[set.Spec.Upstream.Repo]; from != nil && from.Status.Catalog != nil {
		now.catalog = from.Status.Catalog.Digest
	}
	clear(cache.objects.listed)
	for _, kind := range cache.program.Kinds() {
		if in.Objects[kind], err = r.inputs.List(ctx, kind, set.Namespace); err != nil {
			return nil, err
		}
		for _, o := range in.Objects[kind] {
			now.version += maphash.Comparable(seed, o)
			cache.objects.listed[o] = true
		}
	}
	if !now.same(cache.expanded) {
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
				now.version = 0 // The next pass may have it, and expands again.
			}
			return l
		}
		expansion, err := cache.program.Expand(in)
		if err != nil {
			return nil, err
		}
		cache.expanded, cache.expansion = now, expansion
	}
	cache.repos = repos

	return cache.pairing.Pair(set.Name, cache.expansion.Variants, children, ns), nil
}

var seed = maphash.MakeSeed()

func hash(o metav1.Object) uint64 {
	return maphash.Comparable(seed, [2]string{string(o.GetUID()), o.GetResourceVersion()})
}
