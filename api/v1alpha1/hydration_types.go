package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SetLabel holds the name of a Hydration's set. A name over 63 characters is
// shortened and ends in a hash.
const SetLabel = "sluice.dev/set"

// TargetAnnotation names the target that a set made a Hydration for.
const TargetAnnotation = "sluice.dev/target"

// ReportedVersionAnnotation marks a Hydration whose kubeVersion is the one that its target reports.
const ReportedVersionAnnotation = "sluice.dev/reported-version"

// State says whether a Hydration's folder is wanted.
// +kubebuilder:validation:Enum=Present;Absent
type State string

// The states of a Hydration.
const (
	Present State = "Present"
	Absent  State = "Absent"
)

// HydrationSpec says what one folder should hold.
type HydrationSpec struct {
	// upstream is the blueprint.
	Upstream Upstream `json:"upstream"`

	// downstream is the folder to publish. Changing it drafts a move, which
	// takes an Approval with allowDeletions.
	Downstream Downstream `json:"downstream"`

	// injectors fill the blueprint's injection points. For each point, the
	// first injector that names an existing object of its kind wins, and those
	// with merge are laid over it.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Injectors []Injector `json:"injectors,omitempty"`

	// row stands in for the ConfigMap of its name, in injectors and helm.valuesFrom.
	// A set takes it from its inventory.
	// +optional
	Row *Row `json:"row,omitempty"`

	// packageContext changes the blueprint's package context.
	// +optional
	PackageContext *PackageContext `json:"packageContext,omitempty"`

	// pipeline holds functions that run before the blueprint's own.
	// +optional
	Pipeline *Pipeline `json:"pipeline,omitempty"`

	// kubeVersion is the version of Kubernetes that the site runs, such as 1.34. It decides
	// which APIs are removed or deprecated. It defaults to helm.kubeVersion, or else
	// to the newest version that Sluice knows.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^v?1\.[1-9][0-9]([.+-].*)?$`
	// +optional
	KubeVersion string `json:"kubeVersion,omitempty"`

	// helm says how to render a blueprint that is a Helm chart.
	// +optional
	Helm *Helm `json:"helm,omitempty"`

	// patches apply after all mutators, in order.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Patches []Patch `json:"patches,omitempty"`

	// sitePatches apply after patches. No set changes them. One that creates the Hydration
	// of a folder in Git gives it those that the folder's lock records.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	SitePatches []Patch `json:"sitePatches,omitempty"`

	// resolutions settle merge conflicts. No set ever writes them.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Resolutions []Resolution `json:"resolutions,omitempty"`

	// asBlueprint publishes a whole package for others to use, with its Kptfile and
	// function configs, instead of deployable objects. Each publication is tagged
	// <package>/v<N>.
	// +optional
	AsBlueprint *BlueprintOutput `json:"asBlueprint,omitempty"`

	// approval raises the number of approvers for this folder.
	// +optional
	Approval Quorum `json:"approval,omitzero"`

	// state Absent drafts the folder's removal. Deleting the Hydration instead
	// leaves Git as it is.
	// +kubebuilder:default=Present
	// +optional
	State State `json:"state,omitempty"`

	// health says how to tell that the site has applied the folder and is well.
	// +optional
	Health *HealthCheck `json:"health,omitempty"`

	// rollback pins the folder to earlier bytes until it is removed. No set
	// ever writes it.
	// +optional
	Rollback *Rollback `json:"rollback,omitempty"`

	// fleetRollback is the set's pin. rollback takes precedence over it.
	// +optional
	FleetRollback *FleetRollback `json:"fleetRollback,omitempty"`

	// suspend stops drafting, and keeps the draft from being released.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	Policies `json:",inline"`
}

// BlueprintOutput says how a Hydration keeps a blueprint's versions.
type BlueprintOutput struct {
	// deleteVersions drafts the deletion of these tags, which takes allowDeletions.
	// It holds while a set or Hydration uses one of them.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=16
	// +kubebuilder:validation:items:Pattern="^v[0-9]+$"
	// +listType=set
	// +optional
	DeleteVersions []string `json:"deleteVersions,omitempty"`

	// replaceEdits is a status.drift.files. While the folder is that, the upstream
	// replaces its edits instead of being merged with them.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	ReplaceEdits string `json:"replaceEdits,omitempty"`
}

// Hydration is one folder of final manifests, rendered from a blueprint.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hyd,categories=sluice
// +kubebuilder:printcolumn:name="Blueprint",type=string,JSONPath=`.spec.upstream.package`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.upstream.revision`
// +kubebuilder:printcolumn:name="Repo",type=string,JSONPath=`.spec.downstream.repo`
// +kubebuilder:printcolumn:name="Path",type=string,JSONPath=`.spec.downstream.package`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Health",type=string,JSONPath=`.status.health.state`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Hydration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec HydrationSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status HydrationStatus `json:"status,omitzero"`
}

// Summary returns the conditions and the generation that they describe.
func (h *Hydration) Summary() *Summary { return &h.Status.Summary }

// OwningSet returns the name of the PackageVariantSet that h belongs to, or "".
// A set that is deleted without its children keeps them: they would otherwise
// escape its quorum and its vetoes.
func (h *Hydration) OwningSet() string {
	owner := metav1.GetControllerOfNoCopy(h)
	if owner != nil && owner.Kind == PackageVariantSetKind && owner.APIVersion == GroupVersion.String() {
		return owner.Name
	}
	if h.Annotations[TargetAnnotation] != "" {
		return h.Labels[SetLabel]
	}
	return ""
}

// SiteName returns the name of the target that h's set made it for, without any package, or "".
func (h *Hydration) SiteName() string {
	name, _, _ := strings.Cut(h.Annotations[TargetAnnotation], "/")
	return name
}

// Pin returns the rollback in force, or nil.
func (h *Hydration) Pin() *Rollback {
	if h.Spec.Rollback == nil && h.Spec.FleetRollback != nil {
		return &h.Spec.FleetRollback.Rollback
	}
	return h.Spec.Rollback
}

// HasSetRollback reports whether the pin in force is the spec.rollback of h's set.
func (h *Hydration) HasSetRollback() bool {
	return h.Spec.Rollback == nil && h.Spec.FleetRollback != nil && h.Spec.FleetRollback.Rollout == ""
}

// Phase returns the answer to the current spec, which is PhaseDrafting until the
// status has one.
func (h *Hydration) Phase() Phase {
	if h.Status.ObservedGeneration != h.Generation || h.Status.Phase == "" {
		return PhaseDrafting
	}
	return h.Status.Phase
}

// Waiting reports whether status.draft answers the current spec and is not in
// Git yet.
func (h *Hydration) Waiting() bool {
	return h.Phase() == PhaseDrafted && h.Status.Draft != nil && h.DeletionTimestamp == nil
}

// HydrationList is a list of Hydrations.
//
// +kubebuilder:object:root=true
type HydrationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Hydration `json:"items"`
}
