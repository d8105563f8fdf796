package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/validate"
)

// The outcomes here are a real API server's. TestStopsWhatTheAPIServerRefuses meets such cases only by chance.
func TestFollowsServerSideApply(t *testing.T) {
	const (
		configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, @}}"
		widget    = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, @}}"
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {pod-security.kubernetes.io/enforce: @}}}"
		login     = "{apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/basic-auth, @}"
		role      = "{apiVersion: @/v1, kind: Role, metadata: {name: a}}"
		crd       = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com, @},
  spec: {group: example.com, scope: Cluster, names: {kind: A, plural: as},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
		apiService = `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com, @},
  spec: {group: example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 100}}`
		labels = "labels: {a: b}"
		owner  = "{apiVersion: v1, kind: Namespace, name: a, uid: abc}"
		set    = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {@, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`
	)
	// last and next each take the place of the object's @. An empty last makes a creation.
	for name, tc := range map[string]struct{ object, last, next, held string }{
		"a CRD":                           {crd, "", labels, ""},
		"a CRD's bad label":               {crd, labels, "labels: {a: b c}", "metadata.labels"},
		"a CRD's repeated owner":          {crd, "", "ownerReferences: [" + owner + ", " + owner + "]", "metadata.ownerReferences"},
		"an APIService":                   {apiService, "", labels, ""},
		"a uid":                           {configMap, "", "uid: abc", "metadata.uid"},
		"a uid of an unchecked kind":      {widget, labels, "uid: abc", "metadata.uid"},
		"managed fields":                  {configMap, labels, "managedFields: [{operation: Update}]", "metadata.managedFields"},
		"a resource version at first":     {configMap, "", `resourceVersion: "7"`, ""},
		"a resource version later":        {configMap, labels, `resourceVersion: "7"`, "metadata.resourceVersion"},
		"a resource version in Git":       {configMap, `resourceVersion: "7"`, `resourceVersion: "7", ` + labels, ""},
		"a pod security level":            {namespace, "baseline", "restricted", ""},
		"a misspelt pod security level":   {namespace, "baseline", "strict", "metadata.labels[pod-security.kubernetes.io/enforce]"},
		"a pod security level by Flux":    {namespace, "", `"${level}"`, ""},
		"a group that cannot exist":       {role, "", "Rbac.authorization.k8s.io", "apiVersion"},
		"a group that may exist":          {role, "", "iam.example.com", ""},
		"an overflow that is refused":     {set, "", "replicas: 2147483648", "spec.replicas"},
		"an overflow that is accepted":    {set, "", "replicas: 4294967297", ""},
		"a Secret that never had its key": {login, "", "stringData: {}", "data[password] data[username]"},
		"a Secret that keeps its key":     {login, "stringData: {username: a}", "stringData: {}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			folder := func(part string) tree.Files {
				if part == "" {
					return nil
				}
				return tree.Files{"object.yaml": []byte("# An object\n" + strings.Replace(tc.object, "@", part, 1))}
			}
			assertHeldFields(t, tc.held, heldFindings(t, "", folder(tc.next), folder(tc.last)))
		})
	}
}

func TestAppliesCustomResourcesServerSide(t *testing.T) {
	folder := func(class, spec string) tree.Files {
		return tree.Files{"objects.yaml": fmt.Appendf(nil, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: disks.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Disk, plural: disks}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, format: int32}
                class: {type: string, maxLength: 9, default: %s, x-kubernetes-validations: [{rule: self == oldSelf}]}
---
apiVersion: example.com/v1
kind: Disk
metadata: {name: a}
spec: %s
`, class, spec)}
	}
	published := folder("slow", "{size: 1}")
	assertHeldFields(t, "spec.size", heldFindings(t, "", folder("slow", "{size: null}"), nil))
	assertHeldFields(t, "", heldFindings(t, "", folder("slow", "{class: null}"), nil))
	assertHeldFields(t, "spec.class", heldFindings(t, "", folder("slow", "{size: 1, class: fast}"), published))
	assertHeldFields(t, "", heldFindings(t, "1.35", folder("slow", "{size: 2147483648}"), nil))
	if len(heldFindings(t, "1.36", folder("slow", "{size: 2147483648}"), nil)) == 0 {
		t.Error("Kubernetes 1.36 refuses a number that its format cannot hold")
	}
	// The disk keeps the default that it was given.
	assertHeldFields(t, "", heldFindings(t, "", folder("fast", "{size: 2}"), published))
}

func TestRulesAreThoseOfTheSitesVersion(t *testing.T) {
	for _, tc := range []struct{ object, field, accepts, refuses string }{
		{`kind: NetworkPolicy
apiVersion: networking.k8s.io/v1
metadata: {name: a}
spec: {podSelector: {}, egress: [{to: [{ipBlock: {cidr: 10.8.1.1/16}}]}]}`, "spec.egress[0].to[0].ipBlock.cidr", "1.35", "1.36"},
		{`kind: Service
apiVersion: v1
metadata: {name: 5g}
spec: {ports: [{port: 80}]}`, "metadata.name", "1.36", "1.35"},
		{`kind: HorizontalPodAutoscaler
apiVersion: autoscaling/v2
metadata: {name: a}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
  minReplicas: 0
  maxReplicas: 2
  metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}]`, "spec.minReplicas", "1.37", "1.36"},
	} {
		files := tree.Files{"object.yaml": []byte(tc.object)}
		assertHeldFields(t, "", heldFindings(t, tc.accepts, files, nil))
		assertHeldFields(t, tc.field, heldFindings(t, tc.refuses, files, nil))
	}
}

func assertHeldFields(t *testing.T, want string, held []validate.Finding) {
	t.Helper()
	var fields []string
	for _, finding := range held {
		fields = append(fields, finding.Field)
	}
	if got := strings.Join(fields, " "); got != want {
		t.Errorf("held %q, want %q: %+v", got, want, held)
	}
}
