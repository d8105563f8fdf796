// Package plan does the whole fan-out from files, with no cluster. It runs the
// reconcilers' own code over a cache and a store in memory, and never pushes.
package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/report/diff"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/hydrate"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Options are all that a plan depends on.
type Options struct {
	Files
	StandIns []StandIn
	// Allowed stands for a manager's --input-kinds.
	Allowed inputs.Allowed
	Workers *worker.Pool
}

// Result is what the controllers would propose.
type Result struct {
	diff.Joint

	planner *planner
}

type planner struct {
	lookup.Reader
	*objects
	cache   *cache
	remotes *mirror.Remotes
	drafter *hydrate.Drafter
	notes   *notes
	// outcomes holds the error of each Hydration's last pass, by its lock.Owner.
	outcomes sync.Map
	// pinned holds the Hydrations that their sets roll back, after a first pass.
	pinned map[lock.Owner]*v1alpha1.Hydration

	// sources are the Repositories that are read.
	sources  []*source
	subjects []*subject
}

// subject is a set, or a Hydration that has none.
type subject struct {
	name      string
	namespace string
	// sites have a Child, unless they have an Err.
	sites []fleet.Site
}

// notes is safe for concurrent use.
type notes struct {
	mu    sync.Mutex
	lines []string
}

func (n *notes) add(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, text.Line(fmt.Sprintf(format, args...), 1024))
}

// Run fails unless every file, Repository and set can be read. A site that fails
// is part of the plan.
func Run(ctx context.Context, options Options) (*Result, error) {
	p, err := newPlanner(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{p.read, p.settle, p.draft} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	result := &Result{planner: p, Joint: diff.Joint{Reviews: []*diff.Report{}}}
	for _, s := range p.subjects {
		r, err := p.review(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		result.Add(r)
	}
	for _, s := range p.sources {
		p.noteSource(ctx, s)
	}
	result.Notes = slices.Compact(slices.Sorted(slices.Values(p.notes.lines)))
	return result, nil
}

// maxRounds lets a paused or pinned set ask for its own revision, then for a site's by name, then by commit, and hear the last answer.
const maxRounds = 4

// settle has the sets choose from the versions that they find, and only then reads their blueprints.
func (p *planner) settle(ctx context.Context) error {
	for round := 1; ; round++ {
		waits, err := p.fanOut(ctx)
		if err == nil {
			err = p.read(ctx)
		}
		if err == nil && round == 1 {
			err = p.restore(ctx)
			waits = waits || len(p.pinned) > 0
		}
		if err != nil || !waits || round == maxRounds {
			return err
		}
	}
}

func newPlanner(ctx context.Context, options Options) (*planner, error) {
	p := &planner{notes: &notes{}, pinned: map[lock.Owner]*v1alpha1.Hydration{}}
	files := fileReader{Files: options.Files, notes: p.notes}
	for _, s := range options.StandIns {
		if info, err := os.Stat(s.Dir); err == nil {
			files.skip = append(files.skip, info)
		}
	}
	documents, err := files.read()
	if err != nil {
		return nil, err
	}
	if p.objects, err = newObjects(ctx, documents, options.Allowed); err != nil {
		return nil, err
	} else if len(p.sets)+len(p.hydrations) == 0 {
		return nil, errors.New("the files hold no PackageVariantSet and no Hydration, so there is nothing to plan")
	}
	for kind, places := range p.ignored {
		p.notes.add("the kind %s is not among --input-kinds, which leaves out %s, such as that of %s",
			kind, text.Count(len(places), "object"), places[0])
	}
	if p.cache, err = newCache(ctx); err != nil {
		return nil, err
	}
	for _, secret := range p.secrets {
		p.cache.put(secret)
	}
	for _, set := range p.sets {
		set.Status = v1alpha1.PackageVariantSetStatus{}
		p.cache.put(set.DeepCopy())
	}
	p.Reader = lookup.Reader{Cache: p.cache, Store: store.InMemory()}
	p.remotes = &mirror.Remotes{
		Reader: p.Reader, Live: p.cache, Flux: refuseFlux, StandIns: map[client.ObjectKey]mirror.StandIn{}, Planning: true,
	}
	p.drafter = hydrate.NewDrafter(p.Reader, p.objects, options.Workers)
	p.drafter.Live = p.cache
	return p, p.open(ctx, options.StandIns)
}

// review counts a suspended site as unchanged.
func (p *planner) review(ctx context.Context, s *subject) (*diff.Report, error) {
	summary := fleet.RosterOf(s.sites, nil).Summarize(nil)
	var drafts []*draft.Draft
	var findings []diff.SiteFindings
	warnings, places := diff.Warnings{}, diff.Places{}
	for _, site := range s.sites {
		if site.Child != nil {
			warnings.Add(site.Child)
			places.Add(site.Child)
			findings = append(findings, diff.FindingsToReview(site.Child))
		}
		if d, err := p.draftOf(ctx, site); err != nil {
			return nil, err
		} else if d != nil {
			drafts = append(drafts, d)
		}
	}
	groups, err := diff.Groups(drafts, p.Store.Getter(ctx))
	failed := int(summary.Counts.Failed)
	r := &diff.Report{
		Subject: s.name, Changed: len(drafts), Failed: failed, Unchanged: len(s.sites) - len(drafts) - failed,
		Warnings: warnings.Notes(places), Failures: summary.Failures, Groups: groups,
	}
	r.SetFindings(diff.GroupFindings(findings...))
	r.CountSites(places)
	if n := summary.Counts.Suspended; n > 0 {
		p.notes.add("%s: spec.suspend keeps %s unchanged", s.name, text.Count(n, r.Unit()))
	}
	return r, err
}

// draftOf returns nil for a site that changes nothing.
func (p *planner) draftOf(ctx context.Context, site fleet.Site) (*draft.Draft, error) {
	if site.Err != nil || !site.Child.Waiting() {
		return nil, nil //nolint:nilerr // A site's failure is part of the plan.
	}
	return store.Read[draft.Draft](ctx, p.Store, site.Child.Status.Draft.Digest)
}

// each calls do for every item, several at a time, and returns the error of the first item that has one.
func each[T any](ctx context.Context, items []T, workers int, do func(T) error) error {
	errs := make([]error, len(items))
	workqueue.ParallelizeUntil(ctx, workers, len(items), func(i int) { errs[i] = do(items[i]) })
	if err := ctx.Err(); err != nil {
		return err
	}
	// An outage fails every item alike, so the other errors would only repeat the first.
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
