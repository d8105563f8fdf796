package hydration

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

// +kubebuilder:rbac:groups=kustomize.toolkit.fluxcd.io,resources=kustomizations,verbs=get;list;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=applications,verbs=get;list;watch

// syncHealth judges the published folder, whatever has become of the draft. It
// returns the time left until the site times out, or 0.
func (r *reconciler) syncHealth(ctx context.Context, h *v1alpha1.Hydration) time.Duration {
	published := h.Status.Published
	if h.Spec.Health == nil || published == nil || published.Output == "" {
		h.Status.Health = nil
		conditions.MarkHealth(h, "", "")
		return 0
	}
	report, err := r.report(ctx, h)
	if err != nil {
		report = health.Report{Message: err.Error()}
	}
	l, _ := r.LedgerOf(ctx, h.Namespace, published.Repo) // Without it, no report counts.
	message, left := health.Track(h, report, l, r.clock.Now())
	conditions.MarkHealth(h, h.Status.Health.State, message)
	return left
}

func (r *reconciler) report(ctx context.Context, h *v1alpha1.Hydration) (health.Report, error) {
	check := h.Spec.Health
	if check.Source == v1alpha1.HealthFromWebhook {
		report, ok := r.receiver.Report(client.ObjectKey{Namespace: h.Namespace, Name: check.Name})
		if !ok {
			report.Message = "the site has sent no event"
		}
		return report, nil
	}
	return r.inputs.Health(ctx, h.Namespace, check)
}
