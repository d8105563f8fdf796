package ledger

import (
	"path"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
	"github.com/sluice-gitops/sluice/internal/content/lock"
	"github.com/sluice-gitops/sluice/internal/content/tree"
)

// Untouched reports whether a decision on l's tip still holds at a later one, since all commits between them
// changed only other people's files. history has l's commit, and all that tip reaches and that one does not.
// paths are those that the decision rests on, besides the ledger's folders and rules.
func (l *Ledger) Untouched(tip string, history []gittree.Revision, paths []string) bool {
	line := graphOf(history, l.Tip()).line(tip, func(commit string) bool { return commit == l.Tip() })
	if !line.reached || !line.sure || line.base.Commit != l.Tip() {
		return false
	}
	dir := Directory(l.Remote)
	var fenced []string
	for _, name := range paths {
		fenced = append(fenced, path.Join(dir, name))
	}
	for _, rules := range []RuleFolder{l.Rules.CRDs, l.Rules.Policies} {
		if rules.Path != "" {
			fenced = append(fenced, RulePath(rules.Path))
		}
	}
	before := line.base
	for _, after := range line.steps {
		if _, own := checkpointOf(after, dir); own {
			return false
		}
		for name := range gittree.Changes(before.Root, after.Root) {
			if l.describes(name) || slices.ContainsFunc(fenced, func(other string) bool { return tree.Nested(name, other) }) {
				return false
			}
		}
		before = after
	}
	return true
}

// describes reports whether a file, by its path in the repository, is a lock or lies in one of l's folders.
func (l *Ledger) describes(file string) bool {
	name, inside := strings.CutPrefix(file, prefixOf(l.Remote))
	if !inside {
		return tree.Nested(file, Directory(l.Remote))
	}
	return path.Base(name) == lock.FileName || slices.ContainsFunc(tree.Parents(name), func(p string) bool { return l.Folder(p) != nil })
}
