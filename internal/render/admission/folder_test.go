package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/admission"
)

const (
	deny = "validationActions: [Deny]"
	warn = "validationActions: [Warn]"
	// never is a validation that always fails, and broken one that always gives an error.
	never  = "validations: [{expression: 'false', message: never}]"
	broken = "validations: [{expression: 'object.missing == 1'}]"
)

// rule matches every operation. More fields may follow.
func rule(group, version, resource string, more ...string) string {
	return fmt.Sprintf("{apiGroups: [%q], apiVersions: [%q], resources: [%q], operations: ['*'], %s}",
		group, version, resource, strings.Join(more, ", "))
}

// match returns matchConstraints with one rule. More fields may follow.
func match(rule string, more ...string) string {
	return fmt.Sprintf("matchConstraints: {resourceRules: [%s], %s}", rule, strings.Join(more, ", "))
}

// named matches the ConfigMaps of one name.
func named(name string, more ...string) string {
	return match(rule("", "v1", "configmaps", "resourceNames: ["+name+"]"), more...)
}

// policy returns a policy whose spec starts on line 5.
func policy(name string, spec ...string) string {
	return document("ValidatingAdmissionPolicy", name, spec)
}

func binding(name, policyName string, spec ...string) string {
	return document("ValidatingAdmissionPolicyBinding", name, append([]string{"policyName: " + policyName}, spec...))
}

// bound returns a policy and a binding of the same name.
func bound(name, bindingSpec string, spec ...string) string {
	return policy(name, spec...) + binding(name, name, strings.Split(bindingSpec, "\n")...)
}

func document(kind, name string, spec []string) string {
	return fmt.Sprintf("apiVersion: admissionregistration.k8s.io/v1\nkind: %s\nmetadata: {name: %s}\nspec:\n  %s\n---\n",
		kind, name, strings.Join(spec, "\n  "))
}

// object returns a document of one line. The metadata starts with the name.
func object(apiVersion, kind, metadata string, more ...string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n---\n", apiVersion, kind, metadata, strings.Join(more, ", "))
}

func configMap(namespace, metadata string, more ...string) string {
	return object("v1", "ConfigMap", metadata+", namespace: "+namespace, more...)
}

func read(tb testing.TB, text string) []*manifest.Object {
	tb.Helper()
	file, err := manifest.Read("p.yaml", []byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return file.Objects
}

func compile(tb testing.TB, text string) *admission.Policies {
	tb.Helper()
	policies, err := admission.Compile(read(tb, text))
	if err != nil {
		tb.Fatal(err)
	}
	return policies
}

func content(o *manifest.Object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: manifest.Value(o.Node).(map[string]any)}
}

// creation returns the request that creates an object, with the plural left unknown.
func creation(tb testing.TB, text string) admission.Request {
	tb.Helper()
	o := content(read(tb, text)[0])
	return admission.Request{Kind: o.GroupVersionKind(), Namespace: o.GetNamespace(), Name: o.GetName(), Object: o.Object}
}
