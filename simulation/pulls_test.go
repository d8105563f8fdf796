package simulation

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

func TestPromisesHoldWithPullRequests(t *testing.T) {
	playAll(t, *histories/4, playWithPullRequests, "canaries", "changes after proof", "changes that take a quorum", "quiet restarts",
		"merges by Sluice", "merges in turn", "merges out of turn", "declined pull requests", "altered pull requests", "kept reviews")
}

func playWithPullRequests(seed uint64) (*world, violation) {
	w := newWorld(seed)
	w.host = &host{branches: map[string]string{}, commits: map[string]gittree.Snapshot{}, checks: map[string]v1alpha1.CheckState{}}
	w.events = slices.Concat(events, []event{
		{15, (*world).approveAll}, {15, (*world).mergeInTurn}, {5, (*world).mergeOutOfTurn}, {5, (*world).decline}, {3, (*world).alter},
		{2, (*world).askAgain}, {5, (*world).moveBranch}, {5, (*world).toggleFlaky}, {2, (*world).toggleAutoMerge}, {2, (*world).crash},
	})
	return w, w.play()
}

func (w *world) toggleAutoMerge() {
	w.editRepository(func(spec *v1alpha1.RepositorySpec) {
		spec.PullRequest = &v1alpha1.PullRequestPolicy{AutoMerge: w.oneIn(3)}
		w.say("Sluice merges: %t", spec.PullRequest.AutoMerge)
	})
}

func (w *world) toggleFlaky() {
	w.host.flaky = !w.host.flaky
	w.say("the host is flaky: %t", w.host.flaky)
}

func (w *world) askAgain() {
	w.say("someone asks for a reconcile")
	repo := w.repo.DeepCopy()
	repo.Annotations = map[string]string{v1alpha1.ReconcileRequestAnnotation: w.fresh("")}
	w.repo = &repository{repo, w.repo.ledger}
}

// openPull lets the manager catch up, and returns an open pull request that accept takes, or nil.
func (w *world) openPull(accept func(*pullRequest) bool) *pullRequest {
	w.now = w.now.Add(10 * time.Second)
	w.epoch++
	w.manager.settle()
	open := slices.DeleteFunc(slices.Clone(w.host.pulls), func(pr *pullRequest) bool { return !pr.Open || !accept(pr) })
	if len(open) == 0 || w.unreachable {
		return nil
	}
	return pick(w, open...)
}

func (w *world) isGreen(pr *pullRequest) bool { return w.host.checks[pr.Head] == v1alpha1.CheckSuccess }

func anyPull(*pullRequest) bool { return true }

// conflicts reports whether the branch has changed one of pr's folders since it was opened.
func (w *world) conflicts(pr *pullRequest) bool {
	base := w.parentOf(pr.commit)
	return slices.ContainsFunc(pr.sites, func(site string) bool {
		return base.Root.Dir(folderOf(site)).Hash() != w.tip().Root.Dir(folderOf(site)).Hash()
	})
}

// merge squashes pr, under its title or in a person's own words, and returns the tip before.
func (w *world) merge(pr *pullRequest) gittree.Snapshot {
	before, edit := w.tip(), w.tip().Edit()
	for _, site := range pr.sites {
		must(0, edit.Remove(folderOf(site)))
		for _, e := range pr.commit.Root.Dir(folderOf(site)).Entries() {
			must(0, edit.Write(folderOf(site)+"/"+e.Name, e.Node.Data()))
		}
	}
	message := pick(w, pr.commit.Message, pr.title+"\n")
	w.say("  pull request %d is merged", pr.Number)
	w.commits = append(w.commits, must(edit.Commit(message, gittree.Author{When: w.now})).Snapshot)
	pr.Open, pr.Merged, pr.MergedAt = false, true, w.now
	w.host.changes++
	if w.oneIn(2) {
		w.deleteBranch(pr.Branch)
	}
	return before
}

// mergeInTurn holds a green status to all that a push promises.
func (w *world) mergeInTurn() {
	if pr := w.openPull(w.isGreen); pr != nil {
		w.say("someone merges pull request %d, which is green", pr.Number)
		w.model.counts["merges in turn"]++
		if w.conflicts(pr) {
			w.fail("pull request %d is green, but the branch has changed its folders", pr.Number)
		}
		before := w.merge(pr)
		w.model.pushed(before, w.tip(), w.hydrations.byName)
		w.wantRecorded(pr, false)
	}
}

func (w *world) mergeOutOfTurn() {
	if w.repo.Spec.Freezes == nil && w.openPull(w.isGreen) != nil {
		w.say("a freeze begins")
		w.editRepository(func(spec *v1alpha1.RepositorySpec) { w.toggleFreeze(&spec.Freezes) })
	}
	pr := w.openPull(func(pr *pullRequest) bool { return !w.isGreen(pr) && !w.conflicts(pr) })
	if pr == nil {
		return
	}
	w.say("someone merges pull request %d out of turn", pr.Number)
	w.model.counts["merges out of turn"]++
	before := w.merge(pr)
	w.model.forced(before, w.tip(), pr.sites)
	w.wantRecorded(pr, true)
}

// wantRecorded checks what the sites of a merged pull request say of it, now or after a restart.
func (w *world) wantRecorded(pr *pullRequest, outOfTurn bool) {
	pick(w, func() {}, func() {}, w.crash, w.loseStore)()
	w.manager.settle()
	for _, site := range pr.sites {
		h, stamp := w.hydrations.byName[site], file(pr.commit, site, "sluice.lock")
		if _, undone := w.repo.ledger.Undone[folderOf(site)]; undone {
			w.fail("%s: the merge is taken for a person's edit", site)
		}
		if stamp == "" || file(w.tip(), site, "sluice.lock") != stamp || h == nil || h.Phase() != v1alpha1.PhasePublished {
			continue
		}
		if got := h.Status.History[0].OutOfTurn; got != outOfTurn {
			w.fail("%s: its history says out of turn: %t", site, got)
		}
	}
}

func (w *world) decline() {
	if pr := w.openPull(anyPull); pr != nil {
		w.say("someone closes pull request %d", pr.Number)
		w.model.counts["declined pull requests"]++
		pr.Open, pr.declined = false, new(w.request())
		w.host.changes++
		if w.oneIn(2) {
			w.deleteBranch(pr.Branch)
		}
		w.manager.settle()
	}
}

func (w *world) alter() {
	if pr := w.openPull(anyPull); pr != nil {
		w.say("someone pushes to pull request %d", pr.Number)
		w.model.counts["altered pull requests"]++
		pr.Head = must(pr.commit.Edit().Commit(w.fresh("Mine"), gittree.Author{When: w.now})).Commit
		w.host.branches[pr.Branch] = pr.Head
		w.host.changes++
	}
}

// moveBranch checks that neither a commit elsewhere nor a lost store costs a review.
func (w *world) moveBranch() {
	pr := w.openPull(w.isGreen)
	if pr == nil {
		return
	}
	w.say("someone changes the README")
	w.commit("Explain", func(e *gittree.Edit) error { return e.Write("README.md", []byte(w.fresh("Sites "))) })
	pick(w, func() {}, w.crash, w.loseStore)()
	w.manager.settle()
	w.model.counts["kept reviews"]++
	if !pr.Merged && !pr.Open {
		w.fail("pull request %d was closed, though its release stands", pr.Number)
	}
}

// opened judges a new pull request.
func (m *model) opened(pr *pullRequest) {
	m.say("  pull request %d is opened for %v", len(m.host.pulls)+1, pr.sites)
	shares := func(other *pullRequest) bool {
		return slices.ContainsFunc(other.sites, func(site string) bool { return slices.Contains(pr.sites, site) })
	}
	same := func(other *pullRequest) bool {
		return slices.Equal(other.sites, pr.sites) && !slices.ContainsFunc(pr.sites, func(site string) bool {
			return file(other.commit, site, "app.yaml") != file(pr.commit, site, "app.yaml") ||
				file(m.parentOf(other.commit), site, "sluice.lock") != file(m.parentOf(pr.commit), site, "sluice.lock")
		})
	}
	for _, other := range m.host.pulls {
		switch {
		case !shares(other):
		case other.Open:
			m.fail("a second pull request is opened beside %d", other.Number)
		case other.declined != nil && *other.declined == m.request() && same(other):
			m.fail("pull request %d is opened again, though a person has closed it", other.Number)
		default:
			other.declined = nil
		}
	}
}

// forced notes a merge for which Sluice has promised nothing.
func (m *model) forced(before, after gittree.Snapshot, sites []string) {
	for _, site := range sites {
		c, t := change{file(before, site, "app.yaml"), file(after, site, "app.yaml")}, termsOf(m.api, site)
		if h := m.hydrations.byName[site]; h != nil && h.Status.Draft != nil {
			m.drafts[h.Status.Draft.Digest] = true
		}
		m.release(site, "")
		m.record(site, c, t)
	}
}

// mergeAll does what the pull requests wait for.
func (w *world) mergeAll() {
	w.host.flaky = false
	w.askAgain()
	for range 2 {
		w.mergeInTurn()
	}
}

// wantNoBranches checks that nothing is left at the host once all is published.
func (w *world) wantNoBranches() {
	w.openPull(anyPull)
	for _, pr := range w.host.pulls {
		if pr.Open || w.host.branches[pr.Branch] == pr.commit.Commit {
			w.fail("pull request %d is left: open %t", pr.Number, pr.Open)
		}
	}
}
