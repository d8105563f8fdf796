package render_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// withCRDs adds a file of at least size bytes.
func withCRDs(files tree.Files, size int) tree.Files {
	var text bytes.Buffer
	for i := 0; text.Len() < size; i++ {
		if i > 0 {
			text.WriteString("---\n")
		}
		fmt.Fprintf(&text, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kind%d.example.com
spec:
  group: example.com
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
`, i)
		for field := range 500 {
			fmt.Fprintf(&text, "          field%d:\n            description: One of the many settings.\n            type: string\n", field)
		}
	}
	files["crds.yaml"] = text.Bytes()
	return files
}

func benchmarkPackages(b *testing.B, run func(b *testing.B, files tree.Files)) {
	b.Helper()
	b.Run("upf", func(b *testing.B) { run(b, collect(b, upfDir)) })
	b.Run("upf+5MB", func(b *testing.B) { run(b, withCRDs(collect(b, upfDir), 5<<20)) })
}

func BenchmarkSite(b *testing.B) {
	benchmarkPackages(b, func(b *testing.B, files tree.Files) {
		b.Helper()
		blueprint := must(load(files))(b)
		must(blueprint.Render(b.Context(), site(0)))(b)
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			must(blueprint.Render(b.Context(), site(i)))(b)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	benchmarkPackages(b, func(b *testing.B, files tree.Files) {
		b.Helper()
		b.ReportAllocs()
		for b.Loop() {
			must(load(files))(b)
		}
	})
}
