package ledger

import (
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// MaxHistory bounds a Hydration's status.history.
const MaxHistory = 10

// Recalled holds, by the draft in a folder's lock, the folder's publications as Git's history has
// them, the newest first. It is for Hydrations that are younger than their folders.
// A folder whose history could not be read has an empty list.
type Recalled map[string][]v1alpha1.Publication

// Publication returns what r says for a history.
func (r Record) Publication(commit string, at time.Time, stamp *lock.Stamp) v1alpha1.Publication {
	return v1alpha1.Publication{
		Commit: commit, Time: metav1.NewMicroTime(at), Revision: r.Revision, Blueprint: r.Blueprint,
		Plans: slices.Clone(r.Plans), Approvers: slices.Clone(r.Approvers), Comments: slices.Clone(r.Comments),
		Emergency: r.Emergency, Rollback: r.Rollback, Restorable: stamp.Previous.Restorable,
	}
}

// LockPath returns where a commit has the lock of f.
func (l *Ledger) LockPath(f *Folder) string {
	return path.Join(Directory(l.Remote), f.Path, lock.FileName)
}

// Recall reads f's publications from the tip's first parents, and reports whether more commits would add any.
func (l *Ledger) Recall(f *Folder, history []gittree.Revision) (found []v1alpha1.Publication, more bool) {
	var node *gittree.Node
	var version *lock.Lock
	name := l.LockPath(f)
	for age, commit := range history {
		e, ok := commit.Root.Find(name)
		if !ok || !e.IsFile() {
			return found, false
		}
		if node == nil || node.ID() != e.Node.ID() {
			older, err := lock.Decode(e.Node.Data())
			if err != nil {
				return found, false
			}
			if version == nil || older.Draft != version.Draft {
				if len(found) == MaxHistory {
					return found, false
				}
				found = append(found, recordOf(older).Publication("", time.Time{}, &older.Stamp))
			}
			node, version = e.Node, older
		}
		// A commit's time is cut to the second, which must put it neither before its rollout nor level with its parent.
		at := commit.Time
		if version.Rollout != nil && at.Before(version.Rollout.Since) {
			at = version.Rollout.Since
		}
		oldest := &found[len(found)-1]
		oldest.Commit, oldest.Time = commit.Commit, metav1.NewMicroTime(at.Add(time.Duration(len(history)-age)*time.Microsecond))
	}
	return found, true
}
