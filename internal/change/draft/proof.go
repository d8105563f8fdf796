package draft

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
)

// judgeEdits says in the history whether people's edits of f, which may be nil, have
// taken away the last publication. It judges each state of the folder once.
func (d *decider) judgeEdits(f *ledger.Folder) {
	status := &d.h.Status
	if f == nil || len(status.History) == 0 || status.Published == nil || status.Published.Digest != f.Lock.Draft {
		return
	}
	present, edited := &status.History[0], blob.Short(f.Files, v1alpha1.ShortDigest)
	switch {
	case !f.Edited():
		present.Edited, present.Undone = "", false
	case present.Edited != edited:
		// An edit of a failing site may be what fixes it, and no other site has that edit.
		// After a follow-up, an edit may undo an earlier publication that the lock no longer names.
		followUp := f.Record.Rollout != nil && f.Record.Rollout.FollowUp
		present.Edited = edited
		present.Undone = present.Undone || present.Health.Failed() || followUp || !d.leavesAlone(f)
	}
}

// leavesAlone reports whether f's edits are known to touch nothing that its
// publication changed.
func (d *decider) leavesAlone(f *ledger.Folder) bool {
	published, err := d.changes(f.Lock.Previous.Files, f.Lock.Output)
	if err != nil {
		return false
	}
	edits, err := d.changes(f.Lock.Output, f.Files)
	return err == nil && !slices.ContainsFunc(edits, func(edit compare.Change) bool {
		return slices.ContainsFunc(published, func(change compare.Change) bool {
			return edit.Object.Key() == change.Object.Key() && (holds(edit.Field, change.Field) || holds(change.Field, edit.Field))
		})
	})
}

// changes compares two listings. from is "" for no folder.
func (d *decider) changes(from, to string) ([]compare.Change, error) {
	after, err := d.get.Files(to)
	if err != nil {
		return nil, err
	} else if from == "" {
		return compare.Folders(nil, after)
	}
	before, err := d.get.Files(from)
	if err != nil {
		return nil, err
	}
	return compare.Folders(before, after)
}

// holds reports whether a field is at or below outer, which is "" for a whole object.
func holds(outer, field string) bool {
	rest, ok := strings.CutPrefix(field, outer)
	return ok && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}
