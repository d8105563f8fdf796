package render_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/render"
)

const inflatedChart = `-- charts/web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- charts/web/values.yaml --
{size: small, image: {name: web, tag: v1}, ports: [{name: a}], big: 20000000, unset: null}
-- charts/web/crds/widget.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}
-- charts/web/templates/settings.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data:
  values: {{ toJson .Values | quote }}
  facts: {{ kindOf .Values.big }} {{ .Capabilities.APIVersions.Has "a.io/v1" }}
  {{ if .Values.showsKube }}version: {{ .Capabilities.KubeVersion.Version }}{{ end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}-{{ .Release.Namespace }}, namespace: kube-system}
-- p/more.yaml --
{size: large, image: {tag: v2}}
-- p/last.yaml --
{size: huge, ports: null}
-- p/kustomization.yaml --
helmGlobals: {chartHome: ../charts}
`

// chartOverlay returns an overlay with one chart in its own folder, whose one template is given.
func chartOverlay(fields, template string) string {
	return "-- p/charts/app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n" +
		"-- p/charts/app/templates/a.yaml --\n" + template + "\n-- p/kustomization.yaml --\n" + fields + "\n"
}

const (
	inflatesApp   = "helmCharts: [{name: app}]\n"
	bareConfigMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
)

func renderOverlay(t *testing.T, repository string, v render.Variant) render.Output {
	t.Helper()
	return must(must(loadFrom(parseFiles(repository), "p"))(t).Render(t.Context(), v))(t)
}

func objectsOf(t *testing.T, output render.Output) []*manifest.Object {
	t.Helper()
	return must(manifest.Objects(output.Files))(t)
}

// kustomizeWithHelm is `kustomize build --enable-helm`, with the real Helm. It calls the library, since
// the kustomize in kubectl 1.34 cannot run Helm 4. That has global state, so its callers are not parallel.
func kustomizeWithHelm(t *testing.T, repository tree.Files, dir string) map[string]map[string]any {
	t.Helper()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: true, Command: must(filepath.Abs(helmProgram))(t)}
	built := must(krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), filepath.Join(onDisk(t, repository), dir)))(t)
	return byIdentity(t, tree.Files{"output": must(built.AsYaml())(t)})
}

func TestOverlayInflatesChartsAsKustomizeDoes(t *testing.T) {
	const inline = "valuesInline: {size: inline, image: {name: null, pull: Always}, ports: [{name: b}], big: 30000000, more: 'yes'}"
	for name, fields := range map[string]string{
		"defaults": "helmCharts: [{name: web}]",
		"settings": "helmCharts: [{name: web, releaseName: edge, namespace: a, includeCRDs: true, apiVersions: [a.io/v1],\n" +
			"  kubeVersion: 1.30.2, valuesInline: {showsKube: true}}]\nnamespace: b",
		"files":    "helmCharts: [{name: web, valuesFile: more.yaml, additionalValuesFiles: [last.yaml]}]",
		"override": "helmCharts: [{name: web, " + inline + "}]",
		"merge":    "helmCharts: [{name: web, valuesMerge: merge, valuesFile: more.yaml, " + inline + "}]",
		"replace":  "helmCharts: [{name: web, valuesMerge: replace, valuesFile: more.yaml, " + inline + "}]",
		"transformed": "helmCharts: [{name: web, releaseName: one}, {name: web, releaseName: two}]\nnamePrefix: x-\nnamespace: a\n" +
			"labels: [{pairs: {a: b}}]\npatches: [{target: {name: one}, patch: '- {op: add, path: /metadata/annotations, value: {c: d}}'}]",
		"a base twice": "resources: [a, b]\n-- p/a/kustomization.yaml --\n{namespace: a, resources: [../base]}\n" +
			"-- p/b/kustomization.yaml --\n{namespace: b, resources: [../base], nameSuffix: -b}\n" +
			"-- p/base/kustomization.yaml --\n{helmGlobals: {chartHome: ../../charts}, helmCharts: [{name: web}]}",
	} {
		t.Run(name, func(t *testing.T) {
			repository := parseFiles(inflatedChart + fields)
			got := byIdentity(t, renderOverlay(t, inflatedChart+fields, render.Variant{}).Files)
			want := kustomizeWithHelm(t, repository, "p")
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOverlayBringsItsChartsAndKeepsTheirFiles(t *testing.T) {
	const more = "helmCharts: [{name: web, repo: 'https://charts.example.com', version: 1.0.0, valuesFile: ../v.yaml}]\n" +
		"-- v.yaml --\n-- lib/Chart.yaml --\n{apiVersion: v2, name: lib, version: 1.0.0}\n-- lib/templates/a.yaml --\n" + bareConfigMap +
		"\n-- charts/web-1.0.0/web/Chart.yaml --\n" +
		"{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: lib, repository: 'file://../../../lib'}]}"
	repository := parseFiles(inflatedChart + more)
	source := must(render.Collect(asFS(repository), "p"))(t)
	maps.DeleteFunc(repository, func(name string, _ []byte) bool { return strings.HasPrefix(name, "charts/web/") })
	if diff := cmp.Diff(repository.Paths(), source.Files.Paths()); diff != "" {
		t.Error(diff)
	}
	blueprint := must(render.NewEngine().Load(source))(t)
	const published = "charts/web-1.0.0/web/charts/lib/templates/a.yaml"
	if diff := cmp.Diff([]string{published}, must(blueprint.Render(t.Context(), render.Variant{}))(t).Files.Paths()); diff != "" {
		t.Error(diff)
	}
	want := []usable.File{{Name: "../v.yaml", State: usable.Empty}, {Name: "../" + published, State: usable.Filled, HasObjects: true}}
	if diff := cmp.Diff(want, blueprint.Files()); diff != "" || !blueprint.UsesHelm() {
		t.Error(diff, blueprint.UsesHelm())
	}
}

func TestInflatedObjectsGetTheNamespaceThatTheOverlayNames(t *testing.T) {
	const (
		// The patch names no namespace, as the template does not.
		patch    = "patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {patched: x}}}'}]\n"
		settings = "configMapGenerator: [{name: settings, literals: [a=b]}]\n"
		base     = "resources: [base]\n-- p/base/kustomization.yaml --\nhelmGlobals: {chartHome: ../charts}\n" + inflatesApp
		pod      = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [{name: v, configMap: {name: settings}}]}}"
	)
	for _, fields := range []string{
		"namespace: edge\n" + inflatesApp,
		"namespace: edge\nhelmCharts: [{name: app, namespace: edge}]",
		"namespace: edge\n" + base,
		"namespace: edge\n" + base + "namespace: default",
		inflatesApp + "components: [c]\n-- p/c/kustomization.yaml --\n{kind: Component, namespace: edge}",
	} {
		objects := objectsOf(t, renderOverlay(t, chartOverlay(patch+settings+fields, pod), render.Variant{}))
		o, generated := objects[0], objects[1]
		mounted := manifest.Text(manifest.Items(manifest.Get(o.Node, "spec", "volumes"))[0], "configMap", "name")
		if o.Namespace() != "edge" || o.Labels()["patched"] != "x" || len(o.Annotations()) > 0 || mounted != generated.Name() {
			t.Errorf("%s\ngives\n%s", fields, must(manifest.Encode(o))(t))
		}
	}
	output := renderOverlay(t, chartOverlay(patch+"helmCharts: [{name: app, namespace: edge}]", pod), render.Variant{})
	if o := objectsOf(t, output)[0]; o.Namespace() != "edge" {
		t.Error(o.ID())
	}
}

func TestInflatedChartKnowsTheOverlaysCRDs(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.a.io},\n" +
		"  spec: {group: a.io, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}}"
	for _, fields := range []string{
		inflatesApp + "resources: [crd.yaml]\n-- p/crd.yaml --\n" + crd,
		"helmCharts: [{name: crds, includeCRDs: true}, {name: app}]\n-- p/charts/crds/Chart.yaml --\n" +
			"{apiVersion: v2, name: crds, version: 1.0.0}\n-- p/charts/crds/crds/a.yaml --\n" + crd,
	} {
		repository := chartOverlay("namespace: edge\n"+fields, "{apiVersion: a.io/v1, kind: Widget, metadata: {name: a}}")
		output := renderOverlay(t, repository, render.Variant{})
		if o := objectsOf(t, output)[0]; o.Kind() != "Widget" || o.Namespace() != "" || len(output.Warnings) > 0 {
			t.Errorf("%s\ngives %s and %q", fields, o.ID(), output.Warnings)
		}
	}
}

func TestInflatedChartKeepsItsPasswordUnderAnotherName(t *testing.T) {
	const secret = `{{ $old := lookup "v1" "Secret" .Release.Namespace "db" }}
{{ if and .Release.IsUpgrade (not $old) }}{{ fail "the password is lost" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: {{ .Release.Namespace }}, labels: {revision: "{{ .Release.Revision }}"}}
data: {password: {{ dig "data" "password" (randAlphaNum 18 | b64enc) $old }}}`
	for _, fields := range []string{
		"namespace: edge", "namePrefix: prod-", "components: [c]\n-- p/c/kustomization.yaml --\n{kind: Component, namespace: edge}",
	} {
		repository := chartOverlay(inflatesApp+fields, secret)
		wantRefusal(t, parseFiles(repository), render.Variant{}, "helmCharts[0]: in charts/app: templates/a.yaml: the output is random")
		v := render.Variant{Helm: &render.Helm{AllowRandom: true}}
		install := renderOverlay(t, repository, v)
		v.Cluster = render.Cluster{Revision: 2, Published: install.Files}
		upgrade := renderOverlay(t, repository, v)
		before, after := objectsOf(t, install)[0], objectsOf(t, upgrade)[0]
		if manifest.Text(before.Node, "data", "password") != manifest.Text(after.Node, "data", "password") ||
			after.Labels()["revision"] != "2" {
			t.Errorf("%s: the upgrade gives\n%s", fields, must(manifest.Encode(after))(t))
		}
		if len(install.Drawn) != 1 || len(upgrade.Drawn) > 0 {
			t.Errorf("%s: the install draws %q, and the upgrade %q", fields, install.Drawn, upgrade.Drawn)
		}
	}
}

func TestSiteSettingsReachAnInflatedChart(t *testing.T) {
	const template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n" +
		`  a: {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "a/v1" }} {{ .Capabilities.APIVersions.Has "b/v1" }}` +
		"\n-- p/charts/app/values.schema.json --\n{\"required\": [\"n\"]}"
	repository := chartOverlay("helmCharts: [{name: app, kubeVersion: '1.30', apiVersions: [a/v1]}]", template)
	wantRefusal(t, parseFiles(repository), render.Variant{}, "missing property 'n'")
	settings := &render.Helm{KubeVersion: "1.31", APIVersions: []string{"b/v1"}, SkipSchemaValidation: true}
	output := renderOverlay(t, repository, render.Variant{Helm: settings})
	if got := manifest.Text(objectsOf(t, output)[0].Node, "data", "a"); got != "31 true true" {
		t.Error(got)
	}
	for _, h := range []render.Helm{{ReleaseName: "a"}, {Namespace: "a"}, {Values: []values{{"a": "b"}}}, {CreateNamespace: true}} {
		wantRefusal(t, parseFiles(repository), render.Variant{Helm: &h}, "set those under helmCharts")
	}
}

func TestOverlaySpreadsInjectedValuesIntoAChart(t *testing.T) {
	repository := chartOverlay(inflatesApp+`resources: [site.yaml]
replacements:
  - source: {name: site, fieldPath: data.region}
    targets: [{select: {name: a}, fieldPaths: [data.region], options: {create: true}}]
-- p/site.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: site, annotations: {kpt.dev/config-injection: required, config.kubernetes.io/local-config: "true"}}
data: {region: example}`, bareConfigMap)
	source := must(render.Collect(asFS(parseFiles(repository)), "p"))(t)
	tracer := must(render.NewEngine().NewTracer(source))(t)
	injection := render.Injection{APIVersion: "v1", Kind: "ConfigMap", Name: "s", Content: values{"region": "north"}}
	v := render.Variant{Injections: []render.Injection{injection}}
	objects := objectsOf(t, must(tracer.Render(t.Context(), v))(t))
	if len(tracer.Points()) != 1 || len(objects) != 1 || manifest.Text(objects[0].Node, "data", "region") != "north" {
		t.Errorf("points %v, objects\n%s", tracer.Points(), must(manifest.EncodeAll(objects))(t))
	}
	stages := must(tracer.Prelude(t.Context(), v))(t)
	for _, stage := range stages {
		if !slices.ContainsFunc(stage.Objects, func(o *manifest.Object) bool { return o.Path == "charts/app/templates/a.yaml" }) {
			t.Errorf("the stage %q lacks the chart's object", stage.Name)
		}
	}
	if len(stages) != 3 {
		t.Errorf("got %d stages", len(stages))
	}
}

func TestOverlaySkipsHooks(t *testing.T) {
	const hook = "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: h, annotations: {helm.sh/hook: pre-install}}}"
	for entry, want := range map[string]int{"name: app": 2, "name: app, skipHooks: true": 1} {
		repository := chartOverlay("helmCharts: [{"+entry+"}]", bareConfigMap+hook)
		if got := objectsOf(t, renderOverlay(t, repository, render.Variant{})); len(got) != want {
			t.Errorf("%s: got %d objects", entry, len(got))
		}
	}
}

func TestOverlayPassesOnWhatAChartWarnsOf(t *testing.T) {
	const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, name: a, annotations: {kpt.dev/config-injection: required}}}"
	output := renderOverlay(t, chartOverlay("helmCharts: [{name: app, version: 2.0.0}]", template), render.Variant{})
	want := []string{
		`chart charts/app: it has version 1.0.0, and helmCharts asks for "2.0.0"`,
		`chart charts/app: templates/a.yaml: repeats key "name"; the last value counts, as in Helm`,
		"charts/app/templates/a.yaml: not injected: in an overlay with charts, a point must be listed under resources",
	}
	if diff := cmp.Diff(want, output.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestOverlayPassesAChartsEncryptedFile(t *testing.T) {
	output := renderOverlay(t, chartOverlay(inflatesApp, strings.TrimSuffix(sealed, "\n")), render.Variant{})
	if diff := cmp.Diff(tree.Files{"charts/app/templates/a.yaml": []byte(sealed)}, output.Files); diff != "" {
		t.Error(diff)
	}
}

func TestKustomizationBesideAChart(t *testing.T) {
	const other = "-- other/Chart.yaml --\n{apiVersion: v2, name: other, version: 1.0.0}\n"
	ignored := []string{"kustomization.yaml: left out: the folder is a chart, and no helmCharts entry here inflates it"}
	for fields, warnings := range map[string][]string{
		"helmGlobals: {chartHome: ..}\nhelmCharts: [{name: p}]": nil,
		"helmGlobals: {chartHome: .}\nhelmCharts: [{name: .}]":  nil,

		"resources: [all.yaml]": ignored,
		"resources: [":          ignored,
		"helmGlobals: {chartHome: ..}\nhelmCharts: [{name: other}]": ignored,
	} {
		output := renderOverlay(t, other+chartWith("b")+"-- p/kustomization.yaml --\nnamePrefix: x-\n"+fields, render.Variant{})
		isRenamed := strings.Contains(string(output.Files["templates/a.yaml"]), "name: x-a")
		if diff := cmp.Diff(warnings, output.Warnings); diff != "" || isRenamed != (warnings == nil) {
			t.Errorf("%s: renamed: %t\n%s", fields, isRenamed, diff)
		}
	}
	typo := parseFiles(chartWith("b") + "-- p/kustomization.yaml --\nhelmCharts:\n\t- name: .\n")
	wantRefusal(t, typo, render.Variant{}, "kustomization.yaml:2: invalid YAML")
}

func TestBadHelmCharts(t *testing.T) {
	url := untouchedServer(t)
	for fields, want := range map[string]string{
		"helmCharts: [{name: db, repo: " + url + "}]":                  `no chart in "charts/db", and Sluice downloads nothing`,
		"helmCharts: [{name: app, version: 1.0.0, repo: " + url + "}]": `no chart in "charts/app-1.0.0/app"`,
		"helmCharts: [{name: app, valuesFile: " + url + "}]":           "a remote base or file is refused",

		"helmCharts: [{releaseName: a}]":                        "helmCharts[0]: the name of the chart is missing",
		"helmCharts: [{name: app, releaseName: My_App}]":        `helmCharts[0]: releaseName: "My_App" must be`,
		inflatesApp + "namespace: a.b":                          `helmCharts[0]: "a.b" is not a legal namespace`,
		"helmCharts: [{name: app, nameTemplate: a}]":            "nameTemplate is refused",
		"helmCharts: [{name: app, values: {}}]":                 `unknown field "values"`,
		"helmCharts: [{name: app, valuesMerge: deep}]":          "valuesMerge must be",
		"helmCharts: [{name: app, additionalValuesFiles: [v]}]": `additionalValuesFiles: "v": no such file`,
		"helmChartInflationGenerator: [{chartName: app}]":       "list the chart under helmCharts",
		inflatesApp + "helmGlobals: {chartHome: /charts}":       "chartHome must be relative",
		inflatesApp + "helmGlobals: {chartHome: ../..}":         "the path leaves the repository",
		"helmCharts: [{name: app}, {name: app}]":                "already registered id",

		"helmCharts: [" + strings.Repeat("{name: app},", 101) + "]": "more than 100 charts",

		"generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: a}}']": "list the chart under helmCharts",

		"helmCharts: [{name: app, valuesFile: v}]\n-- p/v --\na:\n\tb: hunter2":                      "v: line 2: invalid YAML",
		"helmCharts: [{name: app, valuesFile: v, valuesInline: {a: hunter2}}]\n-- p/v --\na: {b: c}": "disagree on whether a key holds",
	} {
		wantRefusal(t, parseFiles(chartOverlay(fields, bareConfigMap)), render.Variant{}, want)
	}
}
