package helm_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/render/helm"
)

const publishedFolder = `
-- a.yaml --
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: apps}
data: {a: YQ==, b: b2xk}
stringData: {b: new}
---
apiVersion: v1
kind: Secret
metadata: {name: old}
data: {a: b2xk}
---
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: other}
-- b.yaml --
apiVersion: v1
kind: Secret
metadata: {name: sealed, namespace: apps}
data: {a: "ENC[AES256_GCM,data:x]"}
sops: {mac: "ENC[AES256_GCM,data:y]"}
-- c.yaml --
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
-- broken.yaml --
kind: Secret
	a: [
`

func TestLookupReadsThePublishedFolder(t *testing.T) {
	release := helm.Release{Namespace: "apps", Cluster: helm.Cluster{Revision: 3, Published: parseFiles(publishedFolder)}}
	for template, want := range map[string]string{
		`{{ with lookup "v1" "Secret" "apps" "db" }}{{ .data }} {{ .type }} {{ .stringData }}{{ end }}`:   "map[a:YQ== b:bmV3] Opaque ",
		`{{ with lookup "v1" "Secret" "apps" "old" }}{{ .data.a }} {{ .metadata.namespace }}{{ end }}`:    "b2xk apps",
		`{{ index (lookup "v1" "Secret" "apps" "db").metadata.annotations "meta.helm.sh/release-name" }}`: "site",
		`{{ lookup "v1" "Secret" "elsewhere" "db" }}`:                                                     "map[]",
		`{{ lookup "example.com/v1" "Secret" "apps" "db" }}`:                                              "map[]",
		`{{ lookup "v1" "Secret" "apps" "sealed" }}`:                                                      "map[]",
		`{{ len (lookup "v1" "Secret" "apps" "").items }}`:                                                "2",
		`{{ len (lookup "v1" "Secret" "" "").items }}`:                                                    "3",
		`{{ len (lookup "v1" "Node" "" "").items }}`:                                                      "0",
		`{{ (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "apps" "reader").kind }}`:                "ClusterRole",
		// A template may change what it gets.
		`{{ $_ := set (lookup "v1" "Secret" "apps" "db").data "a" "x" }}{{ (lookup "v1" "Secret" "apps" "db").data.a }}`: "YQ==",
		`{{ with .Release }}{{ .Revision }} {{ .IsInstall }} {{ .IsUpgrade }}{{ end }}`:                                  "3 false true",
	} {
		if text := textOf(t, mustRender(t, parseFiles(chartWith(template)), release)); !strings.Contains(text, "a: '"+want+"'") {
			t.Errorf("%s: want %q in\n%s", template, want, text)
		}
	}
}

func TestLookupWarnsOnlyOfObjectsThatAreNotTheCharts(t *testing.T) {
	for name, warnings := range map[string]int{"a": 0, "b": 1} {
		output := mustRender(t, parseFiles(chartWith(`{{ lookup "v1" "ConfigMap" "default" "`+name+`" }}`)), helm.Release{})
		if len(output.Warnings) != warnings {
			t.Errorf("%s: %q", name, output.Warnings)
		}
	}
}

const drawingChart = chartHead + `-- p/templates/s.yaml --
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  fixed: {{ .Values.password | default (randAlphaNum 8) }}
  token: x{{ randAlphaNum 16 }}
-- p/templates/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  annotations:
    whole: {{ sha256sum .Values.password }}
    short: c-{{ sha256sum .Values.password | trunc 8 }}
    upper: c-{{ sha256sum .Values.password | upper }}
    encoded: {{ sha256sum .Values.password | b64enc }}
    other: 0123456789abcdef
data:
  id: {{ uuidv4 }}
  digest: {{ sha256sum .Values.password }}
`

func TestDrawnFieldsAreNamed(t *testing.T) {
	output := mustRender(t, parseFiles(drawingChart), helm.Release{AllowRandom: true, Values: []values{{"password": "hunter2"}}})
	exposed := map[string]bool{}
	for _, d := range output.Drawn {
		exposed[d.Field] = d.Exposed
	}
	want := map[string]bool{
		"data.id of the ConfigMap in templates/a.yaml": true, "stringData.token of the Secret in templates/s.yaml": false,
	}
	if diff := cmp.Diff(want, exposed); diff != "" {
		t.Error(diff)
	}
}

func TestChartThatRefusesTheProbesStillDraws(t *testing.T) {
	const strong = `{{ $p := randAlphaNum 40 }}{{ if lt (len (uniq (splitList "" $p))) 2 }}{{ fail "weak" }}{{ end }}x{{ $p }}`
	if output := mustRender(t, parseFiles(chartWith(strong)), helm.Release{AllowRandom: true}); len(output.Drawn) != 1 {
		t.Error(output.Drawn)
	}
}

func TestChecksumsOfSecretsAreSalted(t *testing.T) {
	annotations := func(password, salt string) map[string]string {
		release := helm.Release{Values: []values{{"password": password}}, Cluster: helm.Cluster{Salt: []byte(salt)}}
		output := mustRender(t, parseFiles(drawingChart), release)
		if want := fmt.Sprintf("%x", sha256.Sum256([]byte(password)))[:8]; !slices.Contains(output.Digests, want) {
			t.Errorf("the digests are %q, want %s among them", output.Digests, want)
		}
		return output.Files["templates/a.yaml"].Objects[0].Annotations()
	}
	got := annotations("hunter2", "salt")
	plain := fmt.Sprintf("%x", sha256.Sum256([]byte("hunter2")))
	if strings.Contains(fmt.Sprint(got), plain[:8]) || len(got["whole"]) != 64 || len(got["short"]) != 10 ||
		got["other"] != "0123456789abcdef" {
		t.Error(got)
	}
	if got["upper"] != "c-"+strings.ToUpper(got["whole"]) || got["encoded"] != base64.StdEncoding.EncodeToString([]byte(got["whole"])) {
		t.Error(got)
	}
	if diff := cmp.Diff(got, annotations("hunter2", "salt")); diff != "" {
		t.Error(diff)
	}
	if got["whole"] == annotations("hunter3", "salt")["whole"] || got["whole"] == annotations("hunter2", "pepper")["whole"] {
		t.Error("the checksum does not follow the password and the salt")
	}
}
