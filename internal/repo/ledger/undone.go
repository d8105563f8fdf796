package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
)

// maxUndoCommits bounds an Undo, however often a branch is rewritten.
const maxUndoCommits = 8

// Undo says that a person has changed which lock a path holds. The path can then
// look just as it did before a draft was published, and only this tells the two apart.
type Undo struct {
	// Commits has the last commit that did so. Each rewrite of the branch since
	// can add the tip that it dropped, and the commit that now shows the change.
	Commits []string `json:"commits"`
	// Sequence is the highest that a lock had before people replaced it.
	Sequence int64 `json:"sequence,omitempty"`
	// Gone is set if the path now has no lock, or one below Sequence.
	Gone bool `json:"gone,omitempty"`
}

func (u Undo) equal(other Undo) bool {
	return u.Gone == other.Gone && slices.Equal(u.Commits, other.Commits)
}

// join returns an Undo that knows all that u and other do.
func (u Undo) join(other Undo) Undo {
	commits := slices.Clone(u.Commits)
	for _, commit := range other.Commits {
		if !slices.Contains(commits, commit) {
			commits = append(commits, commit)
		}
	}
	return Undo{Commits: commits[max(0, len(commits)-maxUndoCommits):], Sequence: max(u.Sequence, other.Sequence)}
}

// Known is what a Repository knows of its branch that the commits may not show. The zero value is nothing.
type Known struct {
	// Checkpoint stands in for the header of a commit.
	Checkpoint v1alpha1.Checkpoint
	// Merged are the marks of the pull requests that have just been found merged.
	Merged []string
	// Tagged is the last commit whose promised tags were all seen.
	Tagged string
	// Whole is set if the history has every commit that the previous ledger's tip does not reach.
	Whole bool
}

// merges reports whether a commit with these changes is how a host has merged a pull request of Sluice's.
func (k Known) merges(commit gittree.Snapshot, changes []LockChange) bool {
	mark := Mark(StepsOf(changes))
	return len(changes) > 0 && (strings.Contains(commit.Message, mark) || slices.Contains(k.Merged, mark))
}

// graph returns the commits of a history with what k knows of them. previous is as for Follow.
func (k Known) graph(history []gittree.Revision, previous *Ledger) graph {
	g := graphOf(history, "")
	if commit, found := g.commits[k.Checkpoint.Commit]; found && previous == nil {
		commit.Header = k.Checkpoint.Header
		g.commits[commit.Commit] = commit
	}
	if k.Whole && previous != nil {
		g.since = previous.Tip()
	}
	return g
}

// Follow reads from the history what people have undone. l has just been scanned, and
// previous is the ledger of the last commit that the branch is known to have had,
// or nil. history holds l's tip and any of its ancestors, in any order.
//
// It reports whether that was all the history that matters. If not, the answer
// stands as far as it goes, and a call with more history replaces it.
func (l *Ledger) Follow(previous *Ledger, history []gittree.Revision, known Known) (complete bool) {
	if previous != nil && previous.Remote != l.Remote {
		previous = nil
	}
	// A ledger of an earlier release was never followed, so all is still to be read.
	resumes := previous != nil && previous.Undone != nil
	g, dir := known.graph(history, previous), Directory(l.Remote)
	line := g.line(l.Tip(), func(commit string) bool {
		if resumes {
			return commit == previous.Tip()
		}
		return readCheckpoint(g.commits[commit], dir) != nil
	})
	continues := resumes && line.reached && line.base.Commit == previous.Tip()
	// A branch that was rewritten need only be read back to where it left the tips that it had.
	forked := false
	if resumes && !line.reached {
		line = g.line(l.Tip(), func(commit string) bool { return slices.Contains(previous.Tips, commit) })
		forked = line.reached
	}

	undone := undoneMap{}
	if continues {
		maps.Copy(undone, previous.Undone)
		l.Marked = previous.Marked
		l.Promise = previous.Promise
	} else {
		maps.Copy(undone, readCheckpoint(line.base, dir))
		l.Marked = line.base.Header != ""
		l.Promise = Promise{}.after(line.base, dir)
		if forked {
			l.inherit(previous, line.base.Commit)
		}
	}
	l.Unsearched = previous == nil && !line.reached || previous != nil && previous.Unsearched
	before := line.base
	for _, after := range line.steps {
		l.step(undone, before, after, known)
		before = after
	}
	l.Promise = l.Promise.standing(l)
	if previous != nil && !continues {
		undone.bridge(previous, l, line.has(previous.Tip()))
	}
	l.setUndone(undone)
	return line.reached && line.sure
}

func (l *Ledger) setUndone(undone undoneMap) {
	for name, undo := range undone {
		stamp := l.Folder(name).stamp()
		undo.Gone = stamp == nil || stamp.Sequence < undo.Sequence
		undone[name] = undo
	}
	l.Undone = undone
}

// inherit takes from previous what it knows of the commits up to fork, which is one of its tips.
func (l *Ledger) inherit(previous *Ledger, fork string) {
	l.Marked = l.Marked || previous.Marked
	dropped := previous.Tips[:max(0, slices.Index(previous.Tips, fork))]
	if l.Promise.Commit == "" && !slices.Contains(dropped, previous.Promise.Commit) {
		l.Promise = previous.Promise
	}
}

// Tip returns the commit that l describes, or "" for a missing branch.
func (l *Ledger) Tip() string {
	if len(l.Tips) == 0 {
		return ""
	}
	return l.Tips[0]
}

// stamp returns the lock of the folder, which may be nil.
func (f *Folder) stamp() *lock.Stamp {
	if f == nil {
		return nil
	}
	return f.Lock
}

type undoneMap map[string]Undo

// step takes in one commit of the branch.
func (l *Ledger) step(undone undoneMap, before, after gittree.Snapshot, known Known) {
	dir := Directory(l.Remote)
	was, is := before.Root.Dir(dir), after.Root.Dir(dir)
	own := bySluice(after, l.Marked)
	var changes []LockChange
	if !own && before.Commit != "" { // A branch's first commit undoes nothing.
		changes = LockChanges(was, is)
	}
	merged := known.merges(after, changes)
	if own || merged {
		maps.DeleteFunc(undone, func(name string, _ Undo) bool { return !sameNode(LockIn(was.Dir(name)), LockIn(is.Dir(name))) })
	} else {
		for _, c := range changes {
			undone[c.Path] = Undo{Commits: []string{after.Commit}, Sequence: max(undone[c.Path].Sequence, sequenceOf(stampOf(c.Before)))}
		}
	}
	l.Marked = l.Marked || after.Header != ""
	l.Unsearched = l.Unsearched && !merged && readCheckpoint(after, dir) == nil
	l.Promise = l.Promise.after(after, dir)
	if merged {
		l.Promise = l.Promise.afterMerge(after, changes, l.Remote, known.Tagged)
	}
}

// bridge adds what previous knows to what the history has shown. Unless previous's
// tip is in that history, nobody can tell who changed the locks since, so it counts
// as a person. The dropped tip names that step, because the new tip can be an old
// commit that a draft already knows of.
func (u undoneMap) bridge(previous, l *Ledger, inHistory bool) {
	for name, undo := range previous.Undone {
		u[name] = undo.join(u[name])
	}
	if inHistory || previous.Tip() == "" {
		return
	}
	for _, f := range slices.Concat(previous.Folders, l.Folders) {
		if replaced := previous.Folder(f.Path).stamp(); !sameDraft(replaced, l.Folder(f.Path).stamp()) {
			u[f.Path] = u[f.Path].join(Undo{Commits: []string{previous.Tip()}, Sequence: sequenceOf(replaced)})
		}
	}
}

func sequenceOf(stamp *lock.Stamp) int64 {
	if stamp == nil {
		return 0
	}
	return stamp.Sequence
}
