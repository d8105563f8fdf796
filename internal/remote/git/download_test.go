package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// noise does not compress.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func filesOf(t *testing.T, dir *gittree.Node) map[string][]byte {
	t.Helper()
	files, fsys := map[string][]byte{}, dir.FS()
	must(0, fs.WalkDir(fsys, ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[name], err = fs.ReadFile(fsys, name)
		}
		return err
	}))
	return files
}

func TestAForeignCommitCostsItsOwnSize(t *testing.T) {
	repo, remote := serve(t)
	large := noise(1, 4<<20)
	files := map[string][]byte{"ours/a": noise(2, 1<<20), "theirs/large": large}
	for i := range 2000 {
		files[fmt.Sprint("theirs/", i)] = fmt.Append(nil, i)
	}
	must(repo.Commit("main", "Start", files))
	held := Held{Scope: gittree.NewScope("ours")}
	tip := must(remote.Poll(t.Context(), "main", held)).Tip
	if theirs := tip.Root.Dir("theirs"); theirs == nil || len(theirs.Entries()) > 0 {
		t.Fatal("the folder of others is held, or forgotten")
	}

	sent := repo.CountDownloads()
	for name, changes := range map[string][]map[string][]byte{
		"a new file":            {{"theirs/new": []byte("line\n")}},
		"a line in a large one": {{"theirs/large": append(slices.Clip(large), "line\n"...)}},
		"a line of ours":        {{"ours/a": append(noise(2, 1<<20), "line\n"...)}},
		"three commits":         {{"x": {1}}, {"x": {2}}, {"theirs/7": nil}},
	} {
		for _, change := range changes {
			must(repo.Commit("main", name, change))
		}
		held.Commits = []gittree.Snapshot{tip}
		before := sent.Load()
		news := must(remote.Poll(t.Context(), "main", held))
		if cost := sent.Load() - before; cost > 4<<10 {
			t.Errorf("%s took %d bytes", name, cost)
		}
		// The held commit is among them.
		if !news.Whole || len(news.Commits) != len(changes)+1 {
			t.Errorf("%s brought %d commits, whole: %t", name, len(news.Commits), news.Whole)
		}
		tip = news.Tip
		if !cmp.Equal(filesOf(t, tip.Root.Dir("ours")), must(repo.Files("main", "ours"))) {
			t.Errorf("after %s, our files are not Git's", name)
		}
	}
}

// Whatever people do to the branch, the files in scope are Git's, and a commit on them keeps the rest.
func TestPollFollowsAnyHistory(t *testing.T) {
	for seed := range uint64(4) {
		repo, remote := serve(t)
		random := rand.New(rand.NewPCG(seed, 0))
		held := Held{Scope: gittree.NewScope("top/ours", "rules")}
		// Few and alike contents make files move between folders, and become each other's deltas.
		content := func() []byte { return fmt.Append(noise(0, 2000), random.IntN(6)) }
		dirs := []string{"top/ours/a", "top/ours/b", "top/theirs", "rules", "other"}
		commits := []string{must(repo.Commit("main", "Start", map[string][]byte{"top/ours/keep": {}, "rules/keep": {}}))}
		for step := range 15 {
			switch old := commits[random.IntN(len(commits))]; random.IntN(8) {
			case 0:
				must(repo.Git("update-ref", "refs/heads/main", old))
			case 1:
				must(repo.Git("repack", "-adbq"))
			case 2:
				must(repo.Git("update-ref", "refs/heads/main", must(repo.Git("commit-tree", "-p", "main", "-m", "Revert", old+"^{tree}"))))
			}
			for range random.IntN(3) {
				name := fmt.Sprint(dirs[random.IntN(len(dirs))], "/", random.IntN(3))
				commits = append(commits, must(repo.Commit("main", "Change", map[string][]byte{name: content()})))
			}
			tip := must(remote.Poll(t.Context(), "main", held)).Tip
			for _, dir := range []string{"top/ours", "rules"} {
				if !cmp.Equal(filesOf(t, tip.Root.Dir(dir)), must(repo.Files("main", dir))) {
					t.Fatalf("seed %d, step %d: %s is not as in Git", seed, step, dir)
				}
			}
			want, edit, data := must(repo.Files("main", "")), tip.Edit(), content()
			want["top/ours/own"] = data
			must(0, edit.Write("top/ours/own", data))
			own := must(edit.Commit("Own\n", gittree.Author{When: time.Unix(int64(step), 0)}))
			must(0, remote.Push(t.Context(), "main", own, nil))
			if !cmp.Equal(want, must(repo.Files("main", ""))) || !bytes.Equal(filesOf(t, own.Root.Dir("top/ours"))["own"], data) {
				t.Fatalf("seed %d, step %d: the push has changed more or less than its file", seed, step)
			}
			held.Commits = []gittree.Snapshot{own.Snapshot}
		}
		must(repo.Git("fsck", "--strict"))
	}
}

func TestALargeFileIsNotHeld(t *testing.T) {
	repo, remote := serve(t)
	hash := must(repo.Commit("main", "Start", map[string][]byte{"large": make([]byte, gittree.MaxFileSize+1), "small": {1}}))
	tip := must(remote.Fetch(t.Context(), hash, Held{Scope: gittree.NewScope("")}))
	if _, err := fs.ReadFile(tip.Root.FS(), "large"); !errors.Is(err, gittree.ErrLargeFile) {
		t.Errorf("reading it gives %v", err)
	}
	must(0, remote.Push(t.Context(), "main", write(t, tip, "new"), nil))
	if got := must(repo.Git("cat-file", "-s", "main:large")); got != fmt.Sprint(gittree.MaxFileSize+1) {
		t.Errorf("after a push it has %s bytes", got)
	}
}

func TestAReaderLearnsWhatIsOutsideTheScope(t *testing.T) {
	repo, remote := serve(t)
	hash := must(repo.Commit("main", "Start", map[string][]byte{"apps/a/x": {1}, "apps/base/x": {2}}))
	tip := must(remote.Fetch(t.Context(), hash, Held{Scope: gittree.NewScope("apps/a")}))
	files := tip.Root.FS()
	if _, err := fs.Lstat(files, "apps/none/x"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	_, err := fs.Lstat(files, "apps/base/x")
	if err == nil || errors.Is(err, fs.ErrNotExist) || !slices.Equal(files.Missed, []string{"apps/base"}) {
		t.Errorf("a file outside gives %v, and %q is missed", err, files.Missed)
	}
	if tip.Edit().Write("apps/base/y", nil) == nil {
		t.Error("a folder whose files are unknown can be written to")
	}
}

func TestSearchSkipsWhatWasSearched(t *testing.T) {
	repo, remote := serve(t)
	old := must(repo.Commit("main", "Old", map[string][]byte{"a": noise(1, 1<<20)}))
	searched := must(repo.Commit("main", "Searched", map[string][]byte{"b": {1}}))
	wanted := must(repo.Commit("main", "Wanted", map[string][]byte{"b": {2}}))
	tip := must(repo.Commit("main", "Tip", map[string][]byte{"b": {3}}))
	if got := must(remote.Search(t.Context(), old, nil, []string{tip}, nil)); got.Message != "Old" {
		t.Errorf("got %q", got.Message)
	}
	sent := repo.CountDownloads()
	_, err := remote.Search(t.Context(), strings.Repeat("1", 40), nil, []string{tip}, []string{searched})
	if !errors.Is(err, gittree.ErrNoCommit) || sent.Load() > 4<<10 {
		t.Errorf("got %v after %d bytes", err, sent.Load())
	}
	got := must(remote.Search(t.Context(), wanted, nil, []string{tip}, []string{searched}))
	if !cmp.Equal(filesOf(t, got.Root), must(repo.Files(wanted, ""))) {
		t.Error("the commit lacks the files that it shares with those that were skipped")
	}
}

func TestDownloadsShareOneBudget(t *testing.T) {
	repo, remote := serve(t)
	small := must(repo.Commit("main", "Small", map[string][]byte{"a": {1}}))
	large := must(repo.Commit("main", "Large", map[string][]byte{"b": make([]byte, 2*smallDownload)}))
	must(0, unpacking.Acquire(t.Context(), memoryBudget))
	var released atomic.Bool
	must(remote.Fetch(t.Context(), small, Held{}))
	time.AfterFunc(500*time.Millisecond, func() {
		released.Store(true)
		unpacking.Release(memoryBudget)
	})
	must(remote.Fetch(t.Context(), large, Held{}))
	if !released.Load() {
		t.Error("a large download was unpacked while the budget was taken")
	}
}

func TestPushRebasesOnAMovedBranch(t *testing.T) {
	for name, c := range map[string]struct {
		theirs map[string][]byte
		lands  bool
	}{
		"another folder":   {map[string][]byte{"other/x": {9}}, true},
		"the same folder":  {map[string][]byte{"dir/other": {9}}, true},
		"a folder emptied": {map[string][]byte{"gone/b": nil}, true},
		"the same file":    {map[string][]byte{"dir/a": {9}}, false},
		"the folder gone":  {map[string][]byte{"dir": nil}, false},
	} {
		repo, remote := serve(t)
		base := must(remote.Fetch(t.Context(), must(repo.Commit("main", "Start", map[string][]byte{
			"dir/a": {1}, "gone/a": {2}, "gone/b": {3},
		})), Held{}))
		edit := base.Edit()
		must(0, errors.Join(edit.Write("dir/a", []byte{4}), edit.Remove("gone/a")))
		ours := must(edit.Commit("Ours\n", gittree.Author{When: time.Unix(0, 0)}))
		must(repo.Commit("main", "Theirs", c.theirs))
		want := must(repo.Files("main", ""))
		if c.lands {
			want["dir/a"] = []byte{4}
			delete(want, "gone/a")
		}
		err := remote.Push(t.Context(), "main", ours, func() *gittree.Commit {
			next, _ := ours.Onto(must(remote.Poll(t.Context(), "main", Held{Commits: []gittree.Snapshot{base}})).Tip)
			return next
		})
		if diff := cmp.Diff(want, must(repo.Files("main", ""))); diff != "" || (err == nil) != c.lands {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
		must(repo.Git("fsck", "--strict"))
	}
}
