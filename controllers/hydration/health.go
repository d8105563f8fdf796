package hydration

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet"
	"github.com/sluice-gitops/sluice/internal/fleet/health"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

// +kubebuilder:rbac:groups=kustomize.toolkit.fluxcd.io,resources=kustomizations,verbs=get;list;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=applications,verbs=get;list;watch

// syncHealth judges the published folder, whatever has become of the draft. It
// returns the time left until the site times out, or 0.
func (r *reconciler) syncHealth(ctx context.Context, h *v1alpha1.Hydration) time.Duration {
	check, published := h.Spec.Health, h.Status.Published
	var report health.Report
	var listening *health.Listening
	switch {
	case check == nil:
	case check.Source == v1alpha1.HealthFromWebhook:
		report, listening = r.lastReport(ctx, h)
		health.RestartTimeout(h.Status.Health, r.started)
	default:
		report = r.readReport(ctx, h)
	}
	if check == nil || published == nil || published.Output == "" {
		h.Status.Health = nil
		conditions.MarkHealth(h, "", "")
		return 0
	}
	// Note the commit first, so that no ledger that brings it falls between this and the next line.
	r.reported.Store(client.ObjectKeyFromObject(h), report.Commit)
	l, _ := r.LedgerOf(ctx, h.Namespace, published.Repo) // Without it, no report counts.
	message, left := health.Track(h, report, l, r.clock.Now())
	if listening != nil {
		health.Hear(h, report, l, *listening)
	}
	conditions.MarkHealth(h, h.Status.Health.State, message)
	return left
}

// readReport also warns approvers of a check that cannot be made, since the site would time out.
func (r *reconciler) readReport(ctx context.Context, h *v1alpha1.Hydration) health.Report {
	report, err := r.inputs.Health(ctx, h.Namespace, h.Spec.Health)
	if err == nil {
		return report
	}
	if h.Waiting() {
		h.Status.Draft.Warnings = append(h.Status.Draft.Warnings, health.Message("the health check cannot be made: "+err.Error()))
	}
	return health.Report{Stuck: true, Message: health.Message(err.Error())}
}

// lastReport returns what h's site has sent to the webhook.
func (r *reconciler) lastReport(ctx context.Context, h *v1alpha1.Hydration) (health.Report, *health.Listening) {
	report, received := r.receiver.Report(client.ObjectKey{Namespace: h.Namespace, Name: h.Spec.Health.Name})
	if received.IsZero() {
		report.Message = "the site has sent no event"
	}
	set := &v1alpha1.PackageVariantSet{}
	err := r.Cache.Get(ctx, client.ObjectKey{Namespace: h.Namespace, Name: h.OwningSet()}, set, client.UnsafeDisableDeepCopy)
	listening := &health.Listening{Since: r.started, Received: received}
	if err == nil && fleet.Proves(h, set) {
		listening.Counts, listening.Soak = true, set.Spec.Rollout.Soak.Duration
	}
	return report, listening
}

// hasReported reports whether h's site was last known to be at one of some commits.
func (r *reconciler) hasReported(h *v1alpha1.Hydration, commits []string) bool {
	stored, _ := r.reported.Load(client.ObjectKeyFromObject(h))
	commit, _ := stored.(string)
	return slices.Contains(commits, commit)
}
