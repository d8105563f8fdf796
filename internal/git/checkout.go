package git

import (
	"os"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/sluice-gitops/sluice/internal/tree"
)

// Checkout writes a folder into an empty one on disk, and nowhere else.
func (n *Node) Checkout(into *os.Root) error {
	for _, e := range n.Entries() {
		if err := tree.CheckPath(e.Name); err != nil {
			return err
		} else if err := e.checkout(into); err != nil {
			return err
		}
	}
	return nil
}

func (e Entry) checkout(into *os.Root) error {
	switch {
	case e.mode == filemode.Symlink:
		return into.Symlink(string(e.Node.data), e.Name)
	case e.mode == filemode.Executable:
		return into.WriteFile(e.Name, e.Node.data, 0o777)
	case e.IsFile():
		return into.WriteFile(e.Name, e.Node.data, 0o666)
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
	return e.Node.Checkout(dir)
}
