package controllers_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestHookJobThatWasDeletedInGitIsResolved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}, " +
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}"
	w.commit(w.blueprints, files("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}",
		"app/templates/a.yaml", configMap("a", "one"), "app/templates/job.yaml", job))
	h := w.applyAlone("app", "app", "main", "app")
	await(w, h, v1alpha1.PublishedReason, nil)
	w.commit(w.fleet, files("app/templates/job.yaml", ""))
	await(w, h, v1alpha1.PublishedReason, func(h *v1alpha1.Hydration) bool { return h.Status.Drift != nil })

	w.commit(w.blueprints, files("app/templates/a.yaml", configMap("a", "two")))
	conflict := await(w, h, v1alpha1.MergeConflictReason, nil).Status.Conflicts[0]
	w.sluice("eve", "", "resolve hydration/app --take upstream --conflict "+conflict.ID, true, "")
	w.eventually("the upgrade with its hook", w.folderHas("app", "value: two", "migrate-"))
}
