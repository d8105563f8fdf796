package helm_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/render/helm"
)

func TestDigestsOfHiddenValuesAreReported(t *testing.T) {
	const chart = chartHead + `-- p/templates/s.yaml --
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {user: admin, password: hunter2, ca: "-----BEGIN CERTIFICATE-----"}
-- p/templates/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  user: admin
  digest: "{{ DIGEST }}"
`
	for digest, want := range map[string]bool{
		`include (print .Template.BasePath "/s.yaml") . | sha256sum | trunc 8`: true,
		`"salt:hunter2" | sha1sum | upper`:                                     true,
		`"hunter2" | sha256sum | sha512sum`:                                    true,
		`bcrypt "hunter2"`:                                                     true,
		`htpasswd "admin" "hunter2"`:                                           true,
		`"user: admin" | sha256sum`:                                            false,
		`"-----BEGIN CERTIFICATE-----" | sha256sum`:                            false,
	} {
		files := parseFiles(strings.Replace(chart, "DIGEST", digest, 1))
		output := mustRender(t, files, helm.Release{Cluster: helm.Cluster{Salt: []byte("salt")}})
		text := textOf(t, output)
		if got := slices.ContainsFunc(output.Digests, func(start string) bool { return strings.Contains(text, start) }); got != want {
			t.Errorf("%s: the digests are %q, in\n%s", digest, output.Digests, text)
		}
	}
}

// A file whose objects name their namespace needs no other change, and is otherwise published as it was written.
func TestSaltedChecksumReplacesTheTemplatesText(t *testing.T) {
	chart := strings.Replace(drawingChart, "  name: a\n", "  name: a\n  namespace: apps\n", 1)
	release := helm.Release{Values: []values{{"password": "hunter2"}}, Cluster: helm.Cluster{Salt: []byte("salt")}}
	file := mustRender(t, parseFiles(chart), release).Files["templates/a.yaml"]
	if plain := fmt.Sprintf("whole: %x", sha256.Sum256([]byte("hunter2"))); strings.Contains(string(file.Text), plain) {
		t.Errorf("the text to publish is\n%s", file.Text)
	}
}
