package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/testbed/gitserver"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func serve(t *testing.T) (*gitserver.Repo, *Remote) {
	t.Helper()
	server := must(gitserver.Start(t.TempDir()))
	t.Cleanup(server.Close)
	repo := must(server.Create("repo"))
	return repo, must(NewRemote(repo.URL, Options{}))
}

func write(t *testing.T, base gittree.Snapshot, names ...string) *gittree.Commit {
	t.Helper()
	edit := base.Edit()
	for _, name := range names {
		if err := edit.Write(name, []byte("text")); err != nil {
			t.Fatal(err)
		}
	}
	return must(edit.Commit("Test\n", gittree.Author{When: time.Unix(0, 0)}))
}

func TestPushedTreesAreWhatGitExpects(t *testing.T) {
	repo, remote := serve(t)
	// Git sorts the folder "a" between "a.b" and "a0".
	first := write(t, gittree.Snapshot{}, "a/x", "a.b", "a-b", "a0", "gone/deep/x", "ü/x")
	if err := remote.Push(t.Context(), "main", first, nil); err != nil {
		t.Fatal(err)
	}
	edit := first.Edit()
	if err := errors.Join(edit.Remove("gone/deep"), edit.Remove("never/there"), edit.Write("copy/x", []byte("text"))); err != nil {
		t.Fatal(err)
	}
	if edit.Write("a0/below", nil) == nil {
		t.Error("a file was taken for a folder")
	}
	second := must(edit.Commit("Test\n", gittree.Author{When: time.Unix(0, 0)}))
	var pack bytes.Buffer
	must(0, second.Pack(&pack))
	// A pack's header ends with its number of objects.
	if got := binary.BigEndian.Uint32(pack.Bytes()[8:]); got != 2 {
		t.Errorf("%d objects are sent, want the commit and the root", got)
	}
	if err := remote.Push(t.Context(), "main", second, nil); err != nil {
		t.Fatal(err)
	}
	must(repo.Git("fsck", "--strict"))
	got := must(repo.Git("-c", "core.quotePath=off", "ls-tree", "--name-only", "main"))
	if diff := cmp.Diff([]string{"a-b", "a.b", "a", "a0", "copy", "ü"}, strings.Fields(got)); diff != "" {
		t.Error(diff)
	}
	fetched := must(remote.Fetch(t.Context(), must(remote.List(t.Context())).Branches["main"], Held{}))
	if err := fstest.TestFS(fetched.Root.FS(), "a/x", "a.b", "copy/x"); err != nil || fetched.Commit != second.Commit {
		t.Error(fetched.Commit, err)
	}
}

func TestAFleetsFilesAreNotSentAgain(t *testing.T) {
	repo, remote := serve(t)
	crds, edit := bytes.Repeat([]byte("a large file that all sites share\n"), 1000), gittree.Snapshot{}.Edit()
	site := func(name, version string) {
		must(0, errors.Join(edit.Remove(name), edit.Write(name+"/crds", crds),
			edit.Write(name+"/own", []byte(name)), edit.Write(name+"/version", []byte(version))))
	}
	push := func() uint32 {
		commit, pack := must(edit.Commit("Test\n", gittree.Author{When: time.Unix(0, 0)})), &bytes.Buffer{}
		must(0, errors.Join(commit.Pack(pack), remote.Push(t.Context(), "main", commit, nil)))
		edit = commit.Edit()
		return binary.BigEndian.Uint32(pack.Bytes()[8:])
	}
	for i := range 200 {
		site(fmt.Sprint("site-", i), "v1")
	}
	push()
	for _, name := range []string{"site-7", "new"} {
		site(name, "v2 of "+name)
		// The commit, the root, the folder, its version, and a new site's own file.
		if got, want := push(), map[string]uint32{"site-7": 4, "new": 5}[name]; got != want {
			t.Errorf("%s: %d objects are sent, want %d", name, got, want)
		}
	}
	must(repo.Git("fsck", "--strict"))
}

func TestPushNeverUndoesAnother(t *testing.T) {
	for name, move := range map[string][]string{
		"rewound": {"update-ref", "refs/heads/main", "main~"},
		"deleted": {"update-ref", "-d", "refs/heads/main"},
	} {
		repo, remote := serve(t)
		must(repo.Commit("main", "One", map[string][]byte{"a": {1}}))
		tip := must(remote.Fetch(t.Context(), must(repo.Commit("main", "Two", map[string][]byte{"a": {2}})), Held{}))
		must(repo.Git(move...))
		before := must(remote.List(t.Context()))
		err := remote.Push(t.Context(), "main", write(t, tip, "b"), nil)
		if err == nil || !cmp.Equal(before, must(remote.List(t.Context()))) {
			t.Errorf("%s: the push moved the branch: %v", name, err)
		}
	}
}

func TestHookIsHeardInItsOwnWords(t *testing.T) {
	repo, remote := serve(t)
	hooks := t.TempDir()
	if err := os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte("#!/bin/sh\necho main is frozen\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	must(repo.Git("config", "core.hooksPath", hooks))
	if err := remote.Push(t.Context(), "main", write(t, gittree.Snapshot{}, "a"), nil); err == nil ||
		!strings.Contains(err.Error(), "main is frozen") {
		t.Errorf("got %v", err)
	}
}
