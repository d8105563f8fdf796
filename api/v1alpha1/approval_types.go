package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Decision is an approver's answer.
// +kubebuilder:validation:Enum=Approve;Reject
type Decision string

// The decisions.
const (
	Approve Decision = "Approve"
	Reject  Decision = "Reject"
)

// Subject names a PackageVariantSet or a Hydration in the same namespace.
type Subject struct {
	// kind is PackageVariantSet or Hydration.
	// +kubebuilder:validation:Enum=PackageVariantSet;Hydration
	Kind string `json:"kind"`

	// name is the subject's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// SubjectOf returns a Hydration's set, or the Hydration itself if set is "".
func SubjectOf(set, hydration string) Subject {
	if set == "" {
		return Subject{Kind: HydrationKind, Name: hydration}
	}
	return Subject{Kind: PackageVariantSetKind, Name: set}
}

// ApprovalSpec is one decision on exact bytes. It cannot be changed: delete
// the Approval to withdraw it.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="an Approval cannot be changed; delete it and make a new one"
// +kubebuilder:validation:XValidation:rule="has(self.approver) || has(self.automatic) && self.automatic",message="approver is required"
// +kubebuilder:validation:XValidation:rule="!(has(self.automatic) && self.automatic) || self.decision == 'Approve'",message="an automatic Approval cannot reject"
// +kubebuilder:validation:XValidation:rule="!has(self.selector) || self.subject.kind == 'PackageVariantSet'",message="only an Approval of a set can have a selector"
// +kubebuilder:validation:XValidation:rule="!(has(self.emergency) && self.emergency) || has(self.comment) && self.decision == 'Approve'",message="an emergency takes the decision Approve, and a comment"
type ApprovalSpec struct {
	// subject is what the decision is about.
	Subject Subject `json:"subject"`

	// digest is the subject's status.plan.digest or status.draft.digest. The
	// decision covers those drafts and no later ones, on terms that are no looser.
	// +kubebuilder:validation:MaxLength=71
	// +kubebuilder:validation:Pattern="^sha256:[0-9a-f]{64}$"
	Digest string `json:"digest"`

	// decision is Approve, or Reject, which vetoes the drafts.
	// +kubebuilder:default=Approve
	// +optional
	Decision Decision `json:"decision,omitempty"`

	// approver is the caller's user name. Admission refuses any other.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Approver string `json:"approver,omitempty"`

	// allowDeletions extends the decision to drafts that remove a folder, or a
	// Namespace, PersistentVolume, PersistentVolumeClaim, CustomResourceDefinition
	// or object with helm.sh/resource-policy: keep from one, and to all others
	// whose status.draft.needs is AllowDeletions.
	// +optional
	AllowDeletions bool `json:"allowDeletions,omitempty"`

	// groups are groups of the caller that a quorum asks for. Admission refuses
	// any that the caller is not in.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`

	// selector limits the decision to the sites that had these labels in the plan.
	// +optional
	Selector *LabelSelector `json:"selector,omitempty"`

	// expiresAt ends the decision for the drafts that are not in Git by then.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// emergency skips waves, windows and freezes, though never the quorum. It
	// takes the verb expedite on the subject, and a comment.
	// +optional
	Emergency bool `json:"emergency,omitempty"`

	// comment is recorded in the commit and the locks.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Comment string `json:"comment,omitempty"`

	// batch ties it to the approver's Approvals of other subjects, so that their drafts
	// go in one commit. They wait for each other for 30 seconds at most.
	// +optional
	Batch *Batch `json:"batch,omitempty"`

	// automatic marks the Approvals that the manager makes where no approver
	// is required. They never count toward a quorum.
	// +optional
	Automatic bool `json:"automatic,omitempty"`
}

// Batch names some Approvals that one person makes at once.
type Batch struct {
	// name is the same in all of them.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// size is their number.
	// +kubebuilder:validation:Minimum=2
	Size int32 `json:"size"`
}

// ApprovalStatus says what has become of the drafts that an Approval covers.
type ApprovalStatus struct {
	Summary `json:",inline"`

	// counts sorts the covered drafts by state.
	// +optional
	Counts *ApprovalCounts `json:"counts,omitempty"`

	// change says, for people, what the decision was about when the manager first saw it. It
	// leaves out the drafts that were in Git or approved by then.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Change string `json:"change,omitempty"`

	// covers names the drafts and the terms that the decision was made on.
	// +optional
	Covers *CoverStatus `json:"covers,omitempty"`

	// loosened names the first ten terms that now let more go than the approver was
	// shown. The Approval does not count for the drafts that they concern.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Loosened []string `json:"loosened,omitempty"`

	// unverified is true if the admission policy did not check the approver, so that the
	// Approval does not count.
	// +optional
	Unverified bool `json:"unverified,omitempty"`

	// release names the drafts that may go to Git now.
	// +optional
	Release *ReleaseStatus `json:"release,omitempty"`

	// recalledAt is when it last stopped releasing a draft that was not in Git yet.
	// +optional
	RecalledAt *metav1.Time `json:"recalledAt,omitempty"`

	// spent is true once every draft is published or outdated, or at expiry. After recalledAt
	// it first waits six minutes for a push that may be under way. A spent Approval has no
	// further effect, and its status no longer changes.
	// +optional
	Spent bool `json:"spent,omitempty"`
}

// ApprovalCounts sorts an Approval's drafts. The other five add up to drafts.
type ApprovalCounts struct {
	// drafts is the number of drafts that the digest covers.
	Drafts int32 `json:"drafts"`
	// waiting drafts lack their quorum, or are vetoed.
	Waiting int32 `json:"waiting"`
	// scheduled drafts are approved, and wait for their wave or window.
	Scheduled int32 `json:"scheduled"`
	// released drafts wait for their Repository's push.
	Released int32 `json:"released"`
	// published drafts are in Git.
	Published int32 `json:"published"`
	// outdated drafts were replaced by later ones.
	Outdated int32 `json:"outdated"`
}

// CoverStatus names the plan that an Approval covers.
type CoverStatus struct {
	// digest names the plan in the store.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// copies is the number of ControllerRevisions that hold the plan between them,
	// so that it outlives the store.
	// +optional
	Copies int32 `json:"copies,omitempty"`
}

// ReleaseStatus names a release in the store.
type ReleaseStatus struct {
	// digest names the release.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`
}

// Approval is a person's decision on a plan or a draft.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.spent`
// +kubebuilder:resource:shortName=appr,categories=sluice
// +kubebuilder:selectablefield:JSONPath=`.spec.subject.name`
// +kubebuilder:printcolumn:name="Subject",type=string,JSONPath=`.spec.subject.name`
// +kubebuilder:printcolumn:name="Decision",type=string,JSONPath=`.spec.decision`
// +kubebuilder:printcolumn:name="Approver",type=string,JSONPath=`.spec.approver`
// +kubebuilder:printcolumn:name="Automatic",type=boolean,JSONPath=`.spec.automatic`
// +kubebuilder:printcolumn:name="Drafts",type=integer,JSONPath=`.status.counts.drafts`
// +kubebuilder:printcolumn:name="Published",type=integer,JSONPath=`.status.counts.published`
// +kubebuilder:printcolumn:name="Outdated",type=integer,JSONPath=`.status.counts.outdated`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Approval struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ApprovalSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ApprovalStatus `json:"status,omitzero"`
}

// Summary returns the conditions and the generation that they describe.
func (a *Approval) Summary() *Summary { return &a.Status.Summary }

// ApprovalList is a list of Approvals.
//
// +kubebuilder:object:root=true
type ApprovalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Approval `json:"items"`
}
