package sitepatch

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

const app = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web.v1
  annotations: {a/b: x}
spec:
  replicas: 1
  paused: false
  template:
    spec:
      containers:
      - name: web
        image: web:1
        env:
        - {name: A, value: a}
        - {name: B, value: b}
      - name: proxy
        image: proxy:1
---
apiVersion: example.dev/v1
kind: Network
metadata: {name: net, namespace: edge}
spec:
  links:
  - {name: n3, mtu: 1500}
  - {name: n6, mtu: 1501}
---
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {user: admin, password: one}
`

const extra = "---\n# Why it is here.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\ndata: {k: first}\n"

func folder(stream string) tree.Files { return tree.Files{"a.yaml": []byte(stream)} }

func replace(stream string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(stream)
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func edit(t failer, files tree.Files, patches []v1alpha1.Patch, typed string) *Edit {
	t.Helper()
	e, err := Published{Output: files}.Edit(patches, "typed.yaml", []byte(typed))
	if err != nil {
		t.Fatalf("edit: %v", err)
	}
	return e
}

// gives checks that the patches turn one stream into another.
func gives(t failer, patches []v1alpha1.Patch, from, want string) tree.Files {
	t.Helper()
	var changes []change
	for _, p := range patches {
		changes = append(changes, change{patch: p})
	}
	files, err := patched(folder(from), changes)
	if err == nil {
		err = edit(t, folder(want), nil, want).Check(files)
	}
	if err != nil {
		t.Fatalf("%v\npatches: %+v\noutput: %s", err, patches, files)
	}
	return files
}

func TestEditOutlastsAnUpgrade(t *testing.T) {
	upgrade := []string{
		"web:1", "web:2",
		"        env:\n", "        env:\n        - {name: NEW, value: new}\n",
		"  links:\n", "  links:\n  - {name: n2, mtu: 1}\n",
		"example.dev/v1", "example.dev/v2",
	}
	for name, c := range map[string]struct{ old, typed, patch string }{
		"field":            {"replicas: 1", "replicas: 3", "spec:\n  replicas: 3\n"},
		"bare yes":         {"paused: false", "paused: yes", "paused: true"},
		"quoted yes":       {"{a/b: x}", `{a/b: "yes"}`, `a/b: "yes"`},
		"removed field":    {"  paused: false\n", "", "paused: null"},
		"null":             {"replicas: 1", "replicas: null", "path: /spec/replicas"},
		"first container":  {"      - name: web\n", "      - name: web\n        tty: true\n", "- name: web"},
		"second container": {"proxy:1", "proxy:9", "image: proxy:9\n        name: proxy"},
		"removed element":  {"        - {name: A, value: a}\n", "", "$patch: delete"},
		"appended element": {"value: b}\n", "value: b}\n        - {name: C, value: c}\n", "env/[name=C]"},
		"custom list":      {"mtu: 1501", "mtu: 9000", "links/[name=n6]/mtu"},
		"added object":     {"password: one}\n", "password: one}\n" + extra, "# Why it is here."},
		"removed object":   {app[strings.LastIndex(app, "---"):], "", "$patch: delete"},
		"removed key":      {"user: admin, ", "", "user: null"},
	} {
		t.Run(name, func(t *testing.T) {
			typed := replace(app, c.old, c.typed)
			e := edit(t, folder(app), nil, typed)
			if len(e.Patches) != 1 || !strings.Contains(e.Patches[0].Patch, c.patch) || len(e.Secrets) > 0 {
				t.Fatalf("got %+v, want one patch with %q", e, c.patch)
			}
			gives(t, e.Patches, app, typed)
			gives(t, e.Patches, replace(app, upgrade...), replace(typed, upgrade...))
		})
	}
}

func TestRepeatedEditsDoNotPileUp(t *testing.T) {
	files := folder(app)
	var patches []v1alpha1.Patch
	for i := range 4 {
		typed := replace(app+extra, "replicas: 1", fmt.Sprint("replicas: 1", i), "mtu: 1501", fmt.Sprint("mtu: 9", i), "first",
			fmt.Sprint("v", i))
		if patches = edit(t, files, patches, typed).Patches; len(patches) != 3 {
			t.Fatalf("edit %d left %+v", i, patches)
		}
		files = gives(t, patches, app, typed)
	}
	if patches = edit(t, files, patches, app).Patches; len(patches) != 2 {
		t.Errorf("removing an added object left %+v", patches)
	}
}

func TestNamesakesAreToldApart(t *testing.T) {
	const service = "---\napiVersion: %s\nkind: Service\nmetadata: {name: web%s}\nspec: {a: %d}\n"
	stream := func(a int) string {
		return fmt.Sprintf(service+service+service, "v1", "", a, "serving.knative.dev/v1", "", 1, "v1", ", namespace: other", 1)
	}
	gives(t, edit(t, folder(stream(1)), nil, stream(2)).Patches, stream(1), stream(2))
}

func TestSecretValuesAreNamed(t *testing.T) {
	for _, typed := range []string{replace(app, "one", "two"), replace(app, "name: db", "name: db2")} {
		if e := edit(t, folder(app), nil, typed); len(e.Secrets) != 1 || strings.Contains(fmt.Sprint(e.Changes, e.Secrets), "two") {
			t.Errorf("got %+v", e)
		}
	}
}

func TestEncryptedObjectsStay(t *testing.T) {
	const sealed = "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\ndata: {k: \"ENC[AES256_GCM,data:x]\"}\nsops: {mac: m}\n"
	site := Published{Output: tree.Files{"a.yaml": []byte(app), "key.yaml": []byte(sealed)}}
	shown, left, err := site.Text()
	if err != nil || string(shown) != app || len(left) != 1 {
		t.Fatalf("got %s, %v, %v", shown, left, err)
	}
	if e := edit(t, site.Output, nil, app+extra); len(e.Changes) != 1 {
		t.Errorf("got %v", e.Changes)
	}
	if _, err := site.Edit(nil, "typed.yaml", []byte(sealed)); err == nil || !strings.Contains(err.Error(), "is encrypted") {
		t.Errorf("got %v", err)
	}
}

func TestBadTextIsRefused(t *testing.T) {
	for typed, want := range map[string]string{
		"a: [":                                  "typed.yaml:",
		"# Only this.\n":                        "no Kubernetes object",
		app + extra + extra:                     "also defined",
		replace(app, "{a/b: x}", "{a/b: true}"): "must be a string",
		app + replace(extra, "first", strings.Repeat("x", maxPatchSize)): "larger than",
	} {
		if _, err := (Published{Output: folder(app)}).Edit(nil, "typed.yaml", []byte(typed)); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEditsMadeInGitAreNotOverruled(t *testing.T) {
	inGit := replace(app, "replicas: 1", "replicas: 7")
	site := Published{Output: folder(inGit), Render: folder(app)}
	e, err := site.Edit(nil, "typed.yaml", []byte(replace(inGit, "web:1", "web:2")))
	if err != nil || strings.Contains(e.Patches[0].Patch, "replicas") {
		t.Errorf("got %+v, %v", e, err)
	}
	for _, typed := range []string{replace(app, "replicas: 1", "replicas: 8"), app} {
		if _, err := site.Edit(nil, "typed.yaml", []byte(typed)); err == nil || !strings.Contains(err.Error(), "made in Git") {
			t.Errorf("got %v", err)
		}
	}
}

func TestUpgradeThatContradictsAPatchIsAnError(t *testing.T) {
	for _, c := range []struct{ typed, upgraded, want string }{
		{replace(app, "mtu: 1501", "mtu: 9"), replace(app, "n6", "n9"), "no element [name=n6]"},
		{replace(app, "mtu: 1501", "mtu: 9"), replace(app, "n3", "n6"), "more than one element"},
		{app + extra, app + extra, "cannot add ConfigMap extra"},
	} {
		patch := edit(t, folder(app), nil, c.typed).Patches[0]
		if _, err := patched(folder(c.upgraded), []change{{patch: patch}}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAnyEditsInARowGiveWhatWasTyped(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "c/d", "e~]"})
	scalar := rapid.SampledFrom([]any{"x", "yes", "1", "two\nlines\n", "", int64(1), 1.5, true, nil, map[string]any{}, []any{"p", "q"}})
	list := func(t *rapid.T, element func(name string) map[string]any) []any {
		items := []any{}
		for _, name := range rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, "names") {
			items = append(items, element(name))
		}
		return items
	}
	object := func(t *rapid.T) string {
		leaf := func(name string) map[string]any {
			return map[string]any{"name": name, "value": scalar.Draw(t, "value")}
		}
		text, err := encode(map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "p"},
			"spec": map[string]any{
				"free":   rapid.MapOfN(names, scalar, 0, 2).Draw(t, "free"),
				"custom": list(t, leaf),
				"containers": list(t, func(name string) map[string]any {
					return map[string]any{"name": name, "env": list(t, leaf)}
				}),
			}})
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	seeded.Check(t, func(t *rapid.T) {
		base := object(t)
		files := folder(base)
		var patches []v1alpha1.Patch
		for range 4 {
			typed := object(t)
			patches = edit(t, files, patches, typed).Patches
			files = gives(t, patches, base, typed)
		}
	})
}
