package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/inventory"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/lru"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/render"
)

// tables lets the sets that share a file parse it once. They are weighed by their files' bytes.
var tables = lru.New[*inventory.Table](inventory.MaxBytes, 8)

// extractFile answers want with the file at name. It is stored as a Blueprint of one file, so it is kept and verified as those are.
func extractFile(want Want, revision string, root *gittree.Node, name string, blobs blob.Set) Source {
	e, found := root.Find(name)
	switch {
	case !found:
		return failed(want, v1alpha1.InvalidInventoryReason, "revision %q has no file %q", revision, want.Package)
	case !e.IsFile():
		return failed(want, v1alpha1.InvalidInventoryReason, "%q is a folder or a link, and no file", want.Package)
	case e.Node.Large(), len(e.Node.Data()) > inventory.MaxBytes:
		return failed(want, v1alpha1.InvalidInventoryReason, "%s is larger than %d MiB", want.Package, inventory.MaxBytes>>20)
	}
	return Source{Want: want, Digest: addBlueprint(blobs, render.Source{Files: tree.Files{want.Package: e.Node.Data()}, Dir: want.Package})}
}

// ReadInventory returns the rows of the file that a Source's digest names.
func ReadInventory(get blob.Getter, digest string) (*inventory.Table, error) {
	if table, ok := tables.Get(digest); ok {
		return table, nil
	}
	file, err := ReadBlueprint(get, digest)
	if err != nil {
		return nil, err
	}
	table, err := inventory.Read(file.Dir, file.Files[file.Dir])
	if err != nil {
		return nil, problem.Stall(v1alpha1.InvalidInventoryReason, "%w", err)
	}
	tables.Add(digest, table, len(file.Files[file.Dir]))
	return table, nil
}

// CheckInventory returns s, or its refusal if the file cannot be read or has been cut off since was, the answer before it.
// Where that is not known, as in a plan or after a lost store, history gives the file's latest versions, oldest first.
func CheckInventory(s, was Source, get blob.Getter, history func() ([][]byte, error)) Source {
	lastWhole := cmp.Or(was.Digest, was.LastWhole)
	if s.Digest != "" {
		err := checkInventory(get, lastWhole, s.Digest, history)
		if err == nil {
			return s
		}
		s.Digest, s.Reason, s.Message = "", v1alpha1.InvalidInventoryReason, err.Error()
		if errors.Is(err, errNoHistory) {
			s.Reason = v1alpha1.FetchFailedReason
		}
	}
	s.LastWhole = lastWhole
	return s
}

var errNoHistory = errors.New("does not end with a line break, and only its history can show that it is whole")

func checkInventory(get blob.Getter, lastWhole, digest string, history func() ([][]byte, error)) error {
	if _, err := ReadInventory(get, digest); err != nil || lastWhole == digest {
		return err
	}
	file, err := ReadBlueprint(get, digest)
	if err != nil {
		return err
	}
	name, data := file.Dir, file.Files[file.Dir]
	if !inventory.MayBeCut(data) {
		return nil
	}
	if earlier, err := ReadBlueprint(get, lastWhole); err == nil {
		return inventory.CheckWhole(name, earlier.Files[earlier.Dir], data)
	}
	versions, err := history()
	if err != nil {
		return fmt.Errorf("%s %w: %w", name, errNoHistory, err)
	}
	return inventory.CheckWhole(name, inventory.LastWhole(name, versions), data)
}
