package draft

import (
	"fmt"
	"path"
	"reflect"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// adopt returns the content for a folder that is not yet the Hydration's, given
// what it would publish in an empty place.
func (d *decider) adopt(p *proposal, here *ledger.Folder, c content) (content, error) {
	theirs, err := d.get.Files(here.Files)
	if err != nil {
		return c, err
	}
	spec := &d.h.Spec
	if theirs[kptfileName] != nil && here.Lock == nil && spec.AsBlueprint == nil {
		if spec.DriftPolicy != v1alpha1.DriftRevert && d.Want.Exact == "" {
			return d.takeOver(p, here, theirs, c)
		}
		if name := steering(theirs); name != "" {
			p.need(v1alpha1.NeedsAllowDeletions,
				fmt.Sprintf("it replaces all files, and without %q Flux may rename or prune objects", name))
		}
	}
	ours, err := d.get.Files(c.output)
	// Files that hold the wanted objects and nothing else are adopted as they are.
	if objects := objectsOf(theirs); objects != nil && reflect.DeepEqual(objects, objectsOf(ours)) {
		c = content{here.Files, here.Files}
	}
	return c, err
}

// objectsOf returns nil for files that Sluice could not have published.
func objectsOf(files tree.Files) map[manifest.ID]any {
	objects := map[manifest.ID]any{}
	for name, data := range files {
		file, err := manifest.Read(name, data)
		if err != nil || path.Ext(name) != ".yaml" || len(file.Objects) == 0 {
			return nil
		}
		for _, o := range file.Objects {
			if objects[o.ID()] != nil {
				return nil
			}
			objects[o.ID()] = manifest.Value(o.Node)
		}
	}
	return objects
}
