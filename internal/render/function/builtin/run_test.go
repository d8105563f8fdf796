package builtin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/render/function"
)

func configMap(data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: fn}\ndata: " + data
}

func configOf(kind, body string) string {
	return "apiVersion: fn.kpt.dev/v1alpha1\nkind: " + kind + "\nmetadata: {name: fn}\n" + body
}

// object returns a document from "apps/v1 Deployment web" and more lines. The
// name can bring further metadata: "web, namespace: edge".
func object(head string, lines ...string) string {
	parts := strings.SplitN(head, " ", 3)
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n", parts[0], parts[1], parts[2], strings.Join(lines, "\n"))
}

func read(t *testing.T, name, text string) []*manifest.Object {
	t.Helper()
	file, err := manifest.Read(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range file.Objects {
		o.Package, o.Path = ".", name
	}
	return file.Objects
}

func encode(t *testing.T, objects []*manifest.Object) (texts []string) {
	t.Helper()
	for _, o := range objects {
		text, err := manifest.Encode(o)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

// asKubernetes reads objects as YAML 1.1.
func asKubernetes(t *testing.T, objects []*manifest.Object) []map[string]any {
	t.Helper()
	values := make([]map[string]any, len(objects))
	for i, text := range encode(t, objects) {
		if err := yaml.UnmarshalStrict([]byte(text), &values[i]); err != nil {
			t.Fatal(err, text)
		}
	}
	return values
}

// run also checks that the function leaves its input as it was.
func run(t *testing.T, image, config string, input []*manifest.Object) (function.Result, error) {
	t.Helper()
	compile, err := Lookup(image)
	if err != nil {
		t.Fatal(err)
	}
	var configObject *manifest.Object
	if config != "" {
		configObject = read(t, "fn.yaml", config)[0]
	}
	fn, err := compile(configObject)
	if err != nil {
		return function.Result{}, err
	}
	values := func() (all []any) {
		for _, o := range input {
			all = append(all, manifest.Value(o.Node))
		}
		return all
	}
	before := values()
	result, err := fn(t.Context(), input)
	if diff := cmp.Diff(before, values()); diff != "" {
		t.Errorf("the input changed:\n%s", diff)
	}
	return result, err
}

// check runs a function on a package in which "«old→new»" marks each change.
// Objects with no mark must come back as the same pointer.
func check(t *testing.T, image, config string, documents ...string) function.Result {
	t.Helper()
	var before, after strings.Builder
	for part := range strings.SplitSeq(strings.Join(documents, ""), "»") {
		same, change, _ := strings.Cut(part, "«")
		old, next, _ := strings.Cut(change, "→")
		before.WriteString(same + old)
		after.WriteString(same + next)
	}
	input := read(t, "app.yaml", before.String())
	result, err := run(t, image, config, input)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(asKubernetes(t, read(t, "app.yaml", after.String())), asKubernetes(t, result.Objects)); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	for i, document := range documents {
		if !strings.Contains(document, "«") && result.Objects[i] != input[i] {
			t.Errorf("%s was copied", input[i].ID())
		}
	}
	return result
}

func wantText(t *testing.T, result function.Result, parts ...string) {
	t.Helper()
	text := strings.Join(encode(t, result.Objects), "---\n")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
