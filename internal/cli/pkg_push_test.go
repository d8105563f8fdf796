package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// offline runs a command that has no cluster, and returns its output and error.
func offline(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	cmd := NewCommand()
	cmd.SetArgs(append(args, "--kubeconfig", filepath.Join(t.TempDir(), "none")))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.ExecuteContext(t.Context())
	return out.String() + fmt.Sprint(err)
}

func TestInitKeepsWhatIsThere(t *testing.T) {
	t.Chdir(t.TempDir())
	readme := writeRenderInput(t, ".", "README.md", "Mine.")
	if err := errors.Join(os.Mkdir("dns", 0o750), os.Rename(readme, "dns/README.md")); err != nil {
		t.Fatal(err)
	}
	const description = "yes: #1\n'two'"
	if got := offline(t, "pkg", "init", "dns", "--description", description); got != "Wrote Kptfile, package-context.yaml to dns.\n<nil>" {
		t.Fatal(got)
	}
	source, err := readPackage("dns")
	if err != nil {
		t.Fatal(err)
	}
	kptfile, err := manifest.Read("Kptfile", source.Files["Kptfile"])
	if err != nil || manifest.Text(kptfile.Objects[0].Node, "info", "description") != description ||
		string(source.Files["README.md"]) != "Mine." {
		t.Errorf("got %s and %v", source.Files, err)
	}
	for args, want := range map[string]string{"dns": "is a package already", "My_DNS": "lower-case", "x --package y": "add --repo"} {
		if got := offline(t, strings.Fields("pkg init "+args)...); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestBadPackagesAreRefusedBeforeTheCluster(t *testing.T) {
	noise := make([]byte, maxArchive)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	folder := func(name, content string) string {
		return filepath.Dir(writeRenderInput(t, t.TempDir(), name, content))
	}
	overlay := folder("kustomization.yaml", "resources: [../base]")
	base := filepath.Join(overlay, "../base")
	if err := os.Mkdir(base, 0o750); err != nil {
		t.Fatal(err)
	}
	writeRenderInput(t, base, "kustomization.yaml", "resources: [a.yaml]")
	writeRenderInput(t, base, "a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	for want, args := range map[string][]string{
		"with --repo":                {"push", "."},
		"does not exist":             {"push", "missing", "--repo=r"},
		`must not contain ".."`:      {"push", ".", "--repo=r", "--package=../x"},
		"has an @":                   {"push", ".", "--repo=r", "--package=x@v2"},
		"a ConfigMap holds 1024 KiB": {"push", folder("noise", string(noise)), "--repo=r"},
		"invalid YAML":               {"push", folder("a.yaml", "a: ["), "--repo=r"},
		"read the kubeconfig":        {"push", folder("a.yaml", "a: ["), "--repo=r", "--no-local-check"},
		"outside its folder":         {"push", overlay, "--repo=r"},
		`"" is not of the form v3`:   {"delete", "dns@", "--repo=r"},
	} {
		if got := offline(t, append([]string{"pkg"}, args...)...); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}
