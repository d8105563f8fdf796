package packagevariantset

import (
	"context"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// catchUp brings a set's table up to date with what has happened since its last pass, and wakes the sites
// that this concerns. Only a change that can concern any site has all of them paired and described anew.
func (r *reconciler) catchUp(ctx context.Context, set *v1alpha1.PackageVariantSet, cache *expansionCache) (*inputSnapshot, error) {
	news, last, t := cache.journal.take(), cache.answers, &cache.table
	cache.answers = nil
	for _, reader := range t.objects.refresh(ctx, news) {
		t.roster.Wake(reader.position)
	}
	if news.all || !r.replaceVariants(ctx, set, cache, news) {
		cache.expanded = nil
	}
	now, err := r.expansionInputs(ctx, set, cache.program)
	if err != nil {
		return nil, err
	}
	cache.repos = now.repos
	answers, err := r.newInputSnapshot(ctx, set)
	if err != nil {
		return nil, err
	}
	if !cache.expanded.stands(now, answers.namespace) {
		cache.expanded = nil
	}
	if cache.expanded != nil && last != nil && cache.follow(ctx, news, last, answers) {
		return answers, nil
	}
	answers.forget()
	return answers, r.pair(ctx, set, cache, now, answers.namespace)
}

// replaceVariants expands the changed objects alone. It reports false if that is not enough.
func (r *reconciler) replaceVariants(ctx context.Context, set *v1alpha1.PackageVariantSet, cache *expansionCache, n news) bool {
	if cache.expanded == nil {
		return false
	}
	kinds := cache.program.Kinds()
	for key := range n.inputs {
		if !slices.Contains(kinds, key.kind) {
			continue
		}
		o, err := r.inputs.Get(ctx, key.kind, set.Namespace, key.name)
		if err != nil {
			return false
		}
		changed, ok := cache.program.Replace(&cache.expansion, key.kind, key.name, o)
		if !ok {
			return false
		}
		for _, i := range changed {
			m := cache.table.members[i]
			m.Variant = cache.expansion.Variants[i]
			cache.table.replace(i, m)
		}
	}
	return true
}

// follow wakes the members whose Hydration or folder has changed. It reports false if that is not enough.
func (c *expansionCache) follow(ctx context.Context, n news, last, now *inputSnapshot) bool {
	t, set, ns := &c.table, now.set.Name, now.namespace
	owners, ok := now.since(ctx, last)
	if !ok {
		return false
	}
	for _, owner := range owners {
		t.wake(owner.Name)
	}
	for name := range c.rollBack {
		t.wake(name)
	}
	for name := range n.hydrations {
		if !t.wake(name) && ns.Child(set, name) != nil {
			return false
		}
	}
	// A waiting draft must not be older than its release, so the awake ones are read with or without an event.
	for _, i := range t.roster.Awake() {
		m, ok := ns.Renew(set, t.members[i])
		if !ok {
			return false
		}
		t.replace(i, m)
	}
	return true
}

// pair matches all of the set's targets with its children.
func (r *reconciler) pair(
	ctx context.Context, set *v1alpha1.PackageVariantSet, cache *expansionCache, now *expansionInputs, ns fanout.Namespace,
) error {
	children, err := index.Hydrations(ctx, r.Cache, set.Namespace, index.BySet, fanout.SetLabel(set.Name))
	if err != nil {
		return err
	}
	if cache.expanded == nil {
		if cache.expansion, err = r.expand(ctx, set, cache.program, now, children, ns); err != nil {
			return err
		}
		cache.expanded = now
	}
	cache.table.reset(fanout.Pair(set.Name, cache.expansion.Variants, children, ns), cache.policy)
	return nil
}
