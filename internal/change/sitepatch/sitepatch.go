// Package sitepatch turns a person's edit of a site's objects into patches that
// name no more than what changed, so that they outlast upgrades.
package sitepatch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/merge"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/kustomize"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The bounds of spec.sitePatches.
const (
	maxPatches   = 256
	maxPatchSize = 256 << 10
)

// Published is what a Hydration publishes.
type Published struct {
	Output tree.Files
	// Render is the same without the edits made in Git, or nil if it has none.
	Render tree.Files
}

// Text returns the objects as one YAML stream, and names the encrypted ones, which
// it leaves out.
func (s Published) Text() (stream []byte, sealed []string, _ error) {
	objects, err := manifest.Objects(s.Output)
	if err != nil {
		return nil, nil, err
	}
	for _, o := range objects {
		if o.IsSealed() {
			sealed = append(sealed, o.ID().String())
		}
	}
	stream, err = manifest.EncodeAll(slices.DeleteFunc(objects, (*manifest.Object).IsSealed))
	return stream, sealed, err
}

// Edit is the difference between a site and what was typed.
type Edit struct {
	// Patches replace spec.sitePatches.
	Patches []v1alpha1.Patch
	// Changes say what happens to each object. There are none if nothing does.
	Changes []string
	// Secrets name those whose values the new patches hold.
	Secrets []string

	// want is the site's objects after the edit.
	want []*manifest.Object
}

// Edit compares the site with the text of a file, and builds on the patches that
// the site already has. It fails unless the new ones give the typed objects.
func (s Published) Edit(patches []v1alpha1.Patch, file string, typed []byte) (*Edit, error) {
	have, err := manifest.Objects(s.Output)
	if err != nil {
		return nil, err
	}
	e := &Edit{Patches: slices.Clone(patches)}
	if e.want, err = readTyped(file, typed, have); err != nil {
		return nil, err
	}
	changes, err := compare(have, e.want)
	if err != nil || len(changes) == 0 {
		return e, err
	}
	for _, c := range changes {
		if len(c.patch.Patch) > maxPatchSize {
			return nil, fmt.Errorf("the patch for %s is larger than %d KiB", c.object().ID(), maxPatchSize>>10)
		}
		if e.Patches, err = c.join(e.Patches); err != nil {
			return nil, err
		}
		e.Changes = append(e.Changes, c.String())
		if c.holdsSecret() {
			e.Secrets = append(e.Secrets, c.is.ID().String())
		}
	}
	if len(e.Patches) > maxPatches {
		return nil, fmt.Errorf("the site would have %d patches, and can have %d: move some into the blueprint", len(e.Patches), maxPatches)
	}
	return e, s.dryRun(e, changes)
}

// readTyped returns the typed objects, and the encrypted ones that were not shown.
func readTyped(file string, typed []byte, have []*manifest.Object) ([]*manifest.Object, error) {
	read, err := manifest.Read(file, typed)
	if err != nil {
		return nil, err
	} else if len(read.Objects) == 0 {
		return nil, errors.New("the text holds no Kubernetes object")
	}
	want := slices.DeleteFunc(slices.Clone(have), func(o *manifest.Object) bool { return !o.IsSealed() })
	seen := byID(want)
	for _, o := range read.Objects {
		if o.IsEncrypted() {
			return nil, o.Errorf("%s is encrypted, which a patch cannot carry: put its file into the blueprint", o.ID())
		}
		if err := manifest.CheckDeployable(o); err != nil {
			return nil, err
		}
		if first := seen[o.ID().Key()]; first != nil {
			return nil, o.Errorf("%s is also defined at %s", o.ID(), first.Position())
		}
		seen[o.ID().Key()] = o
		want = append(want, o)
	}
	return want, nil
}

// dryRun checks the edit by doing what the manager will do: it patches the render, and
// merges in the edits made in Git.
func (s Published) dryRun(e *Edit, changes []change) error {
	if s.Render == nil {
		files, err := patched(s.Output, changes)
		if err != nil {
			return err
		}
		return e.Check(files)
	}
	files, err := patched(s.Render, changes)
	if err == nil {
		var merged merge.Result
		merged, err = merge.ThreeWay(s.Render, files, s.Output, nil)
		if len(merged.Conflicts) > 0 {
			err = errors.New(strings.TrimSpace(merged.Conflicts[0].Object + " " + merged.Conflicts[0].Field))
		} else if err == nil {
			err = e.Check(merged.Files)
		}
	}
	if err != nil {
		return fmt.Errorf("the edit collides with one that was made in Git, so undo that one first: %w", err)
	}
	return nil
}

// Check reports the objects in which files differ from what was typed.
func (e *Edit) Check(files tree.Files) error {
	objects, err := manifest.Objects(files)
	if err != nil {
		return err
	}
	var differ []string
	got := byID(objects)
	for _, o := range e.want {
		if found := got[o.ID().Key()]; found == nil || !same(value(found.Node), value(o.Node)) {
			differ = append(differ, o.ID().String())
		}
		delete(got, o.ID().Key())
	}
	for _, o := range got {
		differ = append(differ, o.ID().String())
	}
	slices.Sort(differ)
	if len(differ) > 0 {
		return fmt.Errorf("the output is not what was typed for %s", text.Names(differ, len(differ)))
	}
	return nil
}

func patched(files tree.Files, changes []change) (tree.Files, error) {
	before, err := manifest.Objects(files)
	objects := before
	for _, c := range changes {
		if err == nil {
			objects, err = apply(objects, c.patch)
		}
	}
	if err != nil {
		return nil, err
	}
	files = maps.Clone(files)
	for _, o := range before {
		if !o.IsSealed() {
			delete(files, o.File())
		}
	}
	for _, o := range objects {
		if o == nil || o.IsSealed() {
			continue
		}
		document, err := manifest.Encode(o)
		if err != nil {
			return nil, err
		}
		if earlier := files[o.File()]; earlier != nil {
			document = manifest.Join([][]byte{earlier, document})
		}
		files[o.File()] = document
	}
	return files, nil
}

func apply(objects []*manifest.Object, p v1alpha1.Patch) ([]*manifest.Object, error) {
	return kustomize.Patch(objects, p.Patch, (*kustomize.Target)(p.Target))
}

func byID(objects []*manifest.Object) map[manifest.ID]*manifest.Object {
	found := make(map[manifest.ID]*manifest.Object, len(objects))
	for _, o := range objects {
		found[o.ID().Key()] = o
	}
	return found
}
