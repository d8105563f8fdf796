package manifest_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

func objectsIn(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	file, err := manifest.Read("a.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file.Objects
}

func TestInNamespaceChangesNothingElse(t *testing.T) {
	const head, tail = "apiVersion: v1\nkind: Pod\n", "spec:   {a:   1}\n"
	for name, c := range map[string]struct{ namespace, text, want string }{
		"block": {"apps", "metadata:\n    name: a # why\n\n    uid: b\n" + tail,
			"metadata:\n    name: a # why\n    namespace: apps\n\n    uid: b\n" + tail},
		"flow":               {"apps", "metadata: { name: a }\n" + tail, "metadata: { name: a, namespace: apps}\n" + tail},
		"blank":              {"apps", "metadata:\n  namespace: \n  name: a\n" + tail, "metadata:\n  namespace: apps\n  name: a\n" + tail},
		"empty":              {"apps", "metadata:\n name: a\n namespace: ''\n" + tail, "metadata:\n name: a\n namespace: apps\n" + tail},
		"generateName":       {"apps", "metadata:\n  generateName: a\n" + tail, "metadata:\n  generateName: a\n  namespace: apps\n" + tail},
		"CRLF":               {"apps", "metadata:\r\n  name: a\r\n" + tail, "metadata:\r\n  name: a\r\n  namespace: apps\r\n" + tail},
		"no last line break": {"apps", "metadata:\n  name: a", "metadata:\n  name: a\n  namespace: apps\n"},
		"a word for false":   {"no", "metadata:\n  name: a\n" + tail, "metadata:\n  name: a\n  namespace: \"no\"\n" + tail},
		"a number":           {"123", "metadata:\n  name: a\n" + tail, "metadata:\n  name: a\n  namespace: \"123\"\n" + tail},
		// These cannot be edited as text.
		"an anchor": {"apps", "metadata: &m\n  name: a\nspec:\n  metadata: *m\n",
			"metadata:\n  name: a\n  namespace: apps\nspec:\n  metadata:\n    name: a\n"},
		"a name on its own line": {"apps", "metadata:\n  name:\n    a\n", "metadata:\n  name: a\n  namespace: apps\n"},
	} {
		// The object is its file's second, so its lines count from another start than its text's.
		o := objectsIn(t, head+"metadata: {name: first}\n---\n"+head+c.text)[1]
		placed := o.InNamespace(c.namespace)
		got, err := manifest.Encode(placed)
		if diff := cmp.Diff(head+c.want, string(got)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
		if placed.Namespace() != c.namespace || o.Namespace() != "" || placed.Position() != "a.yaml:5" {
			t.Errorf("%s: %s became %s at %s", name, o.ID(), placed.ID(), placed.Position())
		}
	}
}

func TestCRDsInReadsWhatAClusterWouldServe(t *testing.T) {
	got := manifest.CRDsIn(objectsIn(t, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: a}
spec:
  group: a.io
  names: {kind: A}
  scope: Cluster
  versions: [{name: v0, served: false}, {name: v1, served: true, subresources: {scale: {}}}, {name: v2, served: yes}]
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: b}
spec: {group: b.io, names: {kind: B}, version: v1, subresources: {scale: {}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: c, annotations: {config.kubernetes.io/local-config: "true"}}
spec: {group: c.io, names: {kind: C}}
---
apiVersion: example.com/v1
kind: CustomResourceDefinition
metadata: {name: d}
`))
	want := manifest.CRDs{
		{Group: "a.io", Kind: "A", Versions: []string{"v1", "v2"}, Scalable: []string{"v1"}},
		{Group: "b.io", Kind: "B", Namespaced: true, Versions: []string{"v1"}, Scalable: []string{"v1"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
