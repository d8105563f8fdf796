package mirror

import (
	"context"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/remote/git"
)

// To catch another writer's commit as it arrives takes this many polls, one after each gap.
const (
	watchPolls = 10
	watchGap   = 125 * time.Millisecond
)

// Rebase polls, and returns c on top of the new tip. c was built on the tip of the last Scan, and rests on some
// paths besides the ledger's. It returns nil unless others have changed only files that are their own.
//
// With wait it first waits for another's commit, since the pause before the next one is longest right after that.
func (m *Mirror) Rebase(ctx context.Context, c *gittree.Commit, paths []string, wait bool) *gittree.Commit {
	polls := 1
	if wait {
		polls = watchPolls
	}
	// The poll that follows every push reports a failure.
	if m.take(m.watch(ctx, polls)) != nil || !m.whole || !m.last.ledger.Untouched(m.Tip.Commit, m.history(), paths) {
		return nil
	}
	next, err := c.Onto(m.Tip)
	if err != nil {
		return nil
	}
	return next
}

// watch returns the first of some polls to find another tip than the one before it, or else the last.
// The polls overlap, since one can take longer than the branch stands still.
func (m *Mirror) watch(ctx context.Context, polls int) (git.News, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		git.News
		err error
	}
	reader, branch, held := m.reader, m.Spec.Branch, m.Held()
	results := make([]chan result, polls)
	for i := range results {
		results[i] = make(chan result, 1)
		timer := time.AfterFunc(time.Duration(i)*watchGap, func() {
			news, err := reader.Poll(ctx, branch, held)
			results[i] <- result{news, err}
		})
		defer timer.Stop()
	}
	last := <-results[0]
	for _, next := range results[1:] {
		before := last
		if last = <-next; last.err != nil || before.err == nil && last.Tip.Commit != before.Tip.Commit {
			break
		}
	}
	return last.News, last.err
}
