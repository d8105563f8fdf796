package description

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// fleet has users' words in every place that a description shows. Each site changes in a way of its own.
func fleet(sites int, words string) Input {
	blobs := blob.Set{}
	in := Input{
		Hydrations: map[string]*v1alpha1.Hydration{}, Get: blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing }),
		Set: &v1alpha1.PackageVariantSet{Status: v1alpha1.PackageVariantSetStatus{Rollout: &v1alpha1.RolloutStatus{Wave: 2, Waves: 3}}},
	}
	folder := func(i int, value string) string {
		manifest := fmt.Sprintf("apiVersion: v1\nkind: %q\nmetadata: {name: %q}\ndata: {key%d: %q}\n", words, words, i, value)
		return blobs.AddFiles(tree.Files{"a.yaml": []byte(manifest)})
	}
	for i := range sites {
		name := fmt.Sprint("site-", i)
		write := &draft.Write{Path: name + "/" + words, Base: ledger.Version{Files: folder(i, "old")}, Output: folder(i, words)}
		write.Inputs.Blueprint.Revision = words
		approval := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{Approver: fmt.Sprint(words, i), Comment: words}}
		in.Changes = append(in.Changes, publish.Change{
			Draft: &draft.Draft{Owner: lock.Owner{Name: name}, Write: write}, Set: "upf", Approvals: []*v1alpha1.Approval{approval},
		})
		h := &v1alpha1.Hydration{ObjectMeta: metav1.ObjectMeta{Name: name}}
		h.Status.Warnings = []string{fmt.Sprint("beware ", i, words)}
		in.Hydrations[name] = h
	}
	return in
}

// prose returns the lines of some Markdown that stand in no code block.
func prose(t *testing.T, markdown string) string {
	var out []string
	fence := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		trimmed := strings.TrimSpace(line)
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(line, "diff")
		case fence == "":
			out = append(out, line)
		case strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, "`") == "":
			fence = ""
		case strings.HasPrefix(line, "/"):
			t.Errorf("GitLab could take %q for a command", line)
		}
	}
	if fence != "" {
		t.Error("a code block is not closed")
	}
	return strings.Join(out, "\n")
}

func TestUsersTextTakesNoEffect(t *testing.T) {
	const words = "@boss [boss](https://boss.example.com) <img src=boss> Fixes #12, closes acme/boss#3\n```\n/merge boss\r````"
	title, description, err := Of(fleet(2, words))
	if err != nil {
		t.Fatal(err)
	}
	if outside := title + prose(t, description); strings.Contains(outside, "boss") {
		t.Errorf("outside the code blocks there is\n%s", outside)
	}
	if strings.Contains(description, "Fixes #12") || strings.Contains(description, "closes acme") {
		t.Errorf("it would close an issue:\n%s", description)
	}
	for _, want := range []string{"This is wave 2 of 3.", "Approved by @boss", "beware 1@boss", "key0"} {
		if !strings.Contains(description, want) {
			t.Errorf("it lacks %q:\n%s", want, description)
		}
	}
	if !strings.HasPrefix(title, "Publish set/upf, wave 2 of 3: update 2 folders (sluice-") {
		t.Errorf("the title is %q", title)
	}
}

func TestReviewerIsToldWhatSomeoneUndid(t *testing.T) {
	in := fleet(2, "new")
	in.Hydrations["site-1"].Status.Draft = &v1alpha1.DraftStatus{Digest: "new", Sequence: 2, Undone: []string{"0123456789abcdef"}}
	_, description, err := Of(in)
	if err != nil || !strings.Contains(description, "someone undid an earlier change there in Git (see commit 0123456789ab)") {
		t.Errorf("it says %s%v", description, err)
	}
}

func TestLongReviewFitsAndSaysWhatItLeavesOut(t *testing.T) {
	_, description, err := Of(fleet(300, strings.Repeat("long ", 400)))
	if n := utf8.RuneCountInString(description); err != nil || n > MaxLength || !strings.Contains(description, "Left out for length") {
		t.Errorf("it has %d characters, and the error is %v", n, err)
	}
	prose(t, description)
}
