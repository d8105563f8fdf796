package offer

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/publish"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/repo/ledger"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Group is the changes of one pull request to be.
type Group struct {
	Subjects []v1alpha1.Subject
	// Parts are as publish.Groups returns them.
	Parts [][]publish.Change
}

// Key tells the groups of one Repository apart.
func (g Group) Key() string { return fmt.Sprint(g.Subjects) }

// Groups gives each subject a pull request of its own. Packages that hand objects to each
// other must be merged together, so theirs is shared.
func Groups(changes []publish.Change) []Group {
	byKey := map[string]Group{}
	for _, part := range publish.Groups(changes) {
		subjects := map[v1alpha1.Subject]bool{}
		for _, c := range part {
			subjects[c.Subject()] = true
		}
		g := Group{Subjects: sorted(subjects)}
		g.Parts = byKey[g.Key()].Parts
		g.Parts = append(g.Parts, part)
		byKey[g.Key()] = g
	}
	var groups []Group
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return groups
}

func sorted(subjects map[v1alpha1.Subject]bool) []v1alpha1.Subject {
	return slices.SortedFunc(maps.Keys(subjects), func(a, b v1alpha1.Subject) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Kind, b.Kind))
	})
}

const (
	maxNameInBranch = 60
	commitInBranch  = 12
)

// prefix begins the names of a Repository's branches. Two Repositories with one name can share a remote.
func prefix(repo *v1alpha1.Repository) string {
	place := blob.SumJSON([]string{repo.Namespace, repo.Name, repo.Spec.Git.Branch, ledger.Directory(repo.Spec.Git)})
	return "sluice/" + text.Name(repo.Name, maxNameInBranch) + "-" + blob.Short(place, 6) + "/"
}

// Branch names the branch for a commit. No name is used twice, so no review of one commit counts for another.
func Branch(repo *v1alpha1.Repository, subject v1alpha1.Subject, commit string) string {
	return prefix(repo) + text.Name(subject.Name, maxNameInBranch) + "-" + commit[:commitInBranch]
}

var branchEnd = regexp.MustCompile(`^[a-z0-9.-]+-([0-9a-f]{12})$`)

// Branches returns those of all branches that repo has made, and that still have its commit.
func Branches(repo *v1alpha1.Repository, all map[string]string) (own []string) {
	start := prefix(repo)
	for name, head := range all {
		if rest, ok := strings.CutPrefix(name, start); ok {
			if match := branchEnd.FindStringSubmatch(rest); match != nil && strings.HasPrefix(head, match[1]) {
				own = append(own, name)
			}
		}
	}
	slices.Sort(own)
	return own
}
