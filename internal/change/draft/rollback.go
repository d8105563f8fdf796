package draft

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/problem"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// ResolvePin names the commit that h's pin stands for in its status, once: after
// a rollback, "previous" would mean the version that it undid.
func ResolvePin(h *v1alpha1.Hydration, l *ledger.Ledger) error {
	to := h.Pin().To
	if h.Status.Rollback != nil && h.Status.Rollback.To == to {
		return nil
	}
	h.Status.Rollback = nil
	commit, history := to, h.Status.History
	owned := l.OwnedBy(OwnerOf(h))
	switch {
	case !h.Pin().IsRelative():
	case len(owned) > 0 && staysRolledBack(h, owned[0]):
		commit = owned[0].Commit
	case to == v1alpha1.RollbackLastHealthy:
		i := slices.IndexFunc(history, func(p v1alpha1.Publication) bool { return p.Health == v1alpha1.HealthHealthy })
		if i < 0 {
			return nothingToRestore(h, "no version in its history was healthy")
		}
		commit = lastHolding(h, l, i)
	default:
		commit = previous(h, l)
		if commit == "" {
			return nothingToRestore(h, "it has no previous version")
		}
	}
	h.Status.Rollback = &v1alpha1.RollbackStatus{To: to, Commit: commit}
	return nil
}

// staysRolledBack reports whether f has been rolled back, and h's relative pin takes it no further. The version before a
// rollback is the one that it undid. A set chooses for itself, unless h is younger than f: then the pin has done its work.
func staysRolledBack(h *v1alpha1.Hydration, f *ledger.Folder) bool {
	ownPrevious := h.Spec.Rollback != nil && h.Spec.Rollback.To == v1alpha1.RollbackPrevious
	return f.Record.Rollback && (ownPrevious || h.Status.Published == nil)
}

// nothingToRestore prefers the set's own reason for pinning a site that has no folder.
func nothingToRestore(h *v1alpha1.Hydration, why string) error {
	if h.HasSetRollback() {
		why = cmp.Or(h.Spec.FleetRollback.Held, why)
	}
	return problem.Stall(v1alpha1.NothingToRestoreReason, "%s", why)
}

// previous is the version that h's set has chosen, or else the one that the lock names.
func previous(h *v1alpha1.Hydration, l *ledger.Ledger) string {
	if h.Spec.Rollback == nil {
		chosen := h.Spec.FleetRollback.Publication
		if i := slices.IndexFunc(h.Status.History, func(p v1alpha1.Publication) bool { return p.Commit == chosen }); i >= 0 {
			return lastHolding(h, l, i)
		}
	}
	if owned := l.OwnedBy(OwnerOf(h)); len(owned) > 0 {
		return owned[0].Lock.Previous.Commit
	}
	return ""
}

// lastHolding returns the latest commit known to hold the i-th version of h's
// history. That one has the edits that people made to it.
func lastHolding(h *v1alpha1.Hydration, l *ledger.Ledger, i int) string {
	if owned := l.OwnedBy(OwnerOf(h)); len(owned) > 0 {
		f, age := owned[0], i
		if h.Status.Published != nil && f.Lock.Draft != h.Status.Published.Digest {
			age++ // The history has yet to show the last push.
		}
		if age == 0 {
			return f.Commit
		} else if age == 1 && f.Lock.Previous.Commit != "" {
			return f.Lock.Previous.Commit
		}
	}
	return h.Status.History[i].Commit
}

// Restorable returns the publication that a past ledger has of h's folder, or nil.
func Restorable(h *v1alpha1.Hydration, past *ledger.Ledger) *ledger.Folder {
	f := past.Folder(h.Spec.Downstream.Package)
	if owned := past.OwnedBy(OwnerOf(h)); f == nil && len(owned) > 0 {
		f = owned[0]
	}
	if f == nil || f.Lock == nil || f.Problem != "" {
		return nil
	}
	return f
}

// Restore wants what h's folder held in past, the ledger of its pin's commit,
// and names its revision in the status. As under Helm, a rollback runs no hook of an install
// or an upgrade again.
func Restore(h *v1alpha1.Hydration, now, past *ledger.Ledger, get blob.Getter) (*Want, error) {
	commit := h.Status.Rollback.Commit
	f := Restorable(h, past)
	if f == nil {
		why := fmt.Sprintf("commit %s has no published folder %q", blob.Short(commit, 12), h.Spec.Downstream.Package)
		return nil, nothingToRestore(h, why)
	}
	l, err := ReadLock(f, get)
	if err != nil {
		return nil, err
	}
	l.Inputs.RestoredFrom, h.Status.Rollback.Revision = commit, f.Record.Revision
	want := &Want{Fingerprint: blob.SumJSON([]string{"restore", f.Files}), Inputs: l.Inputs, Exact: f.Files, restored: f}
	want.restoredInputs, want.SitePatches = l.Inputs, l.SitePatches
	if l.Inputs.Release == 0 || now.Folder(f.Path).Version().Files == f.Files {
		return want, nil
	}
	files, err := get.Files(f.Files)
	if err != nil {
		return nil, err
	}
	want.blobs = blob.Set{}
	want.Exact = want.blobs.AddFiles(withoutRunOnce(files))
	return want, nil
}

// restoredRender returns restoredFiles as they would be published today.
func (d *decider) restoredRender() *Render {
	files, err := d.restoredFiles()
	if err == nil && d.Encrypter != nil {
		files, err = d.Encrypter.Reencrypt(d.saltOld(files, files, d.Want.restoredInputs))
		err = d.encryptionFailed(err)
	}
	return &Render{Files: files, Err: err}
}

// restoredFiles returns the restored folder without people's edits. If they cannot be told
// apart, it returns the whole folder, and notes that the render is lost.
func (d *decider) restoredFiles() (tree.Files, error) {
	f := d.Want.restored
	files, err := pureRender(f, d.Get)
	// The lock of an earlier rollback may name a render that it has no patch for.
	if err != nil || (blob.Set{}).AddFiles(files) != f.Lock.Pure() && !manifest.HasWithheld(files) {
		files, err = d.Get.Files(f.Lock.Pure())
	}
	if err != nil {
		d.renderLost = true
		files, err = d.Get.Files(f.Files)
	}
	if d.Want.blobs != nil {
		files = withoutRunOnce(files)
	}
	return files, err
}

// lostRender returns the digest of the restored folder's render if its files are gone, or else "".
// Such a rollback still goes through, and its lock keeps a later change from taking the edits for the render.
func (d *decider) lostRender() string {
	if d.renderLost {
		return d.Want.restored.Lock.Pure()
	}
	if was := d.Previous; was != nil && was.Write != nil && was.Write.Fingerprint == d.Want.Fingerprint {
		return was.Write.LostRender
	}
	return ""
}

// restoresPrevious reports whether output is the version that f's publication replaced.
func (d *decider) restoresPrevious(f *ledger.Folder, output string) bool {
	if restored := d.Want.restored; restored != nil && output == d.Want.Exact {
		output = restored.Files
	}
	return f.Lock.Previous.Files == output
}

// covered reports whether writing output undoes just what Approvals have allowed to
// be undone: people's edits, or the change of a failed rollout. Whether that rollout
// has failed is for the set to say, since an editor can write the pin.
func (d *decider) covered(here *ledger.Folder, output string) bool {
	if here.OwnedBy(d.owner) && d.reverts(here) && here.Lock.Output == output {
		return here.Lock.RevertsEdits && d.h.Spec.DriftPolicy == v1alpha1.DriftRevert
	}
	automatic := d.h.Spec.Rollback == nil && d.h.Spec.FleetRollback != nil && d.h.Spec.FleetRollback.Rollout != ""
	if !automatic || !here.OwnedBy(d.owner) || !here.Lock.Previous.Restorable {
		return false
	}
	if d.restoresPrevious(here, output) {
		return true
	}
	// Further back, each step must have been allowed, and must lose no one's edits.
	status := &d.h.Status
	i := slices.IndexFunc(status.History, func(p v1alpha1.Publication) bool { return p.Commit == status.Rollback.Commit })
	current := status.Published != nil && status.Published.Digest == here.Lock.Draft
	if i <= 0 || !current || output != d.Want.Exact || here.Lock.Render != "" {
		return false
	}
	return !slices.ContainsFunc(status.History[:i], func(p v1alpha1.Publication) bool { return !p.Restorable })
}
