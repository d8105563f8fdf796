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
	switch len(n.PullRequests) {
	case 0:
		return ""
	case 1:
		return fmt.Sprint("waiting for ", n.PullRequests[0])
	}
	return fmt.Sprintf("waiting for %s, and for %s", n.PullRequests[0], text.Count(len(n.PullRequests)-1, "other"))
}
