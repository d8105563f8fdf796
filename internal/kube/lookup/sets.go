package lookup

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Sets returns those of a namespace.
func (r Reader) Sets(ctx context.Context, namespace string) ([]v1alpha1.PackageVariantSet, error) {
	var list v1alpha1.PackageVariantSetList
	err := r.Cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// cached returns an object, or nil. A cache that has started fails only for one that it lacks.
func cached[T any, P interface {
	*T
	client.Object
}](ctx context.Context, cache client.Reader, namespace, name string) *T {
	o, _ := index.Get[T, P](ctx, cache, client.ObjectKey{Namespace: namespace, Name: name})
	return o
}

// HydrationsByName finds those of a namespace.
func (r Reader) HydrationsByName(ctx context.Context, namespace string) func(string) *v1alpha1.Hydration {
	return func(name string) *v1alpha1.Hydration {
		return cached[v1alpha1.Hydration](ctx, r.Cache, namespace, name)
	}
}

// Subject returns a set or a Hydration, or nil if there is none.
func (r Reader) Subject(ctx context.Context, namespace string, subject v1alpha1.Subject) client.Object {
	if subject.Kind == v1alpha1.HydrationKind {
		if h := r.HydrationsByName(ctx, namespace)(subject.Name); h != nil {
			return h
		}
	} else if set := r.SetsByName(ctx, namespace)(subject.Name); set != nil {
		return set
	}
	return nil
}

// SetsByName finds those of a namespace.
func (r Reader) SetsByName(ctx context.Context, namespace string) order.Sets {
	return func(name string) *v1alpha1.PackageVariantSet {
		return cached[v1alpha1.PackageVariantSet](ctx, r.Cache, namespace, name)
	}
}

// Namespace returns what the sets of a namespace name their Hydrations by.
func (r Reader) Namespace(ctx context.Context, namespace string, ledgers func(repo string) *ledger.Ledger) (fanout.Namespace, error) {
	ns := fanout.Namespace{Name: namespace, Sets: map[string]bool{}, Ledger: ledgers}
	ns.Hydration = r.HydrationsByName(ctx, namespace)
	sets, err := r.Sets(ctx, namespace)
	for i := range sets {
		ns.Sets[fanout.SetLabel(sets[i].Name)] = true
	}
	return ns, err
}

// Dependants returns the sets that depend on one, sorted by name.
func (r Reader) Dependants(ctx context.Context, set *v1alpha1.PackageVariantSet) (found []*v1alpha1.PackageVariantSet, _ error) {
	sets, err := r.Sets(ctx, set.Namespace)
	for i := range sets {
		if other := &sets[i]; other.Name != set.Name && order.DependsOn(other, set) {
			found = append(found, other)
		}
	}
	slices.SortFunc(found, func(a, b *v1alpha1.PackageVariantSet) int { return strings.Compare(a.Name, b.Name) })
	return found, err
}

// Related returns the names of the sets that depend on one, and of those that it depends on.
func (r Reader) Related(ctx context.Context, namespace, name string) (names []string) {
	sets, _ := r.Sets(ctx, namespace) // On failure, their next passes find it.
	for i := range sets {
		set := &sets[i]
		if order.Needs(set, name) {
			names = append(names, set.Name)
		}
		if set.Name == name {
			for _, d := range set.Spec.DependsOn {
				names = append(names, d.Name)
			}
		}
	}
	return names
}

// AddOrder notes in a setting what h's draft waits for at its site.
func (r Reader) AddOrder(ctx context.Context, h *v1alpha1.Hydration, in *gate.Setting) error {
	if !order.Concerns(h, in.Set) {
		return nil
	}
	site, err := r.siteOf(ctx, h, in.Set)
	in.Awaited, in.Dependants = site.Awaited(h, in.Set), order.RemovedFirst(site.Dependants)
	return err
}

func (r Reader) siteOf(ctx context.Context, h *v1alpha1.Hydration, set *v1alpha1.PackageVariantSet) (_ order.Site, err error) {
	near, errNear := index.Near(ctx, r.Cache, h.Namespace, h.Spec.Downstream)
	namesakes, errNamesakes := index.Hydrations(ctx, r.Cache, h.Namespace, index.ByTarget, h.SiteName())
	current := func(other *v1alpha1.Hydration) bool {
		source, _, _ := r.Source(ctx, other.Namespace, other.Spec.Upstream)
		return other.Pin() != nil || source.Digest == other.Status.Blueprint
	}
	site := order.Site{Sets: r.SetsByName(ctx, h.Namespace), Near: near, Namesakes: namesakes, Current: current}
	if h.Spec.State == v1alpha1.Absent {
		site.Dependants, err = r.Dependants(ctx, set)
		site.Ownerless = sync.OnceValues(func() ([]*ledger.Folder, error) { return r.ownerless(ctx, h) })
	}
	return site, errors.Join(errNear, errNamesakes, err)
}

// ownerless returns the packages that Git has at h's site, and that have no Hydration.
func (r Reader) ownerless(ctx context.Context, h *v1alpha1.Hydration) (folders []*ledger.Folder, _ error) {
	l, err := r.LedgerOf(ctx, h.Namespace, h.Spec.Downstream.Repo)
	if err != nil {
		return nil, err
	}
	neighbours, err := index.Neighbours(ctx, r.Cache, h, l)
	for _, n := range neighbours {
		if f := l.Folder(n.Path); n.Hydration == nil && f.IsPackage() && f.Lock.Owner.Namespace == h.Namespace {
			folders = append(folders, f)
		}
	}
	return folders, err
}
