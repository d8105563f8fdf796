package ledger

import (
	"path"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// KeepFile holds an emptied site's folder in place: Flux prunes an empty path,
// but only fails on a missing one.
const KeepFile = ".keep"

// IsKeep reports whether an entry is a KeepFile as Sluice writes it.
func IsKeep(e gittree.Entry) bool {
	return e.Name == KeepFile && !e.IsDir() && len(e.Node.Data()) == 0 && !e.Node.Large()
}

// Kept returns the folders of a Repository's directory that have a KeepFile.
func Kept(dir *gittree.Node) (folders []string) {
	if hasLock(dir) {
		return nil
	}
	for _, e := range dir.Entries() {
		if IsKeep(e) {
			folders = append(folders, ".")
		}
		for _, below := range Kept(e.Node) {
			folders = append(folders, path.Join(e.Name, below))
		}
	}
	return folders
}
