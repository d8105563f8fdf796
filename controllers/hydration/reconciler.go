// Package hydration answers one question: what should this one folder hold?
package hydration

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/endpoint/receiver"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/inputs"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/sync/hydrate"
)

// +kubebuilder:rbac:groups=sluice.dev,resources=hydrations;packagevariantsets;repositories,verbs=get;list;watch
// +kubebuilder:rbac:groups=sluice.dev,resources=hydrations/status,verbs=update

// recheckInterval is how often a waiting draft is looked for in the store.
const recheckInterval = 5 * time.Minute

type reconciler struct {
	lookup.Reader
	clock    clock.PassiveClock
	started  requeue.Start
	status   *conditions.Writer
	inputs   *inputs.Watcher
	drafter  *hydrate.Drafter
	receiver *receiver.Receiver
	// unstored holds the key of each Hydration from the start of a pass until one has stored its status.
	unstored sync.Map
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	r.unstored.Store(req.NamespacedName, true)
	h := &v1alpha1.Hydration{}
	if err := r.status.Get(ctx, req.NamespacedName, h); err != nil {
		if apierrors.IsNotFound(err) {
			r.unstored.Delete(req.NamespacedName)
		}
		return requeue.Result(client.IgnoreNotFound(err), 0)
	}
	before := h.DeepCopy()
	err := r.drafter.Sync(ctx, h)
	if notWorthAWrite(before, h, err) {
		return requeue.Result(err, 0)
	}
	view := r.Delivery(ctx, h)
	h.Status.Artifact = view.Track(h, r.clock.Now())
	if err == nil && h.Mirroring() {
		err = awaitTag(before, h, view)
	}
	conditions.Summarize(h, err)
	healthTimeout := r.syncHealth(ctx, h, view)
	if err := r.status.Write(ctx, before, h); err != nil {
		return requeue.Result(err, 0)
	}
	r.unstored.Delete(req.NamespacedName)
	return requeue.Result(err, requeue.Soonest(healthTimeout, recheckAfter(h)))
}

// unsettled reports whether the cached status of h may be older than what its last pass has read.
// That status cannot then show that an event is of no concern to h.
func (r *reconciler) unsettled(h *v1alpha1.Hydration) bool {
	_, unstored := r.unstored.Load(client.ObjectKeyFromObject(h))
	return unstored || r.status.Replaced(h)
}

// notWorthAWrite reports whether err is a short wait for another reconciler, during which
// the stored status still stands. Writing it would cost a request for every site.
func notWorthAWrite(before, after *v1alpha1.Hydration, err error) bool {
	if errors.Is(err, hydrate.ErrImagesAsked) || errors.Is(err, hydrate.ErrCancelled) {
		return true
	}
	// A Repository learns from these two fields what it is asked to read.
	asksTheSame := reflect.DeepEqual(before.Status.Rollback, after.Status.Rollback) &&
		reflect.DeepEqual(before.Status.Images, after.Status.Images)
	return problem.IsPending(err) && before.Status.ObservedGeneration == after.Generation && asksTheSame
}

// recheckAfter returns when to look for h's blobs in the store again, or 0 if nobody needs them.
func recheckAfter(h *v1alpha1.Hydration) time.Duration {
	if h.Waiting() || hasDuplicate(h) {
		return recheckInterval
	}
	return 0
}
