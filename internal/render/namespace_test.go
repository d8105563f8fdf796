package render_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render"
)

func TestSetNamespaceSeesBeyondItsSelectors(t *testing.T) {
	const hook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a},\n" +
		" webhooks: [{clientConfig: {service: {name: a, namespace: old}}}]}\n"
	blueprint := must(loadFrom(parseFiles(`-- p/crd.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: cells.example.com},
 spec: {group: example.com, scope: Namespaced, names: {kind: Cell}}}
-- p/cell.yaml --
{apiVersion: example.com/v1, kind: Cell, metadata: {name: a}}
-- p/link.yaml --
{apiVersion: example.com/v1, kind: Link, metadata: {name: a}}
-- p/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: old}}
-- p/service.yaml --
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: old}}
-- p/hook.yaml --
`+hook), "p"))(t)
	variant := render.Variant{Mutators: []render.Function{{
		Image: "set-namespace", ConfigMap: map[string]string{"namespace": "new"},
		Exclude: []render.Selector{{Kind: "CustomResourceDefinition"}, {Kind: "Service"}},
	}}}
	output := must(blueprint.Render(t.Context(), variant))(t)
	if !strings.Contains(strings.Join(output.Warnings, ""), "of Link.example.com,") {
		t.Errorf("the warnings are %q", output.Warnings)
	}
	variant.Cluster.CRDs = manifest.CRDs{{Group: "example.com", Kind: "Link", Namespaced: true}}
	output = must(blueprint.Render(t.Context(), variant))(t)
	for file, want := range map[string]string{"cell.yaml": "new", "link.yaml": "new", "pod.yaml": "new", "hook.yaml": "old"} {
		if text := string(output.Files[file]); !strings.Contains(text, "namespace: "+want) {
			t.Errorf("want the namespace %s in:\n%s", want, text)
		}
	}
	if len(output.Warnings) > 0 {
		t.Error(output.Warnings)
	}
}
