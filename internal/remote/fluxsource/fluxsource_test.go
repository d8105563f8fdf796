package fluxsource

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/archive"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func TestOnlyTheAnnouncedArtifactIsRead(t *testing.T) {
	packed, err := archive.Pack(tree.Files{"upf/a.yaml": []byte("a")})
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/good", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed) })
	mux.HandleFunc("/empty", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "1000000000") })
	server := httptest.NewServer(mux)
	defer server.Close()
	for _, c := range []struct{ ready, path, digest, words string }{
		{"True", "/good", blob.Sum(packed), ""},
		{"Unknown", "/good", fmt.Sprintf("sha512:%x", sha512.Sum512(packed)), ""},
		{"False", "/good", blob.Sum(packed), "is not ready: Flux's words on https://***@git.example.com/a.git?***"},
		{"True", "/good", blob.Sum(nil), "was announced"},
		{"True", "/good", "", "cannot be checked"},
		{"True", "/good", "blake3:00", "cannot be checked"},
		{"True", "/gone", blob.Sum(packed), "404"},
		{"True", "/huge", blob.Sum(packed), "larger than 256 MiB"},
		{"True", "/empty", blob.Sum(nil), "artifact's .tar.gz"},
	} {
		o := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(fmt.Appendf(nil, `
spec: {url: "https://user:s3cret@git.example.com/a.git"}
status:
  conditions: [{type: Ready, status: %q, message: "Flux's words on https://user:s3cret@git.example.com/a.git?token=s3cret"}]
  artifact: {url: %q, digest: %q, revision: "main@sha1:abc"}
`, c.ready, server.URL+c.path, c.digest), &o.Object); err != nil {
			t.Fatal(err)
		}
		var files tree.Files
		offer, err := Read(v1alpha1.SourceReference{Kind: "GitRepository", Name: "a"}, o)
		if err == nil {
			files, err = offer.Download(t.Context())
		}
		if c.words == "" && (string(files["upf/a.yaml"]) != "a" || offer.URL != "https://git.example.com/a.git") ||
			c.words != "" && (err == nil || !strings.Contains(err.Error(), c.words)) {
			t.Errorf("%v: got %v from %s, and %v", c, files, offer.URL, err)
		}
	}
}
