package render_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

func link(target string) *fstest.MapFile {
	return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
}

func TestEqualPackagesGiveEqualSources(t *testing.T) {
	want := render.Source{Dir: ".", Files: tree.Files{"a.txt": []byte("a"), "sub/b.yaml": []byte("a")}}
	for dir, prefix := range map[string]string{".": "", "x/y": "x/y/"} {
		got := must(render.Collect(fstest.MapFS{
			prefix + "a.txt":      {Data: []byte("a")},
			prefix + "sub/b.yaml": link("../a.txt"),
			prefix + ".git/HEAD":  {},
			prefix + "._a.yaml":   {},
		}, dir))(t)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", dir, diff)
		}
	}
}

func TestMissingPackageIsNotExist(t *testing.T) {
	if _, err := render.Collect(fstest.MapFS{"a/b": {}}, "a/c"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestCollectRefuses(t *testing.T) {
	full := &fstest.MapFile{Data: make([]byte, render.MaxFileSize)}
	for want, fsys := range map[string]fstest.MapFS{
		`a: the link to "../b" leaves the package`: {"p/a": link("../b"), "b": {}},
		`a: the link to "/b" leaves the package`:   {"p/a": link("/b")},
		`a: the link to "b" does not lead`:         {"p/a": link("b"), "p/b": link("a")},
		`a: the link to "d" does not lead`:         {"p/a": link("d"), "p/d/x": {}},
		`"p" is a symbolic link`:                   {"p": link("q"), "q/a": {}},
		`"p" is a file`:                            {"p": {}},
		"m: a Git submodule":                       {"p/m": {Mode: fs.ModeIrregular}},
		"control character":                        {"p/a\nb": {}},
		"a: the file is larger than 16 MiB":        {"p/a": {Data: make([]byte, render.MaxFileSize+1)}},
		"the package is larger than 64 MiB":        {"p/a": full, "p/b": link("a"), "p/c": link("a"), "p/d": link("a"), "p/e": link("a")},
	} {
		if _, err := render.Collect(fsys, "p"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v\nwant %s", err, want)
		}
	}
}

func TestAKptfileMarksAPackage(t *testing.T) {
	if !render.IsPackage([]string{"a.yaml", "Kptfile"}) || render.IsPackage([]string{"a.yaml"}) {
		t.Error("IsPackage does not follow the Kptfile")
	}
}
