package catalog

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

func TestALaterSearchFindsWhatAFirstOneWould(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var warm Finder
		var tip gittree.Snapshot
		for range 20 {
			name := rapid.SampledFrom([]string{"", "a/", "a/b/", "a/b/c/", "d/"}).Draw(t, "folder") +
				rapid.SampledFrom([]string{"Kptfile", "object.yaml", "README", lock.FileName}).Draw(t, "file")
			edit := tip.Edit()
			change := edit.Remove
			if rapid.Bool().Draw(t, "write") {
				change = func(name string) error { return edit.Write(name, []byte(name)) }
			}
			if err := change(name); err != nil {
				t.Fatal(err)
			}
			commit, err := edit.Commit("", gittree.Author{})
			if err != nil {
				t.Fatal(err)
			}
			tip = commit.Snapshot
			got, want := slices.Sorted(maps.Keys(warm.find(tip.Root))), slices.Sorted(maps.Keys(new(Finder).find(tip.Root)))
			if !slices.Equal(got, want) {
				t.Fatalf("after %s it finds %q, want %q", name, got, want)
			}
		}
	})
}
