package publish

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

// oneSite builds a commit for a site whose packages each have one ConfigMap for
// each letter. "-" stands for no change, and "" for no folder.
func oneSite(before, after []string) (published []string, err error) {
	blobs, l := blob.Set{}, &ledger.Ledger{}
	listing := func(letters string) string {
		files := tree.Files{}
		for _, letter := range letters {
			files[string(letter)+".yaml"] = fmt.Appendf(nil, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: o%c}\n", letter)
		}
		return blobs.AddFiles(files)
	}
	var paths []string
	for i, letters := range before {
		if paths = append(paths, fmt.Sprint("s/", i)); letters != "" {
			l.Folders = append(l.Folders, &ledger.Folder{Path: paths[i], Files: listing(letters), Lock: &lock.Stamp{}})
		}
	}
	var changes []Change
	for i, letters := range after {
		d, base := &draft.Draft{}, l.Folder(paths[i]).Version()
		switch letters {
		case "-", before[i]:
			continue
		case "":
			d.Leave = []draft.Leave{{Path: paths[i], Base: base}}
		default:
			d.Write = &draft.Write{Path: paths[i], Base: base, Output: listing(letters)}
		}
		changes = append(changes, Change{Draft: d, Neighbours: paths})
	}
	batch, err := Build(gittree.Snapshot{}, Remote{}, l, changes, blobs.Over(nil), gittree.Author{})
	published = slices.Clone(before)
	for _, c := range batch.Changes {
		i := slices.Index(paths, c.Paths()[0])
		published[i] = after[i]
	}
	return published, err
}

func TestOnlyOffendersAreLeftOut(t *testing.T) {
	for name, c := range map[string][3]string{
		"the first of two stays":        {",,", "x,x,y", "x,,y"},
		"a move":                        {"ax,b", "a,bx", "a,bx"},
		"half of a move":                {"ax,b", "-,bx", "ax,b"},
		"from a removed package":        {"x,b", ",bx", ",bx"},
		"a swap":                        {"x,y", "y,x", "y,x"},
		"the giver is left out":         {"ax,b,c", "ac,bx,-", "ax,b,c"},
		"its rival is left out":         {",,y", "xy,x,-", ",x,y"},
		"a duplicate that Git has, too": {"x,x", "ax,bx", "ax,bx"},
	} {
		got, err := oneSite(strings.Split(c[0], ","), strings.Split(c[1], ","))
		if err != nil || strings.Join(got, ",") != c[2] {
			t.Errorf("%s: got %q and %v, want %s", name, got, err, c[2])
		}
	}
}

func TestNoCommitBringsADuplicate(t *testing.T) {
	doubled := func(packages []string) bool {
		all := []rune(strings.Join(packages, ""))
		slices.Sort(all)
		return len(all) != len(slices.Compact(all))
	}
	seeded.Check(t, func(t *rapid.T) {
		before, after := make([]string, 4), make([]string, 4)
		for _, letter := range "abcdef" {
			if i := rapid.IntRange(-1, 3).Draw(t, "holder"); i >= 0 {
				before[i] += string(letter)
			}
			for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, 3), 0, 2, rapid.ID).Draw(t, "wanted by") {
				after[i] += string(letter)
			}
		}
		got, err := oneSite(before, after)
		if err != nil || doubled(got) || !doubled(after) && !slices.Equal(got, after) {
			t.Fatalf("%q to %q gave %q and %v", before, after, got, err)
		}
	})
}

func TestKeepFileFollowsTheSite(t *testing.T) {
	for _, c := range []struct {
		to         v1alpha1.Downstream
		left, want string
	}{
		{v1alpha1.Downstream{Package: "c/a/x"}, "c/a/x", "c/a/.keep"},
		{v1alpha1.Downstream{Package: "c/a", Site: "c/a"}, "c/a", "c/a/.keep"},
		{v1alpha1.Downstream{Package: "c/a/apps/x", Site: "c/a"}, "c/a/apps/x", "c/a/.keep"},
		{v1alpha1.Downstream{Package: "x", Site: "."}, "x", ".keep"},
		{v1alpha1.Downstream{Package: "c/b", Site: "c/b"}, "c/a", "c/a/.keep"},
		{v1alpha1.Downstream{Package: "c"}, "c/a/x", ""},
	} {
		blobs := blob.Set{}
		l := &ledger.Ledger{Folders: []*ledger.Folder{{Path: c.left, Lock: &lock.Stamp{}}}}
		change := Change{Draft: &draft.Draft{Leave: []draft.Leave{{Path: c.left}}}, To: c.to}
		if c.left != c.to.Package {
			change.Write = &draft.Write{Path: c.to.Package, Output: blobs.AddFiles(tree.Files{"a.yaml": nil})}
		}
		batch, err := Build(gittree.Snapshot{}, Remote{}, l, []Change{change}, blobs.Over(nil), gittree.Author{})
		if err != nil || batch.Commit == nil {
			t.Fatal(c, err)
		}
		got := ""
		for _, dir := range []string{"", "c/", "c/a/", "c/a/apps/", "c/a/x/"} {
			if _, ok := batch.Commit.Root.Find(dir + ledger.KeepFile); ok {
				got += dir + ledger.KeepFile
			}
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
