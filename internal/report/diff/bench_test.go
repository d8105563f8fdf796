package diff_test

import (
	"testing"

	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed"
)

// rendered stores the example's output for each of 10,000 sites.
func rendered(b *testing.B, blobs blob.Set, imageTag string) (outputs []string) {
	b.Helper()
	files, err := testbed.UPF(imageTag)
	if err != nil {
		b.Fatal(err)
	}
	blueprint, err := render.NewEngine().Load(render.Source{Files: files, Dir: "upf"})
	if err != nil {
		b.Fatal(err)
	}
	for i := range 10_000 {
		site, content := testbed.Site("", i), map[string]any{}
		for key, value := range site.Data {
			content[key] = value
		}
		output, err := blueprint.Render(b.Context(), render.Variant{
			Name: "upf", Injections: []render.Injection{{APIVersion: "v1", Kind: "ConfigMap", Name: site.Name, Content: content}},
		})
		if err != nil {
			b.Fatal(err)
		}
		outputs = append(outputs, blobs.AddFiles(output.Files))
	}
	return outputs
}

func BenchmarkGroups(b *testing.B) {
	blobs := blob.Set{}
	first, second := rendered(b, blobs, "1.0.0"), rendered(b, blobs, "2.0.0")
	for name, before := range map[string][]string{"first rollout": make([]string, len(first)), "upgrade": first} {
		f := &fleet{blobs: blobs}
		for i, output := range second {
			f.drafts = append(f.drafts, &draft.Draft{
				Owner: lock.Owner{Name: testbed.Site("", i).Name}, Repo: "fleet",
				Write: &draft.Write{Path: testbed.SiteFolder(i) + "/upf", Base: ledger.Version{Files: before[i]}, Output: output},
			})
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f.review(b)
			}
		})
	}
}

// BenchmarkFolding has two labels change on 20 objects. One has each site's own value, which is the dearer to compare.
func BenchmarkFolding(b *testing.B) {
	f := new(fleet).add(10_000, services(same(20, "chart: v1, id: SITE-1")...), services(same(20, "chart: v2, id: SITE-2")...))
	b.ReportAllocs()
	for b.Loop() {
		f.review(b)
	}
}
