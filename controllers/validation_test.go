package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

func databaseOf(storage, annotations string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop, annotations: {%s}}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}
`, annotations, storage)
}

// valuePolicy forbids one value in the ConfigMaps of configMap.
func valuePolicy(forbidden string) string {
	return fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: values}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]}
  validations: [{expression: "object.data.value != '%[1]s'", message: %[1]s is forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: values}
spec: {policyName: values, validationActions: [Deny]}
`, forbidden)
}

func finds(outcome v1alpha1.Outcome, check v1alpha1.Check) func(*v1alpha1.Hydration) bool {
	return func(h *v1alpha1.Hydration) bool {
		return slices.ContainsFunc(h.Status.Findings, func(f v1alpha1.Finding) bool { return f.Outcome == outcome && f.Check == check })
	}
}

func findsNothing(h *v1alpha1.Hydration) bool { return len(h.Status.Findings) == 0 }

func TestInvalidPatchHoldsOnlyItsSite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.createSet(2)
	w.awaitPlan(2, 2)
	w.patch(w.child(0), `{"spec":{"sitePatches":[{"target":{"kind":"Deployment"},
		"patch":"[{op: add, path: /spec/replica, value: 2}]"}]}}`)
	held := await(w, w.child(0), v1alpha1.InvalidOutputReason, nil, "deployment.yaml:", "Deployment.apps", "spec.replica", "[UnknownField]")
	w.reconcile(held)
	again := await(w, held, v1alpha1.InvalidOutputReason, nil)
	if again.Status.Draft != nil || again.Status.Sequence != held.Status.Sequence {
		t.Errorf("a pass has drafted again: %+v", again.Status)
	}
	w.vote("alice", w.set(), w.awaitSet(v1alpha1.AwaitingApprovalReason, v1alpha1.SetCounts{Targets: 2, AwaitingApproval: 1, Failed: 1}))
	await(w, w.child(1), v1alpha1.PublishedReason, findsNothing)

	w.patch(w.repo("fleet"), `{"spec":{"validation":{"waivers":[
		{"check":"UnknownField","kind":"Deployment","field":"spec.replica","reason":"Our fork has it."}]}}}`)
	waived := await(w, held, v1alpha1.AwaitingApprovalReason, finds(v1alpha1.OutcomeWaived, v1alpha1.CheckUnknownField))
	if got := waived.Status.Findings[0].Waiver; got != "Our fork has it." {
		t.Errorf("got the reason %q", got)
	}
	w.patch(w.repo("fleet"), `{"spec":{"validation":null}}`)
	await(w, held, v1alpha1.InvalidOutputReason, nil)
	w.assertPushes(1)
}

func TestImmutableChangeHoldsOrTakesAllowDeletions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("db/db.yaml", databaseOf("1Gi", "")))
	h := await(w, w.applyAlone("db", "db", "main", "db"), v1alpha1.PublishedReason, nil)

	w.commit(w.blueprints, files("db/db.yaml", databaseOf("2Gi", "")))
	await(w, h, v1alpha1.InvalidOutputReason, nil, "db.yaml:9", "spec.volumeClaimTemplates[0].spec.resources.requests.storage")

	w.commit(w.blueprints, files("db/db.yaml", databaseOf("2Gi", "kustomize.toolkit.fluxcd.io/force: enabled")))
	h = await(w, h, v1alpha1.AwaitingApprovalReason, needsAllowDeletions, "delete and create StatefulSet.apps shop/db")
	w.vote("alice", h, h.Status.Draft.Digest)
	w.reconcile(h)
	w.assertPushes(1)
	w.vote("bob", h, h.Status.Draft.Digest, allowDeletions)
	await(w, h, v1alpha1.PublishedReason, findsNothing)
	w.awaitFile("db/db.yaml", "2Gi")
}

func TestNewPolicyReportsPublishedSitesAndBlocksNoFix(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "bad"), "app/b.yaml", configMap("b", "one")))
	h := await(w, w.applyAlone("app", "app", "main", "app"), v1alpha1.PublishedReason, findsNothing)
	inGit := finds(v1alpha1.OutcomeInGit, v1alpha1.CheckPolicy)

	tip := w.commit(w.fleet, files("policies/values.yaml", valuePolicy("bad")))
	w.patch(w.repo("fleet"), `{"spec":{"validation":{"policies":"policies/"}}}`)
	await(w, h, v1alpha1.PublishedReason, inGit)
	w.awaitPolls(w.fleet, 2)
	if now := w.git("rev-parse", "main"); now != tip {
		t.Fatalf("the policy has caused commit %s", now)
	}

	w.commit(w.blueprints, files("app/b.yaml", configMap("b", "two")))
	w.awaitFile("app/b.yaml", "two")
	w.commit(w.blueprints, files("app/b.yaml", configMap("b", "bad")))
	await(w, h, v1alpha1.InvalidOutputReason, nil, "ConfigMap b", "bad is forbidden", "[Policy values]")
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "good"), "app/b.yaml", configMap("b", "two")))
	await(w, h, v1alpha1.PublishedReason, findsNothing)

	// Not even a folder of policies that has been lost keeps a site from going back.
	w.commit(w.fleet, files("policies/values.yaml", ""))
	await(w, w.repo("fleet"), v1alpha1.InvalidRulesReason, nil, `"policies/"`, "no such folder")
	w.patch(h, `{"spec":{"rollback":{"to":"Previous"}}}`)
	w.awaitFile("app/a.yaml", "bad")
	w.commit(w.fleet, files("policies/values.yaml", valuePolicy("bad")))
	await(w, h, v1alpha1.PublishedReason, inGit)
}

func TestPolicyBindsApprovedDraftAndOutlastsAccidents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "one")))
	w.commit(w.fleet, files("policies/values.yaml", valuePolicy("other")))
	w.patch(w.repo("fleet"), `{"spec":{"validation":{"policies":"policies"}}}`)
	h := await(w, w.applyAlone("app", "app", "main", "app"), v1alpha1.AwaitingApprovalReason, nil)
	digest := h.Status.Draft.Digest

	// A policy that cannot be read lets nothing through, and costs no draft its place or its Approval.
	w.commit(w.fleet, files("policies/values.yaml", strings.Replace(valuePolicy("other"), "validationActions", "actions", 1)))
	await(w, w.repo("fleet"), v1alpha1.InvalidRulesReason, nil, "values.yaml:", "actions")
	w.delete(await(w, w.applyAlone("new", "app", "main", "new"), v1alpha1.InvalidRulesReason, nil, "values.yaml:"))
	w.reconcile(h)
	await(w, h, v1alpha1.AwaitingApprovalReason, nil)
	w.vote("alice", h, digest)
	w.awaitPolls(w.fleet, 3)
	if len(w.folder("app")) > 0 {
		t.Fatal("the draft was pushed unchecked")
	}
	w.commit(w.fleet, files("policies/values.yaml", valuePolicy("other")))
	await(w, h, v1alpha1.PublishedReason, nil)

	// The Repository finds the stricter policy in the very pass that would push the draft.
	w.commit(w.blueprints, files("app/a.yaml", configMap("a", "two")))
	h = await(w, h, v1alpha1.AwaitingApprovalReason, nil)
	w.patch(w.repo("fleet"), `{"spec":{"suspend":true}}`)
	await(w, w.repo("fleet"), v1alpha1.SuspendedReason, nil)
	await(w, w.vote("alice", h, h.Status.Draft.Digest), v1alpha1.PublishingReason, nil)
	w.commit(w.fleet, files("policies/values.yaml", valuePolicy("two")))
	w.patch(w.repo("fleet"), `{"spec":{"suspend":false}}`)
	await(w, h, v1alpha1.InvalidOutputReason, nil)
	w.awaitPolls(w.fleet, 2)
	w.must(w.folderHas("app", "value: one")())

	for name, spec := range map[string]string{"adopter": "adoptionPolicy: adoptExisting", "inside": ""} {
		path := map[string]string{"adopter": "policies", "inside": "policies/more"}[name]
		w.commit(w.blueprints, files(name+"/a.yaml", configMap(name, "one")))
		editor := await(w, w.applyHydration(name, name, "main", path, spec), v1alpha1.InvalidPathReason, nil, "overlaps the policies")
		w.delete(editor)
	}
	await(w, w.applyHydration("dry", "app", "main", "dry", "asBlueprint: {}"), v1alpha1.InvalidPathReason, nil, "has policies")
}

func TestCustomResourceFollowsTheCRDsOfItsSite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	crd := func(fields string) string {
		return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tills.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Till, plural: tills}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {` + fields + `}}}}
`
	}
	w.commit(w.blueprints, files("till/till.yaml", "{apiVersion: example.com/v1, kind: Till, metadata: {name: a}, lanes: 2}",
		"crds/crd.yaml", crd("name: {type: string}")))
	till := await(w, w.applyHydration("till", "till", "main", "site/till"), v1alpha1.AwaitingApprovalReason,
		finds(v1alpha1.OutcomeWarned, v1alpha1.CheckUnchecked))

	w.commit(w.fleet, files("schemas/crd.yaml", crd("lanes: {type: string}")))
	w.patch(w.repo("fleet"), `{"spec":{"validation":{"crds":"schemas"}}}`)
	await(w, till, v1alpha1.InvalidOutputReason, finds(v1alpha1.OutcomeHeld, v1alpha1.CheckWrongType))
	w.patch(w.repo("fleet"), `{"spec":{"validation":null}}`)
	await(w, till, v1alpha1.AwaitingApprovalReason, nil)

	crds := await(w, w.applyHydration("crds", "crds", "main", "site/crds"), v1alpha1.AwaitingApprovalReason, nil)
	await(w, till, v1alpha1.InvalidOutputReason, finds(v1alpha1.OutcomeHeld, v1alpha1.CheckUnknownField))
	w.vote("alice", crds, crds.Status.Draft.Digest)
	await(w, crds, v1alpha1.PublishedReason, nil)

	// The field exists only once the newer CRD is in Git.
	w.commit(w.blueprints, files("crds/crd.yaml", crd("lanes: {type: integer}")))
	crds = await(w, crds, v1alpha1.AwaitingApprovalReason, nil)
	w.reconcile(till)
	await(w, till, v1alpha1.InvalidOutputReason, nil)
	w.vote("alice", crds, crds.Status.Draft.Digest)
	await(w, till, v1alpha1.AwaitingApprovalReason, findsNothing)
}

func TestEachSiteIsCheckedAsItsOwnVersion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	const budget = "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}"
	w.commit(w.blueprints, files("app/pdb.yaml", budget,
		"chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}",
		"chart/templates/a.yaml", configMap("a", "{{ .Capabilities.KubeVersion.Version }}")))
	w.apply(`
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: app}
spec:
  upstream: {repo: blueprints, package: app, revision: main}
  targets:
    - list: [{name: old}, {name: new}]
      template:
        downstream: {repo: fleet, packageExpr: 'target.name + "/app"'}
        kubeVersionExpr: 'target.name == "old" ? "1.24" : "1.34"'
`)
	await(w, w.hydration("app-new"), v1alpha1.InvalidOutputReason, nil, "removed in Kubernetes 1.25")
	await(w, w.hydration("app-old"), v1alpha1.PublishedReason, finds(v1alpha1.OutcomeWarned, v1alpha1.CheckDeprecatedAPI))

	await(w, w.applyHydration("chart", "chart", "main", "old/chart", "kubeVersion: v1.24.3"), v1alpha1.PublishedReason, nil)
	w.must(w.folderHas("old/chart", "v1.24.3")())
}
