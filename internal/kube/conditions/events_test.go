package conditions

import (
	"errors"
	"slices"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/problem"
)

func TestEventsFollowChanges(t *testing.T) {
	outcome := func(err error) func(*v1alpha1.Hydration) { return func(h *v1alpha1.Hydration) { Summarize(h, err) } }
	draft := func(digest string) func(*v1alpha1.Hydration) {
		return func(h *v1alpha1.Hydration) {
			h.Status.Draft = &v1alpha1.DraftStatus{Digest: digest}
			Summarize(h, problem.Wait(v1alpha1.AwaitingApprovalReason, "waits"))
		}
	}
	health := func(state v1alpha1.HealthState) func(*v1alpha1.Hydration) {
		return func(h *v1alpha1.Hydration) { MarkHealth(h, state, "seen") }
	}
	h := &v1alpha1.Hydration{}
	for i, step := range []struct {
		change func(*v1alpha1.Hydration)
		want   []Event
	}{
		{outcome(problem.Wait(v1alpha1.ProgressingReason, "soon")), nil},
		{outcome(errors.New("port 1")), []Event{{v1alpha1.RetryingReason, "port 1", true}}},
		{outcome(errors.New("port 2")), nil},
		{outcome(problem.Stall(v1alpha1.RenderFailedReason, "line 1")), []Event{{v1alpha1.RenderFailedReason, "line 1", true}}},
		{outcome(problem.Stall(v1alpha1.RenderFailedReason, "line 2")), []Event{{v1alpha1.RenderFailedReason, "line 2", true}}},
		{draft("a"), []Event{{v1alpha1.AwaitingApprovalReason, "waits", false}}},
		{draft("a"), nil},
		{draft("b"), []Event{{v1alpha1.AwaitingApprovalReason, "waits", false}}},
		{health(v1alpha1.HealthPending), nil},
		{health(v1alpha1.HealthUnhealthy), []Event{{string(v1alpha1.HealthUnhealthy), "seen", true}}},
		{health(v1alpha1.HealthHealthy), []Event{{string(v1alpha1.HealthHealthy), "seen", false}}},
	} {
		before := h.DeepCopy()
		step.change(h)
		if got := changes(before, h); !slices.Equal(got, step.want) {
			t.Errorf("step %d: got %v, want %v", i, got, step.want)
		}
	}
}
