package render

import (
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

func sealedError(verb string, o *manifest.Object, file string) error {
	return fmt.Errorf("would %s %s, but SOPS has encrypted %s, which must stay as it is", verb, o.ID(), file)
}

// keepSealed reports how a step from before to after would alter an encrypted
// file. Where a function has only dropped bookkeeping, it undoes that in after.
func keepSealed(before, after []*manifest.Object) error {
	if !slices.ContainsFunc(before, (*manifest.Object).IsSealed) {
		return nil
	}
	missing := map[*manifest.Document]*manifest.Object{}
	files := map[string]bool{}
	for _, o := range before {
		if o.IsSealed() {
			missing[o.Origin] = o
			files[o.File()] = true
		}
	}
	for i, o := range after {
		switch old := missing[o.Origin]; {
		case old == nil && files[o.File()]:
			return sealedError("add", o, o.File())
		case old == nil && o.IsSealed():
			return sealedError("copy", o, o.Origin.File)
		case old == nil:
		case o.File() != old.File() || o.Index != old.Index:
			return sealedError("move", old, old.File())
		case !sameContent(old, o):
			return sealedError("change", old, old.File())
		default:
			after[i] = old
			delete(missing, o.Origin)
		}
	}
	for _, o := range before {
		if missing[o.Origin] != nil && !o.IsLocalConfig() {
			return sealedError("drop", o, o.File())
		}
	}
	return nil
}

func sameContent(a, b *manifest.Object) bool {
	if a.Node == b.Node {
		return true
	}
	node := withoutBookkeeping(a.Node)
	return manifest.Restore(node, withoutBookkeeping(b.Node)) == node
}

// sealedText returns the bytes of the encrypted file that objects come from.
func (r *run) sealedText(name string, objects []*manifest.Object) ([]byte, error) {
	file := r.blueprint.files[name]
	if err := keepSealed(file.Objects, objects); err != nil {
		return nil, fmt.Errorf("%s: rendering %w", name, err)
	}
	if i := slices.IndexFunc(file.Objects, (*manifest.Object).IsLocalConfig); i >= 0 {
		return nil, file.Objects[i].Errorf("%s is local config, but SOPS has encrypted it in one file with deployable objects; "+
			"give it a file of its own", file.Objects[i].ID())
	}
	if saved, ok := r.blueprint.source[name]; ok && !slices.Equal(file.Text, saved) && !slices.Equal(saved, manifest.ToUTF8(saved)) {
		r.warnf("%s: published as plain UTF-8, so that Flux can read it; SOPS's MAC does not cover the encoding", name)
	}
	return file.Text, nil
}
