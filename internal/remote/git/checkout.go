package git

import (
	"os"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Checkout writes a folder into an empty one on disk, and nowhere else.
func Checkout(n *gittree.Node, into *os.Root) error {
	for _, e := range n.Entries() {
		if err := tree.CheckPath(e.Name); err != nil {
			return err
		} else if err := checkout(e, into); err != nil {
			return err
		}
	}
	return nil
}

func checkout(e gittree.Entry, into *os.Root) error {
	switch {
	case e.Mode() == filemode.Symlink:
		return into.Symlink(string(e.Node.Data()), e.Name)
	case e.Mode() == filemode.Executable:
		return into.WriteFile(e.Name, e.Node.Data(), 0o777)
	case e.IsFile():
		return into.WriteFile(e.Name, e.Node.Data(), 0o666)
	}
	// A submodule is an empty folder, as in a fresh clone.
	if err := into.Mkdir(e.Name, 0o777); err != nil {
		return err
	}
	dir, err := into.OpenRoot(e.Name)
	if err != nil {
		return err
	}
	defer dir.Close()
	return Checkout(e.Node, dir)
}
