package draft

import (
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxUndone is the bound of status.draft.undone.
const maxUndone = 32

// unknownCommit stands for a deletion that may lie in history which was not searched.
const unknownCommit = "0000000000000000000000000000000000000000"

// undoneIn returns the commits of people that d would go against. A write goes
// against taking a publication away, and a removal against any change of the lock.
func (d *Draft) undoneIn(l *ledger.Ledger) []string {
	var commits []string
	if d.Write != nil && l.Undone[d.Write.Path].Gone {
		commits = append(commits, l.Undone[d.Write.Path].Commits...)
	}
	for _, leave := range d.Leave {
		commits = append(commits, l.Undone[leave.Path].Commits...)
	}
	slices.Sort(commits)
	return slices.Compact(commits)
}

// knows reports whether known has all of commits.
func knows(known, commits []string) bool {
	return !slices.ContainsFunc(commits, func(commit string) bool { return !slices.Contains(known, commit) })
}

// noteUndos names in p what people have undone in its folders, and leaves it to
// a person to go against that.
func (d *decider) noteUndos(p *proposal) {
	status, l := &d.h.Status, d.Ledgers[p.Repo]
	p.Undone = p.undoneIn(l)
	// A lower number is how the next undo shows, so a new Hydration must count on
	// from the locks that are gone.
	for _, path := range p.Paths() {
		status.Sequence = max(status.Sequence, l.Undone[path].Sequence)
	}
	// Only a Hydration that has no past needs the history to know of a deletion.
	if l.Unsearched && p.Verb() == "add" && len(p.Undone) == 0 && status.Draft == nil && status.Published == nil {
		p.Undone = []string{unknownCommit}
	}
	// A ledger that was rebuilt can know less than the waiting draft does.
	if Unpublished(status) && status.Draft.Repo == p.Repo && len(p.Paths()) > 0 && knows(status.Draft.Undone, p.Undone) {
		p.Undone = slices.Clone(status.Draft.Undone)
	}
	if len(p.Undone) == 0 {
		return
	}

	if p.Needs == "" {
		p.need(v1alpha1.NeedsPerson, WhatWasUndone(p.Undone))
	} else {
		p.because += ", and " + WhatWasUndone(p.Undone)
	}
}

// WhatWasUndone words a draft's Undone, which must not be empty.
func WhatWasUndone(undone []string) string {
	if undone[0] == unknownCommit {
		return "too little of the branch's history could be read to tell whether someone deleted that folder"
	}
	var commits []string
	for _, commit := range undone {
		commits = append(commits, blob.Short(commit, 12))
	}
	return "someone undid an earlier change there in Git (see commit " + text.Names(commits, len(commits)) + ")"
}
