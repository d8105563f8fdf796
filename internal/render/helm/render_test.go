package helm_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/render/helm"
)

func TestLaterLayersOfValuesWin(t *testing.T) {
	repository := parseFiles(chartWith(`{{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.v }}`) +
		"-- p/values.yaml --\nv: {a: chart, b: chart, c: chart, d: chart}")
	layers := []values{{"v": values{"b": "first", "c": "first"}}, {"v": values{"c": "second", "d": nil}}}
	output := mustRender(t, repository, helm.Release{Values: layers})
	if text := textOf(t, output); !strings.Contains(text, "site default map[a:chart b:first c:second]") {
		t.Error(text)
	}
}

func TestDefaultsLeaveOutTheLayers(t *testing.T) {
	chart := mustLoad(t, parseFiles(chartHead+"-- p/values.yaml --\na: chart"))
	got, err := chart.Defaults([]values{{"a": "site", "b": "site"}})
	if diff := cmp.Diff(values{"a": "chart"}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestOnlyHooksThatRunOnApplyArePublished(t *testing.T) {
	for hook, want := range map[string]struct{ files, warnings int }{
		"pre-install": {1, 0}, "post-upgrade, pre-delete": {1, 0}, "test": {0, 0}, "pre-delete": {0, 1}, "pre-install, crd-install": {0, 1},
	} {
		job := "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j, annotations: {helm.sh/hook: '" + hook + "'}}\n"
		output := mustRender(t, parseFiles(chartHead+"-- p/templates/job.yaml --\n"+job), helm.Release{})
		if len(output.Files) != want.files || len(output.Warnings) != want.warnings {
			t.Errorf("%s: %d files, warnings %q", hook, len(output.Files), output.Warnings)
		}
	}
}

func TestTemplateMayListTheLinesOfACRLFFile(t *testing.T) {
	repository := parseFiles(chartHead)
	repository["p/hosts.txt"] = []byte("one\r\ntwo\r\n")
	repository["p/templates/a.yaml"] = []byte("apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a}\r\ndata:\r\n" +
		"{{- range .Files.Lines \"hosts.txt\" }}\r\n  {{ trim . }}: {{ . }}\r\n{{- end }}\r\n  end: x\r\n")
	output := mustRender(t, repository, helm.Release{})
	if text := textOf(t, output); !strings.Contains(text, "  one: one\n") || strings.Contains(text, "\r") {
		t.Errorf("%q", text)
	}
}
