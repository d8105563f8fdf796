package cli

import (
	"strings"
	"testing"
)

const numbersConfig = `
{apiVersion: sluice.dev/v1alpha1, kind: Repository, metadata: {name: bp}, spec: {git: {url: "https://git.example.com/bp.git"}}}
---
apiVersion: sluice.dev/v1alpha1
kind: Repository
metadata: {name: fleet}
spec: {git: {url: "https://git.example.com/fleet.git"}, deployment: true}
---
apiVersion: sluice.dev/v1alpha1
kind: PackageVariantSet
metadata: {name: app}
spec:
  upstream: {repo: bp, package: app}
  targets:
    - list: [{name: a}]
      template:
        downstream: {repo: fleet, packageExpr: 'target.name + "/app"'}
        helm:
          values: {file: 3}
          valuesExpr: '{"bytes": int("10485760"), "imsi": 9007199254740993}'
`

func chartFiles(t *testing.T, data string, more ...string) {
	t.Helper()
	t.Chdir(planFiles(t, t.TempDir(), append(more,
		"bp/app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}",
		"bp/app/templates/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: "+data+"\n")...))
}

func TestPlanGivesAChartTheIntegersOfValuesExpr(t *testing.T) {
	chartFiles(t, "{{ .Values.bytes }} {{ toYaml .Values.imsi }} {{ kindOf .Values.imsi }} {{ kindOf .Values.file }}")
	runPlan(t, numbersConfig, strings.Fields("-f - --repo bp=bp --empty fleet --site a")...).
		is(0, "10485760 9007199254740993 int64 float64")
}

func TestRenderSkipsTheSchema(t *testing.T) {
	chartFiles(t, "rendered", "bp/app/values.schema.json", `{"$ref": "other.json"}`)
	if _, _, err := runRender(t, "bp/app"); err == nil || !strings.Contains(err.Error(), "--skip-schema-validation") {
		t.Error(err)
	}
	if stdout, _, err := runRender(t, "bp/app", "--skip-schema-validation"); !strings.Contains(stdout, "a: rendered") {
		t.Error(stdout, err)
	}
}

func TestRenderAsAnUpgrade(t *testing.T) {
	chartFiles(t, "{{ .Release.IsUpgrade }} {{ .Release.Revision }}", "docs/README.md", "",
		"site/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {a: old}}")
	if stdout, _, err := runRender(t, "bp/app", "--published", "site"); !strings.Contains(stdout, "a: true 2") {
		t.Error(stdout, err)
	}
	for args, want := range map[string]string{
		"bp/app --published lost": `--published: the folder "lost" does not exist`,
		"bp/app --published docs": "holds no Kubernetes object",
		"site --published site":   "--published is for a chart",
	} {
		if _, _, err := runRender(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestRenderSaysWhyAFileIsNoYAML(t *testing.T) {
	chartFiles(t, "a", "tabs.yaml", "# Copied.\n---\npatches:\n\t- patch: a\n")
	for flag, place := range map[string]string{"--values": "tabs.yaml: line 4", "--patch": "tabs.yaml:4"} {
		_, _, err := runRender(t, "bp/app", flag, "tabs.yaml")
		if err == nil || !strings.Contains(err.Error(), place) || !strings.Contains(err.Error(), "indent with spaces, not tabs") {
			t.Errorf("%s: %v", flag, err)
		}
	}
}
