package helm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/usable"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

func TestBackupsOfTemplatesAreLeftOut(t *testing.T) {
	repository := parseFiles(chartWith("new"))
	for _, name := range []string{"#a.yaml#", "a.yaml.bak", "a.yaml.orig", "a.yaml~"} {
		repository["p/templates/"+name] = []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}")
	}
	output := mustRender(t, repository, helm.Release{})
	const warning = "templates/a.yaml~: left out: a backup of a template"
	if len(output.Files) != 1 || len(output.Warnings) != 4 || !slices.Contains(output.Warnings, warning) {
		t.Error(output.Files, output.Warnings)
	}
}

func TestTextThatCannotBeDecodedNamesItsFile(t *testing.T) {
	for _, name := range []string{
		"Chart.yaml", ".helmignore", "values.yaml", "values.schema.json", "templates/b.yaml", "crds/c.yaml", "charts/db/values.yaml",
	} {
		repository := parseFiles(chartWith(""))
		repository["p/"+name] = []byte("# one\n# caf\xe9\n")
		wantRefusal(t, repository, helm.Release{}, name+":2: the text is not UTF-8")
	}
	_, err := helm.ReadValues([]byte("a: caf\xe9"))
	wantError(t, err, "values:1: the text is not UTF-8")
}

func TestValuesFromPowerShell(t *testing.T) {
	got, err := helm.ReadValues([]byte("\xff\xfea\x00:\x00 \x00\xe9\x00\r\x00\n\x00"))
	if diff := cmp.Diff(values{"a": "é"}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestEmbeddedFilesKeepTheirBytes(t *testing.T) {
	repository := parseFiles(chartWith(`{{ .Files.Get "blob" | b64enc }}`))
	repository["p/blob"] = []byte("\xff\xfe\x00")
	repository["p/crds/diagram.png"] = []byte("\x89PNG\r\n\x1a\n\x00")
	output := mustRender(t, repository, helm.Release{})
	if text := textOf(t, output); !strings.Contains(text, "a: '//4A'") {
		t.Error(text)
	}
}

func TestPointersIntoLFSAreRefused(t *testing.T) {
	for _, name := range []string{"values.yaml", "Chart.lock", "charts/db-1.0.0.tgz", "templates/b.yaml", "files/app.conf"} {
		repository := parseFiles(chartWith(`{{ .Files.Get "files/app.conf" }}`))
		repository["p/"+name] = []byte("version https://git-lfs.github.com/spec/v1\n")
		wantRefusal(t, repository, helm.Release{}, name+": this is a Git LFS pointer")
	}
}

func TestFilesSaysWhatEachHolds(t *testing.T) {
	chart := mustLoad(t, parseFiles(chartWith("{{ 1 }}")+`-- p/.helmignore --
ignored.yaml
-- p/README.md --
-- p/crds/c.yaml --
a: b
-- p/templates/b.yaml --
404: Not Found
-- p/templates/ignored.yaml --
-- p/values.yaml --
# None.
`))
	want := []usable.File{
		{Name: ".helmignore", State: usable.Filled},
		{Name: "crds/c.yaml", State: usable.NoObjects, HasObjects: true},
		{Name: "templates/a.yaml", State: usable.Filled, HasObjects: true},
		{Name: "templates/b.yaml", State: usable.ErrorPage, HasObjects: true},
		{Name: "values.yaml", State: usable.Empty},
	}
	if diff := cmp.Diff(want, chart.Files()); diff != "" {
		t.Error(diff)
	}
}
