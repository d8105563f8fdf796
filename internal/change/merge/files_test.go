package merge_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

func docs(texts ...string) string { return strings.Join(texts, "---\n") }

func encrypted(name, mac string, fields ...string) string {
	return object("Secret", name, fields...) + "sops:\n  mac: " + mac + "\n"
}

func with(all tree.Files, namesAndTexts ...string) tree.Files {
	all = maps.Clone(all)
	maps.Copy(all, files(namesAndTexts...))
	return all
}

var (
	a, b     = cm("a", "k: x"), cm("b", "j: x")
	aUp      = cm("a", "k: x", "up: x")
	aMine    = cm("a", "mine: x", "k: x")
	aBoth    = cm("a", "mine: x", "k: x", "up: x")
	kptfile  = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: p\n"
	packages = files("Kptfile", kptfile, "sub/Kptfile", kptfile, "a.yaml", a, "sub/a.yaml", a, ".krmignore", "raw.yaml", "raw.yaml", "a: [")
	overlay  = files("kustomization.yaml", "resources: [a.yaml]\n", "a.yaml", a, "patch.yaml", a)
)

func TestFilesMerge(t *testing.T) {
	windows := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	asJSON := func(data string) tree.Files {
		return files("a.json", `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{`+data+`}}`)
	}
	chart := func(one, two string) tree.Files {
		return files("Chart.yaml", "name: c\n", "templates/a.yaml", "{{ if .a }}\n"+one+"\n{{ end }}\n"+two+"\n")
	}
	for name, c := range map[string][4]tree.Files{ // base, upstream, local, result
		"upstream moves an edited object": {
			files("all.yaml", docs(a, b)), files("a.yaml", aUp, "b.yaml", b), files("all.yaml", docs(aMine, b)),
			files("a.yaml", aBoth, "b.yaml", b),
		},
		"local moves an object": {
			files("all.yaml", docs(a, b)), files("all.yaml", docs(aUp, b)), files("mine.yaml", "# Why.\n\n"+a, "all.yaml", b),
			files("mine.yaml", "# Why.\n\n"+aUp, "all.yaml", b),
		},
		"both add one object in two files": {files(), files("up.yaml", a), files("mine.yaml", a), files("mine.yaml", a)},
		"both add objects to a file": {
			files("a.yaml", a), files("a.yaml", docs(a, b)), files("a.yaml", docs(a, cm("c", "i: x"))),
			files("a.yaml", docs(a, b, cm("c", "i: x"))),
		},
		"added files and layout stay": {
			files("a.yaml", a), files("a.yaml", aUp),
			files("a.yaml", "---\n\n"+aMine, "NOTES.md", "Mine.", "b.yaml", b+"\n\n", "logo.png", "\x00"),
			files("a.yaml", "---\n\n"+aBoth, "NOTES.md", "Mine.", "b.yaml", b+"\n\n", "logo.png", "\x00"),
		},
		"line endings": {files("a.yaml", a), files("a.yaml", aUp), files("a.yaml", windows(aMine)), files("a.yaml", windows(aBoth))},
		"comments around an object that is written anew": {
			files("a.yaml", a), files("a.yaml", cm("a", "k: z")), files("a.yaml", "# Head.\n\n"+cm("a", "k: x # why")+"\n# Foot.\n"),
			files("a.yaml", "# Head.\n\n"+cm("a", "k: z # why")+"# Foot.\n"),
		},
		"an object that is commented out": {
			files("a.yaml", a), files("a.yaml", docs(a, b)), files("a.yaml", "# gone\n"), files("a.yaml", "# gone\n", "a-2.yaml", b),
		},
		"a new apiVersion": {
			files("a.yaml", a), files("a.yaml", strings.Replace(a, "v1", "v2", 1)), files("a.yaml", aMine),
			files("a.yaml", strings.Replace(aMine, "v1", "v2", 1)),
		},
		"a new namespace": {
			files("a.yaml", a), files("a.yaml", cm("edge/a", "k: z")), files("a.yaml", aMine),
			files("a.yaml", cm("edge/a", "mine: x", "k: z")),
		},
		"a new name": {
			files("a.yaml", a), files("new.yaml", cm("a-5f7", "k: x", "up: x")), files("a.yaml", aMine),
			files("new.yaml", cm("a-5f7", "mine: x", "k: x", "up: x")),
		},
		"JSON stays JSON": {asJSON(`"k":"x"`), asJSON(`"k":"z"`), asJSON(`"k":"x","l":"x"`), files("a.json", `{
  "apiVersion": "v1",
  "data": {
    "k": "z",
    "l": "x"
  },
  "kind": "ConfigMap",
  "metadata": {
    "name": "a"
  }
}
`)},
		"a chart's template": {chart("a", "b"), chart("A", "b"), chart("a", "B"), chart("A", "B")},
		"subpackages repeat a name": {
			packages, with(packages, "a.yaml", aUp, "sub/a.yaml", aUp), with(packages, "sub/a.yaml", aMine),
			with(packages, "a.yaml", aUp, "sub/a.yaml", aBoth),
		},
		"a patch repeats a name": {
			overlay, with(overlay, "a.yaml", aUp), with(overlay, "patch.yaml", aMine), with(overlay, "a.yaml", aUp, "patch.yaml", aMine),
		},
		"an encrypted file is renamed and edited": {
			files("s.yaml", encrypted("s", "m1", "k: x")), files("t.yaml", encrypted("s", "m1", "k: x")),
			files("s.yaml", encrypted("s", "m2", "k: z")),
			files("t.yaml", encrypted("s", "m2", "k: z")),
		},
		"an encrypted file takes no other object": {
			files("s.yaml", object("Secret", "s", "k: x")), files("s.yaml", docs(object("Secret", "s", "k: x"), a)),
			files("s.yaml", encrypted("s", "m", "k: z")),
			files("s.yaml", encrypted("s", "m", "k: z"), "s-2.yaml", a),
		},
	} {
		t.Run(name, func(t *testing.T) { equal(t, texts(c[3]), texts(clean(t, c[0], c[1], c[2]))) })
	}
}

func TestFilesConflict(t *testing.T) {
	for name, c := range map[string][3]tree.Files{ // base, upstream, local
		"binaries":                    {files("a.png", "\x00\na\nb"), files("a.png", "\x00\nA\nb"), files("a.png", "\x00\na\nB")},
		"an edited text is removed":   {files("README.md", "a"), files(), files("README.md", "b")},
		"two texts of one name":       {files(), files("README.md", "a"), files("README.md", "b")},
		"two objects of one name":     {files(), files("up.yaml", aUp), files("mine.yaml", aMine)},
		"a file against a folder":     {files(), files("docs/a.yaml", a), files("docs", "Mine.")},
		"a removed object is renamed": {files("a.yaml", a), files("a.yaml", cm("z", "k: x")), files()},
		"two renames":                 {files("a.yaml", a), files("a.yaml", cm("edge/a", "k: x")), files("a.yaml", cm("z", "k: x"))},
		"one key on two lines of data": {files("values.yaml", "a: 1\n"), files("values.yaml", "k: 1\na: 1\n"),
			files("values.yaml", "a: 1\nk: 2\n")},
		"two edits of an encrypted file": {
			files("s.yaml", docs(encrypted("s", "m", "k: x"), encrypted("t", "m", "k: x"))),
			files("s.yaml", docs(encrypted("s", "m", "k: z"), encrypted("t", "m", "k: x"))),
			files("s.yaml", docs(encrypted("s", "m", "k: x"), encrypted("t", "m", "k: z"))),
		},
	} {
		t.Run(name, func(t *testing.T) {
			onlyConflict(t, c[0], c[1], c[2])
			for side, want := range map[v1alpha1.Side]tree.Files{v1alpha1.TakeUpstream: c[1], v1alpha1.TakeLocal: c[2]} {
				got, _ := resolve(t, side, c[0], c[1], c[2])
				equal(t, texts(want), texts(got))
			}
		})
	}
}

func TestEditOfAnUnrecognizableRenameConflicts(t *testing.T) {
	c := onlyConflict(t, files("a.yaml", a), files("a.yaml", b), files("a.yaml", aMine))
	equal(t, []string{"ConfigMap a", "", "(absent)"}, []string{c.Object, c.Field, c.Upstream})
}
