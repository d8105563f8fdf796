package render_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

const (
	helmProgram = "../../bin/helm"
	chartHead   = "-- p/Chart.yaml --\napiVersion: v2\nname: p\nversion: 1.0.0\n"
)

type values = map[string]any

func chartRepository(t testingT) tree.Files {
	files := repositoryFixture(t, "chart.txt")
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !strings.HasPrefix(name, "packed/") })
	if err := errors.Join(archive.AddFS(asFS(files)), archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	files = repositoryFixture(t, "chart.txt")
	files["charts/web/charts/cache-1.1.0.tgz"] = packed.Bytes()
	return files
}

// chartWith returns a chart whose one ConfigMap holds a template's output.
func chartWith(template string) string {
	return chartHead + "-- p/templates/a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: '" + template + "'\n"
}

var releases = map[string]render.Helm{
	"defaults": {},
	"settings": {ReleaseName: "edge", Namespace: "web", KubeVersion: "1.30.2-gke.5", APIVersions: []string{"example.com/v1/Widget"}},
	"layers": {Values: []values{
		{"replicas": 3.0, "big": 20000000.0, "image": values{"tag": "2"}, "ports": []any{}, "global": values{"region": "us"}},
		{"image": values{"name": "other"}, "resources": values{"limits": values{"cpu": nil}}, "hot": values{"size": "large"}},
	}},
	"nulls": {Values: []values{{"resources": nil, "extra": values{"a": 1.0}},
		{"extra": nil, "db": values{"service": values{"port": 1.0}}}}},
	"conditions": {Values: []values{{"db": values{"enabled": false}, "tags": values{"caches": false}, "cold": values{"enabled": true}}}},
}

func helmArguments(t *testing.T, dir string, h render.Helm) []string {
	args := []string{"template", "web", dir, "--include-crds", "--no-hooks"}
	if h.ReleaseName != "" {
		args[1] = h.ReleaseName
		args = append(args, "--namespace", h.Namespace, "--kube-version", h.KubeVersion, "--api-versions", h.APIVersions[0])
	}
	for _, layer := range h.Values {
		file := filepath.Join(t.TempDir(), "values.yaml")
		if err := os.WriteFile(file, must(json.Marshal(layer))(t), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--values", file)
	}
	return args
}

func TestChartEqualsHelmTemplate(t *testing.T) {
	repository := chartRepository(t)
	blueprint := must(loadFrom(repository, "charts/web"))(t)
	root := onDisk(t, repository)
	dir := filepath.Join(root, "charts/web")
	// `helm dependency build` would drop the archive, which has no repository.
	runProgram(t, helmProgram, "package", filepath.Join(root, "lib/common"), "--destination", filepath.Join(dir, "charts"))
	for name, h := range releases {
		t.Run(name, func(t *testing.T) {
			want := byIdentity(t, runProgram(t, helmProgram, helmArguments(t, dir, h)...))
			noHooks := render.Patch{Patch: "$patch: delete", Target: &render.PatchTarget{AnnotationSelector: "helm.sh/hook"}}
			output := must(blueprint.Render(t.Context(), render.Variant{Helm: &h, Patches: []render.Patch{noHooks}}))(t)
			if diff := cmp.Diff(want, byIdentity(t, output.Files)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestChartFilesFollowItsTemplates(t *testing.T) {
	blueprint := must(loadFrom(chartRepository(t), "charts/web"))(t)
	output := must(blueprint.Render(t.Context(), render.Variant{
		Name: "edge", Mutators: []render.Function{{Image: "set-namespace", ConfigPath: "package-context.yaml"}},
		Patches: []render.Patch{{Patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: edge-web}, spec: {replicas: 9}}"}},
	}))(t)
	want := []string{
		"charts/cold/templates/config.yaml", "charts/db/crds/table.yaml", "charts/db/templates/service.yaml",
		"charts/hot/templates/config.yaml",
		"crds/widget.yaml", "templates/config.yaml", "templates/deployment.yaml", "templates/facts.tpl.yaml", "templates/job.yaml",
	}
	warnings := []string{
		`templates/job.yaml: Flux starts a hook together with all other objects, and not before or after them as Helm does`,
		`the chart looks up objects that are not its own, and finds none, since lookup sees only its folder: Secret`,
	}
	if diff := cmp.Diff(want, output.Files.Paths()) + cmp.Diff(warnings, output.Warnings); diff != "" {
		t.Error(diff)
	}
	if text := string(output.Files["templates/deployment.yaml"]); !strings.Contains(text, "namespace: edge") ||
		!strings.Contains(text, "replicas: 9") {
		t.Error(text)
	}
}

func TestSitesOfAChartDoNotAffectEachOther(t *testing.T) {
	repository := chartRepository(t)
	shared := must(loadFrom(repository, "charts/web"))(t)
	var group sync.WaitGroup
	for name, h := range releases {
		want := must(must(loadFrom(repository, "charts/web"))(t).Render(t.Context(), render.Variant{Helm: &h}))(t)
		group.Go(func() {
			for range 3 {
				got, err := shared.Render(t.Context(), render.Variant{Helm: &h})
				if diff := cmp.Diff(want, got); err != nil || diff != "" {
					t.Error(name, err, diff)
				}
			}
		})
	}
	group.Wait()
}

func TestChartBringsOnlyItsDependencies(t *testing.T) {
	source := must(render.Collect(asFS(chartRepository(t)), "charts/web"))(t)
	maps.DeleteFunc(source.Files, func(name string, _ []byte) bool { return strings.HasPrefix(name, source.Dir+"/") })
	if diff := cmp.Diff([]string{"lib/common/Chart.yaml", "lib/common/templates/_names.tpl"}, source.Files.Paths()); diff != "" {
		t.Error(diff)
	}
}

func TestChartsThatCannotBePublished(t *testing.T) {
	for want, repository := range map[string]string{
		`dependency "db" at "file://../db": no such folder`: chartHead + "dependencies: [{name: db, repository: file://../db}]",
		`"file://../../db": the path leaves the repository`: chartHead + "dependencies: [{name: db, repository: file://../../db}]",
		"no deployable object":                              chartHead,
	} {
		wantRefusal(t, parseFiles(repository), render.Variant{}, want)
	}
	wantRefusal(t, parseFiles(chartWith("")), render.Variant{Name: "My_Site"}, `"My_Site" is not a legal release name`)
}

func TestVariantCanAllowRandomOutput(t *testing.T) {
	repository := parseFiles(chartWith("{{ uuidv4 }}"))
	wantRefusal(t, repository, render.Variant{}, "helm.allowRandom: true")
	must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{Helm: &render.Helm{AllowRandom: true}}))(t)
}

func BenchmarkChartSite(b *testing.B) {
	for name, size := range map[string]int{"web": 0, "web+5MB": 5 << 20} {
		b.Run(name, func(b *testing.B) {
			repository := chartRepository(b)
			repository["charts/web/crds/many.yaml"] = withCRDs(tree.Files{}, size)["crds.yaml"]
			// Calls of random functions would have each site rendered three times.
			for _, name := range []string{"facts.tpl", "tests/ping.yaml", "NOTES.txt"} {
				delete(repository, "charts/web/templates/"+name)
			}
			blueprint := must(loadFrom(repository, "charts/web"))(b)
			must(blueprint.Render(b.Context(), render.Variant{}))(b)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				v := render.Variant{Name: fmt.Sprint("site-", i), Helm: &render.Helm{Values: []values{{"replicas": i}}}}
				must(blueprint.Render(b.Context(), v))(b)
			}
		})
	}
}
