package pulls

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

const (
	// A change that ends a pull request reaches the sites one by one. The next pull request waits until they
	// have been quiet for quietFor, and at most for maxWait, or each would replace the one before.
	quietFor = 5 * time.Second
	maxWait  = 2 * time.Minute
	// lagFor is how long Git may take to show what its host calls merged.
	lagFor = time.Minute
)

// spell is the time since a subject's pull request was withdrawn.
type spell struct{ began, busy time.Time }

func (p *Pass) noteReplaced(subjects []v1alpha1.Subject) {
	for _, subject := range subjects {
		p.replaced[subject] = &spell{p.Now(), p.Now()}
	}
}

// awaitQuiet ends the spells that are over.
func (p *Pass) awaitQuiet(ctx context.Context) {
	for subject, s := range p.replaced {
		if p.Fleet.Drafting(ctx, subject) {
			s.busy = p.Now()
		}
		if left := min(quietFor-p.Now().Sub(s.busy), maxWait-p.Now().Sub(s.began)); left > 0 {
			p.again(min(left, behindRetry))
		} else {
			delete(p.replaced, subject)
		}
	}
}

// open gives the fresh changes their pull requests. It opens one in each pass, so that each rests on a recent check.
func (p *Pass) open(ctx context.Context, l *ledger.Ledger, fresh []publish.Change) error {
	p.awaitQuiet(ctx)
	groups := slices.DeleteFunc(offer.Groups(fresh), p.mustWait)
	switch {
	case len(groups) == 0, p.capped():
		return nil
	case p.Git.Tip().Commit == "":
		return problem.Retry(v1alpha1.PullRequestFailedReason,
			"the branch %s does not exist, and a pull request needs one to merge into: push a first commit to it", p.Repo.Spec.Git.Branch)
	case p.countOpen() >= MaxOpen:
		p.outcome.Held = append(p.outcome.Held, fmt.Sprintf("released drafts wait, since %d pull requests are open", MaxOpen))
		return nil
	}
	var errs []error
	for _, g := range groups {
		pushed, err := p.openGroup(ctx, l, g)
		if errs = append(errs, err); pushed {
			p.again(atOnce)
			break
		}
	}
	return problem.Join(errs...)
}

func (p *Pass) mustWait(g offer.Group) bool {
	if slices.ContainsFunc(g.Subjects, func(s v1alpha1.Subject) bool { return p.replaced[s] != nil }) {
		return true
	}
	mark := publish.Mark(slices.Concat(g.Parts...))
	return slices.ContainsFunc(p.pulls, func(pr *pull) bool {
		switch {
		case pr.dropped:
			return false
		case pr.lapse != "": // It could not be withdrawn, and must not have a twin.
			return slices.ContainsFunc(g.Subjects, func(s v1alpha1.Subject) bool { return slices.Contains(pr.Subjects, s) })
		case pr.State.IsMerged():
			return pr.Mark == mark && p.Now().Sub(pr.Since.Time) < lagFor
		}
		return pr.Mark == mark
	})
}

// openGroup pushes a branch with all of g or, after a refusal, a part of it.
func (p *Pass) openGroup(ctx context.Context, l *ledger.Ledger, g offer.Group) (pushed bool, _ error) {
	batch, err := p.Fleet.Build(ctx, l, slices.Concat(publish.Part(g.Parts, p.refusals[g.Key()])...))
	if batch.Incomplete {
		p.again(behindRetry)
	}
	// A wave is one pull request, so it waits for a blob that the store is rebuilding.
	if err != nil || batch.Commit == nil || batch.Incomplete {
		return false, err
	}
	branch := offer.Branch(p.Repo, g.Subjects[0], batch.Commit.Commit)
	var proposal offer.Proposal
	var errDescribe error
	var describing sync.WaitGroup
	describing.Go(func() { proposal, errDescribe = p.propose(ctx, branch, batch.Changes) })
	refused, err := p.Git.Create(ctx, branch, batch.Commit)
	describing.Wait()
	p.pushed = p.Now()
	if refused {
		p.refusals[g.Key()]++
	}
	if err != nil {
		return false, err
	}
	delete(p.refusals, g.Key())

	pr := p.addBranch(branch, batch.Commit.Commit)
	if err = errDescribe; err == nil {
		err = p.submit(ctx, pr, proposal)
	}
	pr.learn(offer.Read(p.Git.Tip(), batch.Commit.Snapshot, ledger.Directory(p.Repo.Spec.Git)))
	return true, err
}

// finishOpening opens the pull request of a branch that a crash or an error has left without one.
func (p *Pass) finishOpening(ctx context.Context, pr *pull) error {
	if pr.Number != 0 || !pr.mergeable() {
		return nil
	}
	proposal, err := p.propose(ctx, pr.Branch, pr.standing.Released)
	if err != nil {
		return err
	}
	p.again(atOnce)
	return p.submit(ctx, pr, proposal)
}

func (p *Pass) propose(ctx context.Context, branch string, changes []publish.Change) (offer.Proposal, error) {
	title, description, err := p.Fleet.Describe(ctx, changes)
	return offer.Proposal{Branch: branch, Base: p.Repo.Spec.Git.Branch, Title: title, Description: description}, err
}

// submit leaves the status to the next pass, which checks the release again.
func (p *Pass) submit(ctx context.Context, pr *pull, proposal offer.Proposal) error {
	opened, err := p.Host.Open(ctx, proposal)
	if err == nil {
		pr.host, pr.Number, pr.URL, pr.checkKnown = opened, opened.Number, opened.URL, true
		pr.Message = "has just been opened"
	}
	return err
}
