package hydration

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/fleet/delivery"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
)

func TestWaitForATagPollsOnlyWhileTheIndexIsLost(t *testing.T) {
	h, repo := &v1alpha1.Hydration{}, &v1alpha1.Repository{}
	h.Status.Artifact, repo.Status.Artifacts = &v1alpha1.ArtifactStatus{}, &v1alpha1.ArtifactsStatus{}
	for _, index := range []*artifact.Index{nil, {}} {
		if polls := problem.IsRetried(awaitTag(h, h, delivery.View{Repo: repo, Index: index})); polls != (index == nil) {
			t.Errorf("with the index %v, it polls: %t", index, polls)
		}
	}
}
