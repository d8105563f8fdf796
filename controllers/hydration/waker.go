package hydration

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/index"
)

// waker enqueues the Hydrations that one event concerns. It adds each only once: a pass that
// has begun since has seen the event, and would be repeated.
type waker struct {
	cache client.Reader
	queue queue
	// namespace is empty for all.
	namespace string
	woken     map[client.ObjectKey]bool
}

func (r *reconciler) waker(q queue, namespace string) waker {
	return waker{cache: r.Cache, queue: q, namespace: namespace, woken: map[client.ObjectKey]bool{}}
}

// by wakes those with a key in an index that keep picks, or all of them if keep is nil.
func (w waker) by(ctx context.Context, name, key string, keep func(*v1alpha1.Hydration) bool) {
	found, err := index.Hydrations(ctx, w.cache, w.namespace, name, key)
	passOver := func(h *v1alpha1.Hydration) bool {
		return w.woken[client.ObjectKeyFromObject(h)] || keep != nil && !keep(h)
	}
	w.add(ctx, slices.DeleteFunc(found, passOver), err)
}

// around wakes those that reached picks of the Hydrations whose site holds a path.
func (w waker) around(ctx context.Context, repo, path string, reached func(*v1alpha1.Hydration) bool) {
	for _, key := range index.Above(repo, path) {
		w.by(ctx, index.BySite, key, reached)
	}
}

func (w waker) overlapping(ctx context.Context, repo, folder string) {
	found, err := index.Overlapping(ctx, w.cache, w.namespace, repo, folder)
	w.add(ctx, found, err)
}

func (w waker) add(ctx context.Context, found []*v1alpha1.Hydration, err error) {
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "find the Hydrations that an event concerns")
	}
	for _, h := range found {
		w.wake(client.ObjectKeyFromObject(h))
	}
}

func (w waker) wake(key client.ObjectKey) {
	if !w.woken[key] {
		w.woken[key] = true
		w.queue.Add(reconcile.Request{NamespacedName: key})
	}
}
