package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPlanSaysWhyAFileIsNotYAML(t *testing.T) {
	t.Parallel()
	// kubectl takes a repeated key, so that is not the cause.
	const first = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b, a: c}}\n---\n"
	for _, c := range []struct{ name, text, want string }{
		{"a.yaml", "#\n" + first + "metadata:\n\tname: a\n",
			"a.yaml:5: invalid YAML: found character that cannot start any token; indent with spaces, not tabs"},
		{"a.yaml", "a: b\n<<<<<<< HEAD\nc: d\n", "resolve the merge conflict"},
		{"a.yaml", "```yaml\na: b\n```\n", "a.yaml:1: invalid YAML: found character that cannot start any token; remove the Markdown"},
		{"a.yaml", "a: b\npassword: *hunter2\n", "a.yaml:2: invalid YAML: an alias has no anchor"},
		{"a.yaml", "a: b\npassword: {{ hunter2 }}\n", "a.yaml:2: a key must be a string; a value that starts with {{ needs quotes"},
		{"a.json", "{\n\t\"a\": \"hunter2\"\n\t\"b\": 1\n}\n", "invalid JSON"},
	} {
		dir := planFiles(t, t.TempDir(), c.name, c.text)
		runPlan(t, "", "-f", filepath.Join(dir, c.name)).is(1, c.want, "!hunter2", "!converting")
	}
}

func TestEveryFormOfAPlanShowsWarnings(t *testing.T) {
	t.Parallel()
	kptfile := "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: app}, " +
		"pipeline: {mutators: [{image: 'set-image:v9', configMap: {name: nowhere, newTag: a}}]}}"
	blueprints := planFiles(t, t.TempDir(), "app/app.yaml", planApp("x", "x"), "app/Kptfile", kptfile)
	objects := planRepos + planSet("app", "", "{name: a}, {name: b}")
	for _, format := range []string{"--exit-code=false", "-omarkdown", "-ojson"} {
		p := runPlan(t, objects, "-f-", "--empty=fleet", "--repo=blueprints="+blueprints, format)
		p.stderr = ""
		p.is(0, "Warning for app-a, app-b: Kptfile:1: function set-image", "Warning for app-a, app-b: function set-image: ")
	}
	runPlan(t, objects, "-f-", "--empty=fleet", "--repo=blueprints="+blueprints, "--site=a").is(0, "warning: app-a: function set-image: ")
}

func TestPatchFileOfTheWrongShapeGetsItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"- patch:\n    spec: {a: hunter2}\n":  `write "patch: |"`,
		"patches:\n- patch: [{op: remove}]\n": `write "patch: |"`,
		"patches: [{path: a.yaml}]\n":         `a target: unknown field "path"`,
		"- {patch: a, target: Service}\n":     "target has the wrong type",
		"- patch: {{ hunter2 }}\n":            "a.yaml:1: a key must be a string",
	} {
		_, err := readPatches(filepath.Join(planFiles(t, t.TempDir(), "a.yaml", text), "a.yaml"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
