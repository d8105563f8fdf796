package publish

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

func TestWhatStaysInASiteDecidesOnItsKeepFile(t *testing.T) {
	const none, mark = "none", ledger.KeepText
	for name, c := range map[string]struct {
		// file is people's, and other is a package. The package c/a leaves, from the site c unless own is set.
		file, other           string
		own, orphan, kept     bool
		push, offer, mirrored string
	}{
		"nothing":                  {push: "", offer: "", mirrored: mark},
		"another package":          {other: "c/b", push: none, offer: "", mirrored: none},
		"people's file":            {file: "c/own.yaml", push: none, offer: "", mirrored: mark},
		"people's own keep file":   {file: "c/.keep", push: "theirs", offer: "theirs", mirrored: "theirs"},
		"an orphan":                {orphan: true, push: none, offer: none, mirrored: mark},
		"kept objects":             {kept: true, push: none, offer: "", mirrored: mark},
		"kept objects as its site": {kept: true, own: true, push: none, offer: none, mirrored: mark},
	} {
		t.Run(name, func(t *testing.T) {
			blobs, edit, l := blob.Set{}, gittree.Snapshot{}.Edit(), &ledger.Ledger{}
			written := []string{c.file}
			for _, folder := range []string{"c/a", c.other} {
				if folder != "" {
					l.Folders = append(l.Folders, &ledger.Folder{Path: folder, Lock: &lock.Stamp{Package: folder}})
					written = append(written, folder+"/a.yaml")
				}
			}
			for _, file := range written {
				if file == "" {
					continue
				}
				if err := edit.Write(file, []byte("theirs")); err != nil {
					t.Fatal(err)
				}
			}
			tip, err := edit.Commit("", gittree.Author{})
			if err != nil {
				t.Fatal(err)
			}
			change := Change{Draft: &draft.Draft{Leave: []draft.Leave{{Path: "c/a"}}, Orphan: c.orphan}}
			change.To = v1alpha1.Downstream{Package: "c/a"}
			if c.own {
				change.To.Site = "c/a"
			}
			if c.kept {
				change.Leave[0].Kept = blobs.AddFiles(tree.Files{"kept.yaml": nil})
			}
			keepFile := func(batch Batch, err error) string {
				if err != nil || batch.Commit == nil {
					t.Fatal("no commit:", err)
				}
				if e, found := batch.Commit.Root.Dir(change.To.SiteFolder()).Find(ledger.KeepFile); found {
					return string(e.Node.Data())
				}
				return none
			}
			changes, get := []Change{change}, blobs.Over(nil)
			got := [3]string{
				keepFile(Build(tip.Snapshot, Remote{}, l, changes, get, gittree.Author{})),
				keepFile(BuildOffer(tip.Snapshot, Remote{}, l, changes, get, gittree.Author{})),
				keepFile(Build(tip.Snapshot, Remote{Mirrored: true}, l, changes, get, gittree.Author{})),
			}
			if want := [3]string{c.push, c.offer, c.mirrored}; got != want {
				t.Errorf("a push, a pull request and a mirrored push leave %q, want %q", got, want)
			}
		})
	}
}
