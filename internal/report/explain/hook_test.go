package explain_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/report/explain"
)

func TestHookIsTracedThroughItsNewName(t *testing.T) {
	s := newSite(t, render.Source{Dir: ".", Files: tree.Files{
		"Chart.yaml": []byte("{apiVersion: v2, name: web, version: 1.0.0}"),
		"templates/job.yaml": []byte("apiVersion: batch/v1\nkind: Job\n" +
			"metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}\nspec: {backoffLimit: 2}\n"),
	}}, "{}", nil)
	s.says("Job/migrate", "spec.backoffLimit", "spec.backoffLimit = 2", "1. template templates/job.yaml gave 2")
	if origins := s.ask("Job/migrate", "metadata.name").Fields[0].Origins; origins[len(origins)-1].Kind != explain.Publish {
		t.Errorf("the name comes from %+v", origins)
	}
}
