package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/order"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/problem"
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
	e := newExpander(p, inGit)
	slices.SortFunc(p.sets, byName)
	slices.SortFunc(p.hydrations, byName)
	for _, h := range p.hydrations {
		e.given[draft.OwnerOf(h)] = h
	}
	if err := e.addSets(ctx); err != nil {
		return false, err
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
	// heirs are the sets that have taken over the folders of sets that are gone.
	heirs map[lock.Owner]*v1alpha1.PackageVariantSet
	// waits is set once a set has asked for a version that has yet to be read.
	waits bool
}

func newExpander(p *planner, inGit published) *expander {
	return &expander{
		planner: p, inGit: inGit,
		given: map[lock.Owner]*v1alpha1.Hydration{}, heirs: map[lock.Owner]*v1alpha1.PackageVariantSet{},
	}
}

func (e *expander) addSets(ctx context.Context) (err error) {
	pairings := make([]*pairing, len(e.sets))
	for i, set := range e.sets {
		if err = e.checkDependencies(ctx, set); err == nil {
			pairings[i], err = e.pair(ctx, set)
		}
		if err != nil {
			return fmt.Errorf("set/%s: %w", set.Name, err)
		}
	}
	for _, p := range pairings {
		e.addFormer(p)
		if err := e.addSet(ctx, p.set, p.members, p.ns); err != nil {
			return fmt.Errorf("set/%s: %w", p.set.Name, err)
		}
	}
	return nil
}

func (e *expander) addSet(ctx context.Context, set *v1alpha1.PackageVariantSet, members []fanout.Member, ns fanout.Namespace) error {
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
