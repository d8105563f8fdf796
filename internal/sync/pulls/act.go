package pulls

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/text"
)

const (
	// A host takes a moment to weigh a new status, so a merge that it refuses
	// within eagerFor is tried again after mergeRetry, and later only at each poll.
	eagerFor   = 30 * time.Second
	mergeRetry = 3 * time.Second
	// mergeGrace is how long a host may take to call a pull request merged after the branch has moved.
	mergeGrace = 10 * time.Second
	maxMessage = 1024
)

const (
	notInTurnMessage = "must not be merged before its turn"
	uncheckedMessage = "must not be merged while the Repository cannot check its release"
)

func (p *Pass) setCheck(ctx context.Context, pr *pull, state v1alpha1.CheckState) error {
	if pr.checkKnown && pr.check == state {
		return nil
	}
	err := p.Host.SetCheck(ctx, pr.Branch, pr.Commit, state)
	pr.check, pr.checkKnown, pr.checked = state, err == nil, p.Now()
	return err
}

// lowerCheck sets a status that is not green. It reports whether a merge came first: that one keeps its green.
func (p *Pass) lowerCheck(ctx context.Context, pr *pull, state v1alpha1.CheckState) (merged bool, err error) {
	wasGreen := pr.check == v1alpha1.CheckSuccess && pr.host.Open
	if err := p.setCheck(ctx, pr, state); err != nil || !wasGreen {
		return false, err
	}
	now, err := p.Host.Get(ctx, pr.Number)
	if err != nil || !now.Merged {
		return false, err
	}
	p.again(atOnce)
	return true, p.setCheck(ctx, pr, v1alpha1.CheckSuccess)
}

// hold is Hold.
func (p *Pass) hold(ctx context.Context) error {
	return p.each(ctx, func(ctx context.Context, pr *pull) error {
		known := pr.checkKnown && pr.check != v1alpha1.CheckSuccess
		if !pr.State.IsOpen() || pr.Number == 0 || known {
			return nil
		}
		if err := p.ask(ctx, pr); err != nil || !pr.host.Open || pr.check != v1alpha1.CheckSuccess {
			return err
		}
		pr.Message = uncheckedMessage
		_, err := p.lowerCheck(ctx, pr, v1alpha1.CheckPending)
		return err
	})
}

// retract keeps pr from being merged, unless it may be.
func (p *Pass) retract(ctx context.Context, pr *pull) error {
	switch {
	case pr.lapse != "":
		return p.withdraw(ctx, pr)
	case pr.mergeable(), pr.State.IsMerged(), pr.host.Number == 0:
		return nil
	case pr.State == v1alpha1.PullRequestOpen:
		pr.Message = notInTurnMessage
		if pr.check == v1alpha1.CheckSuccess && pr.standing.Later == 0 {
			pr.doubted = p.Now()
		}
	}
	// A closed one can be reopened, so it must not stay green either.
	_, err := p.lowerCheck(ctx, pr, v1alpha1.CheckPending)
	return err
}

// withdraw closes pr for good. The status comes first, since it tells a later pass that no person has closed it.
func (p *Pass) withdraw(ctx context.Context, pr *pull) error {
	// No pass asks about one that a person has closed, but they may have reopened it.
	if pr.host.Number == 0 && pr.Number != 0 {
		if err := p.ask(ctx, pr); err != nil {
			return err
		}
	}
	if pr.host.Number != 0 {
		if merged, err := p.lowerCheck(ctx, pr, v1alpha1.CheckFailure); err != nil || merged {
			return err
		}
	}
	if pr.State.IsOpen() {
		p.noteReplaced(pr.Subjects)
	}
	// The lapse holds only Sluice's words and the name of a Hydration.
	if err := p.finish(ctx, pr, "Sluice has withdrawn this pull request: `"+pr.lapse+"`."); err != nil {
		return err
	}
	pr.dropped = true
	return nil
}

// finish closes pr if it is open, and deletes its branch. One with a person's commits is left to them, unless all were merged.
func (p *Pass) finish(ctx context.Context, pr *pull, comment string) error {
	if pr.host.Open {
		if err := p.Host.Close(ctx, pr.Number); err != nil {
			return err
		}
		p.comment(ctx, pr, comment)
	}
	if head := p.head(pr); head != "" && (head == pr.Commit || pr.host.Merged && head == pr.host.Head) {
		return p.Git.Delete(ctx, pr.Branch)
	}
	return nil
}

// comment is not tried again, since nothing depends on it.
func (p *Pass) comment(ctx context.Context, pr *pull, text string) {
	if err := p.Host.Comment(ctx, pr.Number, text); err != nil {
		log.FromContext(ctx).Error(err, "could not comment on a pull request", "url", pr.URL)
	}
}

// tidy deletes the branch of a pull request that has ended. The status must say so first, or a crash would lose how it ended.
func (p *Pass) tidy(ctx context.Context, pr *pull) error {
	if pr.State.IsOpen() || pr.lapse != "" || p.head(pr) == "" && !pr.host.Open {
		return nil
	}
	if left := mergeGrace - p.Now().Sub(pr.Since.Time); pr.State.IsMerged() && pr.host.Open && left > 0 {
		p.again(min(left, mergeRetry))
		return nil
	}
	if pr.stored != pr.State && p.head(pr) != "" {
		p.again(atOnce)
		return nil
	}
	return p.finish(ctx, pr, "Sluice has closed this pull request, since its branch was deleted or renamed, or its change is merged.")
}

// allow turns the status green. A merge waits for the next pass, so that the last check comes right before it.
func (p *Pass) allow(ctx context.Context, pr *pull) error {
	if !pr.mergeable() || pr.Number == 0 {
		return nil
	}
	pr.Message = "awaits review and merge"
	if !p.Repo.Spec.PullRequest.AutoMerge {
		return p.setCheck(ctx, pr, v1alpha1.CheckSuccess)
	}
	pr.Message = "Sluice is about to merge"
	if pr.check != v1alpha1.CheckSuccess {
		p.again(atOnce)
		pr.standing = offer.Standing{}
	}
	return p.setCheck(ctx, pr, v1alpha1.CheckSuccess)
}

// merge merges at most one pull request, since the others were checked against the tip that it replaces.
func (p *Pass) merge(ctx context.Context) (moved bool, _ error) {
	var errs []error
	for _, pr := range p.pulls {
		if !p.Repo.Spec.PullRequest.AutoMerge || !pr.mergeable() || pr.Number == 0 || p.capped() {
			continue
		}
		moved, err := p.tryMerge(ctx, pr)
		if refused, ok := errors.AsType[*offer.RefusedError](err); ok {
			pr.Message = text.Line("the host does not let Sluice merge yet: "+refused.Why, maxMessage)
			if p.Now().Sub(pr.checked) < eagerFor {
				p.again(mergeRetry)
			}
			continue
		}
		if errs = append(errs, err); moved {
			p.again(atOnce)
			return true, problem.Join(errs...)
		}
	}
	return false, problem.Join(errs...)
}

// tryMerge reports whether the branch has moved, or may have.
func (p *Pass) tryMerge(ctx context.Context, pr *pull) (moved bool, err error) {
	// An administrator's token could merge past the host's rules, so its own verdict comes first.
	if pr.host.Blocked != "" {
		return false, &offer.RefusedError{Why: pr.host.Blocked}
	}
	if moved, err := p.Git.Moved(ctx); err != nil || moved {
		return moved, err
	}
	err = p.Host.Merge(ctx, offer.Merge{Number: pr.Number, Head: pr.Commit, Method: p.Repo.Spec.PullRequest.MergeMethod})
	if err == nil {
		p.pushed = p.Now()
		return true, nil
	}
	if _, refused := errors.AsType[*offer.RefusedError](err); refused {
		return false, err
	}
	// The reply may be all that was lost.
	moved, errGit := p.Git.Moved(ctx)
	return moved || errGit != nil, err
}

// capped reports whether it is too early for the next push or merge.
func (p *Pass) capped() bool {
	left := p.Spacing - p.Now().Sub(p.pushed)
	if p.Spacing == 0 || left <= 0 {
		return false
	}
	p.again(left)
	return true
}
