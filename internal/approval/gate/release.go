package gate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Release is the drafts that an Approval lets go to Git now.
type Release struct {
	// Approvals are all that the release rests on.
	Approvals []types.UID `json:"approvals"`
	// Drafts are by Repository, and sorted by Hydration.
	Drafts map[string][]Released `json:"drafts"`
	// Scheduled are the digests of approved drafts that wait for their turn.
	Scheduled []string `json:"scheduled,omitempty"`
	// Partial is set while another draft of the Approval is being drafted again.
	Partial bool `json:"partial,omitempty"`
}

// Released is what a Repository needs of an Entry.
type Released struct {
	Hydration string `json:"hydration"`
	Draft     string `json:"draft"`
	Sequence  int64  `json:"sequence"`
	Removal   bool   `json:"removal,omitempty"`
}

// Follows reports whether r is what is left of an earlier release, once so many more drafts are published.
// A Repository then has nothing to learn from it.
func (r *Release) Follows(earlier *Release, published int) bool {
	byHydration := func(a, b Released) int { return strings.Compare(a.Hydration, b.Hydration) }
	for repo, drafts := range r.Drafts {
		for _, d := range drafts {
			if i, found := slices.BinarySearchFunc(earlier.Drafts[repo], d, byHydration); !found || earlier.Drafts[repo][i] != d {
				return false
			}
		}
	}
	return r.size()+published == earlier.size() && r.Partial == earlier.Partial && slices.Equal(r.Approvals, earlier.Approvals)
}

func (r *Release) size() (drafts int) {
	for _, some := range r.Drafts {
		drafts += len(some)
	}
	return drafts
}
