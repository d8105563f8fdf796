package simulation

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/approval/policy"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/sync/pulls"
)

// host is a Git host with pull requests.
type host struct {
	branches map[string]string
	commits  map[string]gittree.Snapshot
	checks   map[string]v1alpha1.CheckState
	pulls    []*pullRequest
	// changes rises with everything that a pass could see.
	changes int
	// flaky has some calls fail, before or after they take effect, and some passes end before their status is written.
	flaky bool
}

type pullRequest struct {
	offer.PullRequest
	// commit is Sluice's, title its title, and sites are those that it changes.
	commit gittree.Snapshot
	title  string
	sites  []string
	// declined is the reconcile request under which a person's no stands.
	declined *string
}

// syncPullRequests runs the real pass.
func (m *manager) syncPullRequests(c api) {
	repo := m.repo.DeepCopy()
	link := &link{manager: m, cache: c, repo: repo}
	must(0, link.Poll(m.ctx))
	pass := pulls.Pass{Memory: &m.pulls, Repo: repo, Host: link, Git: link, Fleet: fleetView{link}, Now: func() time.Time { return m.now }}
	outcome, err := pass.Sync(m.ctx)
	if err != nil && !errors.Is(err, errLost) {
		m.fail("a pass fails: %v", err)
	}
	lost := m.host.flaky && m.oneIn(6)
	if !lost && (link.ledger != nil && link.ledger != m.repo.ledger || !reflect.DeepEqual(repo.Status, m.repo.Status)) {
		l := m.repo.ledger
		if link.ledger != nil {
			l = link.ledger
		}
		m.repo = &repository{repo, l}
	}
	soon := outcome.Again > 0 && outcome.Again < time.Second
	if soon {
		m.now = m.now.Add(outcome.Again)
	}
	if lost || err != nil || soon {
		delete(m.seen, "repository")
	}
}

var errLost = errors.New("the connection was lost")

// link is one pass's way to the host.
type link struct {
	*manager
	cache api
	repo  *v1alpha1.Repository

	polled   gittree.Snapshot
	branches map[string]string
	ledger   *ledger.Ledger
	released map[string]*v1alpha1.Hydration
}

// call has an effect, unless the request is lost. The reply can be lost too.
func (l *link) call(effect func()) error {
	if l.host.flaky && l.oneIn(12) {
		return errLost
	}
	effect()
	if l.host.flaky && l.oneIn(12) {
		return errLost
	}
	return nil
}

func (l *link) write(effect func()) error {
	return l.call(func() {
		l.host.changes++
		effect()
	})
}

func (l *link) Tip() gittree.Snapshot       { return l.polled }
func (l *link) Branches() map[string]string { return l.branches }

func (l *link) Poll(context.Context) error {
	l.polled, l.branches = l.tip(), maps.Clone(l.host.branches)
	return nil
}

func (l *link) Moved(context.Context) (bool, error) { return l.tip().Commit != l.polled.Commit, nil }

func (l *link) Scan(_ context.Context, merged []string) (*ledger.Ledger, error) {
	l.ledger = l.read(ledger.Known{Merged: merged, Checkpoint: l.checkpoint()}, ledger.Merges(l.repo.Status.PullRequests))
	checkpoint := v1alpha1.Checkpoint{Commit: l.tip().Commit, Header: l.ledger.Checkpoint(nil, nil)}
	l.repo.Status.Ledger = &v1alpha1.LedgerStatus{Checkpoint: checkpoint}
	return l.ledger, nil
}

func (l *link) checkpoint() v1alpha1.Checkpoint {
	if l.repo.Status.Ledger == nil {
		return v1alpha1.Checkpoint{}
	}
	return l.repo.Status.Ledger.Checkpoint
}

func (l *link) Read(_ context.Context, commit string) (base, head gittree.Snapshot, _ error) {
	head = l.host.commits[commit]
	return l.parentOf(head), head, nil
}

func (w *world) parentOf(commit gittree.Snapshot) gittree.Snapshot {
	return w.commits[slices.IndexFunc(w.commits, func(c gittree.Snapshot) bool { return c.Commit == commit.Parents[0] })]
}

func (l *link) Create(_ context.Context, branch string, c *gittree.Commit) (bool, error) {
	err := l.write(func() { l.host.branches[branch], l.host.commits[c.Commit] = c.Commit, c.Snapshot })
	if err == nil {
		l.branches[branch] = c.Commit
	}
	return false, err
}

func (l *link) Delete(_ context.Context, branch string) error {
	err := l.write(func() { l.deleteBranch(branch) })
	if err == nil {
		delete(l.branches, branch)
	}
	return err
}

func (w *world) deleteBranch(branch string) {
	delete(w.host.branches, branch)
	for _, pr := range w.host.pulls {
		pr.Open = pr.Open && pr.Branch != branch
	}
}

func (l *link) Get(_ context.Context, number int64) (pr offer.PullRequest, _ error) {
	return l.host.pulls[number-1].PullRequest, l.call(func() {})
}

func (l *link) Find(ctx context.Context, branch, _ string) (offer.PullRequest, error) {
	if i := slices.IndexFunc(l.host.pulls, func(pr *pullRequest) bool { return pr.Branch == branch }); i >= 0 {
		return l.Get(ctx, int64(i+1))
	}
	return offer.PullRequest{}, offer.ErrNoPullRequest
}

func (l *link) Open(_ context.Context, p offer.Proposal) (offer.PullRequest, error) {
	number, head := int64(len(l.host.pulls)+1), l.host.branches[p.Branch]
	pr := &pullRequest{commit: l.host.commits[head], title: p.Title, PullRequest: offer.PullRequest{
		Number: number, URL: "https://git.example.com/" + strconv.FormatInt(number, 10),
		Branch: p.Branch, Base: p.Base, Head: head, Open: true,
	}}
	for _, site := range allSites {
		if file(pr.commit, site, "sluice.lock") != file(l.parentOf(pr.commit), site, "sluice.lock") {
			pr.sites = append(pr.sites, site)
		}
	}
	return pr.PullRequest, l.write(func() {
		l.model.opened(pr)
		l.host.pulls = append(l.host.pulls, pr)
	})
}

func (l *link) Comment(_ context.Context, number int64, text string) error {
	return l.call(func() { l.say("  on pull request %d: %s", number, text) })
}

func (l *link) Close(_ context.Context, number int64) error {
	return l.write(func() {
		l.say("  Sluice closes pull request %d", number)
		l.host.pulls[number-1].Open = false
	})
}

func (l *link) Merge(_ context.Context, m offer.Merge) error {
	pr := l.host.pulls[m.Number-1]
	if !pr.Open || pr.Head != m.Head || l.conflicts(pr) {
		return &offer.RefusedError{Why: "it is not mergeable"}
	}
	return l.write(func() {
		l.model.counts["merges by Sluice"]++
		before := l.merge(pr)
		l.model.pushed(before, l.tip(), l.released)
	})
}

func (l *link) Check(_ context.Context, commit string) (v1alpha1.CheckState, error) {
	return l.host.checks[commit], l.call(func() {})
}

func (l *link) SetCheck(_ context.Context, _, commit string, state v1alpha1.CheckState) error {
	return l.write(func() { l.host.checks[commit] = state })
}

// fleetView is a link as a pulls.Fleet, which has a Get of its own.
type fleetView struct{ *link }

func (f fleetView) Released(_ context.Context, l *ledger.Ledger) (changes []publish.Change, _ bool, _ error) {
	changes, f.released = f.confirmed(f.cache, l)
	return changes, false, nil
}

func (f fleetView) Sites(_ context.Context, names []string, at time.Time) (map[string]offer.Site, error) {
	now := f.now
	f.now = at
	defer func() { f.now = now }()
	candidates := f.sites(f.cache.hydrations.byName, f.cache.set, f.cache.repo)
	votes := must(f.Votes(f.ctx, f.cache.approvals.all, policy.Subjects{
		Sets: map[string]*v1alpha1.PackageVariantSet{setName: f.cache.set}, Sites: candidates,
	}))
	tallies := gate.Count(candidates, votes, at)
	if slices.ContainsFunc(votes, func(v *gate.Vote) bool { return v.Lost && v.Status.Counts != nil }) {
		tallies = nil
	}
	sites := map[string]offer.Site{}
	for _, name := range names {
		site := offer.Site{Hydration: f.cache.hydrations.byName[name], Tally: tallies[name]}
		if h := site.Hydration; h != nil && draft.Unpublished(&h.Status) {
			site.Draft, _ = store.Shared[draft.Draft](f.ctx, f.Store, h.Status.Draft.Digest) // It may be lost.
		}
		sites[name] = site
	}
	return sites, nil
}

func (f fleetView) Request(context.Context, []v1alpha1.Subject) string { return f.request() }

func (w *world) request() string { return w.repo.Annotations[v1alpha1.ReconcileRequestAnnotation] }

func (f fleetView) Drafting(_ context.Context, subject v1alpha1.Subject) bool {
	return subject.Name == setName && f.cache.set.Status.Plan == nil
}

func (f fleetView) Build(_ context.Context, l *ledger.Ledger, changes []publish.Change) (publish.Batch, error) {
	// Commits keep their time only to the second, and real ones are never made within one.
	f.serial++
	author := gittree.Author{When: f.now.Add(time.Duration(f.serial) * time.Second)}
	return publish.BuildOffer(f.polled, publish.Remote{}, l, changes, f.Get(f.ctx), author)
}

func (f fleetView) Describe(_ context.Context, changes []publish.Change) (title, description string, _ error) {
	return "Publish (" + publish.Mark(changes) + ")", "", nil
}

func (f fleetView) Get(context.Context) blob.Getter { return f.Store.Getter(f.ctx) }

func (f fleetView) Put(_ context.Context, blobs blob.Set) error { return f.Store.Put(f.ctx, blobs) }
