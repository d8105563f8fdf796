package hydration

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

// +kubebuilder:rbac:groups=kustomize.toolkit.fluxcd.io,resources=kustomizations,verbs=get;list;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=applications,verbs=get;list;watch

// syncHealth judges the published folder, whatever has become of the draft. It
// returns the time left until the site times out, or 0.
func (r *reconciler) syncHealth(ctx context.Context, h *v1alpha1.Hydration, view delivery.View) time.Duration {
	check := h.Spec.Health
	var report health.Report
	var listening *health.Listening
	switch {
	case check == nil:
	case check.Source == v1alpha1.HealthFromWebhook:
		report, listening = r.lastReport(ctx, h)
		health.RestartTimeout(h.Status.Health, r.started())
	default:
		report = r.readReport(ctx, h)
	}
	if !health.Checked(h, view.Ledger) {
		h.Status.Health = nil
		conditions.MarkHealth(h, "", "")
		return 0
	}
	report = view.Resolve(h, report)
	message, left := health.Track(h, report, view.Ledger, r.clock.Now())
	if listening != nil {
		health.Hear(h, report, view.Ledger, *listening)
	}
	conditions.MarkHealth(h, h.Status.Health.State, message)
	return left
}

// uncheckable begins a draft's warning about its health check.
const uncheckable = "the health check cannot be made: "

func isUncheckable(warning string) bool { return strings.HasPrefix(warning, uncheckable) }

// readReport also warns approvers of a check that cannot be made, since the site would time out.
func (r *reconciler) readReport(ctx context.Context, h *v1alpha1.Hydration) health.Report {
	report, err := r.inputs.Health(ctx, h.Namespace, h.Spec.Health)
	if err == nil {
		return report
	}
	if h.Waiting() {
		h.Status.Draft.Warnings = append(h.Status.Draft.Warnings, health.Message(uncheckable+err.Error()))
	}
	return health.Report{Stuck: true, Message: health.Message(err.Error())}
}

// lastReport returns what h's site has sent to the webhook.
func (r *reconciler) lastReport(ctx context.Context, h *v1alpha1.Hydration) (health.Report, *health.Listening) {
	report, received := r.receiver.Report(client.ObjectKey{Namespace: h.Namespace, Name: h.Spec.Health.Name})
	if received.IsZero() {
		report.Message = "the site has sent no event"
	}
	set := r.SetsByName(ctx, h.Namespace)(h.OwningSet())
	listening := &health.Listening{Since: r.started(), Received: received}
	if set != nil && fleet.Proves(h, set) {
		listening.Counts, listening.Soak = true, set.Spec.Rollout.Soak.Duration
	}
	return report, listening
}

// deliveryMoves reports whether a pass would now say something else of h's tag or its health. That costs far less than the pass.
func (r *reconciler) deliveryMoves(ctx context.Context, h *v1alpha1.Hydration) bool {
	// One that has yet to answer its spec has a pass coming, and healthEvents asks again about one that has been written since.
	if h.Spec.Health == nil && h.Status.Artifact == nil || h.Status.ObservedGeneration != h.Generation || r.status.Replaced(h) {
		return false
	}
	// Only the fields of those two are copied and compared, since every push asks this of every site.
	next, was := *h, &h.Status
	is := &next.Status
	is.Health, is.Conditions, is.History = was.Health.DeepCopy(), slices.Clone(was.Conditions), slices.Clone(was.History)
	if h.Waiting() {
		is.Draft = new(*was.Draft)
		is.Draft.Warnings = slices.DeleteFunc(slices.Clone(was.Draft.Warnings), isUncheckable)
	}
	view := r.Delivery(ctx, h)
	is.Artifact = view.Track(h, r.clock.Now())
	r.syncHealth(ctx, &next, view)
	return !reflect.DeepEqual(was.Artifact, is.Artifact) || !reflect.DeepEqual(was.Health, is.Health) ||
		!slices.Equal(was.Conditions, is.Conditions) ||
		len(was.History) > 0 && !reflect.DeepEqual(&was.History[0], &is.History[0]) ||
		h.Waiting() && !slices.Equal(was.Draft.Warnings, is.Draft.Warnings)
}

// healthEvents asks deliveryMoves again after each write, since an event may have been judged by the status before it.
func (r *reconciler) healthEvents() handler.TypedEventHandler[*v1alpha1.Hydration, reconcile.Request] {
	return handler.TypedFuncs[*v1alpha1.Hydration, reconcile.Request]{
		UpdateFunc: func(ctx context.Context, e event.TypedUpdateEvent[*v1alpha1.Hydration], q queue) {
			if r.deliveryMoves(ctx, e.ObjectNew) {
				q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(e.ObjectNew)})
			}
		},
	}
}
