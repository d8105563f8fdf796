package requeue

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

// Result maps the outcome of a reconcile to its next one, in the same way for every kind.
// An error is retried at the time that it names, or with back-off if it is transient.
// Otherwise the next reconcile is after interval, or only on an event if that is 0.
func Result(err error, interval time.Duration) (reconcile.Result, error) {
	if err == nil {
		return reconcile.Result{RequeueAfter: interval}, nil
	}
	if at, ok := problem.RetryAt(err); ok {
		return reconcile.Result{RequeueAfter: max(time.Until(at), time.Millisecond)}, nil
	}
	recheck := problem.RecheckAfter(err)
	if class, _ := problem.Of(err); class == problem.Transient && recheck == 0 {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: Soonest(interval, recheck)}, nil
}

// Soonest returns the shorter of two intervals. An interval of 0 means never.
func Soonest(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Asked lets through the updates that ask for a pass: a new spec, or a new request.
var Asked = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	const request = v1alpha1.ReconcileRequestAnnotation
	was, is := e.ObjectOld, e.ObjectNew
	sameSpec := was.GetUID() == is.GetUID() && was.GetGeneration() == is.GetGeneration()
	return !sameSpec || was.GetAnnotations()[request] != is.GetAnnotations()[request]
}}

// Backoff is short, so that recovery from an outage takes seconds.
func Backoff[Request comparable]() workqueue.TypedRateLimiter[Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[Request](250*time.Millisecond, 10*time.Second)
}
