package controllers_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestReviewOfARemovalNamesWhatIsPrunedAlthoughKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	const kept = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/resource-policy: keep}}}"
	w.commit(w.blueprints, files("app/a.yaml", kept))
	h := w.applyAlone("app", "app", "main", "app")
	await(w, h, v1alpha1.PublishedReason, nil)
	w.patch(h, `{"spec":{"state":"Absent"}}`)
	const warning = "will prune ConfigMap a, which Helm would keep"
	await(w, h, v1alpha1.AwaitingApprovalReason, needsAllowDeletions, warning)
	w.sluice("alice", "", "diff hydration/app", true, warning)
}
