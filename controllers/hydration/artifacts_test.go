package hydration

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/lookup"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/artifact"
	"github.com/sluice-gitops/sluice/internal/store"
	"github.com/sluice-gitops/sluice/internal/testbed/fakecache"
)

func TestWaitForATagPollsOnlyWhileTheIndexIsLost(t *testing.T) {
	h, repo, blobs := &v1alpha1.Hydration{}, &v1alpha1.Repository{}, blob.Set{}
	h.Spec.Downstream.Repo, h.Status.Artifact = "fleet", &v1alpha1.ArtifactStatus{}
	repo.Name, repo.Spec.Artifacts = "fleet", &v1alpha1.Artifacts{URL: "oci://registry.example.com/fleet"}
	repo.Status.Artifacts = &v1alpha1.ArtifactsStatus{
		Digest: blobs.AddJSON(&artifact.Index{}), Destination: artifact.DestinationOf(repo).String(),
	}
	reader := lookup.Reader{Cache: fakecache.New(repo), Store: store.InMemory()}
	polls := func() bool { return problem.IsRetried(awaitTag(h, h, reader.Delivery(t.Context(), h))) }
	if !polls() {
		t.Error("nothing would tell it that the index is back")
	}
	if err := reader.Store.Put(t.Context(), blobs); err != nil || polls() {
		t.Errorf("it still polls: %v", err)
	}
}
