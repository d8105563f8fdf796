package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/testbed/keys"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder has a file for each name, with that name for its content.
func folder(t *testing.T, modes map[string]filemode.FileMode) *gittree.Node {
	t.Helper()
	edit := gittree.Snapshot{}.Edit()
	for name, mode := range modes {
		must(t, edit.WriteMode(name, []byte(strings.TrimSuffix(name, ".keep")), mode))
	}
	commit, err := edit.Commit("A folder", gittree.Author{Name: "a", Email: "a@example.com"})
	must(t, err)
	return commit.Root
}

func entries(t *testing.T, l Layer) (all []string) {
	t.Helper()
	unzipped, err := gzip.NewReader(bytes.NewReader(l.gzipped))
	must(t, err)
	for r := tar.NewReader(unzipped); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		data, err := io.ReadAll(r)
		must(t, err)
		all = append(all, fmt.Sprintf("%s %o %s", header.Name, header.Mode, data))
	}
}

// Other bytes for the same folder would have a manager that has lost its store send the whole fleet again.
func TestSameFolderGivesTheSameArtifactInEveryRelease(t *testing.T) {
	long := "app/" + strings.Repeat("é", 80) + ".yaml"
	layer, err := Pack(folder(t, map[string]filemode.FileMode{
		"run.sh": filemode.Executable, "app/a.yaml": filemode.Regular, long: filemode.Regular, ".keep": filemode.Regular,
	}))
	must(t, err)
	want := []string{".keep 644 ", "app/ 755 ", "app/a.yaml 644 app/a.yaml", long + " 644 " + long, "run.sh 755 run.sh"}
	if got := entries(t, layer); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	origin, commit := Origin{"https://git.example.com/fleet.git", "release/1", "clusters/a"}, strings.Repeat("a", 40)
	image := layer.Image(origin, commit)
	if got := image.Digest(); got != "sha256:fb327e0bca4bc9eff8501ff9567fc28faf5342037f358e020efcdbdc17eda66b" {
		t.Errorf("the digest is %s, of %s", got, image.Manifest)
	}
	if gotOrigin, gotCommit := Claimed(image.Manifest); gotOrigin != origin || gotCommit != commit {
		t.Errorf("it claims %+v at %s", gotOrigin, gotCommit)
	}
}

func TestRemovedSiteIsEmptyAndALinkIsRefused(t *testing.T) {
	layer, err := Pack(folder(t, map[string]filemode.FileMode{".keep": filemode.Regular}))
	if must(t, err); len(entries(t, layer)) > 0 {
		t.Errorf("got %q", entries(t, layer))
	}
	_, err = Pack(folder(t, map[string]filemode.FileMode{"app/shared": filemode.Symlink}))
	if !strings.Contains(fmt.Sprint(err), `"app/shared" is a link`) {
		t.Errorf("got %v", err)
	}
}

func TestNames(t *testing.T) {
	for _, c := range []struct{ url, branch, site, want string }{
		{"oci://r.example.com/fleet/", "main", "clusters/a", "oci://r.example.com/fleet/clusters/a:main"},
		{"oci://r.example.com:5000/fleet", "release/1.2", ".", "oci://r.example.com:5000/fleet:release-1.2"},
		{"oci://r", "été", "a--b/c__d.e_f", "oci://r/a--b/c__d.e_f:_-t-"},
		{"oci://r", strings.Repeat("b", 200), "ab", "oci://r/ab:" + strings.Repeat("b", 128)},
		{"oci://r", "main", ".", "too short"},
		{"oci://r/fleet", "main", strings.Repeat("a", 250), "more than 255"},
		{"oci://r/fleet", "main", "Oslo", `"Oslo"`},
		{"oci://r/fleet", "main", "a/b-", `"b-"`},
		{"oci://r/fleet", "main", "_a", `"_a"`},
		{"oci://r/fleet", "main", "a..b", `"a..b"`},
		{"oci://r/fleet", "main", "a___b", `"a___b"`},
		{"oci://r/fleet", "main", "tromsø", `"tromsø"`},
		{"oci://r/fleet", "main", "a\n", `"a\n"`},
	} {
		d := NewDestination(c.url, c.branch)
		if err := d.Check(c.site); err == nil && d.Reference(c.site) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %s and %v, want %s", c.site, d.Reference(c.site), err, c.want)
		}
	}
}

func TestSignatureIsAddedOnceForEachKey(t *testing.T) {
	var signatures []byte
	manifest := blob.Sum([]byte("manifest"))
	for want := 1; want <= 2; want++ {
		secret, err := keys.Cosign()
		must(t, err)
		secret["cosign.password"] = append(secret["cosign.password"], '\n')
		signer, err := NewSigner(secret)
		must(t, err)
		image, _, err := signer.Sign("oci://r/a", manifest, signatures)
		must(t, err)
		signatures = image.Manifest
		if got := bytes.Count(signatures, []byte(signatureAnnotation)); got != want {
			t.Errorf("got %d signatures, want %d", got, want)
		}
		again, added, err := signer.Sign("oci://r/a", manifest, signatures)
		if added || err != nil || again.Digest() != image.Digest() {
			t.Errorf("it signs again: %v", err)
		}
		if _, added, _ := signer.Sign("oci://r/a", blob.Sum(nil), signatures); !added {
			t.Error("the signature of one manifest counts for another")
		}
		secret["cosign.password"] = []byte("mistyped")
		if _, err := NewSigner(secret); !strings.Contains(fmt.Sprint(err), "does not open") {
			t.Errorf("a wrong password gives %v", err)
		}
	}
	if _, err := NewSigner(map[string][]byte{"cosign.pub": []byte("-")}); !strings.Contains(fmt.Sprint(err), "cosign.key") {
		t.Errorf("no key gives %v", err)
	}
}

func TestOnlyTheArtifactsSinceItsChangeHoldAPackage(t *testing.T) {
	at := func(app, dns int) *ledger.Ledger {
		return &ledger.Ledger{Folders: []*ledger.Folder{
			{Path: "a/app", Files: fmt.Sprint(app), Lock: &lock.Stamp{}}, {Path: "a/dns", Files: fmt.Sprint(dns), Lock: &lock.Stamp{}},
			{Path: "ab/app", Files: "other", Lock: &lock.Stamp{}},
		}}
	}
	s := Site{Path: "a"}.With("1", at(1, 1)).With("2", at(2, 1)).With("3", at(2, 2)).With("3", at(2, 2))
	for _, c := range []struct {
		folder *ledger.Folder
		want   string
	}{{at(2, 2).Folders[0], "3 2"}, {at(2, 2).Folders[1], "3"}, {at(1, 2).Folders[0], ""}, {at(2, 2).Folders[2], ""}} {
		if got := strings.Join(s.Holding(c.folder), " "); got != c.want {
			t.Errorf("%s at %s: got %q, want %q", c.folder.Path, c.folder.Files, got, c.want)
		}
	}
	for i := range 3 * maxDigests {
		s = s.With(fmt.Sprint("later ", i), at(2, i))
	}
	if got := s.Holding(at(2, 0).Folders[0]); len(got) != maxDigests || len(s.Digests) != maxDigests {
		t.Errorf("got %q of %q", got, s.Digests)
	}
}
