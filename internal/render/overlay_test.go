package render_test

import (
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const overlayHead = "-- p/a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n-- p/kustomization.yaml --\n"

func kustomizeBuild(t *testing.T, repository tree.Files, dir string) map[string]map[string]any {
	t.Helper()
	return byIdentity(t, runProgram(t, must(testbed.Kubectl())(t),
		"kustomize", "--load-restrictor", "LoadRestrictionsNone", filepath.Join(onDisk(t, repository), dir)))
}

func TestOverlayEqualsKustomizeBuild(t *testing.T) {
	repository := repositoryFixture(t, "overlay.txt")
	output := must(must(loadFrom(repository, "overlays/prod"))(t).Render(t.Context(), render.Variant{Name: "edge"}))(t)
	names := []string{"base/app.yaml", "base/café menu.yaml", "base/configmap_prod-settings.yaml", "quota.yaml", "secret_prod-db.yaml"}
	if diff := cmp.Diff(kustomizeBuild(t, repository, "overlays/prod"), byIdentity(t, output.Files)) + cmp.Diff(names, output.Files.Paths()); diff != "" {
		t.Error(diff)
	}
}

func TestOlderKustomizationsEqualKustomizeBuild(t *testing.T) {
	for _, fields := range []string{
		"buildMetadata: [originAnnotations, transformerAnnotations]\nnamespace: a",
		"sortOptions: {order: fifo}\nlabels: [{pairs: {a: new}}]\ncommonLabels: {a: old}",
		"patchesStrategicMerge: ['{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}']",
		"patchesJson6902: [{target: {version: v1, kind: ConfigMap, name: a}, patch: '[{\"op\": \"add\", \"path\": \"/metadata/annotations\", \"value\": {}}]'}]",
		"configMapGenerator: [{name: self, files: [kustomization.yaml, a.yaml]}]",
	} {
		repository := parseFiles(overlayHead + "resources: [a.yaml]\n" + fields)
		output := must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{}))(t)
		if diff := cmp.Diff(kustomizeBuild(t, repository, "p"), byIdentity(t, output.Files)); diff != "" {
			t.Error(fields, diff)
		}
	}
}

func TestOverlayBringsOnlyWhatItNeeds(t *testing.T) {
	repository := repositoryFixture(t, "overlay.txt")
	source := must(render.Collect(asFS(repository), "overlays/prod"))(t)
	maps.DeleteFunc(repository, func(name string, _ []byte) bool { return strings.Contains(name, "/unused") })
	if diff := cmp.Diff(render.Source{Files: repository, Dir: "overlays/prod"}, source); diff != "" {
		t.Error(diff)
	}
	if alone := must(render.Collect(asFS(repository), "base"))(t); alone.Dir != "." {
		t.Errorf("a base that needs nothing stands at %q", alone.Dir)
	}
}

func TestOverlaySpreadsInjectedValues(t *testing.T) {
	blueprint := must(loadFrom(repositoryFixture(t, "overlay.txt"), "overlays/prod"))(t)
	if diff := cmp.Diff([]render.Point{{APIVersion: "v1", Kind: "ConfigMap", Name: "prod-site", Required: true}}, blueprint.Points()); diff != "" {
		t.Error(diff)
	}
	for _, region := range []string{"north", "south"} {
		output := must(blueprint.Render(t.Context(), render.Variant{
			Injections: []render.Injection{{APIVersion: "v1", Kind: "ConfigMap", Name: "s", Content: values{"region": region}}},
			Mutators:   []render.Function{{Image: "set-namespace", ConfigMap: map[string]string{"namespace": "edge"}}},
		}))(t)
		if text := string(output.Files["base/app.yaml"]); !strings.Contains(text, "value: "+region) || !strings.Contains(text, "namespace: edge") {
			t.Error(text)
		}
	}
}

func TestOverlayKeepsItsSchemaToItself(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, parts: [{name: %s}]}"
	plain := "-- p/w.yaml --\n" + strings.Replace(widget, "%s", "a", 1) + "\n-- p/schema.json --\n" +
		`{"definitions": {"w": {"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}], "properties": {"parts":
		{"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}` +
		"\n-- p/kustomization.yaml --\nresources: [w.yaml]\npatches: [{patch: '" + strings.Replace(widget, "%s", "b", 1) + "'}]\n"
	var group sync.WaitGroup
	for repository, merges := range map[string]bool{plain: false, plain + "openapi: {path: schema.json}": true} {
		group.Go(func() {
			for range 2 {
				var output render.Output
				blueprint, err := loadFrom(parseFiles(repository), "p")
				if err == nil {
					output, err = blueprint.Render(t.Context(), render.Variant{})
				}
				if text := string(output.Files["w.yaml"]); err != nil || strings.Contains(text, "name: a") != merges {
					t.Errorf("with a schema: %t: %v\n%s", merges, err, text)
				}
			}
		})
	}
	group.Wait()
}

func TestOverlayPassesEncryptedFiles(t *testing.T) {
	repository := parseFiles("-- base/s.yaml --\n" + sealed + "-- p/kustomization.yaml --\nresources: [../base/s.yaml]\nnamespace: edge\n")
	output := must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{}))(t)
	if diff := cmp.Diff(sealed, string(output.Files["base/s.yaml"])); diff != "" || len(output.Warnings) > 0 {
		t.Error(diff, output.Warnings)
	}
	repository["p/kustomization.yaml"] = []byte("resources: [../base/s.yaml]\nnamespace: other")
	wantRefusal(t, repository, render.Variant{}, "base/s.yaml: the overlay would change a file that SOPS has encrypted")
}

func TestChartsAndOverlaysAsPeopleSaveThem(t *testing.T) {
	for _, repository := range []string{
		chartWith("{{ .Values.a }}") + "-- p/values.yaml --\na: b\n",
		overlayHead + "resources: [a.yaml]\npatches: [{path: b.yaml}]\n-- p/b.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: b}\n",
	} {
		want := must(must(loadFrom(parseFiles(repository), "p"))(t).Render(t.Context(), render.Variant{}))(t)
		for _, saving := range []string{"CRLF", "UTF-8 BOM", "UTF-16 LE"} {
			files := parseFiles(repository)
			for name, data := range files {
				files[name] = []byte(savings[saving](string(data)))
			}
			got := must(must(loadFrom(files, "p"))(t).Render(t.Context(), render.Variant{}))(t)
			if diff := cmp.Diff(byIdentity(t, want.Files), byIdentity(t, got.Files)); diff != "" {
				t.Error(saving, diff)
			}
		}
	}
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
		"configMapGenerator: [{name: a, files: [k=URL]}]", "configMapGenerator: [{name: a, env: URL}]", "secretGenerator: [{name: a, envs: [URL]}]",
		"resources: [HTTP://" + host + "]", "resources: ['git::URL']", "resources: [ssh://" + host + "]", "resources: [git@" + host + "]",
		"resources: [http://me:hunter2@" + host + "]",
		"resources: [../b]\n-- b/kustomization.yaml --\nresources: [URL]",
		"transformers: ['" + plugin("PatchTransformer", "path: URL") + "']",
		"transformers: [t.yaml]\n-- p/t.yaml --\n" + plugin("PatchStrategicMergeTransformer", "paths: [URL]"),
		"transformers: [t.yaml]\n-- p/t.yaml --\n" + plugin("ReplacementTransformer", "replacements: [{path: URL}]"),
		"transformers: [t.yaml]\n-- p/t.yaml --\n" + plugin("ValueAddTransformer", "targetFilePath: URL"),
		"generators: [g]\n-- p/g/kustomization.yaml --\nresources: [g.yaml]\n-- p/g/g.yaml --\n" + plugin("SecretGenerator", "files: [URL]"),
	} {
		repository := parseFiles(overlayHead + strings.ReplaceAll(fields, "URL", url))
		wantRefusal(t, repository, render.Variant{}, host+`": a remote base or file is refused`)
		if _, err := render.NewEngine().Load(render.Source{Files: repository, Dir: "p"}); err == nil || !strings.Contains(err.Error(), "remote") {
			t.Errorf("%s, not collected: %v", fields, err)
		}
	}
}

func TestBadOverlays(t *testing.T) {
	const secret = "apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}"
	const role = "{apiVersion: a.io/v1, kind: Role, metadata: {name: a.b, namespace: x}}\n"
	for want, fields := range map[string]string{
		`kustomization.yaml: resources: "../b": no such file`:        "resources: [../b]",
		`patches: "b.yaml": no such file`:                            "patches: [{path: b.yaml}]",
		`"../../b": the path leaves the repository`:                  "resources: [../../b]",
		"must be relative":                                           "resources: [/p/a.yaml]",
		`must not contain ".git"`:                                    "configMapGenerator: [{name: a, files: [../.git/config]}]\n-- .git/config --\n",
		"includes itself":                                            "resources: [../b]\n-- b/kustomization.yaml --\nresources: [../p]",
		"has both kustomization.yaml and kustomization.yml":          "resources: []\n-- p/kustomization.yml --\nresources: []",
		`unknown field "resource"`:                                   "resource: [a.yaml]",
		`kustomization.yaml:2: key "resources" is repeated`:          "resources: [a.yaml]\nresources: []",
		`../b.yaml:2: key "kind" is repeated`:                        "resources: [../b.yaml]\n-- b.yaml --\nkind: A\nkind: B",
		"helmCharts is refused":                                      "helmCharts: [{name: a}]",
		`the plugin "Mine" is refused`:                               "generators: ['{apiVersion: example.com/v1, kind: Mine, metadata: {name: a}}']",
		"may only list resources":                                    "transformers: [t]\n-- p/t/kustomization.yaml --\nnamePrefix: a",
		"already registered id: ConfigMap":                           "resources: [a.yaml, a.yaml]",
		"b.yaml:2: ConfigMap default/a is also defined at a.yaml:1":  "resources: [a.yaml, b.yaml]\n-- p/b.yaml --\n# A copy.\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}",
		"c.yaml:1: Role.a.io x/a.b is also defined at ../b/r.yaml:1": "resources: [../b, c.yaml]\n-- b/kustomization.yaml --\nresources: [r.yaml]\n-- b/r.yaml --\n" + role + "-- p/c.yaml --\n" + role,
		"kustomize: invalid schema file":                             "resources: [a.yaml]\nopenapi: {path: b.json}\npatches: [{path: a.yaml}]\n-- p/b.json --\n{\"definitions\": 1}",
		"a key of data is empty":                                     "resources: [b.yaml]\n-- p/b.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {'': a}}",
		"a literal is not of the form key=value":                     "secretGenerator: [{name: a, literals: [hunter2]}]",
		"cannot read a file that SOPS encrypted":                     "secretGenerator: [{name: a, envs: [e]}]\n-- p/e --\nA=ENC[]\nsops_mac=ENC[]",
		"unable to parse SM or JSON patch":                           "patches: [{patch: '{" + secret + ", ['}]",
		"no resource matches strategic merge patch":                  "patches: [{patch: '{" + secret + "}'}]",
	} {
		wantRefusal(t, parseFiles(overlayHead+fields), render.Variant{}, want)
	}
}

func TestOverlayNamesTheFilesThatItLeavesOut(t *testing.T) {
	repository := parseFiles(overlayHead + "resources: [a.yaml]\n-- p/forgotten.yaml --\n-- p/patches/b.yml --\n" +
		"-- p/README.md --\n-- p/.sops.yaml --\n-- p/dev/kustomization.yaml --\n-- p/dev/c.yaml --\n")
	output := must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{}))(t)
	want := []string{"forgotten.yaml: left out: no kustomization lists it", "patches/b.yml: left out: no kustomization lists it"}
	if diff := cmp.Diff(want, output.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestOverlayFollowsNoLinkOutside(t *testing.T) {
	fsys := asFS(parseFiles(overlayHead + "resources: [../b/a.yaml]"))
	fsys["b"] = link("p")
	if _, err := render.Collect(fsys, "p"); err == nil || !strings.Contains(err.Error(), `"b" is a symbolic link`) {
		t.Error(err)
	}
}

func BenchmarkOverlaySite(b *testing.B) {
	injections := []render.Injection{{APIVersion: "v1", Kind: "ConfigMap", Name: "s", Content: values{"region": "north"}}}
	for name, v := range map[string]render.Variant{
		"shared":  {Name: "edge"},
		"patched": {Patches: []render.Patch{{Patch: "spec: {replicas: 9}", Target: &render.PatchTarget{Kind: "Deployment"}}}},
		"rebuilt": {Injections: injections},
	} {
		b.Run(name, func(b *testing.B) {
			blueprint := must(loadFrom(repositoryFixture(b, "overlay.txt"), "overlays/prod"))(b)
			b.ReportAllocs()
			for b.Loop() {
				must(blueprint.Render(b.Context(), v))(b)
			}
		})
	}
}
