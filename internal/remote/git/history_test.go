package git

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

func TestAncestryHasEveryParent(t *testing.T) {
	repo, remote := serve(t)
	root := must(repo.Commit("main", "Root", map[string][]byte{"a": {}}))
	side := must(repo.Git("commit-tree", "-p", root, "-m", "Side", "main^{tree}"))
	merge := must(repo.Git("commit-tree", "-p", root, "-p", side, "-m", "Merge", "main^{tree}"))
	must(repo.Git("update-ref", "refs/heads/main", merge))
	history := must(remote.Ancestry(t.Context(), merge, 2, Held{}, 1<<20))
	if len(history) != 3 || len(history[0].Parents) != 2 || history[2].Commit != side || history[2].Message != "Side\n" {
		t.Errorf("got %+v", history)
	}
}

func TestHeaderSurvivesAPush(t *testing.T) {
	repo, remote := serve(t)
	edit := gittree.Snapshot{}.Edit()
	edit.Header = `{"a":"b c"}`
	must(0, edit.Write("a", nil))
	commit := must(edit.Commit("Test\n", gittree.Author{When: time.Unix(0, 0)}))
	must(0, remote.Push(t.Context(), "main", commit, nil))
	must(repo.Git("fsck", "--strict"))
	if got := must(remote.Ancestry(t.Context(), commit.Commit, 1, Held{}, 1<<20))[0]; got.Header != edit.Header || got.Message != "Test\n" {
		t.Errorf("got %+v", got)
	}
}

func TestAncestryCountsUnpackedBytes(t *testing.T) {
	repo, remote := serve(t)
	tip := ""
	for i := range 4 {
		tip = must(repo.Commit("main", "Change", map[string][]byte{"a": fmt.Append(bytes.Repeat([]byte("alike\n"), 100_000), i)}))
	}
	if history, err := remote.Ancestry(t.Context(), tip, 2, Held{}, 2<<20); err != nil || len(history) != 2 {
		t.Errorf("got %d commits and %v", len(history), err)
	}
	if _, err := remote.Ancestry(t.Context(), tip, 4, Held{}, 2<<20); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
