package helm_test

import (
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
