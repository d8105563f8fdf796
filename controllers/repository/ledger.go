package repository

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/remote/git"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/repo/signature"
)

const (
	// maxPushes bounds the races that one pass runs against other writers.
	maxPushes = 3
	// raceInterval is the least pause before the next pass, once they are lost.
	raceInterval = 500 * time.Millisecond
	// fewSites are so few that a server takes their commit about as fast as any.
	fewSites = 64
)

var errRaced = errors.New("other writers kept moving the branch")

// syncLedger publishes what is released, and describes the tip that results.
func (r *reconciler) syncLedger(ctx context.Context, repo *v1alpha1.Repository, m branch) (behind bool, err error) {
	if err := m.checkFormat(ctx); err != nil {
		return false, err
	}
	errAbandon := m.abandonPullRequests(ctx, repo)
	behind, err = r.syncBranch(ctx, repo, m)
	return behind, problem.Join(err, r.syncTags(ctx, repo, m), errAbandon)
}

// checkFormat finds an empty SHA-256 repository, which Git before version 2.41 admits only to those who push.
func (m branch) checkFormat(ctx context.Context) error {
	if len(m.Refs.Branches) > 0 || m.pushes.formatChecked {
		return nil
	}
	// Any other failure can wait until there is something to push.
	if _, err := m.Server.Atomic(ctx); errors.Is(err, git.ErrSHA256) {
		return m.Failed(v1alpha1.FetchFailedReason, "read", err)
	}
	m.pushes.formatChecked = true
	return nil
}

func (r *reconciler) syncBranch(ctx context.Context, repo *v1alpha1.Repository, m branch) (behind bool, err error) {
	for tries := 0; ; tries++ {
		l, err := r.scan(ctx, repo, m, nil)
		if err != nil {
			return false, err
		}
		if m.pushes.capped(repo) {
			return r.waitForCap(ctx, repo, m, l)
		}
		m.pushes.deferred = false
		o, err := r.offer(ctx, repo, m, l)
		m.pushes.held = o.Held
		switch {
		case err != nil || o.Commit == nil:
			return o.Incomplete, err
		case tries == maxPushes:
			// The server may need longer to receive so large a commit than the branch ever stands still.
			m.pushes.most = max(o.sites/2, fewSites)
			// To back off would win no race. The jitter keeps the tries out of step with a writer that has a fixed rhythm.
			return false, problem.Recheck(wait.Jitter(raceInterval, 1), m.Failed(v1alpha1.PushFailedReason, "push to", errRaced))
		}
		if landed, err := r.push(ctx, repo, m, o); err != nil {
			return false, err
		} else if landed {
			if !o.partial {
				m.pushes.most = 0
			}
			_, err := r.remotes.Scan(ctx, repo, m.Mirror)
			return o.Incomplete, err
		}
	}
}

// scan describes the tip. merged is as in ledger.Known.
func (r *reconciler) scan(ctx context.Context, repo *v1alpha1.Repository, m branch, merged []string) (*ledger.Ledger, error) {
	isNew := repo.Status.Ledger == nil
	l, err := r.remotes.Scan(ctx, repo, m.Mirror, merged...)
	if err == nil && isNew {
		// It cannot tell a tag that never arrived from one that was deleted, which must stay so.
		repo.Status.TaggedCommit = l.Promise.Commit
	}
	return l, err
}

// waitForCap reports whether a draft waits for the next push, and why the last
// one failed. The Approvals are counted only when that push is due.
func (r *reconciler) waitForCap(ctx context.Context, repo *v1alpha1.Repository, m branch, l *ledger.Ledger) (behind bool, err error) {
	if !m.pushes.deferred {
		released, behind, err := r.released(ctx, repo, l)
		if err != nil || len(released.changes) == 0 {
			return behind, err
		}
		m.pushes.deferred = true
	}
	return true, m.pushes.failure
}

// candidate is the next commit, and all the changes that it was chosen from.
type candidate struct {
	publish.Batch
	approved []publish.Change
	// sites counts the groups of changes that were chosen, and partial is set if others were left.
	sites   int
	partial bool
}

// offer builds the commit of all that is released and still fits, or after a
// refusal or lost races of a part of that.
func (r *reconciler) offer(ctx context.Context, repo *v1alpha1.Repository, m branch, l *ledger.Ledger) (candidate, error) {
	released, behind, err := r.released(ctx, repo, l)
	if err != nil || len(released.changes) == 0 {
		m.pushes.refusals, m.pushes.most, m.pushes.failure = 0, 0, nil
		return candidate{Batch: publish.Batch{Incomplete: behind}}, err
	}
	author, err := r.author(ctx, repo)
	if err != nil {
		return candidate{}, err
	}
	approved, unseen, err := r.confirm(ctx, repo, released)
	if err != nil {
		return candidate{}, err
	}
	groups := publish.Part(publish.Groups(approved), m.pushes.refusals)
	if most := m.pushes.most; most > 0 {
		groups = groups[:min(most, len(groups))]
	}
	part := slices.Concat(groups...)
	remote, err := m.remoteFor(ctx, repo, part)
	if err != nil {
		return candidate{}, err
	}
	batch, err := publish.Build(m.Tip, remote, l, part, r.Store.Getter(ctx), author)
	partial := len(part) < len(approved)
	if partial && batch.Commit == nil {
		m.pushes.refusals++ // The next part has its turn.
	}
	batch.Incomplete = batch.Incomplete || behind || unseen || partial
	return candidate{batch, approved, len(groups), partial}, err
}

// author returns who makes repo's next commit.
func (r *reconciler) author(ctx context.Context, repo *v1alpha1.Repository) (gittree.Author, error) {
	policy := repo.Spec.Commit
	author := gittree.Author{Name: policy.AuthorName, Email: policy.AuthorEmail, When: r.clock.Now()}
	if policy.SigningSecretRef == nil {
		return author, nil
	}
	secret, err := r.remotes.Secret(ctx, repo, *policy.SigningSecretRef)
	if err == nil {
		author.Sign, err = signature.NewSigner(secret)
	}
	if err != nil {
		return author, problem.Retry(v1alpha1.PushFailedReason,
			"nothing is pushed without the signing key %q: %w", policy.SigningSecretRef.Name, err)
	}
	return author, nil
}
