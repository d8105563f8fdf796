package compare

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

// In these texts, each $ stands for a value.
const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: $\n  namespace: $ # where\n"

var (
	simpleFields = []string{
		"plain: $\n",
		"list:\n  - name: $\n  - $\n",
		"block: |\n  $\n    $\n\n  $\n",
		"kept: |+ # all\n  $\n\n",
	}
	otherFields = []string{
		"indented: |2\n    $\n  $\n",
		"flow: [a,\n  $\n  ]\n",
		"flowMap: {a: $,\n  b: $\n  }\n",
		"folded: >\n  $\n  more\n",
		"paragraphs: >\n  $\n\n  $\n\n  $\n",
		"continued: $\n  $\n",
		"quoted: \"a\n  b: $\n  \"\n",
		"tagged: !!str $\n",
		"below:\n  $\n",
		"? $\n: $\n",
		"é: $\n",
		"anchored: &x\n  a: $\nalias: *x\n",
		"tight: {\"a\":&y {\n  b: $\n  }}\ncopy: *y\n",
		"<<:\n  merged: $\n",
		"separator: \"a\u2028b\"\nx: $\ny: $\n",
		"crlf: $ # c\r\nnext: $\r\n",
		"sops:\n  mac: $\n",
		"---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: $\n  namespace: $\n",
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  a: $\n",
		"---\napiVersion: v1\nkind: $\nmetadata:\n  name: |\n    $\n",
		"---\napiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: $\n",
	}
	values = []string{
		"a", "b-1", "Secret", "1", "01", "-1", "+1", "0x1f", "1e3", "1_000", "1.5", "1:30", "true", "True", "yes", "no", "null", "~", "",
		`""`, `"1"`, `"a # b"`, `"a\n"`, "'a'", "a b", "a:", "a:b", "a: b", "a #", "# a", "a, b", "2026-01-01", "10.0.0.1/30", "x/y:1.0",
		"&x a", "*x", "|", "é", " a", "a ", "a\r", "[a]", "{a: b}", "!!str 1", "99999999999999999999", "---",
	}
)

// readsAsParsed fails unless r reads the text as the parser does. It reports whether the text parses.
func readsAsParsed(t rapid.TB, r *Reader, text string) bool {
	data := []byte(text)
	file, err := manifest.Read("f.yaml", data)
	want := contents("f.yaml", data, file)
	if got := r.Read("f.yaml", data); !reflect.DeepEqual(want, got) {
		t.Fatalf("%s\n%s", text, cmp.Diff(want, got, cmp.AllowUnexported(Object{}, hidden{})))
	}
	return err == nil
}

// withValue puts a value in the place of the nth $, and "a" in that of the others.
func withValue(text string, n int, value string) string {
	text = strings.Replace(text, "$", "a", n)
	text = strings.Replace(text, "$", value, 1)
	return strings.ReplaceAll(text, "$", "a")
}

func TestEveryValueInEveryPlaceIsReadAsParsed(t *testing.T) {
	for _, field := range slices.Concat([]string{""}, simpleFields, otherFields) {
		text := head + field
		if field != "" {
			text = withValue(head, 0, "a") + field
		}
		for n := range strings.Count(text, "$") {
			for _, value := range values {
				var r Reader
				r.Read("f.yaml", []byte(withValue(text, n, "a")))
				readsAsParsed(t, &r, withValue(text, n, value))
			}
		}
	}
}

func TestReaderEqualsTheParser(t *testing.T) {
	field := rapid.OneOf(rapid.SampledFrom(simpleFields), rapid.SampledFrom(otherFields))
	value := rapid.OneOf(rapid.SampledFrom(values), rapid.StringMatching(`[a1_./:@=+" #-]{1,4}`))
	seeded.Check(t, func(t *rapid.T) {
		fields := rapid.SliceOfNDistinct(field, 1, 5, rapid.ID).Draw(t, "fields")
		// The parts at odd indexes are the values.
		parts := strings.Split(strings.ReplaceAll(head+strings.Join(fields, ""), "$", "$a$"), "$")
		var r Reader
		readsAsParsed(t, &r, strings.Join(parts, ""))
		for range 20 {
			edited := slices.Clone(parts)
			edited[1+2*rapid.IntRange(0, len(parts)/2-1).Draw(t, "at")] = value.Draw(t, "value")
			if readsAsParsed(t, &r, strings.Join(edited, "")) {
				parts = edited
			}
		}
	})
}

func TestSimpleValuesAreNotParsedAgain(t *testing.T) {
	var r Reader
	text := head + strings.Join(simpleFields, "")
	for _, value := range []string{"a", "site-2", `"01"`, "10.0.0.1/30"} {
		readsAsParsed(t, &r, strings.ReplaceAll(text, "$", value))
	}
	if parsed := len(r.templates[strings.Count(text, "\n")+1]); parsed != 1 {
		t.Errorf("%d files became templates, want 1", parsed)
	}
}
