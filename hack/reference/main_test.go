package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestPagesAreCurrent(t *testing.T) {
	pages, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range pages {
		if diff := cmp.Diff(read(t, path), want); diff != "" {
			t.Errorf("%s is out of date: run `make generate` (-page +API):\n%s", path, diff)
		}
	}
	if crds, _ := filepath.Glob("../../config/crd/bases/*.yaml"); len(crds) != len(pages) {
		t.Errorf("there are %d CRDs, and pages for %d", len(crds), len(pages))
	}
}

func TestEveryReasonIsDocumented(t *testing.T) {
	reasons, err := readReasons("../../api/v1alpha1")
	if err != nil || len(reasons) == 0 {
		t.Fatalf("got %d reasons: %v", len(reasons), err)
	}
	pages, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	reference := strings.Join(slices.Collect(maps.Values(pages)), "")
	advice := read(t, "../../docs/operate/troubleshooting.md")
	for _, r := range reasons {
		if !strings.Contains(reference, "| `"+r.name+"` |") {
			t.Errorf("no kind's page has the reason %s", r.name)
		}
		if !strings.Contains(advice, "`"+r.name+"`") {
			t.Errorf("docs/operate/troubleshooting.md lacks the reason %s", r.name)
		}
	}
}

func TestAReasonNeedsAMeaningAndAKind(t *testing.T) {
	for source, want := range map[string]string{
		"// Reasons of a Hydration.\nconst (\nOddReason = \"Odd\"\n)": "lacks a comment",
		"// OddReason: it is odd.\nconst OddReason = \"Odd\"":         "is of no kind",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "a.go"), []byte("package a\n"+source), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := readReasons(dir); err == nil || !strings.Contains(err.Error(), "OddReason "+want) {
			t.Errorf("%s\ngot %v, want %q", source, err, want)
		}
	}
}
