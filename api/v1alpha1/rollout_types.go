package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rollout says in which order, and when, a set's approved drafts go to Git.
// +kubebuilder:validation:XValidation:rule="!(has(self.timeZone) && has(self.timeZoneExpr))",message="give timeZone or timeZoneExpr, not both"
type Rollout struct {
	// waves take the sites that change, in the order of their names. A site is in
	// the first wave that takes it, and those left over form a last one. A selector
	// that matches no site of the set holds the waves after it.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Waves []Wave `json:"waves,omitempty"`

	// pairLabel names a label. Sites with one value of it never change together,
	// nor one while another is unhealthy.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	PairLabel string `json:"pairLabel,omitempty"`

	// soak is how long a wave's sites must have been healthy before the next
	// wave opens. A site with no health check counts from its publication.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, such as 10m"
	// +optional
	Soak metav1.Duration `json:"soak,omitzero"`

	// maxFailures is how many sites, or what share of those that change, may fail
	// before the rollout stops. It defaults to 0.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[0-9]{1,2})%$')",message="must be a number or a percentage"
	// +optional
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`

	// maxSilent is how many sites, or what share of those that change, may be passed over
	// because they time out without having taken up the change. They prove nothing, and
	// further ones count as failures. It defaults to 0.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[0-9]{1,2})%$')",message="must be a number or a percentage"
	// +optional
	MaxSilent *intstr.IntOrString `json:"maxSilent,omitempty"`

	// autoRollback restores the waves in which sites have failed, once the
	// rollout stops. The plan says so, and its Approval covers that.
	// +optional
	AutoRollback bool `json:"autoRollback,omitempty"`

	// windows are when a site may change. Without any, it always may.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// timeZone is the IANA zone that windows are read in. It defaults to UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// timeZoneExpr computes each site's timeZone.
	// +optional
	TimeZoneExpr Expression `json:"timeZoneExpr,omitempty"`

	// freezes are periods in which no site changes.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`
}

// Wave takes the sites that match its selector, or all, up to count or percent.
// +kubebuilder:validation:XValidation:rule="has(self.selector) || has(self.count) || has(self.percent)",message="give a selector, a count or a percent"
// +kubebuilder:validation:XValidation:rule="!(has(self.count) && has(self.percent))",message="give count or percent, not both"
type Wave struct {
	// selector matches a site's labels: its target's, and over those its Hydration's.
	// +optional
	Selector *LabelSelector `json:"selector,omitempty"`

	// count is the most sites that the wave takes.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Count int32 `json:"count,omitempty"`

	// percent is count as a share of the sites that change, rounded up.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	Percent int32 `json:"percent,omitempty"`
}

// Window is a period that recurs in a site's own time zone.
type Window struct {
	// schedule is when it opens, as the five fields of cron.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// duration is how long it stays open.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a duration, such as 2h"
	Duration metav1.Duration `json:"duration"`
}

// Freeze is one period in which nothing changes.
// +kubebuilder:validation:XValidation:rule="self.start < self.end",message="start must be before end"
type Freeze struct {
	// start is its first moment.
	Start metav1.Time `json:"start"`

	// end is the first moment after it.
	End metav1.Time `json:"end"`

	// reason is shown while the fleet waits.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`
}

// RolloutStatus says where a rollout stands. It is absent between rollouts.
type RolloutStatus struct {
	// since is when it began. The sites published from then on are its members.
	Since metav1.MicroTime `json:"since"`

	// wave is the first that is not done, counted from 1.
	Wave int32 `json:"wave"`

	// opened is when that wave's turn came. It waits for every member that was
	// published before, whichever wave that is in by now.
	Opened metav1.MicroTime `json:"opened"`

	// waves is their number, with those that pairs add.
	Waves int32 `json:"waves"`

	// sites is what a percentage is of: the most sites that it has had approved or
	// published at once.
	// +optional
	Sites int32 `json:"sites,omitempty"`

	// failures is the number of members that are unhealthy, rolled back or undone by hand.
	Failures int32 `json:"failures"`

	// silent is the number of members that maxSilent has let it pass over.
	// +optional
	Silent int32 `json:"silent,omitempty"`

	// stopped is true while failures exceed maxFailures.
	// +optional
	Stopped bool `json:"stopped,omitempty"`

	// overruled is true if a higher maxFailures has ended a stop. The failed sites
	// then count as tried.
	// +optional
	Overruled bool `json:"overruled,omitempty"`

	// rolledBack is the number of sites that autoRollback has pinned.
	// +optional
	RolledBack int32 `json:"rolledBack,omitempty"`

	// until is when the present wait ends, if that is known.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`

	// schedule names, in the store, the drafts whose wave and window are open.
	// It is absent while targets are pending.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Schedule string `json:"schedule,omitempty"`

	// places names, in the store, each site's wave and what its draft waits for.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Places string `json:"places,omitempty"`
}

// Notification is a webhook that hears of a set's progress.
type Notification struct {
	// secretRef names a Secret with the key address and, to sign each message,
	// the key token.
	SecretRef SecretReference `json:"secretRef"`

	// format is Generic JSON or Slack's.
	// +kubebuilder:validation:Enum=Generic;Slack
	// +kubebuilder:default=Generic
	// +optional
	Format string `json:"format,omitempty"`
}
