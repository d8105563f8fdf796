package controllers_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// agentNamespace is the one in the manager's --health-namespaces.
const agentNamespace = "argocd"

const applicationCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func (w *world) application(namespace, name, health string) {
	w.t.Helper()
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: %s, name: %s},
		status: {sync: {status: Synced, revision: %q}, health: {status: %s}}}`, namespace, name, w.git("rev-parse", "main"), health)
}

func TestHealthIsReadFromANamespaceThatTheAdministratorNamed(t *testing.T) {
	t.Parallel()
	w, other := newWorld(t, 0), newWorld(t, 0)
	w.apply(applicationCRD)
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", agentNamespace)
	w.createSites(2)
	rollOut := func(namespace string) {
		w.applyRollout("v1", "{waves: [{count: 1}]}",
			`health: {source: ArgoCD, `+namespace+` nameExpr: '"`+w.ns+`-" + target.name'}`)
	}
	canary := w.ns + "-" + w.site(0).Name
	pending := func(stuck bool) func(*v1alpha1.HealthStatus) bool {
		return func(s *v1alpha1.HealthStatus) bool { return s.State == v1alpha1.HealthPending && s.Stuck == stuck }
	}

	rollOut("")
	w.awaitHealthStatus(w.child(0), pending(false), "set health.namespace")

	w.application(other.ns, canary, "Healthy")
	rollOut("namespace: " + other.ns + ",")
	w.awaitHealthStatus(w.child(0), pending(true), "--health-namespaces")
	moved := func(h *v1alpha1.Hydration) bool { return h.Spec.Health.Namespace == other.ns }
	warnings := await(w, w.child(1), v1alpha1.AwaitingApprovalReason, moved).Status.Draft.Warnings
	if len(warnings) != 1 || !strings.Contains(warnings[0], "--health-namespaces") {
		t.Errorf("the warnings are %q", warnings)
	}

	rollOut("namespace: " + agentNamespace + ",")
	w.application(agentNamespace, canary, "Degraded")
	w.awaitHealth(w.child(0), v1alpha1.HealthUnhealthy, "Degraded")
	w.assertPushes(1)
	w.application(agentNamespace, canary, "Healthy")
	w.awaitFile(sitePath(1)+"/deployment.yaml", "upf:1.0.0")
}

// A rule could put any field of an object into a message.
func TestRuleCannotReadAnotherNamespace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	err := suite.cluster.Apply(w.ctx, w.ns, []byte(`
apiVersion: sluice.dev/v1alpha1
kind: Hydration
metadata: {name: one}
spec:
  upstream: {repo: blueprints, package: upf, revision: v1}
  downstream: {repo: fleet, package: one}
  health:
    source: Object
    namespace: argocd
    name: argocd-cm
    rule: {apiVersion: v1, kind: ConfigMap, revision: object.data.url, healthy: "true"}
`))
	if err == nil || !strings.Contains(err.Error(), "namespace goes with the source Flux or ArgoCD") {
		t.Errorf("got %v", err)
	}
}
