package ledger

import (
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

func commitOn(t *testing.T, base gittree.Snapshot, header string, files map[string]string) gittree.Revision {
	t.Helper()
	edit := base.Edit()
	edit.Header = header
	for name, text := range files {
		err := edit.Remove(name)
		if err == nil && text != "" {
			err = edit.Write(name, []byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	commit, err := edit.Commit("Change\n", gittree.Author{})
	if err != nil {
		t.Fatal(err)
	}
	return gittree.Revision{Snapshot: commit.Snapshot}
}

func TestOnlyOthersFilesLeaveADecisionStanding(t *testing.T) {
	base := commitOn(t, gittree.Snapshot{}, "", map[string]string{"d/canary/sluice.lock": "{}", "d/canary/a": "1", "rules/p": "1"})
	l := new(Scanner).Scan(v1alpha1.GitRemote{Directory: "d"}, base.Snapshot, nil, nil, blob.Set{})
	l.Rules.Policies.Path = "/rules/"
	type files = map[string]string
	for name, c := range map[string]struct {
		commits []files
		header  string
		stands  bool
	}{
		"a file outside the directory":     {commits: []files{{"dd/sluice.lock": "1"}, {"README": "1"}}, stands: true},
		"a file beside our folders":        {commits: []files{{"d/README": "1", "d/site/notes": "1", "d/canary2/a": "1"}}, stands: true},
		"another directory's Repository":   {commits: []files{{"e/x": "1"}}, header: `{"directory":"e"}`, stands: true},
		"a commit of this Repository":      {commits: []files{{"e/x": "1"}}, header: `{"directory":"d"}`},
		"an edit of the canary":            {commits: []files{{"d/canary/a": "2"}}},
		"an edit that is taken back":       {commits: []files{{"d/canary/a": "2"}, {"d/canary/a": "1"}}},
		"a deleted directory":              {commits: []files{{"d": ""}}},
		"a new lock":                       {commits: []files{{"d/new/sluice.lock": "{}"}}},
		"a new policy":                     {commits: []files{{"rules/q": "1"}}},
		"a file in the folder to write":    {commits: []files{{"d/site/upf/x": "1"}}},
		"a file where its parent is to be": {commits: []files{{"d/site": "1"}}},
	} {
		history := []gittree.Revision{base}
		for _, change := range c.commits {
			history = append(history, commitOn(t, history[len(history)-1].Snapshot, c.header, change))
		}
		tip := history[len(history)-1].Commit
		if got := l.Untouched(tip, history, []string{"site/upf"}); got != c.stands {
			t.Errorf("after %s, the decision stands: %t", name, got)
		}
	}
	rewritten := commitOn(t, gittree.Snapshot{Root: base.Root}, "", files{"README": "1"})
	if l.Untouched(rewritten.Commit, []gittree.Revision{base, rewritten}, nil) {
		t.Error("a decision stands on a branch that was rewritten")
	}
}
