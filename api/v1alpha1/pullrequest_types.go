package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PullRequestPolicy has Sluice publish by pull request, and never push to the branch.
// +kubebuilder:validation:XValidation:rule="!has(self.mergeMethod) || has(self.autoMerge) && self.autoMerge",message="mergeMethod needs autoMerge"
// +kubebuilder:validation:XValidation:rule="!has(self.mergeMethod) || self.mergeMethod != 'Rebase' || self.provider != 'GitLab'",message="on GitLab, the project's settings decide whether a merge rebases"
type PullRequestPolicy struct {
	// provider is the kind of Git host. Its API is reached with secretRef.
	Provider Provider `json:"provider"`

	// apiURL is the root of the host's API, such as https://git.example.com/api/v1.
	// It defaults to the provider's usual place on the host of git.url.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#]+(/[^@?#]*)?$')",message="must start with https:// or http://, and hold no credentials or query"
	// +optional
	APIURL string `json:"apiURL,omitempty"`

	// autoMerge has Sluice merge a pull request once the host allows it, if the
	// release still stands. Without it, people merge.
	// +optional
	AutoMerge bool `json:"autoMerge,omitempty"`

	// mergeMethod is how autoMerge merges. It defaults to the first of Merge, Squash
	// and Rebase that the repository allows.
	// +optional
	MergeMethod MergeMethod `json:"mergeMethod,omitempty"`
}

// Provider is a kind of Git host.
// +kubebuilder:validation:Enum=Gitea;GitHub;GitLab
type Provider string

// The providers.
const (
	Gitea  Provider = "Gitea"
	GitHub Provider = "GitHub"
	GitLab Provider = "GitLab"
)

// MergeMethod is a way to merge a pull request.
// +kubebuilder:validation:Enum=Merge;Squash;Rebase
type MergeMethod string

// The merge methods.
const (
	MergeByCommit MergeMethod = "Merge"
	MergeBySquash MergeMethod = "Squash"
	MergeByRebase MergeMethod = "Rebase"
)

// PullRequestState is what has become of a pull request.
// +kubebuilder:validation:Enum=Open;Altered;Declined;Merged;MergedOutOfTurn
type PullRequestState string

// The states of a pull request.
const (
	// PullRequestOpen waits to be merged.
	PullRequestOpen PullRequestState = "Open"
	// PullRequestAltered is open, but someone has pushed to it or changed its target.
	PullRequestAltered PullRequestState = "Altered"
	// PullRequestDeclined was closed by a person.
	PullRequestDeclined PullRequestState = "Declined"
	// PullRequestMerged was merged while its release stood.
	PullRequestMerged PullRequestState = "Merged"
	// PullRequestOutOfTurn was merged at any other time.
	PullRequestOutOfTurn PullRequestState = "MergedOutOfTurn"
)

// IsOpen reports whether the pull request can still be merged.
func (s PullRequestState) IsOpen() bool { return s == PullRequestOpen || s == PullRequestAltered }

// IsMerged reports whether the pull request has reached the branch.
func (s PullRequestState) IsMerged() bool { return s == PullRequestMerged || s == PullRequestOutOfTurn }

// CheckState is that of Sluice's commit status.
// +kubebuilder:validation:Enum=Pending;Success;Failure
type CheckState string

// The states of the commit status.
const (
	// CheckPending says that it is not the pull request's turn.
	CheckPending CheckState = "Pending"
	// CheckSuccess says that the release stands, and its window is open.
	CheckSuccess CheckState = "Success"
	// CheckFailure says that Sluice has withdrawn the pull request.
	CheckFailure CheckState = "Failure"
)

// CheckName is the name of Sluice's commit status, by which a host can require it.
const CheckName = "sluice/release"

// PullRequestLink names a pull request, and says what it waits for.
type PullRequestLink struct {
	// url is its page at the host. It is absent until the host has opened it.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	URL string `json:"url,omitempty"`

	// state is Open, Altered, Declined, Merged or MergedOutOfTurn.
	State PullRequestState `json:"state"`

	// check is the state of the commit status sluice/release. It is Success only
	// while the pull request may be merged.
	// +optional
	Check CheckState `json:"check,omitempty"`

	// message says what it waits for.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
}

// String names the pull request in a sentence.
func (p PullRequestLink) String() string { return "pull request " + p.URL + ", which " + p.Message }

// PullRequestStatus is a pull request of Sluice's.
type PullRequestStatus struct {
	PullRequestLink `json:",inline"`

	// number is the host's.
	// +optional
	Number int64 `json:"number,omitempty"`

	// subjects are the first 16 sets, and Hydrations without a set, whose drafts it holds.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Subjects []Subject `json:"subjects,omitempty"`

	// branch is the one that Sluice has pushed for it.
	// +kubebuilder:validation:MaxLength=255
	Branch string `json:"branch"`

	// commit is Sluice's on that branch.
	// +kubebuilder:validation:MaxLength=64
	Commit string `json:"commit"`

	// mark identifies the change. It is in the title and in each lock, and so outlasts any way to merge.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Mark string `json:"mark,omitempty"`

	// sites names, in the store, the Hydrations that wait for it. It is absent if none does.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Sites string `json:"sites,omitempty"`

	// since is when it got its state.
	Since metav1.Time `json:"since"`

	// request is a digest of the reconcile requests of the Repository and the subjects at
	// that time. A later one replaces a pull request that is Altered or Declined.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Request string `json:"request,omitempty"`
}

// Awaited reports whether drafts wait for the pull request.
func (p *PullRequestStatus) Awaited() bool { return p.Sites != "" && p.URL != "" }

// PullRequestsOf returns those that a subject's drafts wait for.
func (s *RepositoryStatus) PullRequestsOf(subject Subject) (links []PullRequestLink) {
	for i := range s.PullRequests {
		if p := &s.PullRequests[i]; p.Awaited() && slices.Contains(p.Subjects, subject) {
			links = append(links, p.PullRequestLink)
		}
	}
	return links
}

// AwaitedPullRequests returns those that hold any drafts.
func (s *RepositoryStatus) AwaitedPullRequests() (links []PullRequestLink) {
	for i := range s.PullRequests {
		if p := &s.PullRequests[i]; p.Awaited() {
			links = append(links, p.PullRequestLink)
		}
	}
	return links
}
