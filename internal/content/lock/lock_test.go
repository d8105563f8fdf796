package lock

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/testbed/seeded"
)

func TestUsersTextStaysText(t *testing.T) {
	want := Lock{
		Version:   Version,
		Stamp:     Stamp{Owner: Owner{"ns", "name"}, Sequence: 3, Draft: blob.Sum(nil), Output: blob.Sum(nil)},
		Approvals: []Approval{{Name: "a", Approver: "x\"}],\n\"owner\": {"}},
	}
	data, err := Encode(want)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode(data)
	if diff := cmp.Diff(&want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestUnreadableLocks(t *testing.T) {
	for data, want := range map[string]string{
		`{"version": 2, "owner": "a new shape"}`: "upgrade Sluice",
		"<<<<<<< HEAD":                           "does not parse",
		`{"version": 1}`:                         "lacks",
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%s) = %v, want %q", data, err, want)
		}
	}
}

func TestPatchLeadsBackToTheRenderThroughALockFile(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", "b\n", "ü\r\n", "open end", "\xff\x00"})
	file := rapid.Map(rapid.SliceOfN(line, 0, 6), func(lines []string) []byte { return []byte(strings.Join(lines, "")) })
	folder := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c/d"}), file)
	seeded.Check(t, func(t *rapid.T) {
		var published, rendered tree.Files = folder.Draw(t, "published"), folder.Draw(t, "rendered")
		data, _ := Encode(Lock{Stamp: Stamp{Owner: Owner{"ns", "name"}, Draft: blob.Sum(nil), Output: "x"},
			Unedit: Diff(published, rendered)})
		l, err := Decode(data)
		if err != nil {
			t.Fatal(err)
		}
		got, err := l.Unedit.Apply(published)
		if diff := cmp.Diff(rendered, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}
