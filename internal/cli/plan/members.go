package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// pairing is a set whose targets are matched with the children that the files and Git show.
type pairing struct {
	set      *v1alpha1.PackageVariantSet
	ns       fanout.Namespace
	variants []*fanout.Variant
	members  []fanout.Member
}

// pair gives the set its own folders, and those of sets that are gone if its targets want them.
func (e *expander) pair(ctx context.Context, set *v1alpha1.PackageVariantSet) (*pairing, error) {
	ns, errSets := e.Namespace(ctx, set.Namespace, func(repo string) *ledger.Ledger {
		l, _ := e.LedgerOf(ctx, set.Namespace, repo) // Its Hydrations say why there is none.
		return l
	})
	// The cache has those of an earlier round too.
	ns.Hydration = func(name string) *v1alpha1.Hydration {
		return e.given[lock.Owner{Namespace: set.Namespace, Name: name}]
	}
	set.Status.FormerNames = nil
	expansion, err := e.expand(ctx, set, ns)
	if err := errors.Join(errSets, err); err != nil {
		return nil, err
	}
	set.Status.Upstreams = expansion.Upstreams
	p := &pairing{set: set, ns: ns, variants: expansion.Variants}
	e.match(p)
	return p, nil
}

// addFormer also gives a renamed set the folders of its former names that no set wants any more.
// It comes after pair has been called for every set, since several may share one former name.
func (e *expander) addFormer(p *pairing) {
	former := make([]string, len(p.members))
	for i, m := range p.members {
		former[i] = fanout.FormerName(p.set.Name, p.ns.FolderOf(m))
	}
	if p.set.Status.FormerNames = fanout.FormerNames(slices.Values(former)); len(p.set.Status.FormerNames) == 0 {
		return
	}
	e.match(p)
	for _, m := range p.members {
		name := fanout.FormerName(p.set.Name, p.ns.FolderOf(m))
		if name != "" && m.Variant == nil && p.ns.Hydration(m.Name) == nil {
			e.notes.add("set/%s removes folders that were published by set/%s, unless their sites are dropped in the same step "+
				"as the rename, or belong to a set that is not among the files: those folders stay", p.set.Name, name)
		}
	}
}

// match finds p's members, and notes which folders of former names they have taken.
func (e *expander) match(p *pairing) {
	p.members = fanout.Pair(p.set.Name, p.variants, e.children(p.set, targetsByName(p.set, p.variants)), p.ns)
	for _, m := range p.members {
		if fanout.FormerName(p.set.Name, p.ns.FolderOf(m)) != "" {
			e.heirs[lock.Owner{Namespace: p.set.Namespace, Name: m.Name}] = p.set
		}
	}
}

func (e *expander) expand(ctx context.Context, set *v1alpha1.PackageVariantSet, ns fanout.Namespace) (none fanout.Expansion, _ error) {
	program, err := fanout.Compile(set)
	if err != nil {
		return none, err
	}
	repos, err := e.Repositories(ctx, set.Namespace)
	if err != nil {
		return none, err
	}
	if set.Spec.Rollout != nil {
		if _, err := rollout.Compile(*set.Spec.Rollout); err != nil {
			return none, err
		}
	}
	in := fanout.Input{Objects: map[schema.GroupVersionKind][]*unstructured.Unstructured{}, Repositories: repos, Ledger: ns.Ledger}
	for _, kind := range program.Kinds() {
		if in.Objects[kind], err = e.list(kind, set.Namespace); err != nil {
			return none, err
		} else if len(in.Objects[kind]) == 0 {
			e.notes.add("set/%s selects from the kind %s, and the files have none in namespace %s", set.Name, kind.Kind, set.Namespace)
		}
	}
	in.Catalog = sync.OnceValues(func() (*catalog.Catalog, error) {
		repo, err := e.Repository(ctx, set.Namespace, set.Spec.Upstream.Repo)
		if err != nil {
			return nil, err
		}
		return e.Catalog(ctx, repo)
	})
	in.Tables, err = program.Tables(func(file *v1alpha1.FileTarget) (*inventory.Table, error) {
		return e.Inventory(ctx, set.Namespace, file)
	})
	if err != nil {
		return none, err
	}
	in.Children = e.children(set, nil)
	return program.Expand(in)
}

// targetsByName also names the targets that fail, whose folders are not lost.
func targetsByName(set *v1alpha1.PackageVariantSet, variants []*fanout.Variant) map[string]string {
	targets := make(map[string]string, len(variants))
	for _, v := range variants {
		targets[fanout.UsualName(set.Name, v.Target)] = v.Target
	}
	return targets
}

func (e *expander) children(set *v1alpha1.PackageVariantSet, targets map[string]string) []*v1alpha1.Hydration {
	children := e.inGit.children(set, targets, func(owner lock.Owner) bool {
		return e.given[owner] != nil || cmp.Or(e.heirs[owner], set) != set
	})
	for _, h := range e.hydrations {
		if owns(set, h) {
			children = append(children, h)
		}
	}
	for _, h := range children {
		e.inGit.seed(h)
	}
	return children
}
