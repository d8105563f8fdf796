package offer

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

// Host is the API of a Git host, for one repository.
type Host interface {
	// Get returns ErrNoPullRequest for an unknown number, and Find for a branch that has never had one.
	Get(ctx context.Context, number int64) (PullRequest, error)
	Find(ctx context.Context, branch, base string) (PullRequest, error)
	Open(ctx context.Context, p Proposal) (PullRequest, error)
	Comment(ctx context.Context, number int64, text string) error
	Close(ctx context.Context, number int64) error
	// Merge returns an *RefusedError if the host's rules do not allow it.
	Merge(ctx context.Context, m Merge) error
	// Check returns Sluice's status of a commit, or "" if it has none.
	Check(ctx context.Context, commit string) (v1alpha1.CheckState, error)
	SetCheck(ctx context.Context, branch, commit string, state v1alpha1.CheckState) error
}

// PullRequest is what a Git host says of one.
type PullRequest struct {
	Number int64
	URL    string
	// Branch is the one to merge into Base. Head is its commit, or "" while the host has yet to look.
	Branch, Base, Head string
	Open, Merged       bool
	// MergedAt is zero if the host does not say.
	MergedAt time.Time
	// Blocked says why the host would not merge it now, as far as it tells.
	Blocked string
}

// Proposal is a pull request to open.
type Proposal struct{ Branch, Base, Title, Description string }

// Merge is a request to merge, which the host must refuse unless the branch is at Head.
type Merge struct {
	Number int64
	Head   string
	// Method may be "".
	Method v1alpha1.MergeMethod
}

// RefusedError says that a host does not allow a merge yet, which is no fault.
type RefusedError struct{ Why string }

func (e *RefusedError) Error() string { return "the host refuses the merge: " + e.Why }

// ErrNoPullRequest says that a host has no such pull request.
var ErrNoPullRequest = errors.New("no such pull request")

// Answer is a host's word on a right or a rule. The zero value is that it does not tell.
type Answer string

// The answers.
const (
	Yes Answer = "yes"
	No  Answer = "no"
)

// AnswerOf returns Yes or No.
func AnswerOf(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// Rights is what a host lets a Repository's credentials do.
type Rights struct {
	// Provider is "" if no API has answered.
	Provider v1alpha1.Provider `json:"provider,omitempty"`
	// GitError says why no branch at all can be pushed, and APIError why pull requests cannot be used.
	GitError string `json:"gitError,omitempty"`
	APIError string `json:"apiError,omitempty"`
	// NoBranch is set if the Repository's branch does not exist.
	NoBranch bool `json:"noBranch,omitempty"`

	// PullRequests is No if the repository has turned them off.
	PullRequests Answer `json:"pullRequests,omitempty"`
	// The rest is about the Repository's branch.
	Protected Answer `json:"protected,omitempty"`
	MayPush   Answer `json:"mayPush,omitempty"`
	MayMerge  Answer `json:"mayMerge,omitempty"`
	// RequiresCheck is whether a merge takes Sluice's commit status.
	RequiresCheck Answer `json:"requiresCheck,omitempty"`
}
