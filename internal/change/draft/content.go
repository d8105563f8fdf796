package draft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/merge"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

const maxConflicts = 20

// ErrBaseUnknown says that an edit cannot be merged for want of its base.
var ErrBaseUnknown = errors.New("neither the store nor Git's history has the render that the edit started from")

// content is what a folder should hold, as digests of listings.
type content struct {
	// render comes from the inputs alone, and output has people's edits too.
	render, output string
}

// pure returns render, if that is not the output.
func (c content) pure() string {
	if c.render == c.output {
		return ""
	}
	return c.render
}

// local returns the folder whose edits are to be kept: the destination, or the
// one that is moving there.
func (d *decider) local(here *ledger.Folder) *ledger.Folder {
	if here.OwnedBy(d.owner) {
		return here
	}
	for _, repo := range append([]string{d.h.Spec.Downstream.Repo}, slices.Sorted(maps.Keys(d.Ledgers))...) {
		if d.Ledgers[repo] == nil {
			continue
		}
		if left := d.unwanted(repo); len(left) > 0 {
			return left[0]
		}
	}
	return nil
}

// base returns the last render that f has taken in, and its fingerprint. The
// status knows of renders that needed no commit.
func (d *decider) base(f *ledger.Folder) (render, fingerprint string) {
	if p := d.h.Status.Published; p != nil && p.Digest == f.Lock.Draft && !f.IsLeftover() {
		return cmp.Or(p.Render, p.Output), p.Fingerprint
	}
	return f.Lock.Pure(), f.Lock.Fingerprint
}

// drifted reports whether f, which may be nil, holds people's edits.
func (d *decider) drifted(f *ledger.Folder) bool {
	if f == nil {
		return false
	}
	base, _ := d.base(f)
	return f.Files != base && !LacksOnlyKept(f, base, d.get)
}

// reverts reports whether the edits of local are to be replaced.
func (d *decider) reverts(local *ledger.Folder) bool {
	replaced := d.h.Spec.AsBlueprint != nil && d.h.Spec.AsBlueprint.ReplaceEdits == local.Files
	return (d.h.Spec.DriftPolicy == v1alpha1.DriftRevert || replaced) && d.Want != nil && d.Want.Exact == ""
}

// content joins the render with the edits of local, which may be nil.
func (d *decider) content(p *proposal, local *ledger.Folder) (content, error) {
	render, err := d.render(local)
	if err != nil {
		return content{}, err
	}
	if local == nil {
		return content{render, cmp.Or(d.Want.Exact, render)}, nil
	}
	if err := d.checkEmptied(p, local, render); err != nil {
		return content{}, err
	}
	base, fingerprint := d.base(local)
	switch {
	case d.Want.Exact != "" && fingerprint != d.Want.Fingerprint:
		return content{render, d.Want.Exact}, nil
	case !d.drifted(local), local.Files == render, d.reverts(local):
		return content{render, render}, nil
	case render == base:
		return content{render, local.Files}, d.checkEdit(local)
	}
	output, err := d.merge(local, render)
	return content{render, output}, err
}

// render returns the digest of the files that the inputs give.
func (d *decider) render(local *ledger.Folder) (string, error) {
	if known := d.knownRender(local); known != "" {
		return known, nil
	}
	render := d.Render
	if d.Want.restored != nil {
		render = d.restoredRender()
	}
	switch {
	case render == nil:
		return "", problem.Poll("the store has just lost the last render")
	case render.Err != nil:
		return "", render.Err
	}
	return d.blobs.AddFiles(render.Files), nil
}

// knownRender returns the digest of an earlier render of the same inputs, or "". That
// result stands, so that a new renderer changes nothing.
func (d *decider) knownRender(local *ledger.Folder) string {
	want := d.Want.Fingerprint
	if local != nil {
		base, fingerprint := d.base(local)
		// The status gets today's fingerprint, and from then on tells of changes that a former one would miss.
		if slices.Contains(d.Want.Formerly, fingerprint) && d.hasFirstLock(local) {
			fingerprint = want
		}
		if fingerprint != want {
			base, fingerprint = local.Lock.Pure(), local.Lock.Fingerprint
		}
		// has comes before stays, so that a render which Git can rebuild is stored again.
		if fingerprint == want && (base == local.Files || d.has(local, base) || d.stays(local, base)) {
			return base
		}
	}
	to := d.h.Spec.Downstream
	running := cmp.Or(local, d.Ledgers[to.Repo].Folder(to.Package))
	if d.Previous != nil && d.Previous.Write != nil && d.sameInputs(d.Previous.Write) && d.sawFolder(running) && d.sawCRDs() {
		render := cmp.Or(d.Previous.Write.Render, d.Previous.Write.Output)
		if _, err := d.get.Files(render); err == nil {
			return render
		}
	}
	return ""
}

// sameInputs reports whether w was rendered from the wanted inputs, by this release or by v0.1.0.
func (d *decider) sameInputs(w *Write) bool {
	return w.Fingerprint == d.Want.Fingerprint || w.Inputs.Filled == nil && slices.Contains(d.Want.Formerly, w.Fingerprint)
}

// stays reports whether nothing will be written, so that no file of render is needed.
// A render that took no commit is always needed: only its inputs can rebuild it.
func (d *decider) stays(local *ledger.Folder, render string) bool {
	to := d.h.Spec.Downstream
	base, _ := d.base(local)
	return render == base && base == local.Lock.Pure() && !d.reverts(local) && local == d.Ledgers[to.Repo].Folder(to.Package)
}

// has reports whether all of a render of f is in the store, or has been rebuilt.
func (d *decider) has(f *ledger.Folder, render string) bool {
	if _, err := d.get.Files(render); err == nil {
		return true
	}
	files, err := pureRender(f, d.get)
	return err == nil && d.blobs.AddFiles(files) == render
}

// pureRender rebuilds the render of f's last publication from Git alone.
func pureRender(f *ledger.Folder, get blob.Getter) (tree.Files, error) {
	published, err := get.Files(f.Lock.Output)
	if err != nil || f.Lock.Render == "" {
		return published, err
	}
	l, err := ReadLock(f, get)
	if err != nil {
		return nil, err
	}
	return l.Unedit.Apply(published)
}

// ReadLock returns the whole lock of f.
func ReadLock(f *ledger.Folder, get blob.Getter) (*lock.Lock, error) {
	if f.LockFile == "" {
		// The ledger is from before an upgrade, and its Repository is about to replace it.
		return nil, problem.Poll("waiting for the Repository to read the lock of %q", f.Path)
	}
	data, err := get(f.LockFile)
	if err != nil {
		return nil, err
	}
	return lock.Decode(data)
}

// hasFirstLock reports whether v0.1.0 has published f. So it has if the ledger is still that release's, and lacks the lock.
func (d *decider) hasFirstLock(f *ledger.Folder) bool {
	l, err := ReadLock(f, d.get)
	return f.LockFile == "" || err == nil && l.Inputs.Filled == nil
}

func (d *decider) checkEdit(local *ledger.Folder) error {
	if p := d.h.Status.Published; !local.Edited() || p != nil && p.Output == local.Files {
		return nil
	}
	if err := d.checkEmptiedEdit(local); err != nil {
		return err
	}
	files, err := d.get.Files(local.Files)
	if err != nil {
		return err
	}
	return unreadable(local, merge.Check(files))
}

func unreadable(local *ledger.Folder, err error) error {
	if err == nil {
		return nil
	}
	return problem.Stall(v1alpha1.FolderEditedReason, "an edit of %q cannot be read, and is left as it is: %w", local.Path, err)
}

func (d *decider) merge(local *ledger.Folder, render string) (string, error) {
	if err := d.checkEmptiedEdit(local); err != nil {
		return "", err
	}
	base, err := d.baseFiles(local)
	if err != nil {
		return "", err
	}
	upstream, errUpstream := d.get.Files(render)
	edited, errEdited := d.get.Files(local.Files)
	if err := errors.Join(errUpstream, errEdited); err != nil {
		return "", err
	}
	maps.DeleteFunc(base, func(name string, _ []byte) bool { return edited[name] == nil && IsKept(local, name) })
	take := map[v1alpha1.ConflictReference]v1alpha1.Side{}
	for _, r := range d.h.Spec.Resolutions {
		take[r.ConflictReference] = r.Take
	}
	result, err := d.threeWay(local, base, upstream, edited, take)
	switch {
	case err != nil:
		return "", err
	case len(result.Conflicts) > 0:
		d.h.Status.Conflicts = result.Conflicts[:min(maxConflicts, len(result.Conflicts))]
		return "", conflicted(result.Conflicts)
	case len(result.Files) == 0:
		return "", problem.Stall(v1alpha1.FolderEditedReason, "merged with its edits, %q would be empty", local.Path)
	}
	return d.blobs.AddFiles(result.Files), nil
}

// baseFiles returns the render that local's edits started from. It may have
// stand-ins for Secrets, which a lock does not keep.
func (d *decider) baseFiles(local *ledger.Folder) (tree.Files, error) {
	base, _ := d.base(local)
	if d.has(local, base) {
		return d.get.Files(base)
	}
	// The lock's older render would hide a later edit that went back to it.
	pure := local.Lock.Pure()
	if p := d.h.Status.Published; base == pure || p != nil && p.Matched == local.Files {
		if d.has(local, pure) {
			return d.get.Files(pure)
		}
		if files, err := pureRender(local, d.get); err == nil && manifest.HasWithheld(files) {
			return files, nil
		}
	}
	return nil, problem.Stall(v1alpha1.BaseUnknownReason, "%q was edited, and %w: "+
		"undo the edit, and make it again after this change; or set driftPolicy to revert", local.Path, ErrBaseUnknown)
}

func conflicted(conflicts []v1alpha1.Conflict) error {
	c := conflicts[0]
	where := c.Object
	if c.Field != "" {
		where += " " + c.Field
	}
	if len(conflicts) > 1 {
		where += fmt.Sprintf(" (the first of %d)", len(conflicts))
	}
	return problem.Stall(v1alpha1.MergeConflictReason, "%s: base %s, upstream %s, local %s: use `sluice resolve`, or edit Git",
		where, text.Line(c.Base, 200), text.Line(c.Upstream, 200), text.Line(c.Local, 200))
}

// noteDrift says in the status whether local has edits, and whose was the last.
func (d *decider) noteDrift(local *ledger.Folder) {
	d.judgeEdits(local)
	status := &d.h.Status
	switch {
	case !d.drifted(local):
		status.Drift = nil
		return
	case local.Edit != nil:
		edit := local.Edit
		status.Drift = &v1alpha1.DriftStatus{Commit: edit.Commit, Author: edit.Author, Time: new(metav1.NewTime(edit.Time))}
	case status.Drift == nil:
		status.Drift = &v1alpha1.DriftStatus{}
	}
	status.Drift.Files = local.Files
}
