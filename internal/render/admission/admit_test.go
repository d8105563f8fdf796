package admission_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice-gitops/sluice/internal/render/admission"
)

// outcome returns words such as "deny unsure" for each verdict.
func outcome(verdicts []admission.Verdict) string {
	var all []string
	for _, v := range verdicts {
		words := "warn"
		if v.Deny {
			words = "deny"
		}
		if v.Unsure {
			words += " unsure"
		}
		if v.Failed {
			words += " failed"
		}
		all = append(all, words)
	}
	return strings.Join(all, ", ")
}

func check(t *testing.T, folder string, r admission.Request, want, inMessage string) {
	t.Helper()
	verdicts := compile(t, folder).Admit(t.Context(), r)
	if got := outcome(verdicts); got != want || want != "" && !strings.Contains(verdicts[0].Message, inMessage) {
		t.Errorf("got %q, want %q with %q: %+v", got, want, inMessage, verdicts)
	}
}

func validation(expression string) string {
	return fmt.Sprintf("validations: [{expression: %q}]", expression)
}

func TestWhatIsKnownOfTheNamespace(t *testing.T) {
	selecting := func(selector string) string {
		return bound("a", deny, named("x", "namespaceSelector: "+selector), never)
	}
	optOut := selecting("{matchExpressions: [{key: exempt, operator: NotIn, values: ['true']}]}")
	optIn := selecting("{matchLabels: {tier: prod}}")
	reading := func(expression string) string { return bound("a", deny, named("x"), validation(expression)) }
	namespace := func(labels string) string { return object("v1", "Namespace", "edge, labels: {"+labels+"}") }
	for _, c := range []struct{ name, folder, site, want, message string }{
		{"the site opts out", optOut, namespace("exempt: 'true'"), "", ""},
		{"the site opts in", optIn, namespace("tier: prod"), "deny", "never"},
		{"the site has not opted in", optIn, namespace(""), "", ""},
		{"the folder outranks the site", optOut + namespace(""), namespace("exempt: 'true'"), "deny", "never"},
		{"the name label cannot be changed", selecting("{matchLabels: {kubernetes.io/metadata.name: edge}}"),
			namespace("kubernetes.io/metadata.name: other"), "deny", "never"},
		{"unknown, opt-out", optOut, "", "deny", "assuming no labels or annotations on Namespace edge"},
		{"unknown, opt-in", optIn, "", "deny", "assuming that the policy selects Namespace edge"},
		{"unknown, opt-in by the binding",
			bound("a", warn+"\nmatchResources: {namespaceSelector: {matchLabels: {a: b}}}", named("x"), never),
			"", "warn", "assuming that the policy selects Namespace edge"},
		{"unknown, opt-in and no objection", strings.Replace(optIn, "'false'", "'true'", 1), "", "", ""},
		{"unknown, name matches", selecting("{matchLabels: {kubernetes.io/metadata.name: edge}}"), "", "deny", "never"},
		{"unknown, name rules it out", selecting("{matchLabels: {kubernetes.io/metadata.name: core, a: b}}"), "", "", ""},
		{"unknown, CEL opt-out", reading("'exempt' in namespaceObject.metadata.labels"), "", "deny", "assuming no labels"},
		{"unknown, CEL needs a label", reading("namespaceObject.metadata.labels.tier == 'a'"), "", "deny unsure failed", "edge"},
		{"known, CEL needs a label", reading("namespaceObject.metadata.labels.tier == 'a'"), namespace(""), "deny failed", "no such key"},
		{"unknown, CEL needs the name", reading("namespaceObject.metadata.name == object.missing"), "", "deny failed", "no such key"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := creation(t, configMap("edge", "x"))
			if c.site != "" {
				r.NamespaceObject = creation(t, c.site).Object
			}
			check(t, c.folder, r, c.want, c.message)
		})
	}
}

func TestVerdictIsUnsureIfTheCallerMatters(t *testing.T) {
	for condition, want := range map[string]string{
		"request.operation == 'CREATE'":                                                "deny",
		"'authorizer' != 'request.userInfo'":                                           "deny",
		"request.userInfo.username != 'admin'":                                         "deny",
		"request.userInfo.username == 'admin'":                                         "",
		"!('system:masters' in request.userInfo.groups)":                               "deny",
		"!(request.userInfo.username in ['a', 'system:serviceaccount:kube-system:b'])": "deny",
		"!(request.userInfo.username in ['a', 'system:serviceaccount:argocd:b'])":      "deny unsure",
		"request.userInfo.username != object.metadata.name":                            "deny unsure",
		"!request.userInfo.username.startsWith('admin')":                               "deny unsure",
		"request.?userInfo.username.hasValue()":                                        "deny unsure",
		"!authorizer.group('').resource('pods').check('get').allowed()":                "deny unsure",
		"!authorizer.requestResource.check('escalate').allowed()":                      "deny unsure",
	} {
		t.Run(condition, func(t *testing.T) {
			folder := bound("a", deny, named("x"), fmt.Sprintf("matchConditions: [{name: a, expression: %q}]", condition), never)
			check(t, folder, creation(t, configMap("edge", "x")), want, "never")
		})
	}
	t.Run("only the validation that asks", func(t *testing.T) {
		folder := bound("a", deny, named("x"), "variables:",
			"- {name: allowed, expression: \"authorizer.path('/a').check('get').allowed()\"}",
			"- {name: trusted, expression: variables.allowed}",
			"- {name: small, expression: 'false'}",
			"validations: [{expression: variables.trusted, message: a}, {expression: variables.small, message: b}]")
		check(t, folder, creation(t, configMap("edge", "x")), "deny unsure, deny", "depends on who applies the object")
	})
}

func TestErrorInAnotherVersionIsUnsure(t *testing.T) {
	widgets := match(rule("example.com", "v1", "widgets"))
	const ignore, condition = "failurePolicy: Ignore", "matchConditions: [{name: a, expression: 'object.missing == 1'}]"
	const message = "how the cluster converts the object to example.com/v1"
	other := creation(t, widget("v2", "a", "{}"))
	check(t, bound("a", deny, widgets, broken), creation(t, widget("v1", "a", "{}")), "deny failed", "no such key")
	check(t, bound("a", deny, widgets, broken), other, "deny unsure failed", message)
	check(t, bound("a", deny, widgets, ignore, broken), other, "deny unsure", message)
	check(t, bound("a", deny, widgets, ignore, condition, never), other, "deny unsure", message)
}

func TestUnknownResourceMatchesPlausiblePlurals(t *testing.T) {
	for _, c := range []struct{ kind, resource, want string }{
		{"Gateway", "gateways", "deny"},
		{"Policy", "policies", "deny"},
		{"Ingress", "ingresses", "deny"},
		{"Prometheus", "prometheuses", "deny"},
		{"Endpoints", "endpoints", "deny"},
		{"Redis", "redis", "deny"},
		{"Mesh", "meshes", "deny"},
		{"Index", "indices", "deny"},
		{"NetworkAttachmentDefinition", "network-attachment-definitions", "deny"},
		{"Gateway", "*", "deny"},
		{"Gateway", "gatewayclasses", ""},
	} {
		folder := bound("a", deny, match(rule("example.com", "v1", c.resource)), never)
		check(t, folder, creation(t, object("example.com/v1", c.kind, "a")), c.want, "never")
	}
	gateway := creation(t, object("example.com/v1", "Gateway", "a"))
	check(t, bound("a", deny, match(rule("*", "*", "*"), "excludeResourceRules: ["+rule("*", "*", "gateways")+"]"), never), gateway, "", "")
	gateway.Resource = "doors"
	check(t, bound("a", deny, match(rule("*", "*", "gateways")), never), gateway, "", "")
}

func TestParameterWithoutItsCRD(t *testing.T) {
	folder := bound("a", deny+paramRef("name: a", "Allow"), named("x"), "paramKind: {apiVersion: example.com/v1, kind: Limit}",
		validation("params.max > 3"))
	r := creation(t, configMap("edge", "x"))
	check(t, folder+object("example.com/v1", "Limit", "a", "max: 3"), r, "deny", "params.max")
	check(t, folder+object("example.com/v1", "Limit", "a, namespace: edge", "max: 3"), r, "deny", "params.max")
	check(t, folder+object("example.com/v1", "Limit", "a, namespace: core", "max: 3"), r, "", "")
}

func TestCancelledEvaluationDenies(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	policies := compile(t, bound("a", warn, named("x"), "failurePolicy: Ignore", broken))
	if got := outcome(policies.Admit(ctx, creation(t, configMap("edge", "x")))); got != "deny" {
		t.Errorf("got %q, want a denial", got)
	}
}

func TestConcurrentCallsLeaveTheRequestAlone(t *testing.T) {
	policies := compile(t, bound("a", deny, match(rule("example.com", "v1", "widgets")), never))
	request := func() admission.Request {
		r := creation(t, widget("v2", "a", "{}"))
		r.Old = creation(t, widget("v2", "a", "{size: 1}")).Object
		r.NamespaceObject = creation(t, object("v1", "Namespace", "prod, labels: {a: b}")).Object
		return r
	}
	r := request()
	want := []admission.Verdict{{Policy: "a", Binding: "a", Message: "never", Deny: true}}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if diff := cmp.Diff(want, policies.Admit(t.Context(), r), cmpopts.IgnoreFields(admission.Verdict{}, "Rule")); diff != "" {
				t.Error(diff)
			}
		})
	}
	group.Wait()
	if diff := cmp.Diff(request(), r); diff != "" {
		t.Error(diff)
	}
}

func TestUnmatchedObjectAllocatesNothing(t *testing.T) {
	policies := compile(t, bound("a", deny, named("x"), never))
	r := creation(t, object("v1", "Secret", "x, namespace: edge"))
	r.Resource = "secrets"
	if n := testing.AllocsPerRun(100, func() { policies.Admit(t.Context(), r) }); n > 0 {
		t.Errorf("got %v allocations", n)
	}
}

func BenchmarkAdmit(b *testing.B) {
	policies := compile(b, bound("a", deny, named("x"), validation("object.data.all(key, key.size() < 9)")))
	for kind, resource := range map[string]string{"Secret": "secrets", "ConfigMap": "configmaps", "Widget": ""} {
		r := creation(b, object("v1", kind, "x, namespace: edge", "data: {a: b}"))
		r.Resource = resource
		r.NamespaceObject = creation(b, object("v1", "Namespace", "edge, labels: {a: b}")).Object
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				policies.Admit(b.Context(), r)
			}
		})
	}
}
