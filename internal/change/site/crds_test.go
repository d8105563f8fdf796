package site

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

func TestCRDsAreThoseOfTheNeighboursInGit(t *testing.T) {
	crd := func(kind string) []byte {
		return []byte(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: "+kind) +
			"spec: {group: example.com, names: {kind: " + kind + "}, scope: Cluster}\n")
	}
	blobs := blob.Set{}
	get := blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing })
	l := &ledger.Ledger{Folders: []*ledger.Folder{
		{Path: "s/a", Files: blobs.AddFiles(tree.Files{"b.yaml": crd("B"), "broken.yaml": []byte("a: ["), "notes.txt": crd("Text")})},
		{Path: "s/b", Files: blobs.AddFiles(tree.Files{"a.yaml": crd("A")})},
		{Path: "s/lost", Files: blob.Sum([]byte("no listing"))},
		{Path: "t/a", Files: blobs.AddFiles(tree.Files{"a.yaml": crd("Far")})},
	}}
	neighbours := []Other{{Path: "s/a"}, {Path: "s/a"}, {Path: "s/b"}, {Path: "s/drafted"}}
	got, err := CRDs(l, neighbours, get)
	want := manifest.CRDs{{Group: "example.com", Kind: "A"}, {Group: "example.com", Kind: "B"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}

	// What was read for the CRDs serves the other questions too.
	listingOnly := func(digest string) ([]byte, error) {
		if digest != l.Folders[1].Files {
			return nil, errors.New("a file was read again")
		}
		return get(digest)
	}
	if size, err := sizeOf(listingOnly, l.Folders[1].Files); err != nil || size != len(crd("A")) {
		t.Errorf("got the size %d, %v", size, err)
	}
	if found, err := only(listingOnly, l.Folders[1].Files, ""); err != nil || len(found) != 1 {
		t.Errorf("got the objects %v, %v", found, err)
	}

	if _, err := CRDs(l, []Other{{Path: "s/lost"}}, get); !errors.Is(err, blob.ErrMissing) {
		t.Errorf("a folder that cannot be read gives %v", err)
	}
}
