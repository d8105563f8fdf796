package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

const (
	renderExample = "../../examples/blueprints/upf"
	renderSite    = `apiVersion: v1
kind: ConfigMap
metadata: {name: edge-7}
data: {id: edge-7, region: "no", mnc: "08", n3Address: 198.18.0.29/30, size: large}
`
)

func runRender(t *testing.T, args ...string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := newRenderCommand()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errOut.String(), err
}

func writeRenderInput(t *testing.T, dir, name, text string) string {
	name = filepath.Join(dir, name)
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestRenderPrintsOneSite(t *testing.T) {
	site := writeRenderInput(t, t.TempDir(), "site.yaml", renderSite+"---\n"+strings.ReplaceAll(renderSite, "edge-7", "edge-8"))
	stdout, stderr, err := runRender(t, renderExample, "--inject", site)
	if err != nil {
		t.Fatal(err)
	}
	if file, err := manifest.Read("stdout", []byte(stdout)); err != nil || len(file.Objects) != 8 {
		t.Errorf("got %d objects, %v", len(file.Objects), err)
	}
	for _, want := range []string{"value: edge-7", `region: "no"`, `mnc: "08"`, "replicas: 6"} {
		if !strings.Contains(stdout, want) {
			t.Errorf("no %s in\n%s", want, stdout)
		}
	}
	if !strings.Contains(stderr, `site.yaml:6: "edge-8" is not injected`) {
		t.Errorf("stderr: %s", stderr)
	}
}

func TestRenderNamesThePackageAndWarnsApart(t *testing.T) {
	dir := t.TempDir()
	writeRenderInput(t, dir, "Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: a}\n"+
		"pipeline: {mutators: [{image: set-namespace, configPath: package-context.yaml}]}")
	writeRenderInput(t, dir, "a.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}")
	writeRenderInput(t, dir, "values.yaml", "a: b")
	stdout, stderr, err := runRender(t, dir, "--name", "edge")
	if err != nil || stdout != "apiVersion: v1\nkind: Namespace\nmetadata: {name: edge}\n" ||
		stderr != "warning: values.yaml: left out: holds no Kubernetes object\n" {
		t.Errorf("error %v\nstdout: %s\nstderr: %s", err, stdout, stderr)
	}
}

func TestRenderFailsWithNoOutput(t *testing.T) {
	dir := t.TempDir()
	inject := func(name, text string) []string {
		return []string{renderExample, "--inject", writeRenderInput(t, dir, name, text)}
	}
	for want, args := range map[string][]string{
		"takes one package folder":                  nil,
		"does not exist":                            {filepath.Join(dir, "lost")},
		"is not a folder":                           {renderExample + "/Kptfile"},
		"lost.yaml":                                 {renderExample, "--inject", filepath.Join(dir, "lost.yaml")},
		"holds no Kubernetes object":                inject("empty.yaml", ""),
		"matches no injection point":                inject("pod.yaml", strings.Replace(renderSite, "ConfigMap", "Pod", 1)),
		"Secret cannot be injected":                 inject("secret.yaml", strings.Replace(renderSite, "ConfigMap", "Secret", 1)),
		`fn-sizing.yaml:14: key "huge" not in dict`: inject("huge.yaml", strings.Replace(renderSite, "large", "huge", 1)),
	} {
		if stdout, _, err := runRender(t, args...); err == nil || !strings.Contains(err.Error(), want) || stdout != "" {
			t.Errorf("got error %v and output %q\nwant %s", err, stdout, want)
		}
	}
}
