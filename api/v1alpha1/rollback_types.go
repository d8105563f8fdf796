package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The versions that a Rollback can name without a commit.
const (
	RollbackPrevious    = "Previous"
	RollbackLastHealthy = "LastHealthy"
)

// Rollback pins a folder to bytes that Git held earlier. Nothing is rendered
// while it stands, and its draft is approved like any other.
// +structType=atomic
type Rollback struct {
	// to is Previous, LastHealthy, or the full hash of a commit of the downstream
	// Repository. The first two are resolved once, when the pin is first seen.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern="^(Previous|LastHealthy|[0-9a-f]{40})$"
	To string `json:"to"`
}

// IsRelative reports whether r names its version without a commit.
func (r Rollback) IsRelative() bool { return r.To == RollbackPrevious || r.To == RollbackLastHealthy }

// SetRollback pins some or all sites of a set.
type SetRollback struct {
	Rollback `json:",inline"`

	// selector limits it to the sites with these labels.
	// +optional
	Selector *LabelSelector `json:"selector,omitempty"`
}

// FleetRollback is a pin that a set has put on its Hydration.
// +structType=atomic
type FleetRollback struct {
	Rollback `json:",inline"`

	// publication says what Previous means for this site: the version that
	// status.history has under this commit.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Publication string `json:"publication,omitempty"`

	// rollout names the failed rollout, if the set rolled back by itself. The pin
	// is lifted when the set's upstream, its targets or the blueprint change.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Rollout string `json:"rollout,omitempty"`

	// held says why a new site is pinned, and not rendered from the version that the others are pinned to.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Held string `json:"held,omitempty"`
}

// RollbackStatus is a pin, resolved.
type RollbackStatus struct {
	// to is what the pin says.
	// +kubebuilder:validation:MaxLength=40
	To string `json:"to"`

	// commit holds the bytes to restore.
	// +kubebuilder:validation:MaxLength=64
	Commit string `json:"commit"`

	// revision is the blueprint's in that commit, once it has been read.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Revision string `json:"revision,omitempty"`

	// sameInputs is true under a set's rollback while the inputs that a new site could share with this one
	// are those of the restored version. The set renders a new site only if that holds for all others.
	// +optional
	SameInputs bool `json:"sameInputs,omitempty"`

	// changedInputs names those that are not.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	ChangedInputs string `json:"changedInputs,omitempty"`
}

// The bounds of a Publication.
const (
	ShortDigest  = 12
	MaxPlans     = 4
	MaxApprovers = 16
	MaxComments  = 4
)

// Publication is one version that a folder has had.
type Publication struct {
	// commit is the first in which Sluice saw it.
	// +kubebuilder:validation:MaxLength=64
	Commit string `json:"commit"`

	// time is when it did.
	Time metav1.MicroTime `json:"time"`

	// revision is the blueprint's.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Revision string `json:"revision,omitempty"`

	// blueprint is the start of the blueprint's digest.
	// +kubebuilder:validation:MaxLength=12
	// +optional
	Blueprint string `json:"blueprint,omitempty"`

	// plans are the starts of the digests that were approved. Sites that share
	// one were changed together.
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:items:MaxLength=12
	// +listType=atomic
	// +optional
	Plans []string `json:"plans,omitempty"`

	// approvers are the first 16 people who approved it. It is absent for an
	// automatic approval.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Approvers []string `json:"approvers,omitempty"`

	// comments are the first four different comments of its Approvals.
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Comments []string `json:"comments,omitempty"`

	// emergency is true if it skipped waves and windows.
	// +optional
	Emergency bool `json:"emergency,omitempty"`

	// outOfTurn is true if its pull request was merged while Sluice did not allow that.
	// The rest of its rollout then takes a new Approval.
	// +optional
	OutOfTurn bool `json:"outOfTurn,omitempty"`

	// rollback is true if it restored earlier bytes.
	// +optional
	Rollback bool `json:"rollback,omitempty"`

	// restorable is true if its Approvals allow a failed rollout to undo it.
	// +optional
	Restorable bool `json:"restorable,omitempty"`

	// health is how the site was last seen with it, if anything checked.
	// +optional
	Health HealthState `json:"health,omitempty"`

	// failed is true if the site has ever been unhealthy with it, or timed out.
	// +optional
	Failed bool `json:"failed,omitempty"`

	// silent is true if the site has timed out, and is not known to have taken it up.
	// +optional
	Silent bool `json:"silent,omitempty"`

	// edited is a short digest of the folder, if people have edited it since.
	// +kubebuilder:validation:MaxLength=12
	// +optional
	Edited string `json:"edited,omitempty"`

	// undone is true if those edits touch what it changed, or came while the site
	// was failing. The site's health then proves nothing about it.
	// +optional
	Undone bool `json:"undone,omitempty"`
}
