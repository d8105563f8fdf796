package admission_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/sluice-gitops/sluice/internal/render/admission"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const (
	rbac     = "rbac.authorization.k8s.io"
	ofLimits = "paramKind: {apiVersion: v1, kind: ConfigMap}"
	underMax = "validations: [{expression: 'int(object.data.size) <= int(params.data.max)', " +
		"messageExpression: '\"over \" + params.data.max'}]"
	anySchema = "served: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
)

func paramRef(fields, notFound string) string {
	return "\nparamRef: {" + fields + ", parameterNotFoundAction: " + notFound + "}"
}

func labelled(value string) string { return "objectSelector: {matchLabels: {case: " + value + "}}" }

func widget(version, name, spec string) string {
	return object("example.com/"+version, "Widget", name+", namespace: prod", "spec: "+spec)
}

func clusterRole(metadata string) string { return object(rbac+"/v1", "ClusterRole", metadata) }

// existing is in the cluster before the policies are. It is part of the policy folder too.
var existing = object("v1", "Namespace", "prod, labels: {tier: prod}, annotations: {owner: ops}") +
	object("v1", "Namespace", "dev, labels: {exempt: 'true'}") +
	object("v1", "Namespace", "kept, labels: {tier: kept}") +
	object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com",
		"spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, "+
			"versions: [{name: v1, storage: true, "+anySchema+"}, {name: v2, storage: false, "+anySchema+"}]}") +
	configMap("prod", "limit, labels: {limit: 'true'}", "data: {max: '3'}") +
	configMap("prod", "other-limit, labels: {limit: 'true'}", "data: {max: '6'}") +
	configMap("dev", "limit", "data: {max: '9'}") +
	configMap("prod", "history", "data: {size: '2'}") +
	configMap("prod", "relabelled, labels: {case: selected}") +
	clusterRole("settings, annotations: {greeting: hello}")

var serverPolicies = strings.Join([]string{
	policy("several", named("several"),
		"variables: [{name: size, expression: 'int(object.data.size)'}, {name: twice, expression: 'variables.size * 2'}]",
		"validations:",
		"- {expression: 'variables.size < 5', message: plain}",
		`- {expression: 'variables.twice < 14', messageExpression: '"twice is " + string(variables.twice)'}`,
		"- {expression: 'variables.size < 8', message: fallback, messageExpression: 'string(object.missing)'}",
		"- {expression: 'variables.size < 9'}"),
	binding("several-warn", "several", "validationActions: [Warn, Audit]"),
	binding("several-audit", "several", "validationActions: [Audit]"),
	binding("several-deny", "several", deny, "matchResources: {namespaceSelector: {matchLabels: {tier: prod}}}"),
	bound("history", deny, named("history"), "validations:",
		"- {expression: \"request.operation != 'DELETE' && object != null\", message: kept}",
		"- {expression: 'object == null || oldObject != null && int(object.data.size) >= int(oldObject.data.size)', message: shrunk}"),
	bound("updates", warn, match("{apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}"), never),
	bound("selected", deny, match(rule("", "v1", "configmaps"), labelled("selected")), never),
	bound("opt-out", deny, named("opt-out", "namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}"), never),
	bound("by-name", deny, named("by-name", "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dev}}"), never),
	bound("excluded", deny+"\nmatchResources: {excludeResourceRules: ["+rule("*", "*", "*", "resourceNames: [by-binding]")+"]}",
		match(rule("*", "*", "*"), labelled("excluded"), "excludeResourceRules: ["+rule("", "v1", "secrets")+"]"), never),
	bound("cluster", warn, match(rule("*", "*", "*", "scope: Cluster"), labelled("scope")), never),
	bound("namespaced", warn, match(rule("*", "*", "*/*", "scope: Namespaced"), labelled("scope")), never),
	bound("subresource", deny, match(rule("", "v1", "configmaps/status")), never),
	bound("tier", deny, match(rule("*", "*", "*"), labelled("tier"), "namespaceSelector: {matchLabels: {tier: prod}}"), never),
	bound("kept", deny, match(rule("", "v1", "namespaces"), "namespaceSelector: {matchLabels: {tier: kept}}"), never),
	bound("request", warn, match(rule("*", "*", "*"), labelled("request")), "validations: [{expression: 'false', messageExpression: \""+
		"[request.operation, request.name, request.resource.resource, request.kind.kind, has(request.namespace) ? request.namespace : '', "+
		"namespaceObject == null ? 'none' : namespaceObject.metadata.annotations.owner + namespaceObject.status.phase].join('/')\"}]"),
	bound("conditions", deny, named("conditions"),
		"matchConditions: [{name: strict, expression: \"object.data.mode == 'strict'\"}]", never),
	bound("conditions-ignore", deny, named("conditions-ignore"), "failurePolicy: Ignore",
		"matchConditions: [{name: strict, expression: \"object.data.mode == 'strict'\"}]", never),
	bound("fail", deny, named("fail"), broken),
	bound("fail-warn", warn, named("fail-warn"), broken),
	bound("ignore", warn, named("ignore"), "failurePolicy: Ignore",
		"validations: [{expression: 'object.missing == 1'}, {expression: 'false'}]"),
	bound("annotation", "validationActions: [Audit]", named("annotation"),
		"auditAnnotations: [{key: size, valueExpression: 'string(object.data.size)'}]"),
	bound("libraries", deny, named("libraries"), "validations: [{message: libraries, expression: \""+
		"quantity(object.data.size).isLessThan(quantity('1Gi')) && cidr('10.0.0.0/8').containsIP('10.1.1.1') && "+
		"url('https://a.example/').getHost().find('[a-z]+') == object.?data.?host.orValue('a') && sets.contains([1, 2], [1])\"}]"),
	bound("cost", deny, named("cost"), "validations: [{expression: \"object.data.text.contains(object.data.text)\"}]"),
	bound("own-namespace", deny+paramRef("name: limit", "Deny"), named("own-namespace"), ofLimits, underMax),
	bound("fixed-namespace", deny+paramRef("name: limit, namespace: prod", "Deny"), named("fixed-namespace"), ofLimits, underMax),
	bound("many", warn+paramRef("selector: {matchLabels: {limit: 'true'}}", "Allow"), named("many"), ofLimits, underMax),
	bound("absent", warn+paramRef("name: absent", "Deny"), named("absent"), ofLimits, underMax),
	bound("absent-ignore", deny+paramRef("name: absent", "Deny"), named("absent-ignore"), ofLimits, "failurePolicy: Ignore", underMax),
	bound("no-ref", deny, named("no-ref"), ofLimits, "validations: [{expression: 'params != null'}]"),
	bound("no-namespace", deny+paramRef("name: limit", "Allow"), match(rule(rbac, "v1", "*"), labelled("no-namespace")),
		ofLimits, underMax),
	bound("cluster-param", deny+paramRef("name: settings", "Deny"), named("cluster-param"),
		"paramKind: {apiVersion: "+rbac+"/v1, kind: ClusterRole}",
		"validations: [{expression: 'false', messageExpression: 'string(params.kind + params.metadata.annotations.greeting)'}]"),
	bound("equivalent", deny, match(rule("example.com", "v1", "widgets", "resourceNames: [equivalent]")),
		"matchConditions: [{name: version, expression: \"object.apiVersion == 'example.com/v1'\"}]",
		"validations: [{expression: 'object.spec.size < 3'}]"),
	bound("exact", deny, match(rule("example.com", "v1", "widgets", "resourceNames: [exact]"), "matchPolicy: Exact"), never),
	bound("exempt", deny, match(rule("admissionregistration.k8s.io", "*", "*", "resourceNames: [exempt-kind]")), never),
	bound("last", deny, named("last"), never),
}, "")

func TestAdmitAgreesWithAPIServer(t *testing.T) {
	size := func(namespace, name, size string) string {
		return configMap(namespace, name, "data: {size: '"+size+"'}")
	}
	cases := []struct {
		name, verb, object string
		// want has the binding of each verdict.
		want string
	}{
		{"no rule matches", "create", configMap("prod", "plain"), ""},
		{"all validations pass", "create", size("prod", "several", "1"), ""},
		{"every failure warns", "create", size("dev", "several", "9"), "several-warn several-warn several-warn several-warn"},
		{"two bindings", "create", size("prod", "several", "5"), "several-deny several-warn"},
		{"update passes", "update", size("prod", "history", "3"), "updates"},
		{"update sees the old object", "update", size("prod", "history", "1"), "history updates"},
		{"delete", "delete", size("prod", "history", "2"), "history"},
		{"object selector", "create", configMap("prod", "a, labels: {case: selected}"), "selected"},
		{"object selector sees the old labels", "update", configMap("prod", "relabelled"), "selected updates"},
		{"object selector on delete", "delete", configMap("prod", "relabelled"), "selected"},
		{"namespace has not opted out", "create", configMap("prod", "opt-out"), "opt-out"},
		{"namespace has opted out", "create", configMap("dev", "opt-out"), ""},
		{"name label matches", "create", configMap("dev", "by-name"), "by-name"},
		{"name label differs", "create", configMap("prod", "by-name"), ""},
		{"not excluded", "create", configMap("prod", "a, labels: {case: excluded}"), "excluded"},
		{"excluded by the policy", "create", object("v1", "Secret", "a, namespace: prod, labels: {case: excluded}"), ""},
		{"excluded by the binding", "create", configMap("prod", "by-binding, labels: {case: excluded}"), ""},
		{"namespaced scope", "create", configMap("prod", "a, labels: {case: scope}"), "namespaced"},
		{"cluster scope", "create", clusterRole("a, labels: {case: scope}"), "cluster"},
		{"a Namespace has cluster scope", "create", object("v1", "Namespace", "a, labels: {case: scope}"), "cluster"},
		{"namespace selector passes cluster scope", "create", clusterRole("a, labels: {case: tier}"), "tier"},
		{"a Namespace with the label", "create", object("v1", "Namespace", "a, labels: {case: tier, tier: prod}"), "tier"},
		{"a Namespace without the label", "create", object("v1", "Namespace", "a, labels: {case: tier}"), ""},
		{"a Namespace drops the label", "update", object("v1", "Namespace", "kept"), ""},
		{"a Namespace is deleted", "delete", object("v1", "Namespace", "kept"), "kept"},
		{"request in a namespace", "create", configMap("prod", "a, labels: {case: request}"), "request"},
		{"request in cluster scope", "create", clusterRole("a, labels: {case: request}"), "request"},
		{"request for a Namespace", "create", object("v1", "Namespace", "a, labels: {case: request}"), "request"},
		{"condition holds", "create", configMap("prod", "conditions", "data: {mode: strict}"), "conditions"},
		{"condition is false", "create", configMap("prod", "conditions", "data: {mode: lax}"), ""},
		{"condition fails", "create", configMap("prod", "conditions"), "conditions"},
		{"condition fails and is ignored", "create", configMap("prod", "conditions-ignore"), ""},
		{"error denies", "create", configMap("prod", "fail"), "fail"},
		{"error warns", "create", configMap("prod", "fail-warn"), "fail-warn"},
		{"error is ignored", "create", configMap("prod", "ignore"), "ignore"},
		{"audit annotation", "create", size("prod", "annotation", "1"), ""},
		{"audit annotation fails", "create", configMap("prod", "annotation"), "annotation"},
		{"libraries pass", "create", size("prod", "libraries", "5Mi"), ""},
		{"libraries deny", "create", size("prod", "libraries", "5Gi"), "libraries"},
		{"within the cost limit", "create", configMap("prod", "cost", "data: {text: a}"), ""},
		{"over the cost limit", "create", configMap("prod", "cost", "data: {text: "+strings.Repeat("a", 11000)+"}"), "cost"},
		{"parameter of the namespace denies", "create", size("prod", "own-namespace", "5"), "own-namespace"},
		{"parameter of the namespace passes", "create", size("dev", "own-namespace", "5"), ""},
		{"namespace has no parameter", "create", size("kept", "own-namespace", "1"), "own-namespace"},
		{"parameter of another namespace", "create", size("dev", "fixed-namespace", "5"), "fixed-namespace"},
		{"several parameters", "create", size("prod", "many", "7"), "many many"},
		{"missing parameter is allowed", "create", size("dev", "many", "70"), ""},
		{"missing parameter denies despite Warn", "create", size("prod", "absent", "1"), "absent"},
		{"missing parameter is ignored", "create", size("prod", "absent-ignore", "1"), ""},
		{"no paramRef", "create", configMap("prod", "no-ref"), "no-ref"},
		{"no namespace for the parameter", "create", clusterRole("a, labels: {case: no-namespace}"), "no-namespace"},
		{"cluster-scoped parameter", "create", configMap("prod", "cluster-param"), "cluster-param"},
		{"other version denied", "create", widget("v2", "equivalent", "{size: 5}"), "equivalent"},
		{"other version passes", "create", widget("v2", "equivalent", "{size: 1}"), ""},
		{"exact version", "create", widget("v1", "exact", "{}"), "exact"},
		{"not the exact version", "create", widget("v2", "exact", "{}"), ""},
		{"policies are exempt", "create", policy("exempt-kind", named("a"), never), ""},
		{"bindings are exempt", "create", binding("exempt-kind", "a", deny), ""},
		{"webhooks are not exempt", "create",
			object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "exempt-kind"), "exempt"},
	}

	s := startServer(t, existing+serverPolicies)
	policies := compile(t, existing+serverPolicies)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			request, answer := s.dryRun(t, c.verb, content(read(t, c.object)[0]))
			verdicts := policies.Admit(t.Context(), request)
			var bindings, denials, warnings []string
			for _, v := range verdicts {
				bindings = append(bindings, v.Binding)
				names := fmt.Sprintf("ValidatingAdmissionPolicy '%s' with binding '%s'", v.Policy, v.Binding)
				switch {
				case v.Unsure:
					t.Errorf("unsure, though everything is known: %+v", v)
				case strings.HasPrefix(v.Message, "failed to configure binding") && v.Deny:
					denials = append(denials, names+" denied request: failed to configure binding") // Sluice words the cause itself.
				case v.Deny:
					denials = append(denials, names+" denied request: "+v.Message)
				default:
					warnings = append(warnings, "Validation failed for "+names+": "+v.Message)
				}
			}
			if got := strings.Join(bindings, " "); got != c.want {
				t.Errorf("got verdicts of %q, want %q: %+v", got, c.want, verdicts)
			}
			if diff := cmp.Diff(s.warnings, warnings, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
				t.Errorf("warnings (-server +Admit):\n%s", diff)
			}
			// The server tells only one of its denials.
			told := func(denial string) bool { return strings.Contains(answer.Error(), denial) }
			if answer == nil && len(denials) > 0 || answer != nil && !slices.ContainsFunc(denials, told) {
				t.Errorf("the server says %v, and Admit denies with %q", answer, denials)
			}
		})
	}
}

// server keeps the warnings of its last request.
type server struct {
	client   dynamic.Interface
	warnings []string
}

func (s *server) HandleWarningHeader(_ int, _, text string) { s.warnings = append(s.warnings, text) }

func startServer(t *testing.T, folder string) *server {
	s := &server{}
	config := testbed.BareServer(t, "")
	config.QPS = -1
	config.WarningHandler = s
	s.client = dynamic.NewForConfigOrDie(config)
	for _, o := range read(t, folder) {
		if _, err := s.resource(content(o)).Create(t.Context(), content(o), metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	create := func(text string) string {
		_, err := s.dryRun(t, "create", content(read(t, text)[0]))
		return fmt.Sprint(err)
	}
	// The server loads policies in order, and then starts a cache for each kind of parameter.
	err := testbed.Poll(ctx, "the policies to apply", func() error {
		for text, want := range map[string]string{
			configMap("prod", "last"):          "never",
			configMap("prod", "cluster-param"): "hello",
			configMap("prod", "absent"):        "no params found",
			widget("v1", "exact", "{}"):        "never",
		} {
			if got := create(text); !strings.Contains(got, want) {
				return errors.New(got)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *server) resource(o *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	return s.client.Resource(resource).Namespace(o.GetNamespace())
}

// dryRun returns the server's answer, and the same request for Admit.
func (s *server) dryRun(t *testing.T, verb string, o *unstructured.Unstructured) (admission.Request, error) {
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	r := admission.Request{Kind: o.GroupVersionKind(), Resource: resource.Resource, Namespace: o.GetNamespace(), Name: o.GetName()}
	if verb != "create" {
		old, err := s.resource(o).Get(t.Context(), o.GetName(), metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		r.Old = old.Object
	}
	s.warnings = nil
	dryRun := []string{metav1.DryRunAll}
	var err error
	switch verb {
	case "create":
		r.Object = o.Object
		_, err = s.resource(o).Create(t.Context(), o, metav1.CreateOptions{DryRun: dryRun})
	case "update":
		r.Object = o.Object
		_, err = s.resource(o).Update(t.Context(), o, metav1.UpdateOptions{DryRun: dryRun})
	default:
		err = s.resource(o).Delete(t.Context(), o.GetName(), metav1.DeleteOptions{DryRun: dryRun})
	}
	return r, err
}
