package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PackageVariantSetSpec says which targets want which variant of a blueprint.
type PackageVariantSetSpec struct {
	// upstream is the blueprint. A package with the wildcards * or ? fans out
	// every package of the catalog that it matches.
	// +kubebuilder:validation:XValidation:rule="!has(self.configMap)",message="a set takes its blueprint from a Repository"
	Upstream Upstream `json:"upstream"`

	// targets select the sites. Each gets one Hydration. A site that is no
	// longer selected keeps its folder until a person approves the removal.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Targets []Target `json:"targets"`

	// dependsOn names other sets of the namespace. At each site, an approved draft waits
	// until their packages there are published, and healthy if they are checked.
	// Removals go in the reverse order.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	DependsOn []Dependency `json:"dependsOn,omitempty"`

	// approval raises the number of approvers for the whole set.
	// +optional
	Approval Quorum `json:"approval,omitzero"`

	// rollout orders the approved drafts into waves and windows. Without it
	// they go at once.
	// +optional
	Rollout *Rollout `json:"rollout,omitempty"`

	// rollback pins sites to earlier bytes until it is removed.
	// +optional
	Rollback *SetRollback `json:"rollback,omitempty"`

	// notify lists webhooks that hear when the set awaits approval, ends a wave,
	// stops or fails.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Notify []Notification `json:"notify,omitempty"`

	// paused keeps each site on the version of the blueprint that Git holds for it. All
	// other changes are still drafted, and take a person's Approval made during the pause.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// suspend leaves the Hydrations' specs as they are, and releases none of
	// their drafts.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Dependency names a set whose package a site needs first.
type Dependency struct {
	// name is the set's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// PackageVariantSetStatus says how far the fleet is.
type PackageVariantSetStatus struct {
	Summary `json:",inline"`

	// counts sorts the targets by state.
	// +optional
	Counts *SetCounts `json:"counts,omitempty"`

	// drafting is true while a site or a Repository has yet to answer.
	// +optional
	Drafting bool `json:"drafting,omitempty"`

	// plan names the drafts of all targets, and the terms on which they go. It is
	// absent until every target has answered the current inputs.
	// +optional
	Plan *PlanStatus `json:"plan,omitempty"`

	// rollout says where the waves stand.
	// +optional
	Rollout *RolloutStatus `json:"rollout,omitempty"`

	// lastRollout is when the last rollout began that is known to have ended. One
	// that the locks in Git show to be later is taken up again.
	// +optional
	LastRollout *metav1.MicroTime `json:"lastRollout,omitempty"`

	// formerNames are the other names of this set that the locks of its folders still have.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	FormerNames []string `json:"formerNames,omitempty"`

	// pullRequests are the first 16 that its drafts wait for.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	PullRequests []PullRequestLink `json:"pullRequests,omitempty"`

	// severalPackages is true if the set gives any site more than one. Its counts are then of packages.
	// +optional
	SeveralPackages bool `json:"severalPackages,omitempty"`

	// upstreams are the packages and revisions that the targets want.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	Upstreams []ResolvedUpstream `json:"upstreams,omitempty"`

	// failures groups the failed targets by cause, the ten largest groups first.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Failures []Failure `json:"failures,omitempty"`

	// failedTargets names, in the store, all the targets that the set could not give
	// their Hydration, each with its cause.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	FailedTargets string `json:"failedTargets,omitempty"`
}

// Unit returns the word for what the counts are of.
func (s *PackageVariantSetStatus) Unit() string {
	if s.SeveralPackages {
		return "package"
	}
	return "site"
}

// ResolvedUpstream is a package at the revision that a set gives its Hydrations.
type ResolvedUpstream struct {
	// package is the blueprint's folder.
	// +kubebuilder:validation:MaxLength=1024
	Package string `json:"package"`

	// revision is what the Hydrations have.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Revision string `json:"revision,omitempty"`

	// range is the range of versions that revision was chosen from, if any.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Range string `json:"range,omitempty"`
}

// SetCounts sorts a set's Hydrations. Pending, failed, suspended,
// awaitingApproval, scheduled, released and published add up to targets plus lost.
type SetCounts struct {
	// targets is the number of selected sites.
	Targets int32 `json:"targets"`
	// lost sites are no longer selected, and still have a Hydration.
	Lost int32 `json:"lost"`
	// pending sites have not answered the current inputs.
	Pending int32 `json:"pending"`
	// failed sites are held. See failures.
	Failed int32 `json:"failed"`
	// suspended sites have spec.suspend on their Hydration.
	Suspended int32 `json:"suspended"`
	// awaitingApproval sites have a draft that is not approved.
	AwaitingApproval int32 `json:"awaitingApproval"`
	// scheduled sites are approved, and wait for their wave or window.
	Scheduled int32 `json:"scheduled"`
	// released sites wait for their Repository's push.
	Released int32 `json:"released"`
	// mirroring sites have their current output in Git, and wait for their tag in a registry to move.
	// +optional
	Mirroring int32 `json:"mirroring,omitempty"`
	// published sites have their current output in Git, and in their artifact if they have one.
	Published int32 `json:"published"`
	// deletions is the number of unpublished drafts that take allowDeletions.
	Deletions int32 `json:"deletions"`
	// applied is the number of sites known to have taken up what Git holds.
	Applied int32 `json:"applied"`
	// healthy is the number of those that are well with it.
	Healthy int32 `json:"healthy"`
	// unhealthy is the number of sites that have failed with it, or timed out.
	Unhealthy int32 `json:"unhealthy"`
	// drifted is the number of sites whose folder has people's edits.
	Drifted int32 `json:"drifted"`
	// pinned is the number of sites that a rollback holds.
	Pinned int32 `json:"pinned"`
	// invalid is the number of sites whose folder in Git breaks a schema or a policy, and
	// that have no draft which mends that.
	// +optional
	Invalid int32 `json:"invalid,omitempty"`
}

// PlanStatus names a plan in the store.
type PlanStatus struct {
	// digest names the plan. An Approval of the set quotes it.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`
}

// Failure is a group of targets that failed for one cause.
type Failure struct {
	// reason is the targets' condition reason.
	// +kubebuilder:validation:MaxLength=128
	Reason string `json:"reason"`

	// message is the first target's message.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`

	// count is the size of the group.
	Count int32 `json:"count"`

	// targets names the first five.
	// +kubebuilder:validation:MaxItems=5
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	Targets []string `json:"targets"`
}

// PackageVariantSet fans a blueprint out to a fleet, with one Hydration for
// each target.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=pvs,categories=sluice
// +kubebuilder:printcolumn:name="Blueprint",type=string,JSONPath=`.spec.upstream.package`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.upstream.revision`
// +kubebuilder:printcolumn:name="Targets",type=integer,JSONPath=`.status.counts.targets`
// +kubebuilder:printcolumn:name="Awaiting",type=integer,JSONPath=`.status.counts.awaitingApproval`
// +kubebuilder:printcolumn:name="Published",type=integer,JSONPath=`.status.counts.published`
// +kubebuilder:printcolumn:name="Healthy",type=integer,JSONPath=`.status.counts.healthy`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.counts.failed`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Plan",type=string,priority=1,JSONPath=`.status.plan.digest`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PackageVariantSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec PackageVariantSetSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status PackageVariantSetStatus `json:"status,omitzero"`
}

// Summary returns the conditions and the generation that they describe.
func (s *PackageVariantSet) Summary() *Summary { return &s.Status.Summary }

// HasName reports whether a name is the set's, or one that the locks of its folders still have.
func (s *PackageVariantSet) HasName(name string) bool {
	return name == s.Name || slices.Contains(s.Status.FormerNames, name)
}

// HasPlan reports whether the set has a plan for its present spec.
func (s *PackageVariantSet) HasPlan() bool {
	return s.Status.Plan != nil && s.Status.ObservedGeneration == s.Generation
}

// Sources returns the names of the Repositories that the set reads its blueprint and its inventories from.
func (s *PackageVariantSet) Sources() []string {
	names := []string{s.Spec.Upstream.Repo}
	for _, t := range s.Spec.Targets {
		if t.File != nil {
			names = append(names, t.File.Repo)
		}
	}
	return names
}

// PackageVariantSetList is a list of PackageVariantSets.
//
// +kubebuilder:object:root=true
type PackageVariantSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []PackageVariantSet `json:"items"`
}
