package pulls

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// done reports whether pr has ended, has lost its branch, and has no green status that a merge could use.
func (p *Pass) done(pr *pull) bool {
	return !pr.State.IsOpen() && p.head(pr) == "" && (pr.State.IsMerged() || pr.Check != v1alpha1.CheckSuccess)
}

// observe finds what has become of each pull request. One that is done costs no call.
func (p *Pass) observe(ctx context.Context) error {
	active := slices.DeleteFunc(slices.Clone(p.pulls), p.done)
	var errs []error
	var answered []*pull
	for _, pr := range active {
		if err := p.ask(ctx, pr); err == nil {
			answered = append(answered, pr)
		} else if len(errs) == 0 { // The others would say the same of their own addresses.
			errs = append(errs, err)
		}
	}
	// The host's word is newer than the poll, and the drafts must not look unpublished in between.
	if slices.ContainsFunc(answered, func(pr *pull) bool { return pr.host.Merged && !pr.State.IsMerged() }) {
		if err := p.Git.Poll(ctx); err != nil {
			return problem.Join(append(errs, err)...)
		}
	}
	for _, pr := range active {
		err := p.read(ctx, pr)
		switch errs = append(errs, err); {
		case err != nil, pr.State.IsMerged():
		case pr.offer != nil && pr.offer.Landed(p.Git.Tip()), pr.host.Merged && pr.host.Base == p.Repo.Spec.Git.Branch:
			errs = append(errs, p.noteMerge(ctx, pr))
		case slices.Contains(answered, pr):
			p.noteState(ctx, pr)
		}
	}
	return problem.Join(errs...)
}

// head returns the commit of pr's branch, or "" if that is gone.
func (p *Pass) head(pr *pull) string { return p.Git.Branches()[pr.Branch] }

// ask reads the pull request and, once, Sluice's status of its commit.
func (p *Pass) ask(ctx context.Context, pr *pull) error {
	found, err := p.find(ctx, pr)
	// A number means nothing in another repository, which the Repository may now name. A branch can be renamed.
	if errors.Is(err, offer.ErrNoPullRequest) || err == nil && found.Branch != pr.Branch && found.Head != pr.Commit {
		pr.Number, pr.URL = 0, ""
		return nil
	} else if err != nil {
		return err
	}
	pr.host, pr.Number, pr.URL = found, found.Number, found.URL
	if !pr.checkKnown {
		pr.check, err = p.Host.Check(ctx, pr.Commit)
		pr.checkKnown = err == nil
	}
	return err
}

func (p *Pass) find(ctx context.Context, pr *pull) (offer.PullRequest, error) {
	if pr.Number != 0 {
		found, err := p.Host.Get(ctx, pr.Number)
		if !errors.Is(err, offer.ErrNoPullRequest) {
			return found, err
		}
	}
	return p.Host.Find(ctx, pr.Branch, p.Repo.Spec.Git.Branch)
}

// read learns from Git what pr changes. A host need not keep a commit that no branch has.
func (p *Pass) read(ctx context.Context, pr *pull) error {
	if pr.offer != nil || pr.tried || pr.State.IsMerged() {
		return nil
	}
	base, head, err := p.Git.Read(ctx, pr.Commit)
	if err != nil && p.head(pr) == pr.Commit {
		return err
	}
	pr.tried = err != nil
	if !pr.tried {
		pr.learn(offer.Read(base, head, ledger.Directory(p.Repo.Spec.Git)))
	}
	return nil
}

// learn takes the offer that pr's commit is.
func (pr *pull) learn(o *offer.Offer) {
	pr.offer = o
	pr.describeOffer()
}

func (pr *pull) describeOffer() {
	if pr.offer != nil && pr.Mark == "" {
		subjects := pr.offer.Subjects()
		pr.Mark, pr.Subjects = pr.offer.Mark, subjects[:min(maxSubjects, len(subjects))]
	}
}

// mayHaveLanded reports whether pr's merge would go unnoticed without the host's word.
func (p *Pass) mayHaveLanded(pr *pull) bool {
	return pr.State.IsOpen() && !pr.dropped && (pr.offer == nil || pr.host.Merged)
}

// noteMerge records a merge. It was in turn if Sluice's commit was merged as it is, with a green
// status that was still true.
func (p *Pass) noteMerge(ctx context.Context, pr *pull) error {
	green := pr.check == v1alpha1.CheckSuccess || !pr.checkKnown && pr.Check == v1alpha1.CheckSuccess
	at := cmp.Or(pr.host.MergedAt, p.Now())
	// A host reads the status when a merge begins, which takes it some seconds.
	green = green || pr.check == v1alpha1.CheckPending && at.Sub(pr.doubted) < mergeGrace
	inTurn := green && cmp.Or(pr.host.Head, p.head(pr), pr.Commit) == pr.Commit
	if inTurn && pr.offer != nil {
		sites, err := p.Fleet.Sites(ctx, pr.offer.Sites, at)
		if err != nil {
			pr.host.Merged = true // So that no ledger shows it yet.
			return err
		}
		inTurn = pr.offer.Allowed(sites, at)
	}
	if inTurn {
		p.enter(ctx, pr, v1alpha1.PullRequestMerged, "")
	} else {
		p.enter(ctx, pr, v1alpha1.PullRequestOutOfTurn, "was merged out of turn")
	}
	pr.offer, pr.Sites = nil, ""
	return nil
}

const (
	declinedMessage = "a person has closed: a new one is opened once the change differs, or after `sluice reconcile`"
	declinedComment = "Sluice takes this as a no, and deletes the branch, so do not reopen it. " +
		"For a new pull request, run `sluice reconcile` on the set or the Repository."
	alteredMessage = "someone else has changed, so Sluice does not merge it: `sluice reconcile` replaces it"
	alteredComment = "This pull request has another commit or target than Sluice wants, so it is not just what was approved. " +
		"Sluice will not merge it, or turn it green. To have it replaced, run `sluice reconcile` on the set or the Repository."
)

// noteState takes the host's word on a pull request that is not merged.
func (p *Pass) noteState(ctx context.Context, pr *pull) {
	pr.describeOffer()
	head := p.head(pr)
	switch {
	case pr.Number == 0:
		pr.dropped = head != pr.Commit // Otherwise it has yet to be opened.
	case pr.check == v1alpha1.CheckFailure && (!pr.host.Open || head == ""):
		pr.lapse = "an earlier pass has withdrawn it"
	case !pr.host.Open || head == "":
		if pr.State.IsOpen() && !pr.host.Open {
			p.comment(ctx, pr, declinedComment)
		}
		p.enter(ctx, pr, v1alpha1.PullRequestDeclined, declinedMessage)
	case head == pr.Commit && pr.host.Base == p.Repo.Spec.Git.Branch:
		p.enter(ctx, pr, v1alpha1.PullRequestOpen, "")
	case pr.State != v1alpha1.PullRequestAltered:
		p.enter(ctx, pr, v1alpha1.PullRequestAltered, alteredMessage)
		p.comment(ctx, pr, alteredComment)
	}
}

func (p *Pass) enter(ctx context.Context, pr *pull, state v1alpha1.PullRequestState, message string) {
	pr.describeOffer()
	if pr.State == state {
		return
	}
	pr.State, pr.Message, pr.Since, pr.Request = state, message, p.timestamp(), ""
	if state == v1alpha1.PullRequestDeclined || state == v1alpha1.PullRequestAltered {
		pr.Request = p.Fleet.Request(ctx, pr.Subjects)
	}
}

// justMerged returns the marks of the merges that no stored status knows of.
func (p *Pass) justMerged() (marks []string) {
	for _, pr := range p.pulls {
		if pr.State.IsMerged() && !pr.stored.IsMerged() {
			marks = append(marks, pr.Mark)
		}
	}
	return marks
}
