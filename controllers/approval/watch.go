package approval

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/kube/index"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/kube/requeue"
	"github.com/sluice-gitops/sluice/internal/store"
)

const workers = 4

// Setup adds the Approval reconciler to a manager.
func Setup(mgr manager.Manager, s *store.Store, clk clock.PassiveClock) error {
	r := &reconciler{
		clock:  clk,
		Reader: lookup.Reader{Cache: mgr.GetClient(), Store: s},
		client: mgr.GetClient(),
		live:   mgr.GetAPIReader(),
		status: &conditions.Writer{Client: mgr.GetClient()},
	}
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return builder.TypedControllerManagedBy[request](mgr).
		Named("approval").
		Watches(&v1alpha1.Approval{}, requeue.Handler(&r.pacer, r.forApproval)).
		Watches(&v1alpha1.Approval{}, requeue.Handler(&r.pacer, r.forOrphan)).
		Watches(&v1alpha1.Approval{}, handler.TypedFuncs[client.Object, request]{CreateFunc: r.enqueueAtOnce}).
		Watches(&v1alpha1.PackageVariantSet{}, requeue.Handler(&r.pacer, forSet)).
		Watches(&v1alpha1.Hydration{}, requeue.Handler(&r.pacer, forHydration)).
		Watches(&v1alpha1.PackageVariantSet{}, requeue.Handler(&r.pacer, r.forRelated)).
		Watches(&v1alpha1.Hydration{}, requeue.Handler(&r.pacer, r.forRelated)).
		Watches(&v1alpha1.Repository{}, requeue.Handler(&r.pacer, r.forRepository), specChanged).
		WatchesRawSource(requeue.AfterDrop(s, r.Cache, &v1alpha1.ApprovalList{}, r.forApproval)).
		WithLogConstructor(func(req *request) logr.Logger {
			logger := mgr.GetLogger().WithValues("controller", "approval")
			if req != nil {
				logger = logger.WithValues("namespace", req.Namespace, "subject", index.SubjectKey(req.Subject))
			}
			return logger
		}).
		WithOptions(controller.TypedOptions[request]{MaxConcurrentReconciles: workers, RateLimiter: requeue.Backoff[request]()}).
		Complete(r)
}

// requestFor returns the request that judges a subject's Approvals.
func (r *reconciler) requestFor(ctx context.Context, namespace string, subject v1alpha1.Subject) request {
	if h, ok := r.Subject(ctx, namespace, subject).(*v1alpha1.Hydration); ok {
		return forHydration(ctx, h)[0]
	}
	return request{namespace, subject}
}

func (r *reconciler) forApproval(ctx context.Context, a *v1alpha1.Approval) []request {
	return []request{r.requestFor(ctx, a.Namespace, a.Spec.Subject)}
}

// enqueueAtOnce lets no time pass before a person's Approval is counted. That also binds one of a Hydration to its terms.
func (r *reconciler) enqueueAtOnce(ctx context.Context, e event.CreateEvent, q workqueue.TypedRateLimitingInterface[request]) {
	if a, _ := e.Object.(*v1alpha1.Approval); !a.Spec.Automatic {
		q.Add(r.requestFor(ctx, a.Namespace, a.Spec.Subject))
	}
}

func forSet(_ context.Context, set *v1alpha1.PackageVariantSet) []request {
	return []request{{set.Namespace, v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: set.Name}}}
}

func forHydration(_ context.Context, h *v1alpha1.Hydration) []request {
	if set := h.OwningSet(); set != "" {
		return []request{{h.Namespace, v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: set}}}
	}
	return []request{{h.Namespace, v1alpha1.Subject{Kind: v1alpha1.HydrationKind, Name: h.Name}}}
}

// forRelated names the sets whose drafts may wait for a set, or for one of its Hydrations.
func (r *reconciler) forRelated(ctx context.Context, o client.Object) (requests []request) {
	set := o.GetName()
	if h, ok := o.(*v1alpha1.Hydration); ok {
		set = h.OwningSet()
	}
	for _, name := range r.Related(ctx, o.GetNamespace(), set) {
		requests = append(requests, request{o.GetNamespace(), v1alpha1.Subject{Kind: v1alpha1.PackageVariantSetKind, Name: name}})
	}
	return requests
}

// forRepository follows a change of the quorum.
func (r *reconciler) forRepository(ctx context.Context, repo *v1alpha1.Repository) []request {
	hydrations, err := index.Hydrations(ctx, r.Cache, repo.Namespace, index.ByDownstream, repo.Name)
	if err != nil {
		log.FromContext(ctx).Error(err, "find a Repository's Hydrations")
	}
	var requests []request
	for _, h := range hydrations {
		if h.Waiting() {
			requests = append(requests, forHydration(ctx, h)...)
		}
	}
	return requests
}
