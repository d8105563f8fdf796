package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

const header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func TestReadNamesFileAndLine(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("k0: &a0 [x, x]\n")
	for i := range 40 {
		fmt.Fprintf(&bomb, "k%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		header + "---\n" + header + "data:\n\ta: b":         "f.yaml:9: invalid YAML",
		header + "data:\n  a: b\n c: d":                     "f.yaml:6: invalid YAML",
		header + "a:\n  b: c\n  d:\n    e: f\n   g: h":      "f.yaml:8: invalid YAML",
		header + "a:\n  b: c\n\td: e":                       "f.yaml:6: invalid YAML",
		header + "a: [b\nc: d":                              "f.yaml:4: invalid YAML",
		header + "data: {a: b}\ndata: {}":                   `f.yaml:5: key "data" is repeated from line 4`,
		header + "data:\n  password: *hunter2":              "f.yaml:5: invalid YAML: an alias has no anchor in this document",
		header + "data: {{ .Values }}":                      "f.yaml:4: a key must be a string",
		header + "data: \xff":                               "f.yaml:4: the text is not UTF-8",
		header + "---\ndata: {}":                            "f.yaml:5: this document is not a Kubernetes object",
		header + "data: &a [*a]":                            "f.yaml:4: aliases expand too far: nested more than 200",
		header + "data: {<<: 1}":                            "f.yaml:4: a merge key takes a mapping",
		bomb.String():                                       "aliases expand too far",
		"kind: Pod\nmetadata: {name: a}":                    "f.yaml:1: the object has no apiVersion",
		"apiVersion: v1\nkind: Pod\nmetadata: [a]":          "f.yaml:1: metadata must be a mapping",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "f.yaml:1: the document is too large: nested more than 200",
	} {
		if _, err := manifest.Read("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q\ngot error %v\nwant %s", text, err, want)
		}
	}
}

func TestEncodingKeepsValues(t *testing.T) {
	for _, body := range []string{
		"a: >\n  one\n  two\n\n  three\n    indented\n  four\n",
		"a: >-\n  one\n  two\n",
		"a: |2\n    indented\n  line\n",
		"a: |+\n\n  text\n\n",
		"a: |\n  open",
		"a: {b: , c: ~}\nd:\n",
		"a: [yes, 'no', 0644, '0644', 1e3, 2026-01-01, !!str 5]\n",
		"a: &x {b: 1, c: 2}\nd: {c: 3, <<: *x}\ne: *x\n",
		"a: b\r\nc: |\r\n  d\r\n  e\r\n",
	} {
		file, err := manifest.Read("f.yaml", []byte(header+body))
		if err != nil {
			t.Fatal(err)
		}
		o := file.Objects[0]
		encoded, err := manifest.Encode(o.With(manifest.SetText(o.Node, "b", "metadata", "name")))
		if err != nil {
			t.Fatal(err)
		}
		want := strings.Replace(header, "name: a", "name: b", 1) + strings.Replace(body, "{c: 3, <<: *x}", "{b: 1, c: 3}", 1)
		if diff := cmp.Diff(asJSON(t, want), asJSON(t, string(encoded))); diff != "" {
			t.Errorf("%q became\n%s\n%s", body, encoded, diff)
		}
	}
}

func asJSON(t *testing.T, text string) string {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestIDsOfAPublishedFolder(t *testing.T) {
	ids, err := manifest.IDs(tree.Files{
		"sluice.lock": []byte(header),
		"b.yaml":      []byte("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: b, namespace: edge}"),
		"a.yaml":      []byte(header + "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: edge, namespace: ignored}"),
	})
	if got, want := fmt.Sprint(ids), "[ConfigMap a Namespace edge Deployment.apps edge/b]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
