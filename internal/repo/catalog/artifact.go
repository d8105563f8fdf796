package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Stamp identifies the artifact of a Flux source.
type Stamp struct {
	// Revision is Flux's, such as main@sha1:… or a chart's version.
	Revision string
	Digest   string
	// URL is where the source reads from, if it says so.
	URL string
}

// Artifact is the one revision that a Flux source offers. It is immutable.
type Artifact struct {
	Stamp
	root    *gittree.Node
	catalog Catalog
}

// NewArtifact finds the packages among an artifact's files.
func NewArtifact(origin Origin, stamp Stamp, files tree.Files) (*Artifact, error) {
	root, err := treeOf(files)
	if err != nil {
		return nil, err
	}
	a, versions := &Artifact{Stamp: stamp, root: root}, new(Finder).find(root)
	for name := range versions {
		versions[name] = ChartVersions([]string{a.name(name)})
	}
	a.catalog = listPackages(origin, root, versions)
	return a, nil
}

// Catalog lists the packages. It has no Sources.
func (a *Artifact) Catalog() Catalog { return a.catalog }

// name returns the branch, tag or version that the artifact is of, as a revision
// of a package.
func (a *Artifact) name(pkg string) string {
	name := a.Revision
	if at := strings.LastIndexByte(name, '@'); at >= 0 {
		name = name[:at]
	}
	for _, prefix := range []string{"refs/heads/", "refs/tags/", pkg + "/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return name
}

// Resolve is Offer's. A revision cannot choose here: it only holds what the
// artifact does not fit.
func (a *Artifact) Resolve(want Want) (Ref, Source) {
	if err := checkPackage(want.Package); err != nil {
		return Ref{}, failed(want, v1alpha1.InvalidPathReason, "%s: %v", want.field(), err)
	}
	name, digest := a.name(want.Package), a.Revision[strings.LastIndexByte(a.Revision, '@')+1:]
	_, hash, _ := strings.Cut(digest, ":")
	names := []string{"", a.Revision, name, path.Join(want.Package, name), digest, hash}
	if slices.Contains(names, want.Revision) || choose(want.Revision, ChartVersions([]string{name})) != "" {
		return Ref{Hash: a.Digest + a.URL, Name: a.Revision}, Source{}
	}
	return Ref{}, failed(want, v1alpha1.RevisionNotFoundReason,
		"%s offers only %s, and not revision %q: leave the revision out, or change what the source follows",
		a.catalog.Flux, a.Revision, want.Revision)
}

// Extract answers a Want that Resolve took, and adds the blueprint to blobs.
func (a *Artifact) Extract(want Want, blobs blob.Set) Source {
	answer, _ := extract(want, a.Revision, a.root, want.Package, blobs)
	if answer.Reason == "" {
		answer.Artifact, answer.URL = a.Digest, a.URL
	}
	return answer
}
