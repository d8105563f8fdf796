package validate

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// BenchmarkRollout checks a site of the fleet benchmark as its draft, and again once that is published.
func BenchmarkRollout(b *testing.B) {
	files, err := testbed.UPF("1.0.0")
	if err != nil {
		b.Fatal(err)
	}
	blueprint, err := new(render.Engine).Load(render.Source{Files: files, Dir: "upf"})
	if err != nil {
		b.Fatal(err)
	}
	blobs, sites := blob.Set{}, 0
	get := blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing })
	newSite := func(b *testing.B) (first, second string) {
		b.Helper()
		sites++
		data := map[string]any{}
		for key, value := range testbed.Site("", sites).Data {
			data[key] = value
		}
		injection := render.Injection{APIVersion: "v1", Kind: "ConfigMap", Name: fmt.Sprint("site-", sites), Content: data}
		output, err := blueprint.Render(b.Context(), render.Variant{Name: "upf", Injections: []render.Injection{injection}})
		if err != nil {
			b.Fatal(err)
		}
		upgraded := tree.Files{}
		for name, data := range output.Files {
			upgraded[name] = bytes.ReplaceAll(data, []byte(":1.0.0"), []byte(":2.0.0"))
		}
		return blobs.AddFiles(output.Files), blobs.AddFiles(upgraded)
	}
	roll := func(b *testing.B, base, files string) {
		b.Helper()
		_, errDraft := Draft(b.Context(), Input{Files: files, Base: base, Get: get})
		if findings, err := Published(b.Context(), Input{Files: files, Get: get}); errDraft != nil || err != nil || len(findings) > 0 {
			b.Fatal(errDraft, err, findings)
		}
	}
	b.Run("first", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			b.StopTimer()
			first, _ := newSite(b)
			b.StartTimer()
			roll(b, "", first)
		}
	})
	b.Run("upgrade", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			b.StopTimer()
			first, second := newSite(b)
			roll(b, "", first)
			b.StartTimer()
			roll(b, first, second)
		}
	})
}
