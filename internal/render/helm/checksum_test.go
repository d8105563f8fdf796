package helm_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/sops"
	"github.com/sluice-gitops/sluice/internal/content/tree"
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

func TestDigestsThatAChartCutsOrDerivesAreFound(t *testing.T) {
	const chart = chartHead + `-- p/templates/a.yaml --
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {auth: "{{ SECRET }}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  annotations: {checksum: "{{ sha256sum "hunter2" | trunc 5 }}", middle: "{{ sha256sum "hunter2" | substr 20 40 }}"}
data: {user: admin, digest: "{{ DIGEST }}"}
`
	const plain, sum = `"hunter2"`, `sha256sum "hunter2"`
	whole := fmt.Sprintf("%x", sha256.Sum256([]byte("hunter2")))
	for _, c := range []struct {
		secret, digest string
		leaks          bool
	}{
		{plain, sum + ` | trunc 7`, true},
		{plain, sum + ` | trunc 4 | printf "web%s"`, true},
		{plain, sum + ` | trunc 32 | upper | trunc -6`, true},
		{plain, sum + ` | substr 10 30`, true},
		{plain, sum + ` | b64enc | trunc 7`, true},
		{plain, sum + ` | printf "%.6s"`, true},
		{plain, `sha1sum "a: hunter2" | printf "web-%s" | trunc 9`, true},
		{`htpasswd "u" "hunter2"`, sum + ` | trunc 32`, true},
		{`sha512sum "hunter2"`, `b64enc "hunter2" | sha1sum`, true},
		{`"login app/hunter2"`, sum, true},
		{`"login admin"`, `sha256sum "admin"`, false},
		{plain, `sha256sum "other" | trunc 5`, false},
		// The chart has made neither of these from the password.
		{plain, `"` + whole[:4] + `"`, false},
		{plain, `"00` + whole[:5] + `00"`, false},
	} {
		files := parseFiles(strings.NewReplacer("SECRET", c.secret, "DIGEST", c.digest).Replace(chart))
		output := mustRender(t, files, helm.Release{Cluster: helm.Cluster{Salt: []byte("salt")}})
		rendered := tree.Files{}
		for i, o := range output.Files["templates/a.yaml"].Objects {
			rendered[fmt.Sprintf("%d.yaml", i)], _ = manifest.Encode(o)
		}
		if found := sops.Exposed(rendered, output.Digests); len(found) > 0 != c.leaks {
			t.Errorf("%s beside %s: got %v in\n%s", c.digest, c.secret, found, rendered["1.yaml"])
		}
	}
}
