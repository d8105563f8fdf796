package render_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/helm"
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
		{"replicas": int64(3), "big": int64(20000000), "image": values{"tag": "2"}, "ports": []any{}, "global": values{"region": "us"}},
		{"image": values{"name": "other"}, "resources": values{"limits": values{"cpu": nil}}, "hot": values{"size": "large"}},
	}},
	"nulls":      {Values: []values{{"resources": nil, "extra": values{"a": 1}}, {"extra": nil, "db": values{"service": values{"port": 1}}}}},
	"conditions": {Values: []values{{"db": values{"enabled": false}, "tags": values{"caches": false}, "cold": values{"enabled": true}}}},
}

func helmArguments(t *testing.T, dir string, h render.Helm) []string {
	args := []string{"template", "web", dir, "--include-crds", "--skip-tests"}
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
			output := must(blueprint.Render(t.Context(), render.Variant{Helm: &h}))(t)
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
		"charts/cold/templates/config.yaml", "charts/db/crds/table.yaml", "charts/db/templates/service.yaml", "charts/hot/templates/config.yaml",
		"crds/widget.yaml", "templates/config.yaml", "templates/deployment.yaml", "templates/facts.tpl.yaml", "templates/job.yaml",
	}
	warnings := []string{
		`templates/job.yaml: a Job with the hook "pre-install, pre-upgrade" is published as an ordinary object`,
		`templates/tests/ping.yaml: left out: a Pod with the hook "test", which must not run on apply`,
		`the chart calls lookup for "Secret", which finds nothing: a render has no cluster`,
	}
	if diff := cmp.Diff(want, output.Files.Paths()) + cmp.Diff(warnings, output.Warnings); diff != "" {
		t.Error(diff)
	}
	if text := string(output.Files["templates/deployment.yaml"]); !strings.Contains(text, "namespace: edge") || !strings.Contains(text, "replicas: 9") {
		t.Error(text)
	}
}

func TestSitesOfAChartDoNotMeet(t *testing.T) {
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

func TestRandomOutputNeedsConsent(t *testing.T) {
	for _, call := range []string{
		`randAlphaNum 1`, `randNumeric 1`, `randAlpha 8 | lower`, `randAscii 4 | b64enc`, `randBytes 16`, `randInt 0 2`, `mod (randInt 0 101) 2`,
		`uuidv4 | trunc 1`, `shuffle "ab"`, `genPrivateKey "ed25519" | sha1sum`, `encryptAES "k" "v"`, `(genCAWithKey "a" 1 (genPrivateKey "ecdsa")).Cert | sha1sum`,
		`now | unixEpoch`, `now | date "2006"`, `now | date "Mon"`, `date "2006-01-02" "no date"`, `htmlDate nil`, `ago 0`,
		`toDate "2006" "2020" | durationRound`, `gt (now | unixEpoch | atoi) 4000000000`, `tpl "{{ uuidv4 }}" .`,
	} {
		t.Run(call, func(t *testing.T) {
			repository := parseFiles(chartWith("{{ " + call + " }}"))
			wantRefusal(t, repository, render.Variant{}, "templates/a.yaml: the output is random")
			wantRefusal(t, repository, render.Variant{}, "helm.allowRandom: true")
			must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{Helm: &render.Helm{AllowRandom: true}}))(t)
		})
	}
	wantRefusal(t, parseFiles(chartWith(`{{ if gt now.Year 2100 }}{{ fail "expired" }}{{ end }}`)), render.Variant{}, "expired: the output is random")
}

func TestSteadyOutputIsNoAlarm(t *testing.T) {
	for template, want := range map[string]string{
		`{{ if false }}{{ now }}{{ end }}`:                  "",
		`{{ "set" | default uuidv4 }}`:                      "set",
		`{{ $unused := now }}{{ len (randAlpha 3) }}`:       "3",
		`{{ toDate "2006" "2020" | date "2006 15:04 MST"}}`: "2020 00:00 UTC",
		`{{ keys (dict "c" 1 "a" 2 "b" 3 "d" 4) }}`:         "[a b c d]",
	} {
		output := must(must(loadFrom(parseFiles(chartWith(template)), "p"))(t).Render(t.Context(), render.Variant{}))(t)
		if text := string(output.Files["templates/a.yaml"]); !strings.Contains(text, "a: '"+want+"'") {
			t.Errorf("%s gives\n%s", template, text)
		}
	}
}

func TestChartErrorsHideValuesInEverySpelling(t *testing.T) {
	const secrets = "-- p/values.yaml --\npassword: 'hunter2 <&>'\ntoken: 98765432\ntlsKey: \"hunter2-first\\nhunter2-second\"\n"
	for expression, want := range map[string]string{
		"urlquery .Values.password": "([redacted])",
		"toJson .Values.password":   `("[redacted]")`,
		".Values.token":             "([redacted])",
		"toYaml .Values.token":      "([redacted])",
		"indent 2 .Values.tlsKey":   "( [redacted] [redacted])",
	} {
		wantRefusal(t, parseFiles(chartWith(`{{ fail (printf "(%v)" (`+expression+`)) }}`)+secrets), render.Variant{}, want)
	}
}

func TestBrokenValuesAreNotQuoted(t *testing.T) {
	for _, value := range []string{"*hunter2", "!!int hunter2", "{{hunter2}}", "{~: hunter2}"} {
		text := "password: " + value + "\n"
		wantRefusal(t, parseFiles(chartWith("")+"-- p/values.yaml --\n"+text), render.Variant{}, "in quotes")
		if _, err := helm.ReadValues([]byte(text)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", value, err)
		}
	}
}

func TestBackupsOfTemplatesAreLeftOut(t *testing.T) {
	repository := parseFiles(chartWith("new"))
	for _, name := range []string{"#a.yaml#", "a.yaml.bak", "a.yaml.orig", "a.yaml~"} {
		repository["p/templates/"+name] = []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}")
	}
	output := must(must(loadFrom(repository, "p"))(t).Render(t.Context(), render.Variant{}))(t)
	if len(output.Files) != 1 || len(output.Warnings) != 4 || !slices.Contains(output.Warnings, "templates/a.yaml~: left out: a backup of a template") {
		t.Error(output.Files.Paths(), output.Warnings)
	}
}

func TestBadCharts(t *testing.T) {
	depends := func(dependency string) string {
		return chartHead + "dependencies: [{name: db, version: 1.x, " + dependency + "}]\n"
	}
	schema := func(text string) string { return chartWith("") + "-- p/values.schema.json --\n" + text + "\n" }
	url := untouchedServer(t)
	v := render.Variant{Helm: &render.Helm{Values: []values{{"password": "hunter2", "pin": "hunter2b", "self": "{{ tpl .Values.self . }}"}}}}
	for want, repository := range map[string]string{
		`the dependency "db" is not in charts/`:              depends("repository: " + url),
		`dependency "db" at "file://../db": no such folder`:  depends("repository: file://../db"),
		`"file://../../db": the path leaves the repository`:  depends("repository: file://../../db"),
		"has version 2.0.0, not 1.x":                         depends("repository: file://../db") + "-- db/Chart.yaml --\n{name: db, version: 2.0.0}",
		"form a cycle":                                       chartHead + "dependencies: [{name: p, repository: file://.}]",
		"is a library chart":                                 chartHead + "type: library",
		"needs Kubernetes <1.20, and helm.kubeVersion is v1": chartHead + "kubeVersion: <1.20",
		"values.yaml":                                        chartHead + "-- p/values.yaml --\na: [",
		`"charts/a.tgz"`:                                     chartHead + "-- p/charts/a.tgz --\nno archive",
		"no deployable object":                               chartHead,
		"refers to \"" + url + "/s.json\"":                   schema(`{"$ref": "` + url + `/s.json"}`),
		`refers to "file:///other.json"`:                     schema(`{"$ref": "other.json"}`),
		"values.schema.json: invalid JSON":                   schema(`{`),
		"pin: does not match the pattern":                    schema(`{"properties": {"pin": {"pattern": "^a"}}}`),
		"top level: missing property 'n'":                    schema(`{"required": ["n"]}`),
		`templates/a.yaml:5: function "env"`:                 chartWith(`{{ env "HOME" }}`),
		"templates/a.yaml:5: set x":                          chartWith(`{{ required "set x" .Values.x }}`),
		"templates/a.yaml:5: at <.Values.x.y>: nil pointer":  chartWith(`{{ range 1 }}{{ end }}{{ .Values.x.y }}`),
		"templates/a.yaml:5: bad [redacted]":                 chartWith(`{{ fail (print "bad " .Values.password) }}`),
		"templates/s.yaml:2: at <.Values.pin>":               chartHead + "-- p/templates/s.yaml --\nkind: Secret\n{{ range .Values.pin }}{{ end }}",
		"lines count in the template's output":               chartWith(`{{ "'" }}`),
		"does a value refer to itself":                       chartWith(`{{ tpl .Values.self . }}`),
		"templates/a.yaml:5: the templates run more than":    chartWith(`{{ range 1000000000 }}` + strings.Repeat(" ", 1<<14) + `{{ end }}`),
		"error calling until: the templates run more than":   chartWith(`{{ until 1000000000 }}`),
		"error calling seq: the templates run more than":     chartWith(`{{ seq 1000000000 }}`),
		"error calling nindent: the templates run more than": chartWith(`{{ nindent 9000000000000 "a" }}`),
		"output is larger than 64 MiB":                       chartWith(`{{ repeat 70000000 "a" }}`),
	} {
		wantRefusal(t, parseFiles(repository), v, want)
	}
	for want, v := range map[string]render.Variant{
		`"My_Site" is not a legal release name`: {Name: "My_Site"},
		"helm.namespace":                        {Helm: &render.Helm{Namespace: "a.b"}},
		"helm.kubeVersion":                      {Helm: &render.Helm{KubeVersion: "new"}},
	} {
		wantRefusal(t, parseFiles(chartWith("")), v, want)
	}
}

func TestChartStopsWhenCancelled(t *testing.T) {
	blueprint := must(loadFrom(parseFiles(chartWith(`{{ range 1000000000 }}{{ $_ := derivePassword 1 "long" "a" "b" "c" }}{{ end }}`)), "p"))(t)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := blueprint.Render(ctx, render.Variant{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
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
