package compare

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

const withHoles = `apiVersion: v1
kind: %[1]s
metadata:
  name: %[2]s
  namespace: %[3]s # where
data:
  plain: %[4]s
  flow: [a,
    %[5]s
    ]
  list:
    - name: %[6]s
    - %[7]s
  block: |
    %[8]s
      %[9]s
  folded: >
    %[10]s
    more
  last: %[11]s
`

func TestFilledStencilEqualsParsing(t *testing.T) {
	texts := rapid.SampledFrom([]string{
		"a", "b-1", "Secret", "1", "01", "-1", "0x1f", "1e3", "1_000", "1.5", "1:30", "true", "True", "yes", "no", "null", "~", "", `""`, `"1"`,
		`"a # b"`, `"a\n"`, "'a'", "a b", "a:", "a: b", "a #", "a, b", "2026-01-01", "10.0.0.1/30", "x/y:1.0", "&x a", "*x", "|", "é", " a", "a\r",
		"[a]", "{a: b}", "!!str 1", "99999999999999999999", "---",
	})
	seeded.Check(t, func(t *rapid.T) {
		var shared Reader
		values := []any{"ConfigMap", "a", "a", "a", "a", "a", "a", "a", "a", "a", "a"}
		for range 25 {
			at := rapid.IntRange(0, len(values)-1).Draw(t, "at")
			was := values[at]
			values[at] = texts.Draw(t, "text")
			data := fmt.Appendf(nil, withHoles, values...)
			got, want := shared.Read("f.yaml", data), new(Reader).Read("f.yaml", data)
			if d := cmp.Diff(want, got, cmp.AllowUnexported(Object{}, hidden{})); d != "" {
				t.Fatalf("%s\n%s", data, d)
			}
			if want[0].ID.Kind == "" {
				values[at] = was
			}
		}
	})
}

func TestStencilTakesPlainValues(t *testing.T) {
	var r Reader
	file := func(v any) []byte {
		return fmt.Appendf(nil, withHoles, "ConfigMap", v, v, "7", "a", v, v, v, v, "a", `"01"`)
	}
	r.Read("f.yaml", file("a"))
	r.Read("f.yaml", file("site-2"))
	for _, stencils := range r.stencils {
		if len(stencils) != 1 {
			t.Errorf("%d files were parsed, want 1", len(stencils))
		}
	}
	if len(r.stencils) != 1 {
		t.Error("the first file left no stencil")
	}
}
