package health

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func TestRevisionsOfArtifacts(t *testing.T) {
	digest, origin := "sha256:"+strings.Repeat("d", 64), strings.Repeat("c", 40)
	const kustomization = `spec: {path: ./app, sourceRef: {kind: OCIRepository}}
status: {lastAttemptedRevision: main@%[1]s, lastAppliedRevision: main@%[1]s, lastAppliedOriginRevision: main@sha1:%[2]s,
  conditions: [{type: Ready, status: %[3]q, reason: HealthCheckFailed}]}`
	const application = `status:
  sync: {status: Synced, revision: %q, comparedTo: {source: {repoURL: oci://r/a, path: .}}}
  health: {status: %s}`
	inApp, flat := Scope{Path: "app", InArtifact: true}, Scope{Path: ".", Flat: true, InArtifact: true}
	for _, c := range []struct {
		source v1alpha1.HealthSource
		object string
		want   Report
	}{
		{v1alpha1.HealthFromFlux, fmt.Sprintf(kustomization, digest, origin, "True"),
			Report{Commit: origin, Verdict: Healthy, Scope: inApp}},
		// The origin is that of the last success, and so says nothing of a failure.
		{v1alpha1.HealthFromFlux, fmt.Sprintf(kustomization, digest, origin, "False"), Report{Verdict: Failed, Scope: inApp}},
		{v1alpha1.HealthFromArgoCD, fmt.Sprintf(application, digest, "Healthy"), Report{Verdict: Healthy, Scope: flat}},
		{v1alpha1.HealthFromArgoCD, fmt.Sprintf(application, digest, "Degraded"), Report{Verdict: Failed, Scope: flat}},
	} {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(c.object), &object); err != nil {
			t.Fatal(err)
		}
		got, err := Read(&v1alpha1.HealthCheck{HealthSettings: v1alpha1.HealthSettings{Source: c.source}}, object)
		c.want.Artifact, c.want.Message = digest, got.Message
		if err != nil || got != c.want {
			t.Errorf("%s\ngot %+v and %v, want %+v", c.object, got, err, c.want)
		}
	}
}
