package lookup

import (
	"context"
	"errors"
	"slices"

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

// Dependants returns the sorted names of the sets that depend on one.
func (r Reader) Dependants(ctx context.Context, namespace, name string) (names []string, _ error) {
	sets, err := r.Sets(ctx, namespace)
	for i := range sets {
		if order.Needs(&sets[i], name) {
			names = append(names, sets[i].Name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Related returns the names of the sets that depend on one, and of those that it depends on.
func (r Reader) Related(ctx context.Context, namespace, name string) []string {
	names, _ := r.Dependants(ctx, namespace, name) // On failure, their next passes find it.
	if set := r.SetsByName(ctx, namespace)(name); set != nil {
		for _, d := range set.Spec.DependsOn {
			names = append(names, d.Name)
		}
	}
	return names
}

// AddOrder notes in a setting what h's draft waits for at its site.
func (r Reader) AddOrder(ctx context.Context, h *v1alpha1.Hydration, in *gate.Setting) error {
	if !order.Concerns(h, in.Set) {
		return nil
	}
	site, err := r.siteOf(ctx, h)
	in.Awaited, in.Dependants = site.Awaited(h, in.Set), site.Dependants
	return err
}

func (r Reader) siteOf(ctx context.Context, h *v1alpha1.Hydration) (_ order.Site, err error) {
	near, errNear := index.Near(ctx, r.Cache, h.Namespace, h.Spec.Downstream)
	namesakes, errNamesakes := index.Hydrations(ctx, r.Cache, h.Namespace, index.ByTarget, h.SiteName())
	current := func(other *v1alpha1.Hydration) bool {
		source, _, _ := r.Source(ctx, other.Namespace, other.Spec.Upstream)
		return other.Pin() != nil || source.Digest == other.Status.Blueprint
	}
	site := order.Site{Sets: r.SetsByName(ctx, h.Namespace), Near: near, Namesakes: namesakes, Current: current}
	if h.Spec.State == v1alpha1.Absent {
		site.Dependants, err = r.Dependants(ctx, h.Namespace, h.OwningSet())
	}
	return site, errors.Join(errNear, errNamesakes, err)
}
