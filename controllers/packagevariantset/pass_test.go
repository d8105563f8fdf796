package packagevariantset

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// published is a set whose sites are all in Git, and whose Repositories have answered.
type published struct {
	t       *testing.T
	set     *v1alpha1.PackageVariantSet
	members []fanout.Member
	cache   *expansionCache
	answers *inputSnapshot
}

func newPublished(t *testing.T, spec v1alpha1.PackageVariantSetSpec, sites int) *published {
	t.Helper()
	upstream := v1alpha1.Upstream{Repo: "blueprints", Package: "app", Revision: "v1"}
	blueprint, l := blob.Sum([]byte("v1")), &ledger.Ledger{}
	p := &published{t: t, set: &v1alpha1.PackageVariantSet{Spec: spec}, cache: &expansionCache{objects: newSiteObjects(nil, "")}}
	p.answers = newInputSnapshot(nil, p.set)
	p.answers.sources[upstream], p.answers.ledgers["fleet"] = sourceAnswer{blueprint: blueprint}, ledgerAnswer{Ledger: l}
	for i := range sites {
		m := fanout.Member{Name: fmt.Sprint("site-", i)}
		to := v1alpha1.Downstream{Repo: "fleet", Package: m.Name}
		m.Variant = &fanout.Variant{Target: m.Name, Spec: v1alpha1.HydrationSpec{Upstream: upstream, Downstream: to}}
		l.Folders = append(l.Folders, &ledger.Folder{
			Path: m.Name, Lock: &lock.Stamp{Owner: lock.Owner{Name: m.Name}, Package: m.Name},
			Record: ledger.Record{Revision: "v1", Blueprint: blob.Short(blueprint, v1alpha1.ShortDigest)},
		})
		var pin *v1alpha1.FleetRollback
		if spec.Rollback != nil {
			pin = &v1alpha1.FleetRollback{Rollback: spec.Rollback.Rollback}
		}
		m.Child = fanout.Desired(p.set, m, pin)
		m.Child.Status = v1alpha1.HydrationStatus{Phase: v1alpha1.PhasePublished, Blueprint: blueprint}
		m.Child.Status.Inputs.Folder = l.Echo(m.Name)
		p.members = append(p.members, m)
	}
	return p
}

// pass returns the sites that it has worked out anew.
func (p *published) pass() (described []int) {
	p.t.Helper()
	ns := fanout.Namespace{Ledger: func(repo string) *ledger.Ledger { return p.answers.ledgers[repo].Ledger }}
	table := &p.cache.table
	table.align(p.members)
	table.findFolders(p.set.Name, ns)
	p.cache.objects.pass++
	pass := &sitePass{
		survey: &survey{sites: table.sites}, set: p.set, cache: p.cache, answers: p.answers,
		steering: &fleet.Steering{
			Pinner: fleet.Pinner{Set: p.set, Selector: labels.Everything(), Members: p.members}, Namespace: ns,
			Blueprint: func(u v1alpha1.Upstream) (string, error) { return p.answers.blueprint(p.t.Context(), u) },
		},
	}
	for i := range p.members {
		if err := pass.visit(p.t.Context(), i); err != nil {
			p.t.Fatal(err)
		}
		if !table.rows[i].memo.AtRest() {
			described = append(described, i)
		}
	}
	if counts := fleet.Summarize(table.sites, nil).Counts; int(counts.Published) != len(p.members) {
		p.t.Fatalf("got %+v", counts)
	}
	return described
}

func TestPassWorksOutOnlyTheSiteThatHasChanged(t *testing.T) {
	for name, spec := range map[string]v1alpha1.PackageVariantSetSpec{
		"plain":       {},
		"paused":      {Paused: true},
		"rolled back": {Rollback: &v1alpha1.SetRollback{Rollback: v1alpha1.Rollback{To: v1alpha1.RollbackLastHealthy}}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPublished(t, spec, 5)
			first := p.pass()
			p.members[3].Child = p.members[3].Child.DeepCopy()
			if second := p.pass(); len(first) != 5 || !slices.Equal(second, []int{3}) {
				t.Errorf("two passes worked out the sites %v and %v", first, second)
			}
		})
	}
}

func TestFleetOfAnySizeIsWrittenInTenPasses(t *testing.T) {
	accept := func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
		return nil
	}
	r := &reconciler{clock: clock.RealClock{}, client: interceptor.NewClient(nil, interceptor.Funcs{Patch: accept})}
	for sites, want := range map[int]int{1000: 1, 2500: 3, 20_001: 10} {
		s, cache := &survey{sites: make([]fleet.Site, sites)}, &expansionCache{writes: map[string]write{}, unwritten: true}
		all := make([]*v1alpha1.Hydration, sites)
		for i := range all {
			all[i] = &v1alpha1.Hydration{}
			all[i].Name = fmt.Sprint("site-", i)
		}
		passes := 0
		for ; cache.unwritten; passes++ {
			s.apply = all[len(cache.writes):]
			if err := r.act(t.Context(), cache, s); err != nil {
				t.Fatal(err)
			}
		}
		if passes != want || len(cache.writes) != sites {
			t.Errorf("%d passes wrote %d of %d sites, want all in %d", passes, len(cache.writes), sites, want)
		}
	}
}
