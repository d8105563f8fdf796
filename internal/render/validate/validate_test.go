package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

const (
	web = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: registry.example.com/web:1
          ports: [{containerPort: 80}]
          resources: {requests: {memory: 1Gi}, limits: {memory: 2Gi}}
          securityContext: {privileged: false}
`
	database = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`
	budget = "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}"
	// The plural is not the one that a guess would give.
	gatewayCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gateways.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gateway, plural: gateways}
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
              x-kubernetes-validations: [{rule: "self.host.endsWith('.example.com')", message: the host is not ours}]
              properties:
                host: {type: string, maxLength: 100}
                port: {type: integer, maximum: 9000}
                zone: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self == oldSelf, message: a gateway stays put}]}
`
	gateway = `apiVersion: example.com/v1
kind: Gateway
metadata: {name: edge, namespace: shop}
spec:
  host: a.example.com
  port: 8443
  zone: north
`
)

// edited replaces each old text, which must be there, with the one after it.
func edited(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			panic("the fixture has no " + pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func annotated(text, annotation string) string {
	return edited(text, "namespace: shop}", "namespace: shop, annotations: {"+annotation+"}}")
}

func joined(documents ...string) string { return strings.Join(documents, "\n---\n") }

// scene has folders as the text of one file each.
type scene struct {
	files, base, site, coming, crds, policies string
	version                                   string
	waivers                                   []v1alpha1.Waiver
	restores                                  bool
}

func (s scene) input() Input {
	blobs := blob.Set{}
	folder := func(text string) string {
		if text == "" {
			return ""
		}
		return blobs.AddFiles(tree.Files{"all.yaml": []byte(text)})
	}
	site, coming := folder(s.site), folder(s.coming)
	return Input{
		Files: folder(s.files), Base: folder(s.base), CRDs: folder(s.crds), Policies: folder(s.policies),
		Site:        func() ([]string, error) { return []string{site}, nil },
		Coming:      func() ([]string, error) { return []string{coming}, nil },
		KubeVersion: s.version, Waivers: s.waivers, Restores: s.restores,
		Get: blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing }),
	}
}

// expectation wants one "Outcome Check field" for each finding, and words in the first one's message.
type expectation struct {
	name string
	scene
	want  []string
	words string
}

func brief(findings []Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s%s", f.Outcome, f.Check, f.Policy, f.Field)))
	}
	return lines
}

func expect(t *testing.T, all []expectation) {
	t.Helper()
	for _, e := range all {
		t.Run(e.name, func(t *testing.T) {
			findings, err := Draft(t.Context(), e.input())
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(e.want, brief(findings)); diff != "" {
				t.Fatalf("(-want +got):\n%s\n%+v", diff, findings)
			}
			if e.words != "" && !strings.Contains(findings[0].Message, e.words) {
				t.Errorf("got %q, want %q in it", findings[0].Message, e.words)
			}
		})
	}
}

func lines(text ...string) []string { return text }

const container = "spec.template.spec.containers[0]"

func TestMistakesAreNamed(t *testing.T) {
	mistake := func(old, next string) scene { return scene{files: edited(web, old, next)} }
	expect(t, []expectation{
		{"none", scene{files: joined(web, database)}, nil, ""},
		{"a typo", mistake("replicas", "replica"), lines("Held UnknownField spec.replica"), `did you mean "replicas"?`},
		{"a type", mistake("replicas: 2", "replicas: two"), lines("Held WrongType spec.replicas"), `an integer, not "two"`},
		{"a quantity", mistake("1Gi", "1GB"), lines("Held WrongType " + container + ".resources.requests.memory"), "a quantity"},
		{"requests above limits", mistake("1Gi", "3Gi"), lines("Held InvalidValue " + container + ".resources.requests"), "limit of 2Gi"},
		{"a selector", mistake("{labels: {app: web}}", "{labels: {app: x}}"), lines("Held InvalidValue spec.template.metadata.labels"), ""},
		{"a bare yes", mistake("privileged: false", "privileged: no"),
			lines("Held WrongType " + container + ".securityContext.privileged"), "Flux reads as a string"},
		{"a bare on", mistake("name: web\n", "name: on\n"), lines("Held WrongType " + container + ".name"), "put it in quotes"},
		{"one does not hide another", scene{files: edited(web, "replicas", "replica", "1Gi", "3Gi")},
			lines("Held UnknownField spec.replica", "Held InvalidValue "+container+".resources.requests"), ""},
	})
}

func TestVastObjectsAreRefusedQuickly(t *testing.T) {
	large := edited(gateway, "zone: north", "zone: "+strings.Repeat("x", maxRequestBytes))
	expect(t, []expectation{{"too large", scene{files: large}, lines("Held InvalidValue", "Warned Unchecked"), "3 MiB"}})
	many := edited(web, "ports: [", "args: ["+strings.Repeat("1, ", 50_000)+"a]\n          ports: [")
	if findings, err := Draft(t.Context(), scene{files: many}.input()); err != nil || len(findings) != maxMisfits {
		t.Errorf("got %d findings and %v, want %d", len(findings), err, maxMisfits)
	}
}

func TestAPIsFollowTheSitesVersion(t *testing.T) {
	unserved := lines("Held UnservedAPI apiVersion")
	expect(t, []expectation{
		{"removed by default", scene{files: budget}, unserved,
			"removed in Kubernetes 1.25, and the site is checked as 1.37: use policy/v1"},
		{"removed", scene{files: budget, version: "v1.25.3-eks-1"}, unserved, "checked as 1.25"},
		{"deprecated", scene{files: budget, version: "1.24"}, lines("Warned DeprecatedAPI apiVersion"), "removed in Kubernetes 1.25"},
		{"not there yet", scene{files: edited(budget, "v1beta1", "v1"), version: "1.20"}, unserved, "only from Kubernetes 1.21"},
		{"long removed", scene{files: edited(web, "apps/v1", "extensions/v1beta1")}, unserved, "removed in Kubernetes 1.16"},
		{"a misspelt kind", scene{files: edited(web, "Deployment", "Deploymnet")}, unserved, "no kind Deploymnet"},
		{"a misspelt group", scene{files: edited(web, "apps/v1", "app/v1")}, unserved, "use apps/v1"},
		{"a kind of a later version", scene{files: edited(web, "Deployment", "Fleet"), version: "1.60"}, lines("Warned Unchecked"), ""},
	})
}

func TestCustomResourcesFollowTheirCRD(t *testing.T) {
	bad, port := edited(gateway, "8443", "9443"), lines("Held InvalidValue spec.port")
	loose := edited(gatewayCRD, "9000", "9999")
	strict := edited(gatewayCRD, "9000", "8000")
	expect(t, []expectation{
		{"valid", scene{files: joined(gatewayCRD, gateway)}, nil, ""},
		{"no schema", scene{files: joined(bad, edited(bad, "edge", "other"))}, lines("Warned Unchecked"), "only its metadata"},
		{"no schema, but bad metadata", scene{files: edited(bad, "name: edge", "name: edge, label: {}")},
			lines("Held UnknownField metadata.label", "Warned Unchecked"), ""},
		{"of the package", scene{files: joined(gatewayCRD, bad), site: loose}, port, "9000"},
		{"of the site", scene{files: bad, site: gatewayCRD, crds: loose}, port, ""},
		{"of the Repository", scene{files: bad, crds: gatewayCRD, coming: loose}, port, ""},
		{"of a waiting draft", scene{files: bad, coming: gatewayCRD}, port, ""},
		{"CEL", scene{files: edited(gateway, "a.example.com", "a.test"), crds: gatewayCRD}, lines("Held InvalidValue spec"), "not ours"},
		{"oldSelf", scene{files: edited(gateway, "north", "south"), base: gateway, crds: gatewayCRD},
			lines("Held ImmutableField spec.zone"), `from "north" to "south": a gateway stays put`},
		{"another version", scene{files: edited(gateway, "/v1", "/v2"), crds: gatewayCRD},
			lines("Held UnservedAPI apiVersion"), "serves v1"},
		{"a value that stands is ratcheted", scene{files: joined(strict, gateway), base: joined(gatewayCRD, gateway)}, nil, ""},
		{"a value that changes is not", scene{files: joined(strict, edited(gateway, "8443", "8444")), base: joined(gatewayCRD, gateway)},
			port, ""},
		{"a field that the CRD drops", scene{files: joined(edited(gatewayCRD, "port:", "ports:"), gateway),
			base: joined(gatewayCRD, gateway)},
			lines("Held UnknownField spec.port"), ""},
		{"a bad label on a CRD", scene{files: edited(gatewayCRD, "com}", "com, labels: {site: a b}}")},
			lines("Held InvalidValue metadata.labels"), ""},
	})
}

func TestImmutableFieldsAreNamed(t *testing.T) {
	const storage = "ImmutableField spec.volumeClaimTemplates[0].spec.resources.requests.storage"
	const ifNotPresent = "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent"
	grown := edited(database, "1Gi", "2Gi", "replicas: 1", "replicas: 3")
	asking := func(annotation string) scene { return scene{files: annotated(grown, annotation), base: database} }
	expect(t, []expectation{
		{"a mutable one", scene{files: edited(database, "db:1", "db:2"), base: database}, nil, ""},
		{"a claim template", scene{files: grown, base: database}, lines("Held " + storage), `from "1Gi" to "2Gi"`},
		{"in a new object", scene{files: edited(grown, "name: db,", "name: db2,"), base: database}, nil, ""},
		{"handed over by another package", scene{files: grown, site: database}, lines("Held " + storage), ""},
		{"replaced by Flux", asking("kustomize.toolkit.fluxcd.io/force: Enabled"), lines("Replaced " + storage), ""},
		{"replaced by Argo CD", asking("argocd.argoproj.io/sync-options: 'Force=true, Replace=true'"), lines("Replaced " + storage), ""},
		{"Replace alone is an update", asking("argocd.argoproj.io/sync-options: Replace=true"), lines("Held " + storage), ""},
		{"never updated", scene{files: annotated(grown, ifNotPresent), base: annotated(database, ifNotPresent)}, nil, ""},
		{"a hook only from now on", asking("argocd.argoproj.io/hook: Sync"), lines("Held " + storage), ""},
		{"a default that was published", scene{
			files: edited(web, "replicas: 2", "strategy: {type: Recreate}"),
			base:  edited(web, "replicas: 2", "strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}"),
		}, nil, ""},
		{"a default that stays", scene{files: edited(web, "replicas: 2", "strategy: {type: Recreate}"), base: web},
			lines("Held ImmutableField spec.strategy"), "spec.strategy.rollingUpdate"},
	})
}

func TestWhatGitHoldsBlocksNoFix(t *testing.T) {
	const port = "spec.template.spec.containers[0].ports[0].port"
	broken := edited(web, "containerPort: 80", "containerPort: 80, port: 80")
	sidecar := "containers:\n        - {name: first, image: a, ports: [{containerPort: 81%s}]}"
	mismatched := edited(web, "matchLabels: {app: web}", "matchLabels: {app: wbe}")
	expect(t, []expectation{
		{"another object changes", scene{files: joined(broken, database), base: broken}, lines("InGit UnknownField " + port), ""},
		{"the same object changes", scene{files: edited(broken, "web:1", "web:2"), base: broken}, lines("InGit UnknownField " + port), ""},
		{"the mistake moves in its list", scene{files: edited(broken, "containers:", fmt.Sprintf(sidecar, "")), base: broken},
			lines("InGit UnknownField " + strings.Replace(port, "[0]", "[1]", 1)), ""},
		{"the mistake is repeated", scene{files: edited(broken, "containers:", fmt.Sprintf(sidecar, ", port: 81")), base: broken},
			lines("Held UnknownField "+strings.Replace(port, "[0]", "[1]", 1), "InGit UnknownField "+port), ""},
		{"a new mistake", scene{files: edited(broken, "replicas: 2", "replicas: -1"), base: broken},
			lines("Held InvalidValue spec.replicas", "InGit UnknownField "+port), ""},
		{"the fix changes an immutable field", scene{files: web, base: mismatched},
			lines("Warned ImmutableField spec.selector.matchLabels.app"), ""},
		{"a fault that stays excuses no such change", scene{files: strings.ReplaceAll(broken, "app: web", "app: shop"), base: broken},
			lines("Held ImmutableField spec.selector.matchLabels.app", "InGit UnknownField "+port), ""},
		{"nor does the fix of another field", scene{files: strings.ReplaceAll(web, "app: web", "app: shop"), base: broken},
			lines("Held ImmutableField spec.selector.matchLabels.app"), ""},
		{"a rollback", scene{files: broken, base: web, restores: true}, lines("Restored UnknownField " + port), ""},
	})
	findings, err := Published(t.Context(), scene{files: joined(broken, gateway)}.input())
	if diff := cmp.Diff(lines("InGit UnknownField "+port), brief(findings)); diff != "" || err != nil {
		t.Errorf("of a published folder (-want +got):\n%s%v", diff, err)
	}
}

func TestWaiverMatchesOnlyWhatItNames(t *testing.T) {
	const finding = " UnknownField " + container + ".securityContext.future"
	waived := func(change func(*v1alpha1.Waiver)) scene {
		w := v1alpha1.Waiver{Check: v1alpha1.CheckUnknownField, Kind: "Deployment", Reason: "It is new."}
		change(&w)
		return scene{files: edited(web, "privileged", "future"), waivers: []v1alpha1.Waiver{w}}
	}
	yes, no := lines("Waived"+finding), lines("Held"+finding)
	expect(t, []expectation{
		{"the kind", waived(func(*v1alpha1.Waiver) {}), yes, ""},
		{"the object", waived(func(w *v1alpha1.Waiver) { w.Kind, w.Namespace, w.Name = "Deployment.apps", "shop", "web" }), yes, ""},
		{"a field above", waived(func(w *v1alpha1.Waiver) { w.Field = "spec.template.spec.containers.securityContext" }), yes, ""},
		{"another item", waived(func(w *v1alpha1.Waiver) { w.Field = "spec.template.spec.containers[1]" }), no, ""},
		{"the start of a name", waived(func(w *v1alpha1.Waiver) { w.Field = "spec.temp" }), no, ""},
		{"another check", waived(func(w *v1alpha1.Waiver) { w.Check = v1alpha1.CheckWrongType }), no, ""},
		{"another kind", waived(func(w *v1alpha1.Waiver) { w.Kind = "Job" }), no, ""},
		{"another name", waived(func(w *v1alpha1.Waiver) { w.Name = "api" }), no, ""},
		{"another namespace", waived(func(w *v1alpha1.Waiver) { w.Namespace = "bank" }), no, ""},
	})
}

func TestValuesThatOnlyTheClusterKnowsAreNoMistakes(t *testing.T) {
	const (
		cipher = `"ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"`
		secret = "{apiVersion: v1, kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson, " +
			"data: {.dockerconfigjson: " + cipher + "}, sops: {mac: " + cipher + ", version: 3.9.0}}"
		service = "{apiVersion: v1, kind: Service, metadata: {name: '${NAME}-web'}, spec: {type: '${TYPE}', " +
			"externalTrafficPolicy: Local, ports: [{name: a, port: '${A}', nodePort: '${N}'}, {name: b, port: '${B}'}]}}"
	)
	variables := edited(web, "replicas: 2", "replicas: ${REPLICAS:=2}", "80", "'${PORT}'", "2Gi", "'${LIMIT}Gi'",
		"false", "'${PRIVILEGED}'", "{app: web}", "{app: '${APP}'}", "{app: web}", "{app: '${APP}'}")
	sized := edited(database, "1Gi", "'${SIZE}'")
	expect(t, []expectation{
		{"variables", scene{files: joined(variables, service)}, nil, ""},
		{"in an update", scene{files: joined(edited(variables, "web:1", "web:2"), edited(service, "name: b", "name: c")),
			base: joined(variables, service)}, nil, ""},
		{"for a whole mapping", scene{files: edited(web, "{privileged: false}", "${CONTEXT}")}, nil, ""},
		{"in a custom resource", scene{files: edited(gateway, "a.example.com", "${HOST}", "8443", "${PORT}"), crds: gatewayCRD}, nil, ""},
		{"beside a mistake", scene{files: edited(variables, "name: web\n", "name: Web\n")},
			lines("Held InvalidValue " + container + ".name"), ""},
		{"a bad default", scene{files: edited(web, "replicas: 2", "replicas: ${N:=-1}")},
			lines("Warned InvalidValue spec.replicas"), "defaults"},
		{"a default that becomes a number", scene{files: edited(web, "ports:", "args: ['${PORT:=80}']\n          ports:")},
			lines("Warned WrongType " + container + ".args[0]"), ""},
		{"escaped", scene{files: edited(web, "replicas: 2", "replicas: $${N}")}, lines("Held WrongType spec.replicas"), ""},
		{"turned off", scene{files: annotated(edited(web, "replicas: 2", "replicas: ${N}"),
			"kustomize.toolkit.fluxcd.io/substitute: disabled")},
			lines("Held WrongType spec.replicas"), ""},
		{"in place of an immutable value", scene{files: sized, base: database},
			lines("Warned ImmutableField spec.volumeClaimTemplates[0].spec.resources.requests.storage"), "only the cluster can tell"},
		{"beside an immutable change", scene{files: edited(sized, "ReadWriteOnce", "ReadWriteMany"), base: sized},
			lines("Held ImmutableField spec.volumeClaimTemplates[0].spec.accessModes[0]"), ""},
		{"encrypted", scene{files: secret}, nil, ""},
		{"encrypted, under a bad key", scene{files: edited(secret, " data: {", " data: {a b: "+cipher+", ")},
			lines("Held InvalidValue data"), ""},
		{"encrypted, but without its key", scene{files: edited(secret, ".dockerconfigjson:", "config:")},
			lines("Held InvalidValue data[.dockerconfigjson]"), ""},
	})
}

func TestFindingsQuoteNoSecret(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, immutable: true, %s}"
	for _, s := range []scene{
		{files: fmt.Sprintf(secret, "data: {password: 'hunter2!'}")},
		{files: fmt.Sprintf(secret, "stringData: {pin: 20242024}")},
		{files: fmt.Sprintf(secret, "type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: hunter2}")},
		{files: fmt.Sprintf(secret, "stringData: {password: hunter2}"), base: fmt.Sprintf(secret, "stringData: {password: hunter1}")},
	} {
		findings, err := Draft(t.Context(), s.input())
		if err != nil || len(findings) != 1 || !findings[0].Holds() {
			t.Fatalf("%s: got %v and %v, want one finding that holds", s.files, findings, err)
		}
		for _, leak := range []string{"hunter", "2024", "'h'", "aHVudGVy"} {
			if strings.Contains(findings[0].Message, leak) {
				t.Errorf("%q quotes the value", findings[0].Message)
			}
		}
	}
}

func policyOf(resources, operations, expression, action string) string {
	return fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: rule}
spec:
  matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], resources: [%s], operations: [%s]}]}
  validations: [{expression: %q, message: forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: rule}
spec:
  policyName: rule
  validationActions: [%s]
  matchResources: {namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}}
`, resources, operations, expression, action)
}

func TestPoliciesJudgeEachOperation(t *testing.T) {
	const unprivileged = "object.spec.template.spec.containers.all(c, !c.securityContext.privileged)"
	deny := policyOf("deployments", "CREATE, UPDATE", unprivileged, "Deny")
	privileged := func(value string) string { return edited(web, "privileged: false", "privileged: "+value) }
	bad, held, warned := privileged("true"), lines("Held Policy rule"), lines("Warned Policy rule")
	exempt := "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {exempt: all}}}"
	const hook = "argocd.argoproj.io/hook: Sync"
	few := policyOf("deployments", "CREATE, UPDATE", "object.spec.replicas >= 2 && object.spec.replicas <= 4", "Deny")
	frozen, kept := policyOf("deployments", "UPDATE", "false", "Deny"), policyOf("statefulsets", "DELETE", "false", "Deny")
	ports := policyOf("gateways", "CREATE", "object.spec.port < 1024", "Deny")
	expect(t, []expectation{
		{"met", scene{files: web, policies: deny}, nil, ""},
		{"a creation", scene{files: bad, policies: deny}, held, "forbidden"},
		{"an update", scene{files: bad, base: web, policies: deny}, held, ""},
		{"Warn", scene{files: bad, policies: policyOf("deployments", "CREATE", unprivileged, "Warn")}, warned, ""},
		{"defaults are filled in", scene{files: web, policies: policyOf("deployments", "CREATE",
			"object.spec.revisionHistoryLimit == 10", "Deny")},
			nil, ""},
		{"the old object", scene{files: edited(web, "replicas: 2", "replicas: 1"), base: web,
			policies: policyOf("deployments", "UPDATE", "object.spec.replicas >= oldObject.spec.replicas", "Deny")}, held, ""},
		{"a deletion", scene{files: web, base: joined(web, database), policies: kept}, held, ""},
		{"already in Git", scene{files: edited(bad, "web:1", "web:2"), base: bad, policies: deny}, lines("InGit Policy rule"), ""},
		{"the site's Namespace is exempt", scene{files: bad, site: exempt, policies: deny}, nil, ""},
		{"the Namespace loses its label", scene{files: joined(bad, edited(exempt, "exempt", "other")), base: joined(bad, exempt),
			policies: deny}, held, ""},
		{"a variable's default", scene{files: privileged("'${P:=true}'"), policies: deny}, held, ""},
		{"a variable", scene{files: privileged("'${P}'"), policies: deny}, warned, "for some values"},
		{"a variable that can meet it", scene{files: edited(web, "replicas: 2", "replicas: ${N}"), policies: few}, warned, ""},
		{"a variable beside the fault", scene{files: edited(bad, "replicas: 2", "replicas: ${N}"), policies: deny}, held, ""},
		{"worse than in Git", scene{files: edited(web, "replicas: 2", "replicas: 500"), base: edited(web, "replicas: 2", "replicas: 6"),
			policies: few}, held, ""},
		{"a second fault like Git's", scene{base: bad, policies: deny,
			files: edited(bad, "containers:", "containers:\n        - {name: b, image: b, securityContext: {privileged: true}}")},
			held, ""},
		{"already in Git, under a policy for updates", scene{files: edited(bad, "web:1", "web:2"), base: bad,
			policies: policyOf("deployments", "UPDATE", unprivileged, "Deny")}, lines("InGit Policy rule"), ""},
		{"a change that a policy forbids", scene{files: edited(web, "web:1", "web:2"), base: web,
			policies: policyOf("deployments", "UPDATE", "object.spec.replicas > oldObject.spec.replicas", "Deny")}, held, ""},
		{"updates are frozen", scene{files: edited(web, "web:1", "web:2"), base: web, policies: frozen}, held, ""},
		{"but the object stays", scene{files: joined(web, database), base: web, policies: frozen}, nil, ""},
		{"a hook is updated too", scene{files: annotated(edited(web, "web:1", "web:2"), hook), base: annotated(web, hook),
			policies: frozen}, held, ""},
		{"a move to another package", scene{files: web, base: joined(web, database), coming: database, policies: kept}, nil, ""},
		{"a replacement deletes", scene{base: database, policies: kept,
			files: annotated(edited(database, "1Gi", "2Gi"), "kustomize.toolkit.fluxcd.io/force: enabled")},
			append(held, "Replaced ImmutableField spec.volumeClaimTemplates[0].spec.resources.requests.storage"), ""},
		{"a Namespace in a waiting draft", scene{files: bad, coming: exempt, policies: deny}, nil, ""},
		{"a Namespace that may opt in", scene{files: bad, policies: edited(deny, "DoesNotExist", "Exists")}, held, "assuming"},
		{"a namespace that the cluster gives", scene{files: edited(bad, "shop", "'${NS}'"),
			policies: edited(deny, "exempt, operator: DoesNotExist", "kubernetes.io/metadata.name, operator: In, values: [shop]")},
			warned, ""},
		{"a Secret is not quoted", scene{files: "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pin: '1234'}}",
			policies: edited(policyOf("secrets", "CREATE", "false", "Deny"),
				"message:", "messageExpression: string(object.data.pin), message:")},
			held, "forbidden"},
		{"a kind without a CRD", scene{files: gateway, policies: ports}, lines("Held Policy rule", "Warned Unchecked"), ""},
		{"a CRD with another plural", scene{files: gateway, site: strings.ReplaceAll(gatewayCRD, "gateways", "doors"), policies: ports},
			held, ""},
	})
}

func TestEqualObjectsAreCheckedOnce(t *testing.T) {
	allocations := func(document func(site int) string) float64 {
		site := 0
		return testing.AllocsPerRun(20, func() {
			site++
			base := fmt.Sprintf("# Site %d\n%s", site, document(site))
			findings, err := Draft(t.Context(), scene{files: edited(base, "web:1", "web:2"), base: base}.input())
			if err != nil || len(findings) > 0 {
				t.Errorf("got %v and %v", findings, err)
			}
		})
	}
	equal := allocations(func(int) string { return web })
	different := allocations(func(site int) string { return edited(web, "replicas: 2", fmt.Sprint("replicas: ", 100+site)) })
	if equal > different/2 {
		t.Errorf("a site with the same object takes %.0f allocations, and one with its own %.0f", equal, different)
	}
}
