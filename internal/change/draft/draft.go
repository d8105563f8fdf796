// Package draft decides what one Hydration should change in Git, and whether
// that change still fits when it is released.
package draft

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// Draft is one Hydration's change to one repository. Its digest is what people
// approve, so it holds all that the change depends on.
type Draft struct {
	Owner lock.Owner `json:"owner"`
	UID   types.UID  `json:"uid"`
	// Sequence rises with every draft, so that no digest ever comes back.
	Sequence int64              `json:"sequence"`
	Repo     string             `json:"repo"`
	Remote   v1alpha1.GitRemote `json:"remote"`

	// Write is the folder to publish, if any.
	Write *Write `json:"write,omitempty"`
	// Leave are the folders that the Hydration no longer wants.
	Leave []Leave `json:"leave,omitempty"`
	// Orphan keeps their files and removes their locks alone.
	Orphan bool `json:"orphan,omitempty"`

	// DeleteTags maps the tags to delete to their hashes.
	DeleteTags map[string]string `json:"deleteTags,omitempty"`

	// Undone names the commits by which people have undone Sluice's work at these
	// paths. It tells a draft that was made after them from the one that they undid.
	Undone []string `json:"undone,omitempty"`

	Needs v1alpha1.Need `json:"needs,omitempty"`
	// Covered is set for restoring bytes that an earlier Approval has allowed.
	Covered bool `json:"covered,omitempty"`
}

// Write replaces a folder.
type Write struct {
	Path string         `json:"path"`
	Base ledger.Version `json:"base"`
	// Output names the listing of the new files.
	Output string `json:"output"`
	// Render names the same without people's edits, if they have any.
	Render string `json:"render,omitempty"`
	// LostRender takes Render's place in a rollback to an edited folder whose render is gone. No store has it.
	LostRender string `json:"lostRender,omitempty"`
	// Drawn names the fields to which a chart has given a random value or the time, in a
	// folder that was running before.
	Drawn []string `json:"drawn,omitempty"`
	// Leak describes a password or a digest that encryption leaves readable, and that is new to Git.
	// Only the drafting has the keys to find it, and the push must know.
	Leak string `json:"leak,omitempty"`
	// Digests are those of Render.Digests that the files have.
	Digests []string `json:"digests,omitempty"`
	// Tagged makes the folder a new version of a blueprint.
	Tagged      bool        `json:"tagged,omitempty"`
	Fingerprint string      `json:"fingerprint"`
	Inputs      lock.Inputs `json:"inputs"`
}

// Leave gives up a folder.
type Leave struct {
	Path string         `json:"path"`
	Base ledger.Version `json:"base"`
	// Kept names the listing of what is left of the folder, if it has objects that must stay in Git.
	Kept string `json:"kept,omitempty"`
}

// OwnerOf returns the name that h has in a lock.
func OwnerOf(h *v1alpha1.Hydration) lock.Owner {
	return lock.Owner{Namespace: h.Namespace, Name: h.Name}
}

// Fits reports whether every path that d touches still holds what d expects,
// and has not merely come back to that because a person undid d.
// A draft that does not fit is skipped, and its Hydration drafts again.
func (d *Draft) Fits(l *ledger.Ledger) bool {
	if d.Remote != l.Remote || !knows(d.Undone, d.undoneIn(l)) {
		return false
	}
	for _, leave := range d.Leave {
		if f := l.Folder(leave.Path); f.Version() != leave.Base || !f.OwnedBy(d.Owner) || f.Problem != "" {
			return false
		}
	}
	for tag, hash := range d.DeleteTags {
		if l.Tags[tag] != hash {
			return false
		}
	}
	if d.Write == nil {
		return true
	}
	if d.Needs != v1alpha1.NeedsAllowDeletions && len(l.Pruned(d.Write.Path)) > 0 {
		return false
	}
	f := l.Folder(d.Write.Path)
	return f.Version() == d.Write.Base && l.Obstacle(d.Write.Path, d.freed()) == nil &&
		(f != nil || l.ForeignFile(d.Write.Path) == "")
}

// Paths returns every folder that d touches.
func (d *Draft) Paths() []string {
	var paths []string
	if d.Write != nil {
		paths = append(paths, d.Write.Path)
	}
	for _, leave := range d.Leave {
		paths = append(paths, leave.Path)
	}
	return paths
}

// Steps returns what publishing d does to each of its folders.
func (d *Draft) Steps() []ledger.Step {
	var steps []ledger.Step
	if w := d.Write; w != nil {
		steps = append(steps, ledger.Step{Path: w.Path, From: w.Base.Draft, Output: w.Output, Sequence: d.Sequence})
	}
	for _, leave := range d.Leave {
		step := ledger.Step{Path: leave.Path, From: leave.Base.Draft}
		if leave.Kept != "" {
			step.Output, step.Sequence = leave.Kept, d.Sequence
		}
		steps = append(steps, step)
	}
	return steps
}

// References returns the digests of the blobs that d needs. The draft that it replaces is
// not among them, or each draft would keep all before it.
func (d *Draft) References() []string {
	var digests []string
	if w := d.Write; w != nil {
		digests = append(digests, w.Base.Files, w.Output, w.Render, w.Inputs.Blueprint.Digest)
	}
	for _, leave := range d.Leave {
		digests = append(digests, leave.Base.Files, leave.Kept)
	}
	return digests
}

// Result returns the listing that a cluster reads at a path once d is published,
// or "" if none. touched is false if d leaves those files as they are.
func (d *Draft) Result(path string) (listing string, touched bool) {
	if w := d.Write; w != nil && w.Path == path {
		if w.Tagged {
			return "", true
		}
		return w.Output, true
	}
	for _, leave := range d.Leave {
		if leave.Path == path {
			return leave.Kept, !d.Orphan
		}
	}
	return "", false
}

// Restores reports whether d goes back to files that were published before: by a rollback, or by reverting edits.
func (d *Draft) Restores(l *ledger.Ledger) bool {
	if d.Write == nil {
		return false
	}
	f := l.Folder(d.Write.Path)
	return d.Write.Inputs.RestoredFrom != "" || f.OwnedBy(d.Owner) && f.Lock.Output == d.Write.Output
}

// Pending returns the digest of h's draft if that may yet reach Git, or "".
func Pending(h *v1alpha1.Hydration) string {
	if h.Spec.Suspend || !Unpublished(&h.Status) {
		return ""
	}
	return h.Status.Draft.Digest
}

// Retract takes back a draft that Decide has just numbered and no stored status
// names, so that a Hydration which holds has the same status after every pass.
func Retract(status *v1alpha1.HydrationStatus) {
	status.Sequence, status.Draft = status.Draft.Sequence-1, nil
}

// freed returns the folders that d removes.
func (d *Draft) freed() []string {
	var paths []string
	for _, leave := range d.Leave {
		if !d.Orphan {
			paths = append(paths, leave.Path)
		}
	}
	return paths
}

// Verb names what d does: add, update, restore, move, remove, orphan or delete.
func (d *Draft) Verb() string {
	switch {
	case len(d.DeleteTags) > 0:
		return "delete"
	case d.Write == nil && d.Orphan:
		return "orphan"
	case d.Write == nil:
		return "remove"
	case len(d.Leave) > 0:
		return "move"
	case d.Write.Inputs.RestoredFrom != "":
		return "restore"
	case d.Write.Base == ledger.Version{}:
		return "add"
	}
	return "update"
}

// Action says what d does to which folders.
func (d *Draft) Action() string {
	paths := d.Paths()
	if d.Verb() == "delete" {
		paths = slices.Sorted(maps.Keys(d.DeleteTags))
	}
	if d.Verb() == "move" {
		return "move " + strings.Join(paths[1:], ", ") + " to " + paths[0]
	}
	return d.Verb() + " " + strings.Join(paths, ", ")
}

// Change is a short digest of what d does to Git, without its number or inputs.
func (d *Draft) Change() string {
	change := Draft{Remote: d.Remote, Leave: d.Leave, Orphan: d.Orphan, DeleteTags: d.DeleteTags}
	if w := d.Write; w != nil {
		change.Write = &Write{Path: w.Path, Base: w.Base, Output: w.Output}
	}
	return blob.Short(blob.SumJSON(change), 16)
}

// Effect is a digest of all that an approver decides on: d without the record of its inputs.
func (d *Draft) Effect() string {
	effect := *d
	if d.Write != nil {
		write := *d.Write
		write.Fingerprint, write.Inputs = "", lock.Inputs{}
		effect.Write = &write
	}
	return blob.Short(blob.SumJSON(effect), 32)
}
