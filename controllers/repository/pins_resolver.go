package repository

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/images"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// resolver decides the pins of one scope after another. It never waits for a
// registry: each lookup runs by itself, and makes its scope due when it ends.
type resolver struct {
	r *reconciler
	// passes is the queue of the Repositories.
	passes queue
	states map[scope]*scopeState
}

// scopeState can be dropped at any time: statuses and locks hold every pin.
type scopeState struct {
	page images.Page
	// repos names the Repositories that the scope publishes to, and asked is a
	// digest of their generations and requests.
	repos []string
	asked string

	lookups map[images.Key]*imageLookup
	// slots bounds the lookups at each registry.
	slots map[string]chan struct{}
}

func (v *resolver) run(ctx context.Context) {
	due := v.r.pinboard.due
	for {
		s, stopped := due.Get()
		if stopped {
			return
		}
		if err := v.decide(ctx, s); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "decide the pins", "namespace", s.namespace, "scope", s.Scope)
			due.AddAfter(s, leisure)
		}
		due.Done(s)
	}
}

func (v *resolver) decide(ctx context.Context, s scope) error {
	hydrations, repos, err := v.members(ctx, s)
	if err != nil {
		return err
	}
	state, known := v.states[s]
	if !known {
		state = &scopeState{lookups: map[images.Key]*imageLookup{}, slots: map[string]chan struct{}{}}
		for _, repo := range repos {
			if book, err := v.r.Images(ctx, repo); err == nil {
				state.page = append(state.page, book.Page(s.Scope)...)
			}
		}
	}
	ledgers, complete := v.ledgers(ctx, repos)
	page, open := images.Decide(s.Scope, slices.Concat(state.page, state.finished()), hydrations, ledgers)

	var names []string
	var requests []any
	for _, repo := range repos {
		names = append(names, repo.Name)
		requests = append(requests, repo.UID, repo.Generation, repo.Annotations[v1alpha1.ReconcileRequestAnnotation])
	}
	asked := blob.SumJSON(requests)
	state.keep(open, asked != state.asked)
	if complete {
		v.lookUp(ctx, s, state, page, open, repos)
	} else {
		v.r.pinboard.due.AddAfter(s, settle)
	}

	changed, before := !known || !slices.Equal(page, state.page), state.repos
	state.page, state.repos, state.asked = page, names, asked
	if len(hydrations) == 0 {
		delete(v.states, s)
		v.r.pinboard.pages.Delete(s)
	} else {
		v.states[s] = state
		v.r.pinboard.pages.Store(s, page)
	}
	for _, name := range slices.Concat(before, names) {
		_, was := slices.BinarySearch(before, name)
		if _, is := slices.BinarySearch(names, name); changed || was != is {
			v.passes.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: s.namespace, Name: name}})
		}
	}
	return nil
}

// members returns a scope's Hydrations that pin images and their deployment
// Repositories, both by name.
func (v *resolver) members(ctx context.Context, s scope) (hydrations []*v1alpha1.Hydration, repos []*v1alpha1.Repository, err error) {
	if s.Set != "" {
		hydrations, err = index.Hydrations(ctx, v.r.Cache, s.namespace, index.BySet, fanout.SetLabel(s.Set))
	} else {
		hydrations = []*v1alpha1.Hydration{{}}
		err = client.IgnoreNotFound(v.r.Cache.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: s.Hydration}, hydrations[0]))
	}
	if err != nil {
		return nil, nil, err
	}
	hydrations = slices.DeleteFunc(hydrations, func(h *v1alpha1.Hydration) bool { return h.Spec.Images == nil || images.ScopeOf(h) != s.Scope })
	slices.SortFunc(hydrations, func(a, b *v1alpha1.Hydration) int { return strings.Compare(a.Name, b.Name) })
	names := map[string]bool{}
	for _, h := range hydrations {
		names[h.Spec.Downstream.Repo] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch repo, err := v.r.Repository(ctx, s.namespace, name); {
		case err == nil && repo.Spec.Deployment:
			repos = append(repos, repo)
		case err != nil && !problem.IsStalled(err):
			return nil, nil, err
		}
	}
	return hydrations, repos, nil
}

// ledgers returns none while one is about to come. Its locks may hold a pin
// that the registry would now answer differently.
func (v *resolver) ledgers(ctx context.Context, repos []*v1alpha1.Repository) (ledgers []*ledger.Ledger, complete bool) {
	for _, repo := range repos {
		l, err := v.r.Ledger(ctx, repo)
		if err == nil {
			ledgers = append(ledgers, l)
		} else if ready := repo.Status.Ready(); ready.Status != metav1.ConditionFalse || ready.ObservedGeneration != repo.Generation {
			return nil, false
		}
	}
	return ledgers, true
}

// lookUp starts the lookups whose time has come.
func (v *resolver) lookUp(ctx context.Context, s scope, state *scopeState, page images.Page, open []images.Key, repos []*v1alpha1.Repository) {
	for _, key := range open {
		l := state.lookups[key]
		switch wait := time.Until(l.next); {
		case l.done != nil, len(repos) == 0:
		case wait > 0:
			v.r.pinboard.due.AddAfter(s, wait)
		default:
			kept := images.Answer{Refresh: key.Refresh, Ref: images.Prefer(key.Question, page.Find(key).Ref)}
			v.start(ctx, s, l, kept, state.slot(kept.Name), repos)
		}
	}
}
