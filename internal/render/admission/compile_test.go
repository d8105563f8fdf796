package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/render/admission"
)

func TestCompileRefusesWhatWouldNotApply(t *testing.T) {
	// The policy takes lines 1 to 6, the binding 8 to 13, and what follows starts on 15.
	good := bound("a", deny, named("x"), never)
	edit := func(old, next string) string { return strings.Replace(good, old, next, 1) }
	var policies, bindings strings.Builder
	for i := range admission.MaxBindings {
		bindings.WriteString(binding(fmt.Sprint("b", i), "a", deny))
	}
	for i := range admission.MaxPolicies {
		policies.WriteString(policy(fmt.Sprint("p", i), named("x"), never))
	}
	const sops = "sops: {mac: 'ENC[AES256_GCM,data:a]', version: 3.9.0}"
	for _, c := range []struct{ name, folder, position, cause string }{
		{"empty folder", "", "", "has no ValidatingAdmissionPolicy"},
		{"only parameters", configMap("a", "a"), "", "has no ValidatingAdmissionPolicy"},
		{"misspelt field", edit("validations", "validation"), "p.yaml:6:", `unknown field "spec.validation"`},
		{"field in the wrong case", edit("message", "Message"), "p.yaml:6:", `unknown field "spec.validations[0].Message"`},
		{"misspelt field of a binding", edit(deny, deny+"\n  matchResource: {}"), "p.yaml:14:", `unknown field "spec.matchResource"`},
		{"misspelt field of a Namespace", good + object("v1", "Namespace", "a, lables: {}"), "p.yaml:15:", `"metadata.lables"`},
		{"wrong type", edit("[Deny]", "Deny"), "p.yaml:13:", "spec.validationActions: wrong type: string"},
		{"old version", edit("k8s.io/v1", "k8s.io/v1beta1"), "p.yaml:1:", "v1beta1"},
		{"wrong group", edit("admissionregistration", "admission"), "p.yaml:1:", `"admission.k8s.io/v1"`},
		{"misspelt kind", edit("PolicyBinding", "PolicyBindings"), "p.yaml:8:", `"ValidatingAdmissionPolicyBindings"`},
		{"mutating policy", edit("Validating", "Mutating"), "p.yaml:1:", `cannot evaluate kind "MutatingAdmissionPolicy"`},
		{"bad syntax", edit("'false'", "'1 +'"), "p.yaml:6:", "spec.validations[0].expression: Invalid value: compilation failed"},
		{"not a boolean", edit("'false'", "'1'"), "p.yaml:6:", "must evaluate to bool"},
		{"params with no kind", edit("'false'", "'params.a == 1'"), "p.yaml:6:", "undeclared reference to 'params'"},
		{"bad condition", edit(never, never+"\n  matchConditions: [{name: a, expression: b}]"), "p.yaml:7:", "undeclared reference to 'b'"},
		{"no rules", edit(named("x"), "matchConstraints: {}"), "p.yaml:5:", "resourceRules: Required"},
		{"kind for resource", edit("configmaps", "ConfigMap"), "p.yaml:5:", "plural in lower case"},
		{"singular", edit("configmaps", "configmap"), "p.yaml:5:", `no resource "configmap"`},
		{"misspelt beside another", edit("configmaps", `configmaps", "sekrets`), "p.yaml:5:", `no resource "sekrets"`},
		{"misspelt group", edit(`[""]`, "[app]"), "p.yaml:5:", `"app" is not an API group`},
		{"resource of another group", edit("configmaps", "deployments"), "p.yaml:5:", `none of the resources ["deployments"]`},
		{"version in the group", edit(`[""]`, "[apps/v1]"), "p.yaml:5:", `"apps/v1" is not an API group`},
		{"missing policy", edit("policyName: a", "policyName: b"), "p.yaml:12:", `no ValidatingAdmissionPolicy "b"`},
		{"no binding", good + policy("b", named("x"), never), "p.yaml:15:", "would never apply"},
		{"duplicate policy", good + policy("a, namespace: b", named("y"), never), "p.yaml:15:", "already used at p.yaml:1"},
		{"duplicate binding", good + binding("a", "a", warn), "p.yaml:15:", "already used at p.yaml:8"},
		{"duplicate parameter", good + configMap("a", "a") + configMap("a", "a"), "p.yaml:17:", "already used at p.yaml:15"},
		{"no actions", edit(deny, ""), "p.yaml:11:", "spec.validationActions: Required"},
		{"unknown action", edit("Deny", "deny"), "p.yaml:13:", `Unsupported value: "deny"`},
		{"encrypted parameter", bound("a", deny+paramRef("name: a", "Allow"), named("x"), ofLimits, never) + configMap("a", "a", sops),
			"p.yaml:17:", "encrypted"},
		{"too many policies", good + policies.String(), "p.yaml:", "201 policies, and the limit is 200"},
		{"too many bindings", good + bindings.String(), "p.yaml:", "1001 bindings, and the limit is 1000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := admission.Compile(read(t, c.folder))
			if err == nil || !strings.HasPrefix(err.Error(), c.position) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v, want %s ... %s", err, c.position, c.cause)
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	objects := read(b, bound("a", deny, named("x"), "variables: [{name: a, expression: object.data}]", never))
	for b.Loop() {
		if _, err := admission.Compile(objects); err != nil {
			b.Fatal(err)
		}
	}
}
