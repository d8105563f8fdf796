package draft

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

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

const (
	// maxDrawn bounds the fields that a draft names as drawn.
	maxDrawn = 20
	// maxWarning is the API's limit on the length of one.
	maxWarning = 512
)

// Installed is what Git holds of a Hydration's Helm releases. The zero value is nothing.
type Installed struct {
	// Release and Charts are those of the lock. A folder without them is at its install.
	Release int
	Charts  lock.Charts
	// Files are what its cluster runs, with the edits that the next draft keeps.
	Files tree.Files
}

// InstalledIn returns the releases in h's folder, or in the one that is moving there.
func InstalledIn(h *v1alpha1.Hydration, ledgers map[string]*ledger.Ledger, get blob.Getter) (Installed, error) {
	d := newDecider(h, Input{Ledgers: ledgers, Want: &Want{}, Get: get})
	to := h.Spec.Downstream
	here := ledgers[to.Repo].Folder(to.Package)
	// A folder that h takes over is running already, and has its passwords.
	f := cmp.Or(d.local(here), here)
	if f == nil {
		return Installed{}, nil
	}
	listing := f.Files
	if f.Lock != nil && d.reverts(f) {
		listing = f.Lock.Output
	}
	files, err := get.Files(listing)
	if f.IsLeftover() {
		return Installed{Files: files}, err // As under Helm, it is an install that finds what was kept.
	}
	return Installed{Release: max(f.Record.Release, 1), Charts: *cmp.Or(f.Record.Charts, &lock.Charts{}), Files: files}, err
}

// LastRender returns the render of h's last publication, for inputs that change nothing of its
// releases, or nil if that is not known. namespace is its render.NamespaceFile from now on, and may be nil.
func LastRender(h *v1alpha1.Hydration, in Input, namespace []byte) *Render {
	d := newDecider(h, in)
	local := d.localFolder()
	if local == nil || !d.has(local, local.Lock.Pure()) {
		return nil
	}
	files, err := d.get.Files(local.Lock.Pure())
	if err != nil {
		return &Render{Err: err}
	}
	delete(files, render.NamespaceFile)
	if namespace != nil {
		files[render.NamespaceFile] = namespace
	}
	if d.Encrypter != nil {
		files, err = d.Encrypter.Reencrypt(files)
	}
	return &Render{Files: files, Release: local.Record.Release, Err: d.encryptionFailed(err)}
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
		p.Write.Inputs.Release, p.Write.Inputs.Charts = d.Render.Release, d.Render.Charts
		p.Write.Drawn = d.Render.Drawn[:min(len(d.Render.Drawn), maxDrawn)]
	case was != nil && was.Write != nil && cmp.Or(was.Write.Render, was.Write.Output) == cmp.Or(p.Write.Render, p.Write.Output):
		p.Write.Inputs.Release, p.Write.Inputs.Charts = was.Write.Inputs.Release, was.Write.Inputs.Charts
		p.Write.Drawn = was.Write.Drawn
	case running != nil && running.Lock != nil:
		p.Write.Inputs.Release = running.Record.Release
	}
	if inputs := &p.Write.Inputs; running == nil {
		p.Write.Drawn = nil
	} else if inputs.Charts == nil && inputs.Release == running.Record.Release {
		inputs.Charts = running.Record.Charts
	}
	if drawn := p.Write.Drawn; len(drawn) > 0 {
		p.need(v1alpha1.NeedsPerson, "the chart draws values anew: "+text.Names(drawn, len(drawn)))
	}
}

// drawnWarnings names the drawn fields for the review. A render's own warnings may be too many to hold one more.
func (p *proposal) drawnWarnings() []string {
	if p.Write == nil || len(p.Write.Drawn) == 0 {
		return nil
	}
	return []string{text.Line("the chart draws values anew: "+strings.Join(p.Write.Drawn, ", "), maxWarning)}
}

// sawCRDs reports whether the waiting draft's charts were told of the CRDs that its dependencies bring now.
func (d *decider) sawCRDs() bool {
	return d.Want.CRDs == "" || d.h.Status.Draft != nil && d.h.Status.Draft.CRDs == d.Want.CRDs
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
