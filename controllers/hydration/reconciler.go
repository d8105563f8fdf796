// Package hydration answers one question: what should this one folder hold?
package hydration

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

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

// +kubebuilder:rbac:groups=sluice.dev,resources=hydrations;repositories,verbs=get;list;watch
// +kubebuilder:rbac:groups=sluice.dev,resources=hydrations/status,verbs=update

// recheckInterval is how often a waiting draft is looked for in the store.
const recheckInterval = 5 * time.Minute

type reconciler struct {
	lookup.Reader
	status   *conditions.Writer
	inputs   *inputs.Watcher
	drafter  *hydrate.Drafter
	receiver *receiver.Receiver
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	h := &v1alpha1.Hydration{}
	if err := r.status.Get(ctx, req.NamespacedName, h); err != nil {
		return requeue.Result(client.IgnoreNotFound(err), 0)
	}
	before := h.DeepCopy()
	err := r.drafter.Sync(ctx, h)
	if errors.Is(err, hydrate.ErrAsked) || problem.IsPending(err) && before.Status.ObservedGeneration == h.Generation &&
		reflect.DeepEqual(before.Status.Rollback, h.Status.Rollback) && reflect.DeepEqual(before.Status.Images, h.Status.Images) {
		// What the status says still stands, and a moment's wait is not worth
		// a write for every site.
		return requeue.Result(err, 0)
	}
	conditions.Summarize(h, err)
	interval, recheck := r.syncHealth(ctx, h), problem.RecheckAfter(err)
	if h.Waiting() || held(h) {
		recheck = recheckInterval
	}
	if recheck > 0 {
		interval = min(cmp.Or(interval, recheck), recheck)
	}
	return requeue.Result(cmp.Or(r.status.Write(ctx, before, h), err), interval)
}
