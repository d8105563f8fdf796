package helm_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/helm"
)

const chartHead = "-- p/Chart.yaml --\napiVersion: v2\nname: p\nversion: 1.0.0\n"

type values = map[string]any

// chartWith returns a chart whose one ConfigMap holds a template's output.
func chartWith(template string) string {
	return chartHead + "-- p/templates/a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: '" + template + "'\n"
}

// load reads the chart in the folder p of a repository.
func load(repository tree.Files) (*helm.Chart, error) {
	return helm.Load("p", func(dir string) (tree.Files, error) {
		files := tree.Files{}
		for name, data := range repository {
			if inside, ok := strings.CutPrefix(name, dir+"/"); ok {
				files[inside] = data
			}
		}
		return files, nil
	})
}

func mustLoad(t *testing.T, repository tree.Files) *helm.Chart {
	t.Helper()
	chart, err := load(repository)
	if err != nil {
		t.Fatal(err)
	}
	return chart
}

func render(t *testing.T, repository tree.Files, release helm.Release) (helm.Output, error) {
	chart, err := load(repository)
	if err != nil {
		return helm.Output{}, err
	}
	release.Name = cmp.Or(release.Name, "site")
	return chart.Render(t.Context(), release)
}

func mustRender(t *testing.T, repository tree.Files, release helm.Release) helm.Output {
	t.Helper()
	output, err := render(t, repository, release)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func wantRefusal(t *testing.T, repository tree.Files, release helm.Release, want string) {
	t.Helper()
	_, err := render(t, repository, release)
	wantError(t, err, want)
}

func parseFiles(archive string) tree.Files {
	files := tree.Files{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = file.Data
	}
	return files
}

// wantError also checks that the message is one line, and does not quote the password hunter2.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") ||
		strings.Contains(err.Error(), "\n") {
		t.Errorf("got  %.1000v\nwant %s", err, want)
	}
}

// untouchedServer returns the URL of a server that nothing may call.
func untouchedServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Error("fetched", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

// textOf returns the output of templates/a.yaml.
func textOf(t *testing.T, output helm.Output) string {
	t.Helper()
	text, err := manifest.EncodeAll(output.Files["templates/a.yaml"].Objects)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
