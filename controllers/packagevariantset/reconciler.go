// Package packagevariantset answers one question: which targets want which
// variant, and how far is the fleet?
package packagevariantset

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=packagevariantsets;repositories;approvals,verbs=get;list;watch
// +kubebuilder:rbac:groups=sluice.dev,resources=packagevariantsets/status,verbs=update
// +kubebuilder:rbac:groups=sluice.dev,resources=hydrations,verbs=get;list;watch;create;patch;delete

const (
	// recheckInterval is how often the plan is looked for in the store.
	recheckInterval = time.Minute
	// pendingInterval is how often a set looks at children that it still waits for.
	pendingInterval = 2 * time.Second
)

type reconciler struct {
	lookup.Reader
	clock    clock.PassiveClock
	started  requeue.Start
	client   client.Client
	status   *conditions.Writer
	inputs   inputReader
	clusters lookup.Clusters
	pacer    requeue.Pacer[reconcile.Request]
	// caches holds each set's *expansionCache by its labelKey.
	caches sync.Map

	notifier notifier
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	set := &v1alpha1.PackageVariantSet{}
	if err := r.status.Get(ctx, req.NamespacedName, set); err != nil || set.DeletionTimestamp != nil {
		if apierrors.IsNotFound(err) {
			r.forget(req.NamespacedName)
		}
		return requeue.Result(client.IgnoreNotFound(err), 0)
	}
	before := set.DeepCopy()
	resetPlan(&set.Status)
	err := r.sync(ctx, req, set)
	sameSpec := before.Status.ObservedGeneration == set.Generation
	if sameSpec && errors.Is(err, blob.ErrMissing) {
		return requeue.Result(err, 0) // The last status stands while the store is rebuilt.
	}
	set.Status.Drafting = problem.IsPending(err)
	conditions.Summarize(set, err)
	if err := r.status.Write(ctx, before, set); err != nil {
		return requeue.Result(err, 0)
	}
	return requeue.Result(err, r.interval(req, set))
}

func (r *reconciler) forget(key client.ObjectKey) {
	r.caches.Delete(labelKey(key))
	r.pacer.Observe(reconcile.Request{NamespacedName: key}, 0)
	r.notifier.forget(key)
}

// resetPlan makes a pass fail closed: unless sync gets as far as a plan, the status has
// nothing to approve and no open wave.
func resetPlan(status *v1alpha1.PackageVariantSetStatus) {
	status.Plan = nil
	if status.Counts == nil {
		status.Counts = &v1alpha1.SetCounts{}
	}
	if status.Rollout != nil {
		status.Rollout.Schedule = ""
	}
}

// interval returns when a set is reconciled again if no event comes first.
func (r *reconciler) interval(req reconcile.Request, set *v1alpha1.PackageVariantSet) time.Duration {
	interval := recheckInterval
	if set.Status.Counts.Pending > 0 {
		interval = max(pendingInterval, r.pacer.Delay(req))
	}
	switch cache := r.cacheOf(req.NamespacedName); {
	case cache == nil:
	case cache.unwritten:
		cache.unwritten, interval = false, time.Millisecond
	case !cache.next.IsZero() && set.Status.Plan != nil:
		interval = min(interval, max(cache.next.Sub(r.clock.Now()), time.Millisecond))
	}
	return interval
}

func (r *reconciler) sync(ctx context.Context, req reconcile.Request, set *v1alpha1.PackageVariantSet) error {
	if set.Spec.Suspend {
		return conditions.ErrSuspended
	}
	cache, err := r.cacheFor(set)
	if err != nil {
		return err
	}
	if err := r.SetsByName(ctx, set.Namespace).Check(set); err != nil {
		return err
	}
	survey, err := r.survey(ctx, set, cache)
	if err != nil {
		return err
	}
	set.Status.Upstreams = survey.upstreams
	set.Status.PullRequests = fleet.PullRequests(set, cache.repos)
	survey.notes.PullRequests, survey.notes.Paused = set.Status.PullRequests, set.Spec.Paused
	roster := cache.table.roster
	summary := roster.Summarize(survey.progress)
	defer roster.Settle()
	set.Status.Counts, set.Status.Failures = &summary.Counts, summary.Failures
	set.Status.SeveralPackages = summary.Unit != "site"
	if err := r.storeFailedTargets(ctx, set, summary.FailedTargets); err != nil {
		return err
	}
	state, health := summary.Health()
	conditions.MarkHealth(set, state, health)
	keysErr := roster.CheckKeys(set, cache.repos)
	r.pacer.Observe(req, roster.Len())
	cache.barrier.Pace = r.pacer.Delay(req)
	// There is a plan only once the sites have answered their inputs.
	if keysErr == nil && cache.barrier.Passes(&summary, survey.shared, survey.now) {
		if err := r.plan(ctx, set, cache, survey); err != nil {
			return err
		}
	}
	r.notifier.observe(set, &summary, summary.NeedsPeople || survey.needsPeople)

	if err := r.act(ctx, cache, survey); err != nil {
		return err
	}
	if keysErr != nil {
		return keysErr
	}
	reason, message, err := summary.Ready(survey.notes)
	if err == nil {
		conditions.MarkReady(set, reason, message)
	}
	return err
}
