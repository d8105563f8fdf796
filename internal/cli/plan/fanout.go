package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// fanOut is a pass of the set reconciler. It leaves every Hydration in the cache, and
// reports whether a set has to hear from a Repository before it knows their versions.
func (p *planner) fanOut(ctx context.Context) (waits bool, _ error) {
	inGit, err := p.readPublished(ctx)
	if err != nil {
		return false, err
	}
	p.subjects = nil
	e := expander{planner: p, inGit: inGit, given: map[lock.Owner]*v1alpha1.Hydration{}}
	slices.SortFunc(p.sets, byName)
	slices.SortFunc(p.hydrations, byName)
	for _, h := range p.hydrations {
		e.given[draft.OwnerOf(h)] = h
	}
	for _, set := range p.sets {
		if err := e.addSet(ctx, set); err != nil {
			return false, fmt.Errorf("set/%s: %w", set.Name, err)
		}
	}
	for _, h := range p.hydrations {
		switch owner := h.OwningSet(); {
		case owner == "":
			if patches := inGit.sitePatches(h); len(h.Spec.SitePatches) == 0 && len(patches) > 0 {
				p.notes.add("hydration/%s has no sitePatches in the files, so those of its lock are taken", h.Name)
				h.Spec.SitePatches = patches
			}
			site := e.place(ctx, fleet.Site{Target: h.Name}, h)
			p.subjects = append(p.subjects, &subject{"hydration/" + h.Name, h.Namespace, []fleet.Site{site}})
		case !slices.ContainsFunc(p.sets, func(set *v1alpha1.PackageVariantSet) bool { return owns(set, h) }):
			p.notes.add("the Hydrations of set/%s are left out: the set is not among the files", owner)
		}
	}
	if slices.ContainsFunc(p.subjects, func(s *subject) bool { return s.namespace != p.subjects[0].namespace }) {
		for _, s := range p.subjects {
			s.name = s.namespace + "/" + s.name
		}
	}
	return e.waits, nil
}

func byName[T client.Object](a, b T) int {
	return cmp.Or(strings.Compare(a.GetNamespace(), b.GetNamespace()), strings.Compare(a.GetName(), b.GetName()))
}

func owns(set *v1alpha1.PackageVariantSet, h *v1alpha1.Hydration) bool {
	return h.Namespace == set.Namespace && fanout.SetLabel(h.OwningSet()) == fanout.SetLabel(set.Name)
}

// expander expands sets into their Hydrations.
type expander struct {
	*planner
	inGit published
	// given are the Hydrations of the files.
	given map[lock.Owner]*v1alpha1.Hydration
	// waits is set once a set has asked for a version that has yet to be read.
	waits bool
}

func (e *expander) addSet(ctx context.Context, set *v1alpha1.PackageVariantSet) error {
	if err := e.checkDependencies(ctx, set); err != nil {
		return err
	}
	members, ns, err := e.members(ctx, set)
	if err != nil {
		return err
	}
	s := &subject{"set/" + set.Name, set.Namespace, make([]fleet.Site, len(members))}
	e.subjects = append(e.subjects, s)
	pins, err := e.steer(ctx, set, members, ns)
	if err != nil {
		return err
	}
	positions := make([]int, len(members))
	for i := range positions {
		positions[i] = i
	}
	return each(ctx, positions, runtime.GOMAXPROCS(0), func(i int) error {
		m := members[i]
		site := fleet.Site{Target: m.Target(), Lost: m.Variant == nil}
		h, err := e.apply(ctx, set, m, pins[i])
		site.Err = err
		if err == nil {
			site = e.place(ctx, site, h)
		} else if m.Child != nil {
			e.cache.put(m.Child) // It keeps its folder.
		}
		s.sites[i] = site
		return nil
	})
}

// checkDependencies takes a set that has folders in Git for one that exists, since the files need not hold every set.
func (e *expander) checkDependencies(ctx context.Context, set *v1alpha1.PackageVariantSet) error {
	amongFiles := e.SetsByName(ctx, set.Namespace)
	return order.Sets(func(name string) *v1alpha1.PackageVariantSet {
		if other := amongFiles(name); other != nil {
			return other
		}
		for owner, folders := range e.inGit {
			if owner.Namespace == set.Namespace && folders[0].Record.Set == name {
				return &v1alpha1.PackageVariantSet{}
			}
		}
		return nil
	}).Check(set)
}

// members pairs the set's targets with the children that the files and Git show.
func (e *expander) members(ctx context.Context, set *v1alpha1.PackageVariantSet) ([]fanout.Member, fanout.Namespace, error) {
	ns, errSets := e.Namespace(ctx, set.Namespace, func(repo string) *ledger.Ledger {
		l, _ := e.LedgerOf(ctx, set.Namespace, repo) // Its Hydrations say why there is none.
		return l
	})
	// The cache has those of an earlier round too.
	ns.Hydration = func(name string) *v1alpha1.Hydration {
		return e.given[lock.Owner{Namespace: set.Namespace, Name: name}]
	}
	expansion, err := e.expand(ctx, set, ns)
	if err := errors.Join(errSets, err); err != nil {
		return nil, ns, err
	}
	set.Status.Upstreams = expansion.Upstreams
	targets := targetsByName(set, expansion.Variants)
	members := fanout.Pair(set.Name, expansion.Variants, e.children(set, targets), ns)
	// A renamed set also has the folders of its former names that no target wants any more.
	former := make([]string, len(members))
	for i, m := range members {
		former[i] = fanout.FormerName(set.Name, ns.FolderOf(m))
	}
	if set.Status.FormerNames = fanout.FormerNames(slices.Values(former)); len(set.Status.FormerNames) > 0 {
		members = fanout.Pair(set.Name, expansion.Variants, e.children(set, targets), ns)
	}
	return members, ns, nil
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
	children := e.inGit.children(set, targets, e.given)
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

// apply returns a member's Hydration as the API server would hold it, with what a
// person has chosen for that one site.
func (e *expander) apply(
	ctx context.Context, set *v1alpha1.PackageVariantSet, m fanout.Member, pin *v1alpha1.FleetRollback,
) (*v1alpha1.Hydration, error) {
	if m.Variant != nil && m.Variant.Err != nil {
		return nil, m.Variant.Err
	}
	h := fanout.Desired(set, m, pin)
	if m.Variant != nil {
		if err := e.validate(ctx, h); err != nil {
			return nil, problem.Stall(v1alpha1.TemplateFailedReason, "the API server would refuse its Hydration: %w", err)
		}
	}
	h.Spec.SitePatches = e.inGit.sitePatches(h)
	if was := e.given[draft.OwnerOf(h)]; was != nil {
		h.Spec.SitePatches = was.Spec.SitePatches
		h.Spec.Resolutions = was.Spec.Resolutions
		h.Spec.Suspend = was.Spec.Suspend
		h.Spec.Rollback = was.Spec.Rollback
		h.Status.Rollback = was.Status.Rollback
	}
	h.Spec.Suspend = h.Spec.Suspend || set.Spec.Suspend
	return h, nil
}

// validate checks h against its CRD.
func (e *expander) validate(ctx context.Context, h *v1alpha1.Hydration) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	o := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(data, &o.Object); err != nil {
		return err
	}
	return e.schemas.Validate(ctx, o)
}

// place makes h the site's Hydration.
func (e *expander) place(ctx context.Context, site fleet.Site, h *v1alpha1.Hydration) fleet.Site {
	e.inGit.seed(h)
	l, _ := e.LedgerOf(ctx, h.Namespace, h.Spec.Downstream.Repo) // Its pass says why there is none.
	f := l.PublishedBy(h)
	switch {
	case h.Spec.State == v1alpha1.Absent, l == nil:
	case h.Pin() != nil:
		site.Err = e.resolvePin(ctx, h, l, f)
	case f == nil, e.given[draft.OwnerOf(h)] != nil:
	case f.Record.Rollback:
		e.notes.add("some folders are rolled back, and Git does not say whether a pin still holds them: " + addHydrations)
	case !f.Record.SitePatches && f.Record.Patches > len(h.Spec.Patches):
		e.notes.add("some folders have more patches than their sets give them, " +
			"which may be site patches that no lock records: " + addHydrations)
	}
	site.Child = h
	site.Lost = h.Spec.State == v1alpha1.Absent
	e.cache.put(h)
	return site
}

const addHydrations = "add the output of `kubectl get hydrations -o yaml` to be sure"

// resolvePin names the commit of h's pin as a Hydration would that was created just now. f is its folder, or nil.
func (e *expander) resolvePin(ctx context.Context, h *v1alpha1.Hydration, l *ledger.Ledger, f *ledger.Folder) error {
	recalled, err := e.Recalled(ctx, l)
	if err != nil {
		return err
	}
	fresh := *h
	fresh.Status = v1alpha1.HydrationStatus{Rollback: h.Status.Rollback}
	if f != nil {
		draft.Recall(&fresh.Status, f, recalled[f.Lock.Draft])
	}
	err = draft.ResolvePin(&fresh, l)
	h.Status.Rollback = fresh.Status.Rollback
	if err != nil && h.Pin().To == v1alpha1.RollbackLastHealthy {
		return problem.Stall(v1alpha1.NothingToRestoreReason,
			"only the cluster knows which version the rollback to %s means: "+
				"name a commit, or add the output of `kubectl get hydrations -o yaml`", v1alpha1.RollbackLastHealthy)
	}
	return err
}
