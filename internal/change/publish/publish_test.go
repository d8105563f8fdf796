package publish

import (
	"strings"
	"testing"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

func add(path, output string) Change {
	return Change{Draft: &draft.Draft{Write: &draft.Write{Path: path, Output: output}}}
}

func TestBatchSkipsOverlapsAndMissingBlobs(t *testing.T) {
	blobs := blob.Set{}
	output := blobs.AddFiles(tree.Files{"a.yaml": []byte("a")})
	changes := []Change{
		add("a/b", output), add("a/b", output), add("a", output), add("a/b/c", output), add("lost", blob.Sum(nil)), add("a/bc", output),
	}
	batch, err := Build(gittree.Snapshot{}, Remote{}, &ledger.Ledger{}, changes, blobs.Over(func(string) ([]byte, error) {
		return nil, blob.ErrMissing
	}), gittree.Author{})
	if err != nil || len(batch.Changes) != 2 || !batch.Incomplete {
		t.Fatalf("got %+v, %v", batch, err)
	}
	if root := batch.Commit.Root; len(root.Entries()) != 1 || len(root.Dir("a").Entries()) != 2 || len(root.Dir("a/b").Entries()) != 2 {
		t.Error("the commit has more than a/b and a/bc")
	}
}

func TestNameCannotForgeATrailer(t *testing.T) {
	c := add("a", "")
	c.Approvals = []*v1alpha1.Approval{{Spec: v1alpha1.ApprovalSpec{Approver: "eve %s\nApproved-by: alice"}}}
	got := message([]Change{c}, "")
	if strings.Count(got, "\nApproved-by:") != 1 || !strings.HasSuffix(got, "\nApproved-by: eve %s Approved-by: alice\n") {
		t.Error(got)
	}
}

func TestMessageSaysWhereEachKindOfBlueprintWasRead(t *testing.T) {
	const hash = "0123456789abcdef0123456789abcdef01234567"
	for want, b := range map[string]lock.Blueprint{
		"web v1, commit 0123456789ab of https://git.example.com/a": {Revision: "v1", Commit: hash, URL: "https://git.example.com/a"},
		"web 1.0.0, artifact 0123456789ab of oci://example.com/charts": {
			Revision: "1.0.0", Artifact: "sha256:" + hash, URL: "oci://example.com/charts",
		},
		"web 1.0.0, artifact 0123456789ab of HelmChart/web": {Revision: "1.0.0", Artifact: "sha256:" + hash, Source: "HelmChart/web"},
		"from ConfigMap files":                              {ConfigMap: "files"},
	} {
		c := add("a", "")
		b.Package = "web"
		c.Write.Inputs.Blueprint = b
		if got := message([]Change{c}, ""); !strings.Contains(got, "\n  blueprint "+want+"\n") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
