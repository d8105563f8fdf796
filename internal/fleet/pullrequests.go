package fleet

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// maxPullRequests is the bound of a set's status.pullRequests.
const maxPullRequests = 16

// PullRequests returns those that a set's drafts wait for. repos are by name.
func PullRequests(set *v1alpha1.PackageVariantSet, repos map[string]*v1alpha1.Repository) (links []v1alpha1.PullRequestLink) {
	for _, name := range slices.Sorted(maps.Keys(repos)) {
		links = append(links, repos[name].Status.PullRequestsOf(v1alpha1.SubjectOf(set.Name, ""))...)
	}
	return links[:min(maxPullRequests, len(links))]
}

func (n Notes) pullRequests() string {
	if len(n.PullRequests) == 0 {
		return ""
	}
	return "waiting for " + NamePullRequests(n.PullRequests)
}

// NamePullRequests names one of some pull requests, and counts the rest. One that a person has closed or changed comes first.
func NamePullRequests(links []v1alpha1.PullRequestLink) string {
	first := links[max(0, slices.IndexFunc(links, func(l v1alpha1.PullRequestLink) bool { return l.State != v1alpha1.PullRequestOpen }))]
	if len(links) == 1 {
		return first.String()
	}
	return fmt.Sprintf("%s, and for %s", first, text.Count(len(links)-1, "other"))
}
