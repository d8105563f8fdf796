package validate

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

// deploymentParts holds the choices for each place in a Deployment. Empty and null values are where pruning is subtle.
var deploymentParts = [][]string{
	{"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, "},
	{"", "labels: {}", "labels: null", "labels: {a: b}", "labels: {a: c, d: e}", "finalizers: []", "finalizers: [a, b]"},
	{"}, spec: {"},
	{"", "strategy: {},", "strategy: null,", "strategy: {type: Recreate},", "strategy: {rollingUpdate: {}},"},
	{"", "selector: {},", "selector: {matchLabels: {a: b}},"},
	{"template: {spec: {"},
	{"", "securityContext: {},", "volumes: [],", "volumes: [{name: a}],", "volumes: [{name: a, configMap: {}}, {name: b, emptyDir: {}}],"},
	{"containers: [{name: a, "},
	{"image: a,", "image: 'a:2',"},
	{"", "ports: [],", "ports: null,", "ports: [{containerPort: 1}],", "ports: [{containerPort: 2}, {containerPort: 1, protocol: TCP}],"},
	{"", "resources: {},", "resources: {limits: {}},", "resources: {limits: {cpu: '1'}},"},
	{"", "args: []", "args: [a]", "readinessProbe: {httpGet: {}}", "env: [{name: a, valueFrom: {fieldRef: {}}}]"},
	{"}]}}}}"},
}

func TestSkippingThePruneGivesTheSameObject(t *testing.T) {
	codec := builtInCodec{schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}}
	seeded.Check(t, func(t *rapid.T) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		toTyped := func(content map[string]any) *typed.TypedValue {
			value, err := coreTypes().ObjectToTyped(&unstructured.Unstructured{Object: content})
			check(err)
			return value
		}
		var lastText, nextText string
		for _, choices := range deploymentParts {
			part := rapid.SampledFrom(choices).Draw(t, "last")
			lastText += part
			nextText += rapid.SampledFrom([]string{part, part, part, rapid.SampledFrom(choices).Draw(t, "other")}).Draw(t, "next")
		}
		var last, next map[string]any
		check(yaml.Unmarshal([]byte(lastText), &last))
		check(yaml.Unmarshal([]byte(nextText), &next))
		live, err := codec.decode(last)
		check(err)
		stored, err := codec.encode(live)
		check(err)
		owned, err := toTyped(last).ToFieldSet()
		check(err)

		got, err := applyOwning(toTyped(stored), toTyped(next), owned)
		check(err)
		want, err := mergeAndPrune(toTyped(stored), toTyped(next), owned)
		check(err)
		if diff := cmp.Diff(want.AsValue().Unstructured(), got.AsValue().Unstructured()); diff != "" {
			t.Fatalf("from %s\nto %s:\n%s", lastText, nextText, diff)
		}
	})
}
