package ledger

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/internal/content/gittree"
)

// releasedMessage is how the commits of the first release begin, which have no header.
// The author proves nothing, since a Repository can choose any.
var releasedMessage = regexp.MustCompile(`^(Publish|Remove|Orphan|Delete) .*\n\n(Hydration|PackageVariantSet) \S*/\S*\n  `)

// bySluice reports whether Sluice pushed a commit to the branch. marked says that an earlier commit has
// Sluice's header: a later one with only the message has copied that.
func bySluice(commit gittree.Snapshot, marked bool) bool {
	offered := strings.Contains(commit.Message, "\n"+MarkTrailer)
	return commit.Header != "" || !marked && !offered && len(commit.Parents) <= 1 && releasedMessage.MatchString(commit.Message)
}

// graph holds the commits at hand by their hash.
type graph struct {
	commits map[string]gittree.Snapshot
	// since, unless it is "", is a tip that the branch has had. It reaches every commit that is not at hand.
	since string
}

func graphOf(history []gittree.Revision, since string) graph {
	g := graph{make(map[string]gittree.Snapshot, len(history)), since}
	for _, revision := range history {
		g.commits[revision.Commit] = revision.Snapshot
	}
	return g
}

// branchLine is the commits that a branch has had for its tip, one after another.
type branchLine struct {
	// steps follow base, the oldest first. base is empty before a branch's first commit.
	base  gittree.Snapshot
	steps []gittree.Snapshot
	// reached is false if the line ends only because the commits at hand do.
	reached bool
	// sure is false if more commits could lead it through another parent of a merge.
	sure bool
}

func (l branchLine) has(commit string) bool {
	return l.base.Commit == commit || slices.ContainsFunc(l.steps, func(s gittree.Snapshot) bool { return s.Commit == commit })
}

// line goes back from tip to the first commit that ends accepts, or else as far as it can.
func (g graph) line(tip string, ends func(commit string) bool) branchLine {
	line := branchLine{sure: true}
	at := tip
	for at != "" && !ends(at) {
		commit, found := g.commits[at]
		if !found || commit.Bare {
			break
		}
		line.steps = append(line.steps, commit)
		parent, sure := g.parent(commit)
		at, line.sure = parent, line.sure && sure
	}
	slices.Reverse(line.steps)
	base, found := g.commits[at]
	switch {
	case found && !base.Bare || at == "":
		line.base, line.reached = base, true
	case at == tip:
		line.base, line.reached = gittree.Snapshot{Commit: at}, ends(at)
	default:
		// What the oldest commit changed cannot be seen without its parent.
		line.base, line.steps = line.steps[0], line.steps[1:]
	}
	return line
}

// parent returns the commit that the branch had before this one, or "". That is
// the first parent, unless Sluice's commits are only behind another: `git pull`
// puts the branch second, and such a merge can hide a push together with its revert.
func (g graph) parent(commit gittree.Snapshot) (parent string, sure bool) {
	switch len(commit.Parents) {
	case 0:
		return "", true
	case 1:
		return commit.Parents[0], true
	}
	first := commit.Parents[0]
	ours := g.ancestors(first)
	sure = true
	for _, other := range commit.Parents[1:] {
		theirs := g.ancestors(other)
		if theirs[g.since] && !ours[g.since] {
			return other, true
		}
		inTheirs, whole := g.onlyIn(theirs, ours)
		inOurs, _ := g.onlyIn(ours, theirs)
		if inTheirs && whole && !inOurs && overlap(ours, theirs) {
			return other, true
		}
		sure = sure && whole
	}
	return first, sure
}

// ancestors returns a commit and all that it is known to reach, at hand or not.
func (g graph) ancestors(commit string) map[string]bool {
	found := map[string]bool{commit: true}
	for queue := []string{commit}; len(queue) > 0; queue = queue[1:] {
		for _, parent := range g.commits[queue[0]].Parents {
			if !found[parent] {
				found[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return found
}

// onlyIn looks at the commits that a has and b lacks. It reports whether Sluice
// made one of them, and whether all are at hand.
func (g graph) onlyIn(a, b map[string]bool) (own, whole bool) {
	whole = true
	for hash := range a {
		if !b[hash] {
			commit, found := g.commits[hash]
			own = own || bySluice(commit, false)
			whole = whole && (found || b[g.since])
		}
	}
	return own, whole
}

func overlap(a, b map[string]bool) bool {
	for hash := range a {
		if b[hash] {
			return true
		}
	}
	return false
}
