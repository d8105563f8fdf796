package publish

import (
	"maps"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// keepSites goes from the deepest site up, since keeping one keeps its parents.
func (b *builder) keepSites() error {
	var text []byte
	if b.remote.Mirrored {
		text = []byte(ledger.KeepText)
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(b.sites))) {
		if !b.needsKeepFile(dir) {
			continue
		}
		if err := b.edit.Write(path.Join(b.root, dir, ledger.KeepFile), text); err != nil {
			return err
		}
	}
	return nil
}

// needsKeepFile is for a site that a package has left.
func (b *builder) needsKeepFile(dir string) bool {
	name := path.Join(b.root, dir)
	existing, exists := b.tip.Root.Dir(name).Find(ledger.KeepFile)
	switch {
	// It has got a package, or has become part of one.
	case b.written.overlap([]string{dir}):
		return false
	case b.edit.HasOnly(name, ledger.IsKeep):
		return true
	case exists && !ledger.IsKeep(existing):
		return false
	// Another pull request may remove the site's other packages before this one is merged.
	case b.offered && !b.left[dir]:
		return true
	}
	// Files stay in it, but no lock says any more that they need an artifact.
	stays := func(f *ledger.Folder) bool { return f.IsPackage() && !b.left[f.Path] }
	return b.remote.Mirrored && !slices.ContainsFunc(b.ledger.Within(dir), stays)
}
