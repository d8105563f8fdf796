package helm_test

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/render/helm"
)

func TestIntegersStayIntegersAndFilesGiveFloats(t *testing.T) {
	file, err := helm.ReadValues([]byte("b: 3"))
	if err != nil {
		t.Fatal(err)
	}
	site := values{"c": uint64(9007199254740993), "d": []any{values{"e": int64(-10485760)}}}
	template := `{{ kindOf .Values.a }} {{ kindOf .Values.b }} {{ kindOf .Values.c }} {{ toYaml .Values.c }} {{ .Values.d }}`
	repository := parseFiles(chartWith(template) + "-- p/values.yaml --\na: 1\n-- p/values.schema.json --\n" +
		`{"properties": {"c": {"type": "integer"}}}`)
	text := textOf(t, mustRender(t, repository, helm.Release{Values: []values{file, site}}))
	if !strings.Contains(text, "float64 float64 int64 9007199254740993 [map[e:-10485760]]") {
		t.Error(text)
	}
}

func TestBrokenValuesNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb:\n\tc: 1\n": "line 4: invalid YAML: found character that cannot start any token; indent with spaces, not tabs",
		"```yaml\na: 1\n```\n":    "remove the Markdown fence",
		"a: [":                    "line 1: invalid YAML",
		"- a: 1\n":                "it holds a list",
		"password=hunter2\n":      "it holds a single value",
	} {
		_, err := helm.ReadValues([]byte(text))
		wantError(t, err, want)
	}
	wantRefusal(t, parseFiles(chartHead+"-- p/values.yaml --\na:\n\tb: 1\n"), helm.Release{}, "values.yaml:2: invalid YAML")
}

func TestSchemasCanBeSkipped(t *testing.T) {
	remote := `{"$ref": "` + untouchedServer(t) + `/s.json"}`
	const subchart = "-- p/charts/db/Chart.yaml --\n{apiVersion: v2, name: db, version: 1.0.0}\n-- p/charts/db/values.schema.json --\n"
	for schema, refusal := range map[string]string{
		"-- p/values.schema.json --\n" + remote:               "set helm.skipSchemaValidation: true",
		"-- p/values.schema.json --\n{\"required\": [\"n\"]}": "missing property 'n'",
		subchart + remote: "charts/db/values.schema.json: refers to",
	} {
		repository := parseFiles(chartWith("rendered") + schema)
		wantRefusal(t, repository, helm.Release{}, refusal)
		if text := textOf(t, mustRender(t, repository, helm.Release{SkipSchemaValidation: true})); !strings.Contains(text, "rendered") {
			t.Error(text)
		}
	}
}

func TestChartsOwnWordsAreNotRedacted(t *testing.T) {
	for template, want := range map[string]string{
		`{{ required "set tokenSecretName" .Values.name }}`:              "templates/token.yaml:1: set tokenSecretName",
		`{{ fail (printf "the token of %s is bad" .Values.password) }}`:  "the token of [redacted] is bad",
		`{{ fail (printf "the token %d is bad" .Values.secretNumber) }}`: "the token [redacted] is bad",

		`{{ .Values.missing.tokenName }}`: "at <.Values.missing.tokenName>: nil pointer evaluating interface {}.tokenName",
	} {
		chart := chartHead + "-- p/templates/token.yaml --\n" + template + "\n"
		site := values{"password": "hunter2-token", "secretNumber": int64(98765432)}
		wantRefusal(t, parseFiles(chart+"-- p/values.yaml --\ntokenSecretKey: token"), helm.Release{Values: []values{site}}, want)
		wantRefusal(t, parseFiles(chart), helm.Release{Values: []values{site, {"tokenSecretKey": "token"}}}, want)
	}
	// A site's password is hidden where it is printed, even if the chart has that word elsewhere.
	repository := parseFiles(chartWith(`{{ fail (print "not for postgres: " .Values.password) }}`))
	wantRefusal(t, repository, helm.Release{Values: []values{{"password": "postgres"}}}, "not for postgres: [redacted]")
	repository = parseFiles(chartWith(`{{ fail (print "no key " .Values.secretKey) }} token`) + "-- p/values.yaml --\nsecretKey: token")
	wantRefusal(t, repository, helm.Release{}, "no key token")
}
