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

// isLeftover reports whether f, which may be nil, is what a removal has left. Its lock reserves the path
// and shows its objects to the site's other packages, but names no package, so it is no publication.
func isLeftover(f *ledger.Folder) bool { return f != nil && f.Lock != nil && f.Lock.Package == "" }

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
		files, err := d.mustStay(f, rest, true)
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
		kept, err := d.mustStay(d.Ledgers[p.Repo].Folder(path), "", inSite)
		if err != nil {
			return err
		}
		if len(kept) > 0 {
			p.Leave[i].Kept = d.blobs.AddFiles(kept)
		}
	}
	return nil
}

// inSite reports whether the cluster that syncs the destination also syncs a folder.
func (d *decider) inSite(repo, path string) bool {
	to := d.h.Spec.Downstream
	return repo == to.Repo && (to.SiteHolds(path) || strings.HasPrefix(to.Package, path+"/"))
}

// mustStay returns the files for KeptDir of the objects that f, which may be nil, has and the listing rest
// lacks. If f is in the destination's site, one that another package takes stays in Git there.
func (d *decider) mustStay(f *ledger.Folder, rest string, inSite bool) (tree.Files, error) {
	if f == nil || f.Files == rest || f.Lock != nil && f.Lock.PublishedAs != "" {
		return nil, nil
	}
	gone, err := removed(d.get, f.Files, rest)
	if err != nil || len(gone.mustStay) == 0 {
		return nil, err
	}
	objects := gone.mustStay
	if inSite && d.Wanted != nil {
		if objects, err = d.notWanted(f, objects); err != nil {
			return nil, err
		}
	}
	return d.keptFiles(f, objects)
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
		objects = slices.DeleteFunc(objects, func(o object) bool { return !slices.Contains(lacking.mustStay, o) })
	}
	return objects, nil
}

// keptFiles gives each of some objects of f a file of its own.
func (d *decider) keptFiles(f *ledger.Folder, objects []object) (tree.Files, error) {
	listing, err := d.get.Listing(f.Files)
	if err != nil {
		return nil, err
	}
	byFile := map[string][]manifest.ID{}
	for _, o := range objects {
		byFile[o.file] = append(byFile[o.file], o.id)
	}
	kept := tree.Files{}
	for name, ids := range byFile {
		data, err := d.get(listing[name])
		if err != nil {
			return nil, err
		}
		file, _ := manifest.Read(name, data) // The objects are among those that it can read.
		for _, o := range file.Objects {
			if !slices.Contains(ids, o.ID()) {
				continue
			}
			staying, text := hook.Staying(o), data
			if staying != o || len(file.Objects) > 1 {
				if text, err = manifest.Encode(staying); err != nil {
					return nil, err
				}
			}
			kept[keptName(o.ID())] = text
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

// encryptKept encrypts the Secrets among kept for today's recipients, with the waiting draft's bytes if it has them.
func (d *decider) encryptKept(kept tree.Files) (tree.Files, error) {
	if d.Encrypter == nil || len(kept) == 0 {
		return kept, nil
	}
	var drafted tree.Files
	if w := cmp.Or(d.Previous, &Draft{}).Write; w != nil {
		drafted, _ = d.get.Files(w.Output) // Without them, it is just another draft.
	}
	plain, err := d.Encrypter.Keys.Open(kept)
	if err == nil {
		kept, err = d.Encrypter.Encrypt(plain, kept, drafted)
	}
	return kept, d.encryptionFailed(err)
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
