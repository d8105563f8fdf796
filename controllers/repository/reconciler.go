// Package repository answers one question: what does Git hold, and does it
// match what is released? No other reconciler holds credentials, or talks to Git,
// repositories of charts and registries.
package repository

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/serve"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/sync/courier"
	"github.com/sluice-gitops/sluice/internal/sync/mirror"
	"github.com/sluice-gitops/sluice/internal/sync/pulls"
	"github.com/sluice-gitops/sluice/internal/sync/worker"
	"github.com/sluice-gitops/sluice/internal/text"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=repositories;packagevariantsets;hydrations;approvals,verbs=get;list;watch
// +kubebuilder:rbac:groups=sluice.dev,resources=repositories/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// searchInterval is how often a Repository looks whether the search for a commit has ended.
const searchInterval = 2 * time.Second

type reconciler struct {
	lookup.Reader
	clock   clock.PassiveClock
	started requeue.Start
	// live reads past the cache.
	live   client.Reader
	status *conditions.Writer
	// port is where this process serves files.
	port *serve.Port
	// images resolves images outside the passes, since a registry can hang.
	images  *imageResolver
	remotes *mirror.Remotes
	workers *worker.Pool
	// pushes holds each Repository's *pushes by its key.
	pushes sync.Map
	// proposals holds each Repository's *proposals by its key.
	proposals sync.Map
	// awaited holds, by a Hydration's key, the name of the Repository that its next change wakes.
	awaited sync.Map
	inputs  *inputs.Watcher
	// mirrorings holds each Repository's *mirroring by its key. Their couriers share the slots, and ask for passes in the queue.
	mirrorings sync.Map
	slots      courier.Slots
	queue      queue
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	repo := &v1alpha1.Repository{}
	if err := r.status.Get(ctx, req.NamespacedName, repo); err != nil {
		if apierrors.IsNotFound(err) {
			r.forget(ctx, req.NamespacedName)
		}
		return requeue.Result(client.IgnoreNotFound(err), 0)
	}
	before := repo.DeepCopy()
	repo.Status.Endpoint = r.port.Endpoint(repo.Namespace)
	errKeys := lookup.SyncEncryption(ctx, r.live, repo)
	// sync pushes before the status is written: after a crash between the two, the next pass
	// finds the drafts on the branch.
	git, errGit := r.sync(ctx, repo)
	note, again, errArtifacts := r.syncArtifacts(ctx, repo, git.tip)
	err := problem.Join(errGit, r.syncImages(ctx, repo), errKeys, r.checkRules(ctx, repo), errArtifacts)
	if err == nil {
		conditions.MarkReady(repo, v1alpha1.SyncedReason, git.message+note)
	}
	conditions.Summarize(repo, err)
	if err := r.status.Write(ctx, before, repo); err != nil {
		return requeue.Result(err, 0)
	}
	return nextPoll(repo, requeue.Soonest(git.retry, again), err)
}

// checkRules reports a folder of spec.validation that cannot be used. Why there is no ledger has been said already.
func (r *reconciler) checkRules(ctx context.Context, repo *v1alpha1.Repository) error {
	if l, _ := r.Ledger(ctx, repo); l != nil && l.Rules.Answer(repo.Spec.Validation) {
		return r.CheckRules(ctx, repo, l)
	}
	return nil
}

func (r *reconciler) forget(ctx context.Context, key client.ObjectKey) {
	r.dropProposals(ctx, key)
	r.stopMirroring(key)
	r.pushes.Delete(key)
	r.remotes.Forget(key)
}

// nextPoll returns when to reconcile repo again. retry is sooner than its interval, or 0.
func nextPoll(repo *v1alpha1.Repository, retry time.Duration, err error) (reconcile.Result, error) {
	interval := repo.Spec.Interval.Duration
	result, err := requeue.Result(err, requeue.Soonest(interval, retry))
	if repo.Spec.Verify != nil {
		// Requeue even while throttled, so that a revoked signing key is noticed.
		result.RequeueAfter = min(result.RequeueAfter, interval)
	}
	return result, err
}

// synced is how a pass has left the remote.
type synced struct {
	message string
	// retry is when a released draft that had to be left is worth another pass, or 0.
	retry time.Duration
	// tip is zero unless the branch of a deployment Repository was read.
	tip polledTip
}

func (r *reconciler) sync(ctx context.Context, repo *v1alpha1.Repository) (out synced, err error) {
	byPullRequest := repo.Spec.PullRequest != nil
	if !byPullRequest {
		r.dropProposals(ctx, client.ObjectKeyFromObject(repo))
	}
	note, start := "", time.Now()
	out.message, err = r.remotes.Sync(ctx, repo, func(m *mirror.Mirror) (err error) {
		b := branch{m, r.pushesOf(repo)}
		b.pushes.doubted = ""
		if byPullRequest {
			var outcome pulls.Outcome
			outcome, err = r.syncPullRequests(ctx, repo, b)
			out.retry, note, b.pushes.held = outcome.Again, awaitedPullRequests(repo), outcome.Held
		} else {
			var behind bool
			behind, err = r.syncLedger(ctx, repo, b)
			out.retry, note = b.pushes.next(repo, behind)
		}
		note += heldDrafts(b.pushes.held)
		if name := b.pushes.doubted; name != "" {
			note += fmt.Sprintf("; approved drafts wait, since the health of Hydration %q is in doubt", name)
		}
		repo.Status.Held = len(b.pushes.held) > 0 || b.pushes.doubted != ""
		out.tip = polledTip{m.Tip, start}
		return err
	})
	if r.remotes.Searching(client.ObjectKeyFromObject(repo)) {
		out.retry = requeue.Soonest(out.retry, searchInterval)
	}
	if byPullRequest && out.tip.polled.IsZero() {
		err = problem.Join(r.holdPullRequests(ctx, repo), err)
	}
	out.message += note + movedTags(repo)
	return out, err
}

// heldDrafts says, for a Repository's message, why approved drafts are not pushed.
func heldDrafts(held []string) string {
	switch len(held) {
	case 0:
		return ""
	case 1:
		return "; " + held[0]
	}
	return fmt.Sprintf("; %s wait for other packages of their sites, for example: %s", text.Count(len(held), "approved draft"), held[0])
}

// movedTags ends a Repository's message.
func movedTags(repo *v1alpha1.Repository) string {
	var names []string
	for _, tag := range repo.Status.Tags {
		if tag.MovedTo != "" {
			names = append(names, tag.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("; %s moved while in use: %s", text.Count(len(names), "tag"), text.Names(names, len(names)))
}
