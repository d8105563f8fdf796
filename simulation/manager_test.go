package simulation

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/fanout"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/fleet/rollout"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render/recipe"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/pulls"
)

// manager is one process. Its passes gather from a cache, call the real decisions, and
// write as the reconcilers do: never over a version that they have not seen.
type manager struct {
	*world
	ctx context.Context
	// caches are by reconciler, and seen holds what each pass last ran on.
	caches map[string]*api
	seen   map[string]passKey

	barrier fleet.Barrier
	pins    map[string]string
	// roster has the sites of the set's last pass, and described what they were described from.
	roster    *fleet.Roster
	described []siteKey
	writer    gate.PlanWriter

	scanner ledger.Scanner
	// scanned is nil while the store has no ledger.
	scanned *ledger.Ledger
	past    map[string]*ledger.Ledger
	pulls   pulls.Memory
}

type passKey struct {
	api
	hydration *v1alpha1.Hydration
	fault     error
	epoch     int
	commits   int
	// host counts the changes there.
	host int
}

func newManager(w *world, stored *ledger.Ledger) *manager {
	m := &manager{
		world: w, ctx: context.Background(), caches: map[string]*api{}, seen: map[string]passKey{}, scanned: stored,
		past: map[string]*ledger.Ledger{},
	}
	for _, name := range []string{"repository", "set", "hydration", "approval"} {
		m.caches[name] = new(w.api)
	}
	return m
}

// cache brings a reconciler's cache up to date. If it lags, some kinds stay behind.
func (m *manager) cache(name string, lags bool) api {
	c := m.caches[name]
	for _, update := range []func(){
		func() { c.repo = m.repo }, func() { c.set = m.set }, func() { c.hydrations = m.hydrations },
		func() { c.approvals = m.approvals }, func() { c.inputs = m.inputs },
	} {
		if !lags || m.oneIn(2) {
			update()
		}
	}
	return *c
}

// due reports whether a pass would read anything new, as a watch would.
func (m *manager) due(pass string, key passKey) bool {
	key.epoch = m.epoch
	if m.scanned == nil && pass != "repository" || m.seen[pass] == key {
		return false
	}
	m.seen[pass] = key
	m.now = m.now.Add(time.Millisecond)
	return true
}

// settle runs every reconciler until none has anything to do.
func (m *manager) settle() {
	for range 100 {
		before := m.now
		m.syncRepository(m.cache("repository", false))
		for _, site := range allSites {
			m.syncHydration(m.cache("hydration", false), site)
		}
		m.syncSet(m.cache("set", false))
		m.syncApprovals(m.cache("approval", false))
		if m.now.Equal(before) {
			m.model.settled()
			return
		}
	}
	m.fail("the reconcilers never come to rest")
}

// step runs one reconciler, whose cache may lag.
func (m *manager) step() {
	switch name := pick(m.world, "repository", "set", "hydration", "hydration", "hydration", "approval"); name {
	case "repository":
		m.syncRepository(m.cache(name, m.oneIn(2)))
	case "set":
		m.syncSet(m.cache(name, m.oneIn(2)))
	case "hydration":
		m.syncHydration(m.cache(name, m.oneIn(2)), pick(m.world, allSites...))
	default:
		m.syncApprovals(m.cache(name, m.oneIn(2)))
	}
}

var injectedKinds = []string{"v1/ConfigMap"}

func (in *inputs) objects(_ schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
	data := in.own[name]
	if name == "shared" {
		data = in.shared
	}
	return &unstructured.Unstructured{Object: map[string]any{"data": data}}, nil
}

func blueprintOf(revision string) string { return blob.Sum([]byte(revision)) }

func (m *manager) syncHydration(c api, name string) {
	was := c.hydrations.byName[name]
	if was == nil || !m.due(name, passKey{api: api{repo: c.repo, inputs: c.inputs}, hydration: was, fault: m.faults[name]}) {
		return
	}
	h, l := was.DeepCopy(), c.repo.ledger
	if h.Spec.Suspend {
		h.Status.Phase = v1alpha1.PhaseSuspended
	} else if err := m.draft(c, h); errors.Is(err, blob.ErrMissing) {
		return
	} else if err != nil {
		draft.Fail(&h.Status, err)
	}
	h.Status.ObservedGeneration = h.Generation
	if !health.Checked(h, l) {
		h.Status.Health = nil
	} else {
		health.Track(h, c.inputs.reports[name], l, m.now.Truncate(time.Second))
	}
	if m.hydrations.byName[name] == was && !reflect.DeepEqual(h.Status, was.Status) {
		m.putHydration(name, h)
	}
}

func (m *manager) draft(c api, h *v1alpha1.Hydration) (err error) {
	l := c.repo.ledger
	h.Status.Conflicts, h.Status.Blueprint = nil, blueprintOf(h.Spec.Upstream.Revision)
	h.Status.Inputs = v1alpha1.InputsStatus{
		Kinds: injectedKinds, Objects: recipe.Echo(&h.Spec, v1alpha1.InputsStatus{Kinds: injectedKinds}, c.inputs.objects),
		Folder: l.Echo(folderOf(h.Name)),
	}
	in := draft.Input{Ledgers: map[string]*ledger.Ledger{"fleet": l}, Get: m.Store.Getter(m.ctx), Now: m.now}
	if h.Pin() == nil {
		h.Status.Rollback = nil
	}
	switch {
	case h.Spec.State == v1alpha1.Absent:
	case h.Pin() != nil:
		if err = draft.ResolvePin(h, l); err == nil {
			in.Want, err = draft.Restore(h, l, m.ledgerAt(h.Status.Rollback.Commit), in.Get)
		}
	default:
		in.Want, in.Render = m.want(c, h)
		err = m.faults[h.Name]
	}
	if err != nil {
		return err
	}
	if draft.Unpublished(&h.Status) {
		in.Previous, _ = store.Shared[draft.Draft](m.ctx, m.Store, h.Status.Draft.Digest) // It may be lost.
	}
	decision, err := draft.Decide(h, in)
	h.Status = decision.Status
	if err != nil {
		return err
	}
	return m.Store.Put(m.ctx, decision.Blobs)
}

func (m *manager) want(c api, h *v1alpha1.Hydration) (*draft.Want, *draft.Render) {
	version, shared, own := h.Spec.Upstream.Revision, "none", c.inputs.own[h.Name]
	injected := []lock.Injected{{Object: lock.Object{Kind: "ConfigMap", Name: h.Name}, Digest: own}}
	if slices.Contains(m.readers, h.Name) {
		shared = c.inputs.shared
		injected = append(injected, lock.Injected{Object: lock.Object{Kind: "ConfigMap", Name: "shared"}, Digest: shared})
	}
	// The model reads these to see what a plan's drafts have answered.
	h.Status.Warnings = []string{version, shared}
	return &draft.Want{
		Fingerprint: version + shared + own,
		// The commit moves as a followed branch does, and changes no byte.
		Inputs: lock.Inputs{
			Blueprint: lock.Blueprint{Revision: version, Digest: blueprintOf(version), Commit: m.fresh("c")}, Injected: injected,
		},
	}, &draft.Render{Files: tree.Files{"app.yaml": []byte(manifest(version, shared, own))}}
}

func (m *manager) ledgerAt(hash string) *ledger.Ledger {
	if m.past[hash] == nil {
		commit := m.commits[slices.IndexFunc(m.commits, func(c gittree.Snapshot) bool { return c.Commit == hash })]
		scanner, blobs := ledger.Scanner{}, blob.Set{}
		m.past[hash] = scanner.Scan(m.repo.Spec.Git, commit, nil, nil, blobs)
		must(0, m.Store.Put(m.ctx, blobs))
	}
	return m.past[hash]
}

func (w *world) specOf(site, revision string, t v1alpha1.Template) v1alpha1.HydrationSpec {
	spec := v1alpha1.HydrationSpec{
		Upstream: v1alpha1.Upstream{Revision: revision}, Downstream: v1alpha1.Downstream{Repo: "fleet", Package: folderOf(site)},
		Injectors: []v1alpha1.Injector{{Name: site}}, State: v1alpha1.Present, Policies: t.Policies,
	}
	if slices.Contains(w.readers, site) {
		spec.Injectors = append(spec.Injectors, v1alpha1.Injector{Name: "shared"})
	}
	if t.Health != nil {
		spec.Health = &v1alpha1.HealthCheck{HealthSettings: t.Health.HealthSettings, Name: site}
	}
	return spec
}

func (m *manager) members(c api) (members []fanout.Member) {
	for _, name := range targets {
		member := fanout.Member{Name: name, Child: c.hydrations.byName[name]}
		if !c.inputs.unselected[name] {
			member.Variant = &fanout.Variant{
				Target: name, Spec: m.specOf(name, c.set.Spec.Upstream.Revision, c.set.Spec.Targets[0].Template), Zone: time.UTC,
			}
			if name == canary {
				member.Variant.SiteLabels = labels.Set{"ring": "canary"}
			}
		}
		if member.Variant != nil || member.Child != nil {
			members = append(members, member)
		}
	}
	return members
}

func (m *manager) pinner(set *v1alpha1.PackageVariantSet, members []fanout.Member, pins map[string]string) *fleet.Pinner {
	return &fleet.Pinner{Set: set, Selector: labels.Everything(), Wants: set.Spec.Upstream.Revision, Fallbacks: pins, Members: members}
}

func (m *manager) syncSet(c api) {
	if c.set != m.set || !m.due("set", passKey{api: c}) {
		return
	}
	set, members, progress := c.set.DeepCopy(), m.members(c), m.progress(c)
	blueprint, pinner := blueprintOf(set.Spec.Upstream.Revision), m.pinner(set, members, m.pins)
	sites := make([]fleet.Site, len(members))
	for i, member := range members {
		site := &sites[i]
		*site = fleet.Site{
			Target: member.Name, Lost: member.Variant == nil, Last: member.Child, Blueprint: blueprint, Ledger: c.repo.ledger,
			Restless: c.repo.ledger.Folder(folderOf(member.Name)) == nil,
		}
		site.Labels, site.Zone = member.Site(set.Spec.Rollout)
		want := fanout.Desired(set, member, pinner.Pin(member, blueprint))
		if h := member.Child; h != m.hydrations.byName[member.Name] && !fanout.Applied(want, h) {
			continue // The cache has yet to show a write.
		} else if !fanout.Applied(want, h) || want.Spec.FleetRollback == nil && h.Spec.FleetRollback != nil {
			m.apply(want, h)
			continue
		}
		site.Child, site.Objects = member.Child, recipe.Echo(&member.Child.Spec, member.Child.Status.Inputs, c.inputs.objects)
		if site.Removed() && site.Child == m.hydrations.byName[member.Name] {
			m.putHydration(member.Name, nil)
		}
	}

	m.describe(set, sites)
	summary := m.roster.Summarize(progress)
	defer m.roster.Settle()
	set.Status.ObservedGeneration, set.Status.Counts, set.Status.Plan = set.Generation, &summary.Counts, nil
	if set.Status.Rollout != nil {
		set.Status.Rollout.Schedule = ""
	}
	shared := fnv.New64()
	shared.Write([]byte(c.inputs.shared + blueprint + c.repo.ledger.Set(set).Digest))
	if m.barrier.Passes(&summary, shared.Sum64(), m.now) {
		m.plan(c, set, sites, progress)
	}
	if !reflect.DeepEqual(set.Status, c.set.Status) {
		m.set = set
	}
}

// siteKey is all that a site's description depends on.
type siteKey struct {
	set                types.UID
	generation         int64
	child, last        *v1alpha1.Hydration
	folder             *ledger.Folder
	lost               bool
	blueprint, objects string
}

func policyOf(set *v1alpha1.PackageVariantSet) *rollout.Policy {
	if set.Spec.Rollout == nil {
		return nil
	}
	return must(rollout.Compile(*set.Spec.Rollout))
}

// describe wakes only the sites that have changed, as the set's reconciler does.
func (m *manager) describe(set *v1alpha1.PackageVariantSet, sites []fleet.Site) {
	keys := make([]siteKey, len(sites))
	for i, s := range sites {
		keys[i] = siteKey{set.UID, set.Generation, s.Child, s.Last, s.Ledger.Folder(folderOf(s.Target)), s.Lost, s.Blueprint, s.Objects}
	}
	sameSpec := func(a, b siteKey) bool { return a.set == b.set && a.generation == b.generation }
	if m.roster == nil || !slices.EqualFunc(keys, m.described, sameSpec) {
		m.roster, m.described = fleet.NewRoster(len(sites), policyOf(set)), keys
	}
	for i := range keys {
		if keys[i] != m.described[i] {
			m.roster.Wake(i)
		}
	}
	m.described = keys
	must(0, m.roster.Describe(func(i int) (fleet.Site, error) { return sites[i], nil }))
}

func (m *manager) plan(c api, set *v1alpha1.PackageVariantSet, sites []fleet.Site, progress map[string]fleet.Progress) {
	in := fleet.Input{
		Set: set, Progress: progress, Now: m.now, Writer: &m.writer,
		Repositories: map[string]*v1alpha1.Repository{"fleet": c.repo.Repository},
		Ledgers:      map[string]*ledger.Ledger{"fleet": c.repo.ledger},
		Hydration:    func(string) *v1alpha1.Hydration { return nil }, // It is for the sites of other sets.
		Doubts:       func(h *v1alpha1.Hydration) bool { return health.Doubts(h, c.inputs.reports[h.Name], c.repo.ledger) },
	}
	out := m.roster.Plan(in)
	first := fleet.RosterOf(sites, policyOf(set))
	first.Summarize(progress)
	in.Writer = &gate.PlanWriter{}
	if want := first.Plan(in); !reflect.DeepEqual(out, want) {
		panic(fmt.Sprintf("a later pass gives %+v, where a first one gives %+v", out, want))
	}
	must(0, m.Store.Put(m.ctx, out.Blobs))
	set.Status.Plan, set.Status.Rollout, set.Status.LastRollout = out.Plan, out.Status, out.LastRollout
	if m.pins = out.Pins; len(out.Pins) > 0 {
		delete(m.seen, "set")
	}
	m.model.planned(c, out.Plan.Digest, out.Message)
}

// apply leaves alone the fields that a person can set on one site.
func (m *manager) apply(want, was *v1alpha1.Hydration) {
	h := want.DeepCopy()
	fresh := m.meta(h.Name)
	h.UID, h.Generation = fresh.UID, 1
	if was != nil {
		h.UID, h.Generation, h.Status = was.UID, was.Generation+1, was.Status
		h.Spec.Suspend, h.Spec.Rollback, h.Spec.Resolutions = was.Spec.Suspend, was.Spec.Rollback, was.Spec.Resolutions
	}
	m.putHydration(h.Name, h)
}

func (m *manager) progress(c api) map[string]fleet.Progress {
	progress := map[string]fleet.Progress{}
	for _, a := range c.approvals.all {
		if release, err := m.Release(m.ctx, a); err == nil {
			for _, digest := range release.Scheduled {
				progress[digest] = max(progress[digest], fleet.Scheduled)
			}
			for _, entry := range release.Drafts["fleet"] {
				progress[entry.Draft] = fleet.Released
			}
		}
	}
	return progress
}

func (m *manager) sites(
	hydrations map[string]*v1alpha1.Hydration, set *v1alpha1.PackageVariantSet, repo *repository,
) map[string]gate.Candidate {
	sites, repos := map[string]gate.Candidate{}, map[string]*v1alpha1.Repository{"fleet": repo.Repository}
	for name, h := range hydrations {
		owner := set
		if name == lab {
			owner = nil
		}
		sites[name] = must(m.Candidate(m.ctx, h, owner, repos, m.now))
	}
	return sites
}

func (m *manager) syncApprovals(c api) {
	c.inputs = nil
	if !m.due("approval", passKey{api: c}) {
		return
	}
	for _, a := range c.approvals.all {
		if covers := a.Status.Covers; covers != nil {
			must(0, m.Store.Put(m.ctx, blob.Set{covers.Digest: m.copies[covers.Digest]}))
		}
	}
	sites, sets := m.sites(c.hydrations.byName, c.set, c.repo), map[string]*v1alpha1.PackageVariantSet{setName: c.set}
	votes := must(m.Votes(m.ctx, c.approvals.all, policy.Subjects{Sets: sets, Sites: sites}))
	tallies := gate.Count(sites, votes, m.now)
	for _, vote := range votes {
		a := *vote.Approval
		if a.Status.Release = nil; vote.Check() == nil {
			judgement := gate.Judge(vote, sites, tallies, m.now)
			var blobs blob.Set
			a.Status, blobs = judgement.Status(vote, a.Status)
			must(0, m.Store.Put(m.ctx, blobs))
			maps.Copy(m.copies, blobs)
		}
		switch {
		case !slices.Contains(m.approvals.all, vote.Approval):
		case a.Status.Spent, a.Spec.Automatic && vote.Plan == nil:
			m.putApproval(vote.Approval, nil)
		case !reflect.DeepEqual(a.Status, vote.Status):
			m.putApproval(vote.Approval, &a)
		}
	}
	if c.set.Status.Plan != nil && c.set.Status.ObservedGeneration == c.set.Generation {
		m.automate(v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: setName}, c.set.Status.Plan.Digest, sets, sites, tallies)
	}
	if h := c.hydrations.byName[lab]; h.Waiting() {
		m.automate(v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: lab}, h.Status.Draft.Digest, sets, sites, tallies)
	}
}

func (m *manager) automate(
	subject v1alpha1.Subject, digest string, sets map[string]*v1alpha1.PackageVariantSet,
	sites map[string]gate.Candidate, tallies map[string]*gate.Tally,
) {
	a := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{Subject: subject, Digest: digest, Decision: v1alpha1.Approve, Automatic: true}}
	same := func(other *v1alpha1.Approval) bool { return other.Spec.Automatic && other.Spec.Digest == digest }
	if slices.ContainsFunc(m.approvals.all, same) {
		return
	}
	vote := must(m.Votes(m.ctx, []*v1alpha1.Approval{a}, policy.Subjects{Sets: sets, Sites: sites}))[0]
	if gate.WantAutomatic(vote.Entries, tallies) {
		a.ObjectMeta = m.meta(m.fresh("auto"))
		m.putApproval(nil, a)
	}
}

func (m *manager) syncRepository(c api) {
	c.inputs = nil
	key := passKey{api: c, commits: len(m.commits)}
	if m.host != nil {
		key.host = m.host.changes
	}
	if m.unreachable || c.repo != m.repo || !m.due("repository", key) {
		return
	}
	if m.repo.Spec.PullRequest != nil {
		m.syncPullRequests(c)
		return
	}
	l := m.scan()
	confirmed, released := m.confirmed(c, l)
	batch := must(publish.Build(m.tip(), publish.Remote{}, l, confirmed, m.Store.Getter(m.ctx), gittree.Author{When: m.now}))
	if batch.Commit == nil {
		return
	}
	before := m.tip()
	m.commits = append(m.commits, batch.Commit.Snapshot)
	m.model.pushed(before, m.tip(), released)
	if m.unreachable = m.outage; !m.unreachable {
		m.scan()
	}
}

// confirmed returns what may go to Git now, and the Hydrations as the Repository has them.
func (m *manager) confirmed(c api, l *ledger.Ledger) ([]publish.Change, map[string]*v1alpha1.Hydration) {
	changes, released := map[string]publish.Change{}, map[string]*v1alpha1.Hydration{}
	for _, a := range c.approvals.all {
		release, err := m.Release(m.ctx, a)
		if err != nil {
			continue
		}
		for _, entry := range release.Drafts["fleet"] {
			h := c.hydrations.byName[entry.Hydration]
			if h == nil || !h.Waiting() || h.Status.Draft.Digest != entry.Draft {
				continue
			}
			if d, err := store.Shared[draft.Draft](m.ctx, m.Store, entry.Draft); err == nil && d.UID == h.UID && d.Fits(l) {
				changes[h.Name] = publish.Change{Draft: d, Digest: entry.Draft, Set: h.OwningSet(), To: h.Spec.Downstream}
				released[h.Name] = h
			}
		}
	}
	if len(changes) == 0 {
		return nil, nil
	}

	// From here on it reads past the cache, but for the Hydrations.
	sites := m.sites(released, m.set, m.repo)
	votes := must(m.Votes(m.ctx, m.approvals.all, policy.Subjects{
		Sets: map[string]*v1alpha1.PackageVariantSet{setName: m.set}, Sites: sites,
	}))
	confirmed, _ := gate.Confirm(changes, sites, votes, l, m.now)
	return confirmed, released
}

func (m *manager) scan() *ledger.Ledger {
	if last := m.scanned; m.read(ledger.Known{}, nil) != last {
		m.repo = &repository{m.repo.Repository, m.scanned}
	}
	return m.scanned
}

// read returns the tip's ledger, and leaves the status alone.
func (m *manager) read(known ledger.Known, merges map[string]bool) *ledger.Ledger {
	if m.scanned != nil && m.scanned.Tips[0] == m.tip().Commit && maps.Equal(m.scanned.Merges, merges) {
		return m.scanned
	}
	blobs := blob.Set{}
	history := make([]gittree.Revision, len(m.commits))
	for i, commit := range m.commits {
		history[len(history)-1-i] = gittree.Revision{Snapshot: commit}
	}
	l := m.scanner.Scan(m.repo.Spec.Git, m.tip(), nil, m.scanned, blobs)
	l.Merges = merges
	l.Follow(m.scanned, history, known)
	for _, f := range l.Untraced() {
		l.Trace(f, history, true, false, blobs)
	}
	must(0, m.Store.Put(m.ctx, blobs))
	m.scanned = l
	return l
}

var (
	errLasting = problem.Stall(v1alpha1.RenderFailedReason, "the blueprint is broken")
	errPassing = errors.New("the store is busy")
)
