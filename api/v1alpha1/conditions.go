package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition types, as kstatus reads them. Reconciling and Stalled are present
// only while they are true.
const (
	ReadyCondition       = "Ready"
	ReconcilingCondition = "Reconciling"
	StalledCondition     = "Stalled"
	// HealthyCondition is present where a health check is. Ready is about Git
	// and the artifacts alone.
	HealthyCondition = "Healthy"
)

// ReconcileRequestAnnotation is Flux's. A new value asks for a pass at once.
const ReconcileRequestAnnotation = "reconcile.fluxcd.io/requestedAt"

// Reasons of any kind.
const (
	// SuspendedReason: spec.suspend is set.
	SuspendedReason = "Suspended"
	// ProgressingReason: another reconciler is about to answer.
	ProgressingReason = "Progressing"
	// RetryingReason: an error that may pass, such as a failed API call.
	RetryingReason = "Retrying"
	// InvalidPathReason: a path that cannot stand in Git, or a site that cannot name an artifact.
	InvalidPathReason = "InvalidPath"
	// AwaitingApprovalReason: a draft lacks the Approvals that it needs.
	AwaitingApprovalReason = "AwaitingApproval"
	// PublishingReason: released drafts wait for their Repository's push.
	PublishingReason = "Publishing"
	// PublishedReason: Git holds the output.
	PublishedReason = "Published"
	// ScheduledReason: approved drafts wait for their wave or window.
	ScheduledReason = "Scheduled"
	// RejectedReason: an Approval with the decision Reject vetoes a draft.
	RejectedReason = "Rejected"
)

// Reasons of a Repository.
const (
	// SyncedReason: the status describes the remote's tip.
	SyncedReason = "Synced"
	// AuthenticationFailedReason: the Secret is unusable, or the remote refused it.
	AuthenticationFailedReason = "AuthenticationFailed"
	// FetchFailedReason: the remote could not be read.
	FetchFailedReason = "FetchFailed"
	// InvalidRuleReason: approval.automatic.when does not compile.
	InvalidRuleReason = "InvalidRule"
	// VerificationFailedReason: the public keys are unusable or, on a Hydration,
	// none of them has signed its blueprint.
	VerificationFailedReason = "VerificationFailed"
	// PushFailedReason: the remote did not take a commit.
	PushFailedReason = "PushFailed"
	// PullRequestFailedReason: the host's API did not answer, or refused a call.
	PullRequestFailedReason = "PullRequestFailed"
	// ThrottledReason: the remote has asked for a pause.
	ThrottledReason = "Throttled"
)

// Reasons of a Hydration. A set repeats the reason that all its failed targets share.
const (
	// RepositoryNotFoundReason: no Repository has the name given.
	RepositoryNotFoundReason = "RepositoryNotFound"
	// RepositoryNotReadyReason: a Repository cannot read its remote.
	RepositoryNotReadyReason = "RepositoryNotReady"
	// NotDeploymentReason: the downstream Repository lacks `deployment: true`.
	NotDeploymentReason = "NotDeployment"
	// RevisionNotFoundReason: no tag, branch or commit has the name given.
	RevisionNotFoundReason = "RevisionNotFound"
	// PackageNotFoundReason: the revision has no such folder.
	PackageNotFoundReason = "PackageNotFound"
	// KindNotAllowedReason: the manager may not select or inject this kind.
	KindNotAllowedReason = "KindNotAllowed"
	// KindUnavailableReason: the kind is not installed, or RBAC hides it.
	KindUnavailableReason = "KindUnavailable"
	// InputMissingReason: a required injection point or layer of values has no object.
	InputMissingReason = "InputMissing"
	// EmptiedReason: a file or an input that held something now holds nothing usable.
	EmptiedReason = "Emptied"
	// RenderFailedReason: the blueprint is broken, or a function failed.
	RenderFailedReason = "RenderFailed"
	// GateNotMetReason: a readiness gate of the Kptfile is not True.
	GateNotMetReason = "GateNotMet"
	// PlainSecretReason: the Repository refuses a Secret that is not encrypted.
	PlainSecretReason = "PlainSecret"
	// InvalidOutputReason: a cluster would refuse an object of the folder. status.findings says why.
	InvalidOutputReason = "InvalidOutput"
	// InvalidRulesReason: a folder that the Repository's spec.validation names is missing, or cannot be used.
	InvalidRulesReason = "InvalidRules"
	// KeyUnavailableReason: Sluice's age key is missing, or does not decrypt what Sluice has published.
	KeyUnavailableReason = "KeyUnavailable"
	// InvalidRecipientsReason: a folder with a Secret has no age recipient, or a mistyped one;
	// or the Repositories of a set with waves have different keys of Sluice's.
	InvalidRecipientsReason = "InvalidRecipients"
	// PathConflictReason: two Hydrations or Repositories claim one path, or nested paths.
	PathConflictReason = "PathConflict"
	// DuplicateObjectReason: another package of the site holds one of its objects.
	DuplicateObjectReason = "DuplicateObject"
	// NotOwnedReason: the path holds files that are not this Hydration's.
	NotOwnedReason = "NotOwned"
	// MergeConflictReason: the render and a person changed one field in two ways.
	MergeConflictReason = "MergeConflict"
	// BaseUnknownReason: Git's history no longer has what an edit started from.
	BaseUnknownReason = "BaseUnknown"
	// CannotOrphanReason: the Repository mirrors only approved bytes, which an orphaned folder would stop for its whole site.
	CannotOrphanReason = "CannotOrphan"
	// VersionInUseReason: a version to delete is some set's or Hydration's upstream.
	VersionInUseReason = "VersionInUse"
	// FolderEditedReason: a person's edit does not parse, or stands in the way of a removal.
	FolderEditedReason = "FolderEdited"
	// NothingToRestoreReason: a rollback names no version that Git has.
	NothingToRestoreReason = "NothingToRestore"
	// RemovedReason: an Absent Hydration owns nothing in Git.
	RemovedReason = "Removed"
)

// Reasons of a PackageVariantSet.
const (
	// InvalidTemplateReason: a selector or an expression does not compile.
	InvalidTemplateReason = "InvalidTemplate"
	// InvalidInventoryReason: a file of targets is missing, empty, cut off or ambiguous.
	InvalidInventoryReason = "InvalidInventory"
	// InvalidDependencyReason: dependsOn names a set that does not exist, or leads back to this one.
	InvalidDependencyReason = "InvalidDependency"
	// TemplateFailedReason: the template gives no valid Hydration for a target.
	TemplateFailedReason = "TemplateFailed"
	// TargetsFailedReason: targets failed for several reasons.
	TargetsFailedReason = "TargetsFailed"
	// RolloutStoppedReason: more sites have failed than maxFailures allows.
	RolloutStoppedReason = "RolloutStopped"
	// NoTargetsReason: the set selects nothing.
	NoTargetsReason = "NoTargets"
)

// Reasons of an Approval.
const (
	// SubjectNotFoundReason: the subject does not exist, or is being deleted.
	SubjectNotFoundReason = "SubjectNotFound"
	// UnknownDigestReason: the digest is no stored plan or draft of the subject.
	UnknownDigestReason = "UnknownDigest"
	// ExpiredReason: expiresAt has passed.
	ExpiredReason = "Expired"
	// UnverifiedReason: the admission policy did not check who made the Approval.
	UnverifiedReason = "Unverified"
	// NotInGroupReason: the approver is in none of the groups that the drafts ask for.
	NotInGroupReason = "NotInGroup"
	// OutdatedReason: every draft was replaced before it was published.
	OutdatedReason = "Outdated"
)

// Summary is the part of the status that all four kinds share.
type Summary struct {
	// observedGeneration is the generation of the spec that the status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// observedAt is when that generation was first seen.
	// +optional
	ObservedAt *metav1.Time `json:"observedAt,omitempty"`

	// observedVersion is the object's resourceVersion at that time.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	ObservedVersion string `json:"observedVersion,omitempty"`

	// lastHandledReconcileAt is the last value of the annotation
	// reconcile.fluxcd.io/requestedAt that was served.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`

	// conditions are Ready, Reconciling or Stalled while one of them is true, and
	// Healthy where there is a health check.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Ready returns the Ready condition, or an empty one before the first status.
func (s *Summary) Ready() metav1.Condition {
	if c := meta.FindStatusCondition(s.Conditions, ReadyCondition); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// Stalled reports whether only a changed input can make the object Ready.
func (s *Summary) Stalled() bool {
	return meta.IsStatusConditionTrue(s.Conditions, StalledCondition)
}
