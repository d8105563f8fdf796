package render_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

const overlayHead = "-- p/a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n-- p/kustomization.yaml --\n"

func kustomizeBuild(t *testing.T, repository tree.Files, dir string) map[string]map[string]any {
	t.Helper()
	args := []string{"kustomize", "--load-restrictor", "LoadRestrictionsNone", filepath.Join(onDisk(t, repository), dir)}
	return byIdentity(t, runProgram(t, must(testbed.Kubectl())(t), args...))
}

func TestOverlayEqualsKustomizeBuild(t *testing.T) {
	repository := repositoryFixture(t, "overlay.txt")
	output := must(must(loadFrom(repository, "overlays/prod"))(t).Render(t.Context(), render.Variant{Name: "edge"}))(t)
	names := []string{"base/app.yaml", "base/café menu.yaml", "base/configmap_prod-settings.yaml", "quota.yaml", "secret_prod-db.yaml"}
	if diff := cmp.Diff(kustomizeBuild(t, repository, "overlays/prod"), byIdentity(t, output.Files)) +
		cmp.Diff(names, output.Files.Paths()); diff != "" {
		t.Error(diff)
	}
}

func TestOlderKustomizationsEqualKustomizeBuild(t *testing.T) {
	for _, fields := range []string{
		"buildMetadata: [originAnnotations, transformerAnnotations]\nnamespace: a",
		"sortOptions: {order: fifo}\nlabels: [{pairs: {a: new}}]\ncommonLabels: {a: old}",
		"patchesStrategicMerge: ['{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}']",
		"patchesJson6902: [{target: {version: v1, kind: ConfigMap, name: a}, patch: '[{\"op\": \"add\", " +
			"\"path\": \"/metadata/annotations\", \"value\": {}}]'}]",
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
	want := []render.Point{{APIVersion: "v1", Kind: "ConfigMap", Name: "prod-site", Required: true, Keys: []string{"region"}}}
	if diff := cmp.Diff(want, blueprint.Points()); diff != "" {
		t.Error(diff)
	}
	for _, region := range []string{"north", "south"} {
		output := must(blueprint.Render(t.Context(), render.Variant{
			Injections: []render.Injection{{APIVersion: "v1", Kind: "ConfigMap", Name: "s", Content: values{"region": region}}},
			Mutators:   []render.Function{{Image: "set-namespace", ConfigMap: map[string]string{"namespace": "edge"}}},
		}))(t)
		if text := string(output.Files["base/app.yaml"]); !strings.Contains(text, "value: "+region) ||
			!strings.Contains(text, "namespace: edge") {
			t.Error(text)
		}
	}
}

func TestOverlayPassesEncryptedFiles(t *testing.T) {
	repository := parseFiles("-- base/s.yaml --\n" + sealed + "-- p/kustomization.yaml --\nresources: [../base/s.yaml]\nnamespace: edge\n")
	output := must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{}))(t)
	if diff := cmp.Diff(sealed, string(output.Files["base/s.yaml"])); diff != "" || len(output.Warnings) > 0 {
		t.Error(diff, output.Warnings)
	}
	for _, fields := range []string{
		"patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: edge}, stringData: {more: plain}}'}]",
		"commonAnnotations: {data: plain}", // The file's rule takes this key for an encrypted one.
	} {
		repository["p/kustomization.yaml"] = []byte("resources: [../base/s.yaml]\n" + fields)
		wantRefusal(t, repository, render.Variant{}, "base/s.yaml: the overlay would change a file that SOPS has encrypted")
	}
}

// Flux checks no MAC, and decrypts what kustomize gives.
func TestOverlayChangesTheMetadataOfEncryptedFiles(t *testing.T) {
	const fields = "resources: [s.yaml]\nnamespace: other\nnamePrefix: a-\nlabels: [{pairs: {site: a}}]\n"
	repository := parseFiles("-- p/s.yaml --\n" + sealed + "-- p/kustomization.yaml --\n" + fields)
	output := must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{}))(t)
	if diff := cmp.Diff(kustomizeBuild(t, repository, "p"), byIdentity(t, output.Files)); diff != "" || len(output.PlainSecrets) > 0 {
		t.Error(diff, output.PlainSecrets)
	}
}

func TestChartsAndOverlaysAsPeopleSaveThem(t *testing.T) {
	for _, repository := range []string{
		chartWith("{{ .Values.a }}") + "-- p/values.yaml --\na: b\n",
		overlayHead + "resources: [a.yaml]\npatches: [{path: b.yaml}]\n-- p/b.yaml --\napiVersion: v1\nkind: ConfigMap\n" +
			"metadata: {name: a}\ndata: {a: b}\n",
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

func TestOverlayReadsOnlyFromTheRepository(t *testing.T) {
	for want, fields := range map[string]string{
		`"../../b": the path leaves the repository`: "resources: [../../b]",
		`must not contain ".git"`:                   "configMapGenerator: [{name: a, files: [../.git/config]}]\n-- .git/config --\n",

		`kustomization.yaml: resources: "../b": no such file`: "resources: [../b]",

		"a remote base or file is refused": "resources: [" + untouchedServer(t) + "/org/repo]",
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
