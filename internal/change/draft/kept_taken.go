package draft

import (
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// markTaken returns c with the mark of hook.Staying on the kept objects that it takes from a package
// of the site where an agent could prune them. A chart's render sees only its own folder.
func (d *decider) markTaken(here *ledger.Folder, c content) (content, error) {
	if d.h.Spec.AsBlueprint != nil || d.Want.Exact != "" || c.output == here.Version().Files {
		return c, nil
	}
	taken, err := d.taken(here, c.output)
	if err != nil || len(taken) == 0 {
		return c, err
	}
	output, err := d.get.Files(c.output)
	if err != nil {
		return c, err
	}
	render, err := d.get.Files(c.render)
	if err != nil {
		return c, err
	}
	for name, ids := range byFile(taken) {
		marked, err := d.markStaying(tree.Files{name: output[name]}, func(o *manifest.Object) bool { return slices.Contains(ids, o.ID()) })
		if err != nil {
			return c, err
		}
		// In a file that people have edited, the mark becomes a part of their edit.
		if slices.Equal(render[name], output[name]) {
			maps.Copy(render, marked)
		}
		maps.Copy(output, marked)
	}
	return content{d.blobs.AddFiles(render), d.blobs.AddFiles(output)}, nil
}

// taken returns the objects that markTaken marks in the listing output.
func (d *decider) taken(here *ledger.Folder, output string) (taken []object, _ error) {
	neighbours := d.neighbours(here)
	if len(neighbours) == 0 {
		return nil, nil
	}
	added, err := removed(d.get, output, here.Version().Files)
	if err != nil {
		return nil, err
	}
	unmarked := slices.DeleteFunc(added.objects, func(o object) bool { return !o.lasts || o.mustStay })
	if len(unmarked) == 0 {
		return nil, nil
	}
	for _, f := range neighbours {
		theirs, err := objectsInListing(d.get, f.Files)
		if err != nil {
			return nil, err
		}
		for _, o := range unmarked {
			isPrunable := func(key manifest.ID) bool {
				was, found := theirs[key]
				return found && (was.id == o.id || was.id.Namespace == "") && (was.mustStay || !was.lasts)
			}
			if isPrunable(o.id.Key()) || isPrunable(withoutNamespace(o.id).Key()) {
				taken = append(taken, o)
			}
		}
	}
	return taken, nil
}

// neighbours returns the deployed folders of the destination's site, but for here.
func (d *decider) neighbours(here *ledger.Folder) (found []*ledger.Folder) {
	to := d.h.Spec.Downstream
	for _, f := range d.Ledgers[to.Repo].Below(to.SiteFolder()) {
		if f != here && f.Lock != nil && f.Lock.PublishedAs == "" {
			found = append(found, f)
		}
	}
	return found
}

func objectsInListing(get blob.Getter, digest string) (map[manifest.ID]object, error) {
	listing, err := get.Listing(digest)
	if err != nil {
		return nil, err
	}
	objects, _, err := changedObjects(get, listing, nil)
	return objects, err
}
