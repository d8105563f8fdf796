package mirror

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/git"
)

// A commit that is wanted by its hash can take the whole history to find. That runs beside the
// passes, so that a mistyped hash holds only those who want it.
const (
	// patience is how long the pass that starts a search waits for it.
	patience = 2 * time.Second
	// overdue is when a search that goes on counts as a failure, so that its sites hold no plan.
	overdue = 30 * time.Second
	// searchAgain is the least time between two searches for one commit.
	// It doubles with each failure, since every try can download the whole history.
	searchAgain  = 5 * time.Second
	maxDoublings = 6
	// forgetSearch is how long a search is remembered that nobody asks about.
	forgetSearch = time.Hour
)

// errSearching says that there is no answer yet.
var errSearching = errors.New("the search for the commit goes on")

// search is what is known of one commit that is wanted by its hash.
type search struct {
	started, asked time.Time
	// running gives the outcome of the search in progress. It is nil if there is none.
	running chan outcome
	// last has no error before the first search has ended.
	last outcome
	// failures counts those in a row.
	failures int
}

type outcome struct {
	commit gittree.Snapshot
	err    error
	// lacking holds the tips that are known not to reach the commit.
	lacking map[string]bool
}

// find returns a commit by its hash. Its error is gittree.ErrNoCommit, errSearching, or a failure in words.
// The commit is kept until its search is deleted.
func (m *Mirror) find(ctx context.Context, hash string) (gittree.Snapshot, error) {
	for _, known := range m.history() {
		if known.Commit == hash && !known.Bare {
			return known.Snapshot, nil
		}
	}
	s := m.searches[hash]
	if s == nil {
		s = &search{}
		m.searches[hash] = s
	}
	s.asked = time.Now()
	wait := time.Duration(0)
	if tips := m.tips(); s.running == nil && s.due(tips) {
		s.start(ctx, m.reader, hash, m.Held(), tips)
		wait = m.patience
	}
	s.await(wait)
	switch {
	case s.last.commit.Commit != "":
		return s.last.commit, nil
	case errors.Is(s.last.err, gittree.ErrNoCommit):
		return gittree.Snapshot{}, s.last.err
	case s.last.err != nil:
		return gittree.Snapshot{}, m.Failed(v1alpha1.FetchFailedReason, "fetch commit "+hash+" from", s.last.err)
	case time.Since(s.started) > overdue:
		return gittree.Snapshot{}, m.Failed(v1alpha1.FetchFailedReason, "fetch commit "+hash+" from", errors.New("it is taking long"))
	}
	return gittree.Snapshot{}, errSearching
}

// tips returns the hashes of all branches and tags.
func (m *Mirror) tips() map[string]bool {
	tips := map[string]bool{}
	for _, hashes := range []map[string]string{m.Refs.Branches, m.Refs.Tags} {
		for _, hash := range hashes {
			tips[hash] = true
		}
	}
	return tips
}

// unsearched returns those of tips that may reach the commit.
func (s *search) unsearched(tips map[string]bool) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(tips)), func(tip string) bool { return s.last.lacking[tip] })
}

func (s *search) due(tips map[string]bool) bool {
	settled := errors.Is(s.last.err, gittree.ErrNoCommit) && len(s.unsearched(tips)) == 0
	return !settled && s.last.commit.Commit == "" && time.Since(s.started) > searchAgain<<min(s.failures, maxDoublings)
}

func (s *search) start(ctx context.Context, reader git.Reader, hash string, held git.Held, tips map[string]bool) {
	running, lacking, unsearched := make(chan outcome, 1), maps.Clone(s.last.lacking), s.unsearched(tips)
	s.started, s.running = time.Now(), running
	go func() {
		// Servers need not hand out a commit by its hash, and their refusals all differ.
		commit, err := reader.Fetch(ctx, hash, held)
		if err != nil {
			commit, err = reader.Search(ctx, hash, held.Scope, unsearched, slices.Collect(maps.Keys(lacking)))
		}
		if errors.Is(err, gittree.ErrNoCommit) {
			lacking = tips
		}
		running <- outcome{commit, err, lacking}
	}()
}

func (s *search) await(wait time.Duration) {
	if len(s.running) > 0 {
		wait = time.Hour // The outcome is there.
	}
	select {
	case s.last = <-s.running:
		s.running = nil
		if s.failures++; s.last.err == nil || errors.Is(s.last.err, gittree.ErrNoCommit) {
			s.failures = 0
		}
	case <-time.After(wait):
	}
}

// carrySearches spares a search of the commits that a poll has brought. from is the tip before it.
func (m *Mirror) carrySearches(from string, news git.News) {
	for hash, s := range m.searches {
		brought := slices.ContainsFunc(news.Commits, func(c gittree.Revision) bool { return c.Commit == hash })
		switch {
		case time.Since(s.asked) > forgetSearch:
			delete(m.searches, hash)
		case news.Whole && !brought && s.last.lacking[from]:
			s.last.lacking[news.Tip.Commit] = true
		}
	}
}

// Searching reports whether a Repository has an answer coming that only a later pass can take.
func (r *Remotes) Searching(key client.ObjectKey) bool {
	stored, _ := r.mirrors.Load(key)
	m, _ := stored.(*Mirror)
	if m == nil {
		return false
	}
	tips := m.tips()
	return slices.ContainsFunc(slices.Collect(maps.Values(m.searches)), func(s *search) bool {
		wanted := !s.asked.Before(m.polled)
		return wanted && (s.running != nil || errors.Is(s.last.err, gittree.ErrNoCommit) && len(s.unsearched(tips)) > 0 && !s.due(tips))
	})
}
