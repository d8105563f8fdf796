package kustomize_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
)

const overlayHead = "-- p/a.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n-- p/kustomization.yaml --\n"

// readerOf serves the files of a txtar archive.
func readerOf(archive string) kustomize.Reader {
	files := parseFiles(archive)
	return func(name string) ([]byte, error) {
		if data, ok := files[name]; ok {
			return data, nil
		}
		return nil, fs.ErrNotExist
	}
}

// build builds the overlay in the folder p of an archive.
func build(archive string) (map[string]manifest.File, error) {
	overlay, err := kustomize.Load("p", readerOf(archive), nil)
	if err != nil {
		return nil, err
	}
	return overlay.Build(nil)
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

// textOf returns the objects of one file as YAML.
func textOf(t *testing.T, files map[string]manifest.File, name string) string {
	t.Helper()
	text, err := manifest.EncodeAll(files[name].Objects)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
