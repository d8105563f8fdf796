package draft

import (
	"cmp"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Installed is the release that Git holds for a Hydration. The zero value is none.
type Installed struct {
	// Release is its revision.
	Release int
	// Files are what its cluster runs, with the edits that the next draft keeps.
	Files tree.Files
	// render is the digest of the files that its inputs gave.
	render string
	// restored is set if a rollback wrote it, which leaves out the hooks that run once.
	restored bool
}

// InstalledIn returns the release in h's folder, or in the one that is moving there.
func InstalledIn(h *v1alpha1.Hydration, in Input) (Installed, error) {
	d := newDecider(h, in)
	to := h.Spec.Downstream
	here := d.Ledgers[to.Repo].Folder(to.Package)
	// A folder that h takes over is running already, and has its passwords.
	f := cmp.Or(d.local(here), here)
	if f == nil {
		return Installed{}, nil
	}
	installed := Installed{Release: 1, render: f.Files}
	listing := f.Files
	if f.Lock != nil {
		l, err := readLock(f, d.get)
		if err != nil {
			return Installed{}, err
		}
		installed.Release = max(l.Inputs.Release, 1)
		installed.render, _ = d.base(f)
		installed.restored = l.Inputs.RestoredFrom != ""
		if d.reverts(f) {
			listing = f.Lock.Output
		}
	}
	var err error
	installed.Files, err = d.get.Files(listing)
	return installed, err
}

// Holds reports whether a render is the one that Git holds already.
func (i Installed) Holds(files tree.Files) bool {
	return blob.Set{}.AddFiles(files) == i.render
}

// noteRelease records in p what its render knew of the release.
func (d *decider) noteRelease(p *proposal) {
	switch was := d.Previous; {
	case d.Want.restored != nil:
	case d.Render != nil:
		p.Write.Inputs.Release = d.Render.Release
	case was != nil && was.Write != nil:
		p.Write.Inputs.Release = was.Write.Inputs.Release
	}
}
