package requeue

import (
	"errors"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Result retries an error at the time that it names, or with back-off if it is
// transient, and otherwise comes back after interval. A blob that is rebuilt has
// its old digest, so no watch reports it: that takes a poll.
func Result(err error, interval time.Duration) (reconcile.Result, error) {
	if err == nil {
		return reconcile.Result{RequeueAfter: interval}, nil
	}
	if at, ok := problem.RetryAt(err); ok {
		return reconcile.Result{RequeueAfter: max(time.Until(at), time.Millisecond)}, nil
	}
	switch class, _ := problem.Of(err); {
	case errors.Is(err, conditions.ErrStale):
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	case errors.Is(err, blob.ErrMissing):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case class == problem.Transient:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: interval}, nil
}

// Asked lets through the updates that ask for a pass: a new spec, or a new request.
var Asked = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	const request = v1alpha1.ReconcileRequestAnnotation
	was, is := e.ObjectOld, e.ObjectNew
	return was.GetUID() != is.GetUID() || was.GetGeneration() != is.GetGeneration() || was.GetAnnotations()[request] != is.GetAnnotations()[request]
}}

// Backoff is short, so that recovery from an outage takes seconds.
func Backoff[Request comparable]() workqueue.TypedRateLimiter[Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[Request](250*time.Millisecond, 10*time.Second)
}
