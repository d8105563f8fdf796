package draft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/hook"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// KeptDir is the subfolder for the objects that a package has given up and that must stay in Git: see
// hook.MustStay. It is made anew from what Git holds, so one leaves it when a person deletes its file.
const KeptDir = "kept.sluice"

func isKeptFile(name string) bool {
	return strings.HasPrefix(name, KeptDir+"/") && manifest.HasExtension(name)
}

// keepInFolder returns c with the objects that must stay, of here and of the folders that move there within the site.
func (d *decider) keepInFolder(p *proposal, here *ledger.Folder, c content) (content, error) {
	if d.h.Spec.AsBlueprint != nil {
		return c, nil // No cluster reads a blueprint.
	}
	sources := []*ledger.Folder{here}
	for _, path := range p.freed() {
		if d.inSite(p.Repo, path) {
			sources = append(sources, d.Ledgers[p.Repo].Folder(path))
		}
	}
	rest, err := d.withKept(c.output, nil)
	if err != nil {
		return c, err
	}
	kept := tree.Files{}
	for _, f := range sources {
		objects, err := d.mustStay(f, rest, true)
		if err != nil {
			return c, err
		}
		files, err := keptFiles(objects, false)
		if err != nil {
			return c, err
		}
		maps.Copy(kept, files)
	}
	if kept, err = d.encryptKept(kept); err != nil {
		return c, err
	}
	output, err := d.withKept(c.output, kept)
	if err != nil {
		return c, err
	}
	// They count as rendered, or else they would pass for people's edits.
	render, err := d.withKept(c.render, kept)
	if errors.Is(err, blob.ErrMissing) && output == c.output {
		return c, nil // A render that is not to be written may be gone from the store.
	}
	return content{render, output}, err
}

// keepLeftovers has p leave the objects that must stay in the folders that it removes.
func (d *decider) keepLeftovers(p *proposal) error {
	for i, path := range p.freed() {
		inSite := d.inSite(p.Repo, path)
		if inSite && p.Write != nil && !p.Write.Tagged {
			continue // They move with the folder.
		}
		objects, err := d.mustStay(d.Ledgers[p.Repo].Folder(path), "", inSite)
		if err != nil {
			return err
		}
		kept, err := d.leftover(objects, inSite)
		if err != nil {
			return err
		}
		if len(kept) > 0 {
			p.Leave[i].Kept = d.blobs.AddFiles(kept)
		}
	}
	return nil
}

// leftover returns the files for what stays of a removed folder. The Encrypter has the recipients of the
// destination's site alone. A Secret that it cannot encrypt blocks no removal, and gets no new file.
func (d *decider) leftover(objects []*manifest.Object, inSite bool) (tree.Files, error) {
	if inSite && d.Encrypter != nil {
		kept, err := keptFiles(objects, false)
		if err != nil {
			return nil, err
		}
		if kept, err = d.encryptKept(kept); err == nil {
			return kept, nil
		}
	}
	return keptFiles(objects, true)
}

// inSite reports whether the cluster that syncs the destination also syncs a folder.
func (d *decider) inSite(repo, path string) bool {
	to := d.h.Spec.Downstream
	return repo == to.Repo && (to.SiteHolds(path) || strings.HasPrefix(to.Package, path+"/"))
}

// mustStay returns the objects that must stay, of those that f, which may be nil, has and the listing rest
// lacks. If f is in the destination's site, one that another package takes stays in Git there.
func (d *decider) mustStay(f *ledger.Folder, rest string, inSite bool) ([]*manifest.Object, error) {
	if f == nil || f.Files == rest || f.Lock != nil && f.Lock.PublishedAs != "" {
		return nil, nil
	}
	gone, err := removed(d.get, f.Files, rest)
	if err != nil || !slices.ContainsFunc(gone.objects, func(o object) bool { return o.lasts || o.guarded }) {
		return nil, err
	}
	all, err := objectsInListing(d.get, f.Files)
	if err != nil {
		return nil, err
	}
	objects := staying(gone.objects, all)
	if len(objects) > 0 && inSite && d.Wanted != nil {
		if objects, err = d.notWanted(f, objects); err != nil {
			return nil, err
		}
	}
	return d.read(f, objects)
}

// staying returns those of gone that must stay in Git. all are the objects that their folder had.
func staying(gone []object, all map[manifest.ID]object) []object {
	var lasting, prunable []object
	for _, o := range all {
		if o.lasts {
			lasting = append(lasting, o)
		} else if o.guarded {
			prunable = append(prunable, o)
		}
	}
	// One whose Namespace or CRD could be pruned stays too, or a later change would not know of it.
	stays := func(o object) bool { return o.mustStay || o.lasts && slices.ContainsFunc(prunable, o.needs) }
	return slices.DeleteFunc(slices.Clone(gone), func(o object) bool {
		// Even one that no agent would prune is needed for a new cluster to apply what stays in Git.
		isNeededBy := func(kept object) bool {
			return kept.needs(o) && (!o.lasts || stays(kept) && slices.Contains(gone, kept))
		}
		return !stays(o) && !slices.ContainsFunc(lasting, isNeededBy)
	})
}

// notWanted returns those of f's objects that no other package of the site asks for.
func (d *decider) notWanted(f *ledger.Folder, objects []object) ([]object, error) {
	listings, err := d.Wanted()
	if err != nil {
		return nil, err
	}
	for _, listing := range listings {
		lacking, err := removed(d.get, f.Files, listing)
		if errors.Is(err, blob.ErrMissing) {
			continue // To keep an object is safe, and that package asks again.
		} else if err != nil {
			return nil, err
		}
		objects = slices.DeleteFunc(objects, func(o object) bool { return !slices.Contains(lacking.objects, o) })
	}
	return objects, nil
}

// read returns some objects of f in full, in the order that each file has them.
func (d *decider) read(f *ledger.Folder, objects []object) (found []*manifest.Object, _ error) {
	listing, err := d.get.Listing(f.Files)
	if err != nil {
		return nil, err
	}
	for name, ids := range byFile(objects) {
		data, err := d.get(listing[name])
		if err != nil {
			return nil, err
		}
		file, _ := manifest.Read(name, data) // The objects are among those that it can read.
		for _, o := range file.Objects {
			if slices.Contains(ids, o.ID()) {
				found = append(found, o)
			}
		}
	}
	return found, nil
}

func byFile(objects []object) map[string][]manifest.ID {
	ids := map[string][]manifest.ID{}
	for _, o := range objects {
		ids[o.file] = append(ids[o.file], o.id)
	}
	return ids
}

// keptFiles gives each object a file of its own, but for plain Secrets if those are to stay in place.
func keptFiles(objects []*manifest.Object, secretsInPlace bool) (_ tree.Files, err error) {
	files := map[string][]*manifest.Object{}
	for _, o := range objects {
		if secretsInPlace && o.IsPlainSecret() {
			files[o.Origin.File] = append(files[o.Origin.File], hook.Staying(o))
		} else {
			files[keptName(o.ID())] = []*manifest.Object{hook.Staying(o)}
		}
	}
	kept := tree.Files{}
	for name, objects := range files {
		if kept[name], err = manifest.EncodeAll(objects); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9.-]+`)

// keptName ends in a hash, since objects of one kind and name can differ in their group or namespace.
func keptName(id manifest.ID) string {
	name := unsafeInName.ReplaceAllString(strings.ToLower(id.Kind+"-"+id.Name), "-")
	hash := blob.SumJSON([]string{id.Group, id.Kind, id.Namespace, id.Name})
	return fmt.Sprintf("%s/%.100s-%s.yaml", KeptDir, name, blob.Short(hash, 8))
}

// encryptKept encrypts the Secrets among kept for today's recipients. Only now can one that was
// encrypted before get its annotations.
func (d *decider) encryptKept(kept tree.Files) (tree.Files, error) {
	if d.Encrypter == nil || len(kept) == 0 {
		return kept, nil
	}
	return d.markStaying(kept, (*manifest.Object).IsSecret)
}

// markStaying returns files with hook.Staying applied to the chosen objects, and with their Secrets
// encrypted if the Repository does that. Those have the waiting draft's bytes if it has them.
func (d *decider) markStaying(files tree.Files, chosen func(*manifest.Object) bool) (_ tree.Files, err error) {
	plain := maps.Clone(files)
	if d.Encrypter != nil {
		if plain, err = d.Encrypter.Keys.Open(files); err != nil {
			return nil, d.encryptionFailed(err)
		}
	}
	for name, data := range plain {
		file, err := manifest.Read(name, data)
		if err != nil {
			return nil, err
		}
		marked := slices.Clone(file.Objects)
		for i, o := range marked {
			if chosen(o) {
				marked[i] = hook.Staying(o)
			}
		}
		if slices.Equal(marked, file.Objects) {
			continue
		}
		if plain[name], err = manifest.EncodeAll(marked); err != nil {
			return nil, err
		}
	}
	if d.Encrypter == nil {
		return plain, nil
	}
	files, err = d.Encrypter.Encrypt(plain, append([]tree.Files{files}, d.draftedFiles()...)...)
	return files, d.encryptionFailed(err)
}

// draftedFiles returns the folders of the waiting draft. Without one of them, it is just another draft.
func (d *decider) draftedFiles() (folders []tree.Files) {
	was := cmp.Or(d.Previous, &Draft{})
	for _, path := range was.Paths() {
		if listing, _ := was.Result(path); listing != "" {
			files, _ := d.get.Files(listing)
			folders = append(folders, files)
		}
	}
	return folders
}

// IsKept reports whether a file of f holds only what its package has given up. To delete it is no edit.
func IsKept(f *ledger.Folder, name string) bool { return isKeptFile(name) || f.IsLeftover() }

// LacksOnlyKept reports whether f is the listing base, but for kept files that people have deleted.
func LacksOnlyKept(f *ledger.Folder, base string, get blob.Getter) bool {
	was, errWas := get.Listing(base)
	now, errNow := get.Listing(f.Files)
	was = maps.Clone(was)
	maps.DeleteFunc(was, func(name, _ string) bool { return now[name] == "" && IsKept(f, name) })
	return errWas == nil && errNow == nil && maps.Equal(was, now)
}

// withKept returns the digest of a listing with kept in place of what it has in KeptDir.
func (d *decider) withKept(digest string, kept tree.Files) (string, error) {
	listing, err := d.get.Listing(digest)
	if err != nil {
		return "", err
	}
	next := maps.Clone(listing)
	maps.DeleteFunc(next, func(name, _ string) bool { return isKeptFile(name) })
	for name, data := range kept {
		next[name] = d.blobs.Add(data)
	}
	if maps.Equal(next, listing) {
		return digest, nil
	}
	return d.blobs.AddJSON(next), nil
}
