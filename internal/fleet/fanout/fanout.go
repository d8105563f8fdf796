// Package fanout turns a set and the objects that it selects into the
// Hydrations that it wants.
package fanout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/cel-go/common/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/catalog"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Program is a set's spec, compiled once for all its targets. It takes one Expand at a time.
type Program struct {
	set     *v1alpha1.PackageVariantSet
	targets []target
	memo    memo
}

// Compile checks a set's selectors and expressions.
func Compile(set *v1alpha1.PackageVariantSet) (*Program, error) {
	c := &compiler{}
	c.pattern("upstream.package", set.Spec.Upstream.Package)
	p := &Program{set: set}
	for i, spec := range set.Spec.Targets {
		t := c.target(fmt.Sprintf("targets[%d]", i), spec)
		if set.Spec.Rollout != nil {
			t.template.steps = append(t.template.steps, c.zone(set.Spec.Rollout))
		}
		p.targets = append(p.targets, t)
	}
	if c.err != nil {
		return nil, problem.Stall(v1alpha1.InvalidTemplateReason, "%w", c.err)
	}
	return p, nil
}

// Kinds returns the kinds of the set's object selectors.
func (p *Program) Kinds() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, t := range p.targets {
		if t.spec.ObjectSelector != nil && !slices.Contains(kinds, t.kind) {
			kinds = append(kinds, t.kind)
		}
	}
	return kinds
}

// Selects reports whether one of the set's object selectors matches o.
func (p *Program) Selects(kind schema.GroupVersionKind, o metav1.Object) bool {
	return slices.ContainsFunc(p.targets, func(t target) bool { return t.kind == kind && t.selects(o) })
}

// Input is the state of the set's namespace.
type Input struct {
	// Objects holds all objects of each of the Program's kinds.
	Objects map[schema.GroupVersionKind][]*unstructured.Unstructured
	// Tables is what the Program's method of that name returns.
	Tables map[*v1alpha1.FileTarget]*inventory.Table
	// Repositories are by name.
	Repositories map[string]*v1alpha1.Repository
	// Catalog returns the upstream Repository's. It is called only for wildcards
	// and ranges.
	Catalog func() (*catalog.Catalog, error)
	// Children are the set's Hydrations.
	Children []*v1alpha1.Hydration
	// Ledger returns a Repository's, or nil.
	Ledger func(repo string) *ledger.Ledger
}

// Expansion is what a set wants.
type Expansion struct {
	// Variants has one for each target, in a stable order. One that has not changed keeps its address.
	Variants  []*Variant
	Upstreams []v1alpha1.ResolvedUpstream
}

// Variant is the Hydration that one target wants.
type Variant struct {
	// Target names the site, and the package where the site has several. It is
	// what keeps a Hydration the same while selectors and templates change.
	Target string
	// Range is what the revision was chosen from, if anything.
	Range       string
	Labels      map[string]string
	Annotations map[string]string
	Spec        v1alpha1.HydrationSpec
	// SiteLabels are the target's labels under the Hydration's. Waves, pairs and
	// selectors of Approvals and rollbacks match them.
	SiteLabels labels.Set
	// Zone is where the site's maintenance windows are.
	Zone *time.Location
	// Err is set if the template fails for this target, which holds it alone.
	Err error
}

// Expand fails, rather than give fewer variants, if the catalog cannot be read.
func (p *Program) Expand(in Input) (Expansion, error) {
	names, err := packages(p.set.Spec.Upstream, in)
	if err != nil {
		return Expansion{}, err
	}
	from := in.Repositories[p.set.Spec.Upstream.Repo]
	revisions := &resolver{in: in, charts: from != nil && from.Spec.Helm != nil, chosen: map[catalog.Want]resolved{}}
	last := p.memo.renew(in.Repositories)
	p.memo.packages = names
	kept := make([]*evaluation, 0, len(last))
	for i := range p.targets {
		t := &p.targets[i]
		selected := func(r record) bool { return last[keyOf(t, r, names[0])].isOf(r) }
		for _, s := range t.sites(p.set.Namespace, in, selected) {
			for _, name := range names {
				key := keyOf(t, s.record, name)
				e := last[key]
				if !e.isOf(s.record) || !e.stands(revisions) {
					e = p.evaluate(t, s, name, revisions.of)
				}
				if s.record != (record{}) {
					p.memo.evaluations[key] = e
				}
				if e.variant != nil {
					kept = append(kept, e)
				}
			}
		}
	}
	out := Expansion{Variants: separate(p.memo.arrange(kept), in)}
	out.Upstreams, err = revisions.upstreams()
	return out, err
}

// evaluate applies t to one site and package.
func (p *Program) evaluate(t *target, s site, name string, resolve func(catalog.Want) resolved) *evaluation {
	s = t.withFields(p.set.Namespace, s)
	e, v := &evaluation{record: s.record, site: s.name}, p.variant(s, name)
	keep, err := t.fill(p.vars(s, name), p.memo.repositories, &v, func(want catalog.Want) resolved {
		e.want, e.chosen = want, resolve(want)
		return e.chosen
	})
	if err != nil {
		e.variant = &Variant{Target: v.Target, SiteLabels: labels.Merge(s.labels(), t.spec.Template.Labels), Err: err}
	} else if keep {
		s.addTo(&v)
		v.SiteLabels = labels.Merge(s.labels(), v.Labels)
		e.variant = &v
	}
	return e
}

// variant is a site's variant of a package, before its template.
func (p *Program) variant(s site, name string) Variant {
	v := Variant{Target: s.name, Spec: v1alpha1.HydrationSpec{Upstream: p.set.Spec.Upstream, State: v1alpha1.Present}}
	if s.packageName != "" {
		v.Target += "/" + s.packageName
	}
	if isPattern(v.Spec.Upstream.Package) {
		v.Target += "/" + name
	}
	v.Spec.Upstream.Package = name
	return v
}

func (p *Program) vars(s site, name string) vars {
	upstream, fields := p.set.Spec.Upstream, maps.Clone(s.fields)
	fields["repo"], fields["package"] = s.name, cmp.Or(s.packageName, name)
	return vars{
		"repoDefault": fields["repo"], "packageDefault": fields["package"], "target": fields,
		"upstream": map[string]any{
			"name": name, "namespace": p.set.Namespace,
			"repo": upstream.Repo, "package": name, "revision": upstream.Revision,
		},
	}
}

func templateFailed(err error) error {
	return problem.Stall(v1alpha1.TemplateFailedReason, "%w", err)
}

// fill applies t to one variant, and reports whether its filter keeps it.
func (t *target) fill(v vars, repos map[string]*v1alpha1.Repository, out *Variant, resolve func(catalog.Want) resolved) (bool, error) {
	if t.filter != nil {
		if keep, err := t.filter(v); err != nil {
			return false, templateFailed(err)
		} else if keep != types.True {
			return false, nil
		}
	}
	revision, err := t.template.revision(v)
	if err != nil {
		return false, templateFailed(err)
	}
	upstream := &out.Spec.Upstream
	chosen := resolve(catalog.Want{Package: upstream.Package, Revision: cmp.Or(revision, upstream.Revision)})
	if chosen.err != nil {
		return false, chosen.err
	}
	upstream.Revision, out.Range = chosen.Revision, chosen.Range
	if fields, ok := v["upstream"].(map[string]any); ok {
		fields["revision"] = upstream.Revision
	}
	return true, t.template.fill(v, repos, out)
}

func (t template) fill(v vars, repos map[string]*v1alpha1.Repository, out *Variant) error {
	name, err := t.repo(v)
	if err != nil {
		return templateFailed(err)
	}
	out.Spec.Downstream.Repo = name
	repo, exists := repos[name]
	if exists {
		v["repository"] = objectVar(repo)
	}
	for _, step := range t.steps {
		if err := step(v, out); err != nil && !exists {
			return problem.Stall(v1alpha1.RepositoryNotFoundReason, "there is no Repository %q, and %w", name, err)
		} else if err != nil {
			return templateFailed(err)
		}
	}
	if err := ledger.CheckDestination(out.Spec.Downstream.Package); err != nil {
		return err
	}
	return checkSite(out.Spec.Downstream)
}
