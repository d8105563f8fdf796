// Package approval answers one question: which drafts may go now?
package approval

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=repositories;packagevariantsets;hydrations,verbs=get;list;watch
// +kubebuilder:rbac:groups=sluice.dev,resources=approvals,verbs=get;list;watch;create;delete;automate
// +kubebuilder:rbac:groups=sluice.dev,resources=approvals/status,verbs=update

// request names a set, or a Hydration that has none. Votes are counted per
// draft, so all Approvals of a set and of its Hydrations are judged together.
type request struct {
	Namespace string
	v1alpha1.Subject
}

type reconciler struct {
	lookup.Reader
	clock  clock.PassiveClock
	client client.Client
	// live reads past the cache.
	live   client.Reader
	status *conditions.Writer
	pacer  requeue.Pacer[request]
}

func (r *reconciler) Reconcile(ctx context.Context, req request) (reconcile.Result, error) {
	if r.joinedASet(ctx, req) {
		return reconcile.Result{}, nil
	}
	state, err := r.gather(ctx, req)
	if err != nil {
		return requeue.Result(err, 0)
	}
	errStatuses := r.updateStatuses(ctx, state)
	errAutomatic := r.approveAutomatically(ctx, state)
	errPrune := r.prune(ctx, state)
	r.pacer.Observe(req, len(state.sites))
	return requeue.Result(errors.Join(errStatuses, errAutomatic, errPrune), state.interval())
}

// joinedASet reports whether req names a Hydration that a set now owns. The set's
// request then judges its Approvals.
func (r *reconciler) joinedASet(ctx context.Context, req request) bool {
	return r.requestFor(ctx, req.Namespace, req.Subject) != req
}

// updateStatuses lets the status of an Approval stand while the set rebuilds its plan.
func (r *reconciler) updateStatuses(ctx context.Context, state *subjectState) error {
	var errs []error
	for _, a := range state.approvals {
		if gate.Open(a) && !state.rebuilding(a) {
			errs = append(errs, r.update(ctx, a, state))
		}
	}
	return errors.Join(errs...)
}

// update writes the status of one Approval.
func (r *reconciler) update(ctx context.Context, cached *v1alpha1.Approval, state *subjectState) error {
	a := &v1alpha1.Approval{}
	if err := r.status.Get(ctx, client.ObjectKeyFromObject(cached), a); err != nil || a.UID != cached.UID || a.Status.Spent {
		return client.IgnoreNotFound(err)
	}
	if a.ResourceVersion != cached.ResourceVersion {
		return conditions.ErrStale // The judgement follows on from the last status.
	}
	before := a.DeepCopy()
	err := r.sync(ctx, a, state.votes[cached], state)
	conditions.Summarize(a, err)
	_, retry := requeue.Result(err, 0)
	// Without its copies an Approval still works, for as long as the store lasts.
	errCopy := r.keepCopies(ctx, a)
	return errors.Join(r.status.Write(ctx, before, a), retry, errCopy)
}

func (r *reconciler) sync(ctx context.Context, a *v1alpha1.Approval, vote *gate.Vote, state *subjectState) error {
	a.Status.Counts, a.Status.Release, a.Status.Loosened = &v1alpha1.ApprovalCounts{}, nil, nil
	a.Status.Unverified = vote != nil && vote.Unverified != "" && a.Spec.Decision != v1alpha1.Reject
	if vote == nil {
		err := problem.Stall(v1alpha1.SubjectNotFoundReason, "%s %q does not exist or is being deleted", state.req.Kind, state.req.Name)
		if r.Orphaned(ctx, a) {
			return fmt.Errorf("%w; until this Reject is deleted, it vetoes the same changes under any other name", err)
		}
		return err
	}
	if err := vote.Check(); err != nil {
		return err
	}
	judgement := gate.Judge(vote, state.sites, state.tallies, state.now)
	next, blobs := judgement.Status(vote, a.Status)
	if err := r.Store.Put(ctx, blobs); err != nil {
		return err
	}
	a.Status = next
	reason, message, err := judgement.Ready()
	if err == nil {
		conditions.MarkReady(a, reason, message)
	}
	return err
}
