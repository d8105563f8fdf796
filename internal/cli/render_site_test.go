package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const siteFiles = `
-- repo/web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: lib, repository: "file://../lib"}]}
-- repo/lib/Chart.yaml --
{apiVersion: v2, name: lib, version: 1.0.0}
-- repo/lib/templates/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data:
  facts: {{ .Values.a }} {{ .Values.b }} {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "b/v1" }}
  {{ if .Values.a }}id: {{ uuidv4 }}{{ end }}
-- one.yaml --
lib: {a: first, b: first}
-- two.yaml --
lib: {b: second}
-- patches.yaml --
- target: {kind: ConfigMap}
  patch: |
    data: {patched: "yes"}
-- base/kustomization.yaml --
configMapGenerator: [{name: base}]
-- repo/prod/kustomization.yaml --
resources: [../../base]
`

func enterSiteFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(siteFiles)), "."); err != nil {
		t.Fatal(err)
	}
}

func TestRenderChartWithFlags(t *testing.T) {
	enterSiteFiles(t)
	args := strings.Fields("repo/web -f one.yaml --values two.yaml --release-name edge --namespace web " +
		"--kube-version 1.30 --api-versions a/v1,b/v1 --patch patches.yaml")
	if _, _, err := runRender(t, args...); err == nil ||
		!strings.Contains(err.Error(), "charts/lib/templates/a.yaml: the output is random") {
		t.Error(err)
	}
	stdout, _, err := runRender(t, append(args, "--allow-random")...)
	for _, want := range []string{"{name: edge, namespace: web}", "facts: first second 30 true", `patched: "yes"`} {
		if !strings.Contains(stdout, want) {
			t.Errorf("no %s in\n%s%v", want, stdout, err)
		}
	}
}

func TestRenderFindsBasesWithinTheCheckout(t *testing.T) {
	enterSiteFiles(t)
	t.Chdir("repo/prod")
	if stdout, _, err := runRender(t, "."); err != nil || !strings.Contains(stdout, "name: base-") {
		t.Errorf("with no checkout: %v\n%s", err, stdout)
	}
	if err := os.Mkdir(filepath.Join("..", ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, _, err := runRender(t, "."); err == nil || !strings.Contains(err.Error(), `"../../base": the path leaves the repository`) {
		t.Error(err)
	}
}

func TestRenderRefusesBadSiteFlags(t *testing.T) {
	enterSiteFiles(t)
	for args, want := range map[string]string{
		"base -f one.yaml":          "are for a chart",
		"repo/web -f lost.yaml":     "--values: open lost.yaml",
		"repo/web -f patches.yaml":  "--values: patches.yaml",
		"repo/web --patch one.yaml": "--patch: one.yaml: must be a list",
	} {
		if stdout, _, err := runRender(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) || stdout != "" {
			t.Errorf("%s: got error %v and output %q", args, err, stdout)
		}
	}
}

func TestRenderPrintsResultsOfAFailedRender(t *testing.T) {
	dir := t.TempDir()
	writeRenderInput(t, dir, "a.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}")
	writeRenderInput(t, dir, "Kptfile", `apiVersion: kpt.dev/v1
kind: Kptfile
metadata: {name: a}
pipeline:
  validators:
  - name: policy
    image: starlark
    configMap:
      source: 'ctx.resource_list["results"] = [{"severity": "info", "message": "looked"}, {"severity": "error", "message": "no owner"}]'
`)
	stdout, stderr, err := runRender(t, dir)
	if err == nil || stdout != "" || stderr != "info: function policy: looked\nerror: function policy: no owner\n" {
		t.Errorf("error %v\nstdout: %s\nstderr: %s", err, stdout, stderr)
	}
}

func TestEveryDocumentOfAPatchFileIsRead(t *testing.T) {
	dir := t.TempDir()
	writeRenderInput(t, dir, "patches.yaml", "---\n---\n- patch: first\n...\n---\npatches: [{patch: second}]\n")
	patches, err := readPatches(filepath.Join(dir, "patches.yaml"))
	if err != nil || len(patches) != 2 || patches[1].Patch != "second" {
		t.Errorf("got %+v and %v", patches, err)
	}
}
