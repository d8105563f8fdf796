package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
)

// fanOut is a pass of the set reconciler. It leaves every Hydration in the cache.
func (p *planner) fanOut(ctx context.Context) error {
	inGit, err := p.readPublished(ctx)
	if err != nil {
		return err
	}
	e := expander{planner: p, inGit: inGit, given: map[lock.Owner]*v1alpha1.Hydration{}}
	slices.SortFunc(p.sets, byName)
	slices.SortFunc(p.hydrations, byName)
	for _, h := range p.hydrations {
		e.given[draft.OwnerOf(h)] = h
	}
	for _, set := range p.sets {
		if err := e.addSet(ctx, set); err != nil {
			return fmt.Errorf("set/%s: %w", set.Name, err)
		}
	}
	for _, h := range p.hydrations {
		switch owner := h.OwningSet(); {
		case owner == "":
			site := e.place(fleet.Site{Target: h.Name}, h)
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
	return nil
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
}

func (e expander) addSet(ctx context.Context, set *v1alpha1.PackageVariantSet) error {
	members, err := e.members(ctx, set)
	if err != nil {
		return err
	}
	rolledBack := labels.Nothing()
	if spec := set.Spec.Rollback; spec != nil {
		if rolledBack, err = spec.Selector.AsSelector(); err != nil {
			return fmt.Errorf("rollback.selector: %w", err)
		}
	}
	s := &subject{"set/" + set.Name, set.Namespace, make([]fleet.Site, len(members))}
	e.subjects = append(e.subjects, s)
	positions := make([]int, len(members))
	for i := range positions {
		positions[i] = i
	}
	return each(ctx, positions, runtime.GOMAXPROCS(0), func(i int) error {
		m := members[i]
		site := fleet.Site{Target: m.Target(), Lost: m.Variant == nil}
		var pin *v1alpha1.FleetRollback
		if m.Variant != nil && rolledBack.Matches(m.Variant.SiteLabels) {
			pin = &v1alpha1.FleetRollback{Rollback: set.Spec.Rollback.Rollback}
		}
		h, err := e.apply(ctx, set, m, pin)
		site.Err = err
		if err == nil {
			site = e.place(site, h)
		} else if m.Child != nil {
			e.cache.put(m.Child) // It keeps its folder.
		}
		s.sites[i] = site
		return nil
	})
}

// members pairs the set's targets with the children that the files and Git show.
func (e expander) members(ctx context.Context, set *v1alpha1.PackageVariantSet) ([]fanout.Member, error) {
	program, err := fanout.Compile(set)
	if err != nil {
		return nil, err
	}
	repos, err := e.Repositories(ctx, set.Namespace)
	if err != nil {
		return nil, err
	}
	if set.Spec.Rollout != nil {
		if _, err := rollout.Compile(*set.Spec.Rollout); err != nil {
			return nil, err
		}
	}
	in := fanout.Input{Objects: map[schema.GroupVersionKind][]*unstructured.Unstructured{}, Repositories: repos}
	for _, kind := range program.Kinds() {
		if in.Objects[kind], err = e.list(kind, set.Namespace); err != nil {
			return nil, err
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
	in.Children = e.children(set, nil)
	expansion, err := program.Expand(in)
	if err != nil {
		return nil, err
	}
	return fanout.Pair(set.Name, expansion.Variants, e.children(set, targetsByName(set, expansion.Variants)), func(name string) bool {
		other := e.given[lock.Owner{Namespace: set.Namespace, Name: name}]
		return other != nil && !owns(set, other)
	}), nil
}

// targetsByName also names the targets that fail, whose folders are not lost.
func targetsByName(set *v1alpha1.PackageVariantSet, variants []fanout.Variant) map[string]string {
	bare := make([]fanout.Variant, len(variants))
	for i, v := range variants {
		bare[i].Target = v.Target
	}
	targets := make(map[string]string, len(variants))
	for _, m := range fanout.Pair(set.Name, bare, nil, func(string) bool { return false }) {
		targets[m.Name] = m.Target()
	}
	return targets
}

func (e expander) children(set *v1alpha1.PackageVariantSet, targets map[string]string) []*v1alpha1.Hydration {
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
func (e expander) apply(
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
	if was := m.Child; was != nil {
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
func (e expander) validate(ctx context.Context, h *v1alpha1.Hydration) error {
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
func (e expander) place(site fleet.Site, h *v1alpha1.Hydration) fleet.Site {
	e.inGit.seed(h)
	if pin := h.Pin(); pin != nil && h.Spec.State != v1alpha1.Absent && (h.Status.Rollback == nil || h.Status.Rollback.To != pin.To) {
		h.Status.Rollback = nil
		if pin.To == v1alpha1.RollbackPrevious || pin.To == v1alpha1.RollbackLastHealthy {
			site.Err = problem.Stall(v1alpha1.NothingToRestoreReason,
				"only the cluster knows which version the rollback to %s means: "+
					"name a commit, or add the output of `kubectl get hydrations -o yaml`", pin.To)
		} else {
			h.Status.Rollback = &v1alpha1.RollbackStatus{To: pin.To, Commit: pin.To}
		}
	}
	site.Child = h
	site.Lost = h.Spec.State == v1alpha1.Absent
	e.cache.put(h)
	return site
}
