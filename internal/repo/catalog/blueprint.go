package catalog

import (
	"encoding/json"
	"fmt"
	"path"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
)

// Blueprint is the stored form of a blueprint's files.
type Blueprint struct {
	// Files names a listing.
	Files string `json:"files"`
	// Dir is the package's folder among them.
	Dir string `json:"dir"`
}

// References returns the digests of the blobs that b needs.
func (b *Blueprint) References() []string { return []string{b.Files} }

// ReadBlueprint returns the files of the Blueprint that digest names.
func ReadBlueprint(get blob.Getter, digest string) (render.Source, error) {
	data, err := get(digest)
	if err != nil {
		return render.Source{}, err
	}
	var stored Blueprint
	if err := json.Unmarshal(data, &stored); err != nil {
		return render.Source{}, fmt.Errorf("decode blueprint %s: %w", digest, err)
	}
	files, err := get.Files(stored.Files)
	return render.Source{Files: files, Dir: stored.Dir}, err
}

// extract answers want with the folder dir of a revision's files. missed is as for Offer.Extract.
func extract(want Want, revision string, root *gittree.Node, dir string, blobs blob.Set) (_ Source, missed []string) {
	if want.File {
		return extractFile(want, revision, root, dir, blobs), nil
	}
	if root.Dir(dir) == nil {
		return failed(want, v1alpha1.PackageNotFoundReason, "revision %q has no package %q", revision, want.Package), nil
	}
	files := root.FS()
	source, err := render.Collect(files, dir)
	if len(files.Missed) > 0 {
		return Source{}, files.Missed
	} else if err != nil {
		return failed(want, v1alpha1.RenderFailedReason, "%v", err), nil
	}
	answer := Source{Want: want, Digest: addBlueprint(blobs, source), Site: siteAmong(source, dir, root)}
	if chart, ok := source.AsChart(); ok {
		if digest := addBlueprint(blob.Set{}, chart); digest != answer.Digest {
			answer.ChartDigest = digest
		}
	}
	return answer, nil
}

func addBlueprint(blobs blob.Set, source render.Source) string {
	return blobs.AddJSON(Blueprint{Files: blobs.AddFiles(source.Files), Dir: source.Dir})
}

// treeOf gives files the form that a commit has, so that both are read alike.
func treeOf(files tree.Files) (*gittree.Node, error) {
	edit := gittree.Snapshot{}.Edit()
	for name, data := range files {
		if err := edit.Write(name, data); err != nil {
			return nil, err
		}
	}
	commit, err := edit.Commit("", gittree.Author{})
	if err != nil {
		return nil, err
	}
	return commit.Root, nil
}

// siteAmong returns a site's folder that has files of the package at dir, or "".
func siteAmong(source render.Source, dir string, root *gittree.Node) string {
	seen := map[string]bool{}
	for _, name := range source.Files.Paths() {
		if source.Dir == "." {
			name = path.Join(dir, name)
		}
		for _, folder := range tree.Parents(name) {
			if seen[folder] {
				break
			}
			seen[folder] = true
			if e, ok := root.Find(path.Join(folder, lock.FileName)); ok && !e.IsDir() && !locksBlueprint(e.Node.Data()) {
				return folder
			}
		}
	}
	return ""
}
