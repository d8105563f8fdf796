// Package pulls keeps a Repository's pull requests in step with what is released.
//
// Each pass first finds what has become of them, then reads the ledger, and then acts. A pass can end after
// any step: the branches, the commit statuses and the Repository's status tell the next one all that it needs.
package pulls

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/offer"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Limits on the pull requests of one Repository. Each open one costs a call to the host at every poll.
const (
	MaxOpen     = 32
	maxDeclined = 64
	maxMerged   = 64
	maxSubjects = 16
)

// Git is the Repository's remote, as of its last poll.
type Git interface {
	Tip() gittree.Snapshot
	Branches() map[string]string
	Poll(ctx context.Context) error
	// Moved asks the remote whether the branch has left Tip.
	Moved(ctx context.Context) (bool, error)
	// Scan returns the ledger of Tip. merged is as in ledger.Known.
	Scan(ctx context.Context, merged []string) (*ledger.Ledger, error)
	// Read returns a commit with its parent.
	Read(ctx context.Context, commit string) (base, head gittree.Snapshot, err error)
	// Create and Delete succeed only if Branches then shows that.
	Create(ctx context.Context, branch string, c *gittree.Commit) (refused bool, err error)
	Delete(ctx context.Context, branch string) error
}

// Fleet is what Sluice's own objects say.
type Fleet interface {
	// Released makes the last check before a push, and returns what passes. behind is set if more is about to.
	Released(ctx context.Context, l *ledger.Ledger) (changes []publish.Change, behind bool, err error)
	// Sites counts the votes on some Hydrations as of a time.
	Sites(ctx context.Context, names []string, at time.Time) (map[string]offer.Site, error)
	// Request returns a digest of the reconcile requests of the Repository and some subjects.
	Request(ctx context.Context, subjects []v1alpha1.Subject) string
	// Drafting reports whether a subject's drafts are still changing.
	Drafting(ctx context.Context, subject v1alpha1.Subject) bool
	// Build and Describe take changes of the last Released.
	Build(ctx context.Context, l *ledger.Ledger, changes []publish.Change) (publish.Batch, error)
	Describe(ctx context.Context, changes []publish.Change) (title, description string, err error)
	Get(ctx context.Context) blob.Getter
	Put(ctx context.Context, blobs blob.Set) error
}

// Memory spares a Repository's passes some calls, and holds their timers. The zero value is ready.
type Memory struct {
	branches map[string]*remembered
	// replaced holds the subjects whose pull request has just been withdrawn.
	replaced map[v1alpha1.Subject]*spell
	// refusals counts, by a group's key, the commits in a row that the server has turned down.
	refusals map[string]int
	// pushed is when Sluice last pushed a branch, or merged one.
	pushed time.Time
}

// remembered is what is known of one branch.
type remembered struct {
	// offer is nil if the commit has not been read. tried is set once that has failed for good.
	offer *offer.Offer
	tried bool
	// check is Sluice's status as the host has it, if checkKnown is set. checked is when Sluice last set it.
	check      v1alpha1.CheckState
	checkKnown bool
	checked    time.Time
	// doubted is when the status lost its green only because Sluice could not tell, as after a lost store.
	doubted time.Time
	// tornSince is zero unless only a part of the offer is released.
	tornSince time.Time
}

// Pass is one reconcile of a Repository. It keeps Repo's status.pullRequests.
type Pass struct {
	*Memory
	Repo  *v1alpha1.Repository
	Host  offer.Host
	Git   Git
	Fleet Fleet
	Now   func() time.Time
	// Spacing is the least time between two pushes or merges.
	Spacing time.Duration

	pulls   []*pull
	outcome Outcome
}

// Outcome is what a pass leaves for later.
type Outcome struct {
	// Again is when the next pass can get further, or 0.
	Again time.Duration
	// Held says why released drafts are in no pull request.
	Held []string
}

// pull is one pull request during a pass.
type pull struct {
	v1alpha1.PullRequestStatus
	*remembered
	// host is the zero value if there is none at the host, or if that was not asked.
	host offer.PullRequest
	// stored is the state that the Repository's status had.
	stored v1alpha1.PullRequestState
	// lapse says why it must be withdrawn, if it must. dropped is set once that is done.
	lapse   string
	dropped bool
	// standing is zero until it has been judged.
	standing offer.Standing
}

// atOnce is soon enough for a pass that only needs the status written, or the release checked again.
const atOnce = 10 * time.Millisecond

func (p *Pass) again(after time.Duration) {
	if after = max(after, atOnce); p.outcome.Again == 0 || after < p.outcome.Again {
		p.outcome.Again = after
	}
}

// Sync makes the pass. Unless it fails to read the ledger, that describes Git's tip afterwards.
func (p *Pass) Sync(ctx context.Context) (Outcome, error) {
	p.load(offer.Branches(p.Repo, p.Git.Branches()))
	defer p.save()
	errHost := p.observe(ctx)
	if errHost != nil && slices.ContainsFunc(p.pulls, p.mayHaveLanded) {
		return p.outcome, errHost // The sites would take that merge for one out of turn.
	}
	p.save() // The ledger says which merges were in turn.
	l, err := p.Git.Scan(ctx, p.justMerged())
	if err != nil || errHost != nil {
		return p.outcome, problem.Join(errHost, err, p.hold(ctx))
	}
	fresh, err := p.judge(ctx, l)
	if err != nil {
		return p.outcome, problem.Join(err, p.hold(ctx))
	}
	// What must not be merged comes first, and no failure holds up another pull request.
	errs := []error{p.each(ctx, p.retract), p.each(ctx, p.allow)}
	merged, err := p.merge(ctx)
	if errs = append(errs, err); !merged {
		errs = append(errs, p.each(ctx, p.finishOpening), p.open(ctx, l, fresh), p.each(ctx, p.tidy))
	}
	return p.outcome, problem.Join(errs...)
}

// Hold takes the green status from each open pull request, for a pass that cannot check their releases.
// It needs only Memory, Repo, Host and Now.
func (p *Pass) Hold(ctx context.Context) error {
	p.load(nil)
	defer p.save()
	return p.hold(ctx)
}

func (p *Pass) each(ctx context.Context, do func(context.Context, *pull) error) error {
	var errs []error
	for _, pr := range p.pulls {
		if !pr.dropped {
			errs = append(errs, do(ctx, pr))
		}
	}
	return problem.Join(errs...)
}

// load starts from the status, and adds the branches that a crash has kept out of it.
func (p *Pass) load(branches []string) {
	if p.branches == nil {
		p.branches, p.replaced, p.refusals = map[string]*remembered{}, map[v1alpha1.Subject]*spell{}, map[string]int{}
	}
	for _, status := range p.Repo.Status.PullRequests {
		p.add(status).stored = status.State
	}
	for _, branch := range branches {
		if !slices.ContainsFunc(p.pulls, func(pr *pull) bool { return pr.Branch == branch }) && p.countOpen() < 2*MaxOpen {
			p.addBranch(branch, p.Git.Branches()[branch])
		}
	}
}

func (p *Pass) add(status v1alpha1.PullRequestStatus) *pull {
	if p.branches[status.Branch] == nil {
		p.branches[status.Branch] = &remembered{}
	}
	pr := &pull{PullRequestStatus: status, remembered: p.branches[status.Branch]}
	p.pulls = append(p.pulls, pr)
	return pr
}

func (p *Pass) addBranch(branch, commit string) *pull {
	status := v1alpha1.PullRequestStatus{Branch: branch, Commit: commit, Since: p.timestamp()}
	status.State = v1alpha1.PullRequestOpen
	return p.add(status)
}

func (p *Pass) timestamp() metav1.Time { return metav1.NewTime(p.Now().Truncate(time.Second)) }

func (p *Pass) countOpen() (n int) {
	for _, pr := range p.pulls {
		if pr.State.IsOpen() && !pr.dropped {
			n++
		}
	}
	return n
}

// save writes the pull requests into the status, and forgets the oldest of those that have ended.
func (p *Pass) save() {
	var statuses []v1alpha1.PullRequestStatus
	declined, merged := 0, 0
	newestFirst := func(a, b *pull) int { return b.Since.Compare(a.Since.Time) }
	for _, pr := range slices.SortedStableFunc(slices.Values(p.pulls), newestFirst) {
		switch {
		case pr.dropped:
		case pr.State.IsMerged():
			merged++
			pr.dropped = merged > maxMerged
		case pr.State == v1alpha1.PullRequestDeclined:
			declined++
			pr.dropped = declined > maxDeclined
		}
	}
	for _, pr := range p.pulls {
		if pr.dropped {
			delete(p.branches, pr.Branch)
			continue
		}
		if pr.checkKnown {
			pr.Check = pr.check
		}
		statuses = append(statuses, pr.PullRequestStatus)
	}
	p.Repo.Status.PullRequests = statuses
}
