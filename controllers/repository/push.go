package repository

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/kube/metrics"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
	"github.com/sluice-gitops/sluice/internal/text"
)

var errDropped = errors.New("the server reported no error, but the branch did not move")

// pushes is what the next push depends on, of those before it.
type pushes struct {
	clock clock.PassiveClock
	// url is where they went.
	url string
	// ended is when the last one did, and failure is why it did not land.
	ended   time.Time
	failure error
	// deferred is set while a released draft is known to wait for the cap.
	deferred bool
	// refusals counts the commits in a row that the server has turned down.
	refusals int
	// lost counts the races in a row that other writers have won. Every other try then waits for its moment.
	lost int
	// most, unless it is 0, bounds the sites of a commit until all that is released has landed.
	most int
	// held is the last batch's Held.
	held []string
	// doubted names a Hydration whose health has kept released drafts back in this pass, if any has.
	doubted string

	// These are like ended, failure and refusals, for the tags that follow their commits.
	tagsEnded   time.Time
	tagFailure  error
	tagRefusals int
	// formatChecked is set once an empty remote was asked how it names its objects.
	formatChecked bool
}

// branch is a mirror that is pushed to.
type branch struct {
	*mirror.Mirror
	pushes *pushes
}

// pushesOf outlives a mirror, so that neither a lost store nor a new branch lifts the cap.
func (r *reconciler) pushesOf(repo *v1alpha1.Repository) *pushes {
	key := client.ObjectKeyFromObject(repo)
	stored, _ := r.pushes.Load(key)
	p, _ := stored.(*pushes)
	if p == nil || p.url != repo.Spec.Git.URL {
		p = &pushes{clock: r.clock, url: repo.Spec.Git.URL}
		r.pushes.Store(key, p)
	}
	return p
}

// spacing returns the least time between two of repo's pushes.
func spacing(repo *v1alpha1.Repository) time.Duration {
	if limit := repo.Spec.MaxPushesPerMinute; limit > 0 {
		return time.Minute / time.Duration(limit)
	}
	return 0
}

// wait returns how much too early it is for repo's next push.
func (p *pushes) wait(repo *v1alpha1.Repository) time.Duration {
	if spacing(repo) == 0 {
		return 0
	}
	return spacing(repo) - p.clock.Since(p.ended)
}

func (p *pushes) capped(repo *v1alpha1.Repository) bool { return p.wait(repo) > 0 }

// next returns when a pass that is behind can get further, and what the
// Repository's message says of that.
func (p *pushes) next(repo *v1alpha1.Repository, behind bool) (time.Duration, string) {
	switch {
	case !behind:
		return 0, ""
	case p.deferred:
		return max(p.wait(repo), time.Millisecond), "; released drafts wait for the next push that spec.maxPushesPerMinute allows"
	}
	return time.Second, ""
}

// push takes only the tip that it reads back for success: the branch must have
// moved, to this commit or to another's. But the server's word is enough never
// to send the same drafts again.
func (r *reconciler) push(ctx context.Context, repo *v1alpha1.Repository, m branch, o candidate) (landed bool, err error) {
	p, start := m.pushes, time.Now()
	defer func() { metrics.Pushes.Observe(start, err) }()
	sent := o.Commit
	// To decide again on each new tip takes longer than a busy branch stands still.
	pushErr := m.Server.Push(ctx, m.Spec.Branch, sent, func() *gittree.Commit {
		rebased := m.Rebase(ctx, o.Commit, o.Paths(), p.lost%2 == 1)
		sent = cmp.Or(rebased, sent)
		return rebased
	})
	p.ended, p.failure = r.clock.Now(), nil
	err = m.Poll(ctx, sent.Snapshot)
	if pushErr == nil && m.Tip.Commit != sent.Commit {
		err = errors.Join(err, r.remotes.Acknowledge(ctx, repo, m.Mirror, sent.Snapshot))
	}
	if err != nil {
		return false, err
	}
	switch {
	case plumbing.NewHash(m.Tip.Commit) == sent.Parent:
		if pushErr == nil {
			pushErr = errDropped
		}
		p.failure = m.Failed(v1alpha1.PushFailedReason, "push to", pushErr)
		if errors.Is(pushErr, git.ErrRefused) {
			p.refusals++
			p.failure = fmt.Errorf("%w; held: %s", p.failure, names(o.approved))
		}
	case pushErr != nil && m.Tip.Commit != sent.Commit:
		p.lost++
	default:
		p.refusals, p.lost = 0, 0
		log.FromContext(ctx).Info("published", "drafts", len(o.Changes), "commit", sent.Commit)
	}
	return m.Tip.Commit == sent.Commit, p.failure
}

func names(changes []publish.Change) string {
	var all []string
	for _, c := range changes {
		all = append(all, c.Owner.Name)
	}
	return text.Names(all, len(all))
}
