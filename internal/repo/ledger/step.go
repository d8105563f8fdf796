package ledger

import (
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// MarkTrailer begins the line of a commit message that holds the commit's Mark.
const MarkTrailer = "Sluice-Change: "

// Step is what a publication does to one folder. A draft and its commit give the same.
type Step struct {
	Path string
	// From is the draft that the folder held, if any.
	From string
	// Output and Sequence are those of the new lock, if there is one.
	Output   string
	Sequence int64
}

// Mark identifies a publication by its steps. A host that squashes or rebases a commit keeps neither
// its hash nor its header, but repeats the title. A revert does too, but has other steps.
func Mark(steps []Step) string {
	sorted := slices.SortedFunc(slices.Values(steps), func(a, b Step) int { return strings.Compare(a.Path, b.Path) })
	return "sluice-" + blob.Short(blob.SumJSON(sorted), 16)
}

// LockChange is a folder that has another draft's lock than before.
type LockChange struct {
	Path string
	// Before and After are nil for a lock that is missing or cannot be read.
	Before, After *lock.Lock
}

// StepsOf returns the step of each change.
func StepsOf(changes []LockChange) []Step {
	steps := make([]Step, len(changes))
	for i, c := range changes {
		steps[i].Path = c.Path
		if c.Before != nil {
			steps[i].From = c.Before.Draft
		}
		if c.After != nil {
			steps[i].Output, steps[i].Sequence = c.After.Output, c.After.Sequence
		}
	}
	return steps
}

// LockChanges compares two versions of a Repository's directory.
func LockChanges(was, is *gittree.Node) []LockChange { return appendLockChanges(nil, "", was, is) }

func appendLockChanges(changes []LockChange, name string, was, is *gittree.Node) []LockChange {
	if sameNode(was, is) {
		return changes
	}
	if a, b := LockIn(was), LockIn(is); name != "" {
		if !sameNode(a, b) {
			if c := (LockChange{name, decodeLock(a), decodeLock(b)}); !sameDraft(stampOf(c.Before), stampOf(c.After)) {
				changes = append(changes, c)
			}
		}
		// As in a scan, a lock covers all that lies below it.
		if a != nil {
			was = nil
		}
		if b != nil {
			is = nil
		}
	}
	for _, e := range was.Entries() {
		if e.IsDir() {
			changes = appendLockChanges(changes, path.Join(name, e.Name), e.Node, is.Dir(e.Name))
		}
	}
	for _, e := range is.Entries() {
		if e.IsDir() && was.Dir(e.Name) == nil {
			changes = appendLockChanges(changes, path.Join(name, e.Name), nil, e.Node)
		}
	}
	return changes
}

func sameNode(a, b *gittree.Node) bool { return a.Hash() == b.Hash() }

// LockIn returns a folder's lock file, or nil.
func LockIn(dir *gittree.Node) *gittree.Node {
	if e, ok := dir.Find(lock.FileName); ok && !e.IsDir() {
		return e.Node
	}
	return nil
}

// decodeLock returns nil for a lock file that is missing or cannot be read.
func decodeLock(file *gittree.Node) *lock.Lock {
	if file == nil {
		return nil
	}
	l, _ := lock.Decode(file.Data())
	return l
}

func stampOf(l *lock.Lock) *lock.Stamp {
	if l == nil {
		return nil
	}
	return &l.Stamp
}

// sameDraft also compares the outputs, or an edit could hide behind a lock that was changed to match it.
func sameDraft(a, b *lock.Stamp) bool {
	return a == b || a != nil && b != nil && a.Draft == b.Draft && a.Output == b.Output
}
