package health

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/render/kustomize"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Scope is the part of a repository that a site syncs. The zero value is unknown.
type Scope struct {
	// Path starts from the repository's root, which is ".".
	Path string
	// Flat is set if the folders below it are left out.
	Flat bool
	// InArtifact is set if Path starts from the root of an OCI artifact instead, which need not be a folder of Git's.
	InArtifact bool
}

// ScopeOf returns the scope of a path as Flux and Argo CD take it.
func ScopeOf(dir string) Scope { return Scope{Path: path.Join(".", path.Clean("/"+dir))} }

// about returns r, unless it is known to be about something else than a folder, which may be nil.
// A site that syncs another folder of the same commit is healthy whatever this one holds.
func (r Report) about(folder *ledger.Folder, l *ledger.Ledger) Report {
	if folder == nil || r.Scope.Path == "" || r.Scope.InArtifact {
		return r
	}
	root := ledger.Directory(l.Remote)
	synced, published := r.Scope.Path, path.Join(root, folder.Path)
	var message string
	switch {
	case synced == published, contains(synced, published) && !r.Scope.Flat:
		return r
	case contains(synced, published):
		message = fmt.Sprintf("the site syncs %q without the folders below it, such as %q: set directory.recurse", synced, published)
	case contains(path.Clean(root), synced):
		message = fmt.Sprintf("the site syncs %q, which does not contain %q", synced, published)
	default:
		return r // The ledger does not say what is outside the Repository's directory.
	}
	// A kustomization can bring in any folder.
	if slices.ContainsFunc(l.Foreign, func(name string) bool {
		return kustomize.IsKustomization(path.Base(name)) && contains(synced, path.Join(root, name))
	}) {
		return r
	}
	return Report{Stuck: true, Message: Message(message)}
}

func contains(dir, name string) bool { return dir == "." || strings.HasPrefix(name+"/", dir+"/") }
