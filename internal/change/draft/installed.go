package draft

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render"
	"github.com/sluice-gitops/sluice/internal/render/hook"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxDrawn bounds the fields that a draft names as drawn.
const maxDrawn = 20

// Installed is the Helm release that Git holds for a Hydration. Its Release is 0 if there is none.
type Installed struct {
	// Release is its revision.
	Release int
	// Next is the revision of its next change: 1 if that installs a release, and else one more.
	Next int
	// Files are what its cluster runs, with the edits that the next draft keeps.
	Files tree.Files
	// render is the digest of the files that its inputs gave.
	render string
	// restored is set if a rollback wrote it, which leaves out the hooks that run once.
	restored bool
}

// InstalledIn returns the release in h's folder, or in the one that is moving there.
func InstalledIn(h *v1alpha1.Hydration, ledgers map[string]*ledger.Ledger, get blob.Getter) (Installed, error) {
	d := newDecider(h, Input{Ledgers: ledgers, Want: &Want{}, Get: get})
	to := h.Spec.Downstream
	here := ledgers[to.Repo].Folder(to.Package)
	// A folder that h takes over is running already, and has its passwords.
	f := cmp.Or(d.local(here), here)
	if f == nil {
		return Installed{Next: 1}, nil
	}
	installed := Installed{Release: 1, render: f.Files}
	listing := f.Files
	if f.Lock != nil {
		installed.Release = max(f.Record.Release, 1)
		installed.render, _ = d.base(f)
		installed.restored = f.Record.Rollback
		if d.reverts(f) {
			listing = f.Lock.Output
		}
	}
	var err error
	if installed.Files, err = get.Files(listing); err != nil {
		return Installed{}, err
	}
	installed.Next = installed.Release + 1
	other, err := isOtherRelease(h, f, installed.Files, get)
	if other {
		installed.Next = 1
	}
	return installed, err
}

// isOtherRelease reports whether h has another release name or namespace than f, which holds
// files. To Helm that is a new release, which needs the hooks of an install.
func isOtherRelease(h *v1alpha1.Hydration, f *ledger.Folder, files tree.Files, get blob.Getter) (bool, error) {
	// Without a revision, the lock's namespace may not be where the cluster has the objects.
	if f.Record.Release == 0 {
		return false, nil
	}
	l, err := readLock(f, get)
	if err != nil {
		return false, err
	}
	was, is := cmp.Or(l.Inputs.Helm, &lock.Helm{}), cmp.Or(h.Spec.Helm, &v1alpha1.Helm{})
	namespace := cmp.Or(is.Namespace, "default")
	renamed := cmp.Or(was.ReleaseName, path.Base(l.Package)) != cmp.Or(is.ReleaseName, path.Base(h.Spec.Downstream.Package))
	if !renamed && cmp.Or(was.Namespace, "default") == namespace {
		return false, nil
	}
	// A function may have put the objects in that namespace already.
	ids, _ := manifest.IDs(files) // The merge reports a broken edit.
	return renamed || !slices.ContainsFunc(ids, func(id manifest.ID) bool { return id.Namespace == namespace }), nil
}

// Holds reports whether r, which was rendered at i's revision, changes nothing of the release.
// If a rollback has left out r's hooks, it takes them out of r too.
func (i Installed) Holds(r *Render) bool {
	files := r.Files
	if i.restored {
		files = withoutRunOnce(files)
	}
	// As under Helm, a Namespace from createNamespace is no part of the release.
	release := maps.Clone(files)
	delete(release, render.NamespaceFile)
	if namespace, ok := i.Files[render.NamespaceFile]; ok {
		release[render.NamespaceFile] = namespace
	}
	if (blob.Set{}).AddFiles(release) != i.render {
		return false
	}
	r.Files, r.Drawn = files, nil
	return true
}

// withoutRunOnce returns files without the hooks that run for one change alone.
func withoutRunOnce(files tree.Files) tree.Files {
	out := maps.Clone(files)
	for name, data := range files {
		if !bytes.Contains(data, []byte(hook.Annotation)) {
			continue
		}
		file, err := manifest.Read(name, data)
		if err != nil || !slices.ContainsFunc(file.Objects, hook.RunsOnce) {
			continue
		}
		if left := slices.DeleteFunc(file.Objects, hook.RunsOnce); len(left) == 0 {
			delete(out, name)
		} else if data, err := manifest.EncodeAll(left); err == nil {
			out[name] = data
		}
	}
	if len(out) == 0 {
		return files // An empty folder would look like a removal.
	}
	return out
}

// Borrowing returns the fingerprint of a render that leaves a Namespace to another package.
// namespace may be "".
func Borrowing(fingerprint, namespace string) string {
	if namespace == "" {
		return fingerprint
	}
	return blob.SumJSON([]string{fingerprint, namespace})
}

// noteRelease records in p how its charts were rendered. running is the folder that it replaces or
// moves, or nil.
func (d *decider) noteRelease(p *proposal, running *ledger.Folder) {
	switch was := d.Previous; {
	case d.Want.restored != nil:
	case d.Render != nil:
		p.Write.Inputs.Release = d.Render.Release
		p.Write.Drawn = d.Render.Drawn[:min(len(d.Render.Drawn), maxDrawn)]
	case was != nil && was.Write != nil && cmp.Or(was.Write.Render, was.Write.Output) == cmp.Or(p.Write.Render, p.Write.Output):
		p.Write.Inputs.Release = was.Write.Inputs.Release
		p.Write.Drawn = was.Write.Drawn
	case running != nil && running.Lock != nil:
		p.Write.Inputs.Release = running.Record.Release
	}
	if running == nil {
		p.Write.Drawn = nil
	}
	if drawn := p.Write.Drawn; len(drawn) > 0 {
		p.need(v1alpha1.NeedsPerson, "the chart draws values anew: "+text.Names(drawn, len(drawn)))
	}
}

// sawFolder reports whether the waiting draft's charts looked into running, which may be nil, as it
// is now. If another draft has landed since, they would draw that one's passwords anew.
func (d *decider) sawFolder(running *ledger.Folder) bool {
	was := d.Previous
	if was.Write.Inputs.Release == 0 {
		return true
	}
	seen := was.Write.Base.Files
	for _, leave := range was.Leave {
		if running != nil && leave.Path == running.Path {
			seen = leave.Base.Files
		}
	}
	// A draft does not name a folder that it leaves in another Repository.
	elsewhere := running != nil && running != d.Ledgers[was.Repo].Folder(running.Path)
	return seen == running.Version().Files || elsewhere && was.Write.Inputs.Release > running.Record.Release
}
