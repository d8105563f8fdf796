package kustomize_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

const layered = overlayHead + `resources: [a.yaml, ../base]
namePrefix: prod-
configMapGenerator: [{name: settings, files: [app.conf]}]
patches: [{path: patch.yaml}]
-- p/app.conf --
404: Not Found
-- p/patch.yaml --
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort}}
-- base/kustomization.yaml --
resources: [web.yaml]
-- base/web.yaml --
apiVersion: v1
kind: Service
metadata: {name: web}
`

func TestObjectsGoBackToTheirFiles(t *testing.T) {
	files, err := build(layered)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"a.yaml", "base/web.yaml", "configmap_prod-settings.yaml"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(files))); diff != "" {
		t.Error(diff)
	}
	const service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: prod-web\nspec:\n  type: NodePort\n"
	if diff := cmp.Diff(service, textOf(t, files, "base/web.yaml")); diff != "" {
		t.Error(diff)
	}
}

func TestFilesSaysWhatEachHolds(t *testing.T) {
	overlay, err := kustomize.Load("p", readerOf(layered), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := []usable.File{
		{Name: "../base/web.yaml", State: usable.Filled, HasObjects: true},
		{Name: "a.yaml", State: usable.Filled, HasObjects: true},
		{Name: "app.conf", State: usable.ErrorPage},
		{Name: "patch.yaml", State: usable.Filled},
	}
	if diff := cmp.Diff(want, overlay.Files()); diff != "" {
		t.Error(diff)
	}
}

func TestStepsFollowKustomizesOrder(t *testing.T) {
	steps, err := kustomize.NewSteps("p", readerOf(layered), nil)
	if err != nil {
		t.Fatal(err)
	}
	built, err := steps.Build(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range built {
		got = append(got, fmt.Sprintf("%s at %s, file %q, first object %s", s.Field, s.Position, s.File, s.Objects[0].Name()))
	}
	want := []string{
		`configMapGenerator[0] at kustomization.yaml:3, file "", first object a`,
		`patches[0] at kustomization.yaml:4, file "patch.yaml", first object a`,
		`namePrefix at kustomization.yaml:2, file "", first object prod-a`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOverlayKeepsItsSchemaToItself(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, parts: [{name: %s}]}"
	plain := "-- p/w.yaml --\n" + strings.Replace(widget, "%s", "a", 1) + "\n-- p/schema.json --\n" +
		`{"definitions": {"w": {"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
			"properties": {"parts":
		{"type": "array", "items": {"type": "object"},
			"x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}` +
		"\n-- p/kustomization.yaml --\nresources: [w.yaml]\npatches: [{patch: '" + strings.Replace(widget, "%s", "b", 1) + "'}]\n"
	var group sync.WaitGroup
	for repository, merges := range map[string]bool{plain: false, plain + "openapi: {path: schema.json}": true} {
		group.Go(func() {
			for range 2 {
				files, err := build(repository)
				if err != nil {
					t.Errorf("with a schema: %t: %v", merges, err)
					return
				}
				parts := manifest.Items(manifest.Get(files["w.yaml"].Objects[0].Node, "parts"))
				if (len(parts) == 2) != merges {
					t.Errorf("with a schema: %t: got %d parts", merges, len(parts))
				}
			}
		})
	}
	group.Wait()
}

func TestOverlayFetchesNothing(t *testing.T) {
	url := untouchedServer(t) + "/org/repo"
	host := strings.TrimPrefix(url, "http://")
	plugin := func(kind, fields string) string {
		return "{apiVersion: builtin, kind: " + kind + ", metadata: {name: x}, " + fields + "}"
	}
	for _, fields := range []string{
		"resources: [URL]", "bases: [URL]", "Resources: [URL]", "components: [URL]", "crds: [URL]", "configurations: [URL]",
		"generators: [URL]", "transformers: [URL]", "validators: [URL]", "openapi: {path: URL}",
		"patches: [{path: URL}]", "patchesJson6902: [{path: URL}]", "patchesStrategicMerge: [URL]", "replacements: [{path: URL}]",
		"configMapGenerator: [{name: a, files: [k=URL]}]", "configMapGenerator: [{name: a, env: URL}]",
		"secretGenerator: [{name: a, envs: [URL]}]",
		"resources: [HTTP://" + host + "]", "resources: ['git::URL']", "resources: [ssh://" + host + "]", "resources: [git@" + host + "]",
		"resources: [http://me:hunter2@" + host + "]",
		"resources: [../b]\n-- b/kustomization.yaml --\nresources: [URL]",
		"transformers: ['" + plugin("PatchTransformer", "path: URL") + "']",
		"transformers: [t.yaml]\n-- p/t.yaml --\n" + plugin("PatchStrategicMergeTransformer", "paths: [URL]"),
		"transformers: [t.yaml]\n-- p/t.yaml --\n" + plugin("ReplacementTransformer", "replacements: [{path: URL}]"),
		"transformers: [t.yaml]\n-- p/t.yaml --\n" + plugin("ValueAddTransformer", "targetFilePath: URL"),
		"generators: [g]\n-- p/g/kustomization.yaml --\nresources: [g.yaml]\n-- p/g/g.yaml --\n" +
			plugin("SecretGenerator", "files: [URL]"),
	} {
		read := readerOf(overlayHead + strings.ReplaceAll(fields, "URL", url))
		want := host + `": a remote base or file is refused`
		_, err := kustomize.Gather("p", read)
		wantError(t, err, want)
		_, err = kustomize.Load("p", read, nil)
		wantError(t, err, want)
	}
}

func TestBadOverlays(t *testing.T) {
	const secret = "apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}"
	const role = "{apiVersion: a.io/v1, kind: Role, metadata: {name: a.b, namespace: x}}\n"
	for want, fields := range map[string]string{
		`kustomization.yaml: resources: "../b": no such file`: "resources: [../b]",

		`patches: "b.yaml": no such file`: "patches: [{path: b.yaml}]",
		"must be relative":                "resources: [/p/a.yaml]",
		"includes itself":                 "resources: [../b]\n-- b/kustomization.yaml --\nresources: [../p]",

		"has both kustomization.yaml and kustomization.yml": "resources: []\n-- p/kustomization.yml --\nresources: []",

		"kustomization.yaml: kind should be Kustomization or Component": "kind: kustomization\nresources: [a.yaml]",
		"../b/kustomization.yaml: apiVersion for Component should be": "components: [../b]\n-- b/kustomization.yaml --\n" +
			"{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Component, namePrefix: a}",
		"PatchTransformer: must specify one of patch and path": "patches: [{target: {kind: A}}]",

		`unknown field "resource"`: "resource: [a.yaml]",

		`kustomization.yaml:2: key "resources" is repeated`: "resources: [a.yaml]\nresources: []",

		`../b.yaml:2: key "kind" is repeated`: "resources: [../b.yaml]\n-- b.yaml --\nkind: A\nkind: B",
		`there is no chart in "charts/a"`:     "helmCharts: [{name: a}]",
		`the plugin "Mine" is refused`:        "generators: ['{apiVersion: example.com/v1, kind: Mine, metadata: {name: a}}']",
		"may only list resources":             "transformers: [t]\n-- p/t/kustomization.yaml --\nnamePrefix: a",
		"already registered id: ConfigMap":    "resources: [a.yaml, a.yaml]",

		"b.yaml:2: ConfigMap default/a is also defined at a.yaml:1": "resources: [a.yaml, b.yaml]\n-- p/b.yaml --\n# A copy.\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}",
		"c.yaml:1: Role.a.io x/a.b is also defined at ../b/r.yaml:1": "resources: [../b, c.yaml]\n-- b/kustomization.yaml --\n" +
			"resources: [r.yaml]\n-- b/r.yaml --\n" + role + "-- p/c.yaml --\n" + role,
		"kustomize: invalid schema file": "resources: [a.yaml]\nopenapi: {path: b.json}\npatches: [{path: a.yaml}]\n" +
			"-- p/b.json --\n{\"definitions\": 1}",
		"a key of data is empty": "resources: [b.yaml]\n-- p/b.yaml --\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {'': a}}",
		"a literal is not of the form key=value":    "secretGenerator: [{name: a, literals: [hunter2]}]",
		"cannot read a file that SOPS encrypted":    "secretGenerator: [{name: a, envs: [e]}]\n-- p/e --\nA=ENC[]\nsops_mac=ENC[]",
		"unable to parse SM or JSON patch":          "patches: [{patch: '{" + secret + ", ['}]",
		"no resource matches strategic merge patch": "patches: [{patch: '{" + secret + "}'}]",
	} {
		_, err := build(overlayHead + fields)
		wantError(t, err, want)
	}
}

// The Repository reconciler gathers, so this would end the manager itself.
func TestInlineYAMLThatContainsItselfIsRefused(t *testing.T) {
	const cycle = "&a {apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a}, x: *a}"
	for _, fields := range []string{
		"generators: ['" + cycle + "']",
		"validators: ['&a [*a]']",
		"patchesStrategicMerge: ['" + cycle + "']",
		`transformers: ['{apiVersion: builtin, kind: PatchStrategicMergeTransformer, metadata: {name: a}, paths: ["` + cycle + `"]}']`,
	} {
		_, err := build(overlayHead + fields)
		wantError(t, err, "alias")
	}
}
