package ledger

import (
	"path"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

const (
	// KeepFile holds an emptied site's folder in place: Flux prunes an empty path,
	// but only fails on a missing one.
	KeepFile = ".keep"
	// KeepText is what it holds for a site that has an artifact, and it is empty otherwise. Nothing else
	// in Git tells a site without packages from a folder of people's, so the text must never change.
	KeepText = "Sluice keeps this site's folder, so that its cluster can prune.\n"
)

// IsKeep reports whether an entry is a KeepFile as Sluice writes it.
func IsKeep(e gittree.Entry) bool {
	if e.Name != KeepFile || e.IsDir() || e.Node.Large() {
		return false
	}
	return len(e.Node.Data()) == 0 || string(e.Node.Data()) == KeepText
}

// Emptied reports whether a folder holds nothing but a KeepFile.
func Emptied(dir *gittree.Node) bool {
	return len(dir.Entries()) == 1 && IsKeep(dir.Entries()[0])
}

// isMark reports whether an entry is a KeepFile with the KeepText. It belongs to a site, and never to a package.
func isMark(e gittree.Entry) bool { return IsKeep(e) && len(e.Node.Data()) > 0 }

// IsMarked reports whether a folder was a site with an artifact when a package left it.
func IsMarked(dir *gittree.Node) bool {
	e, found := dir.Find(KeepFile)
	return found && isMark(e)
}

// Kept returns the folders of a Repository's directory that have a KeepFile.
func Kept(dir *gittree.Node) (folders []string) {
	if e, found := dir.Find(KeepFile); found && IsKeep(e) {
		folders = append(folders, ".")
	}
	if hasLock(dir) {
		return folders
	}
	for _, e := range dir.Entries() {
		for _, below := range Kept(e.Node) {
			folders = append(folders, path.Join(e.Name, below))
		}
	}
	return folders
}
