package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HealthSource says what reports on a site.
// +kubebuilder:validation:Enum=Flux;ArgoCD;Object;Webhook
type HealthSource string

// The sources of health.
const (
	// HealthFromFlux reads a Flux Kustomization.
	HealthFromFlux HealthSource = "Flux"
	// HealthFromArgoCD reads an Argo CD Application.
	HealthFromArgoCD HealthSource = "ArgoCD"
	// HealthFromObject reads any object with a HealthRule.
	HealthFromObject HealthSource = "Object"
	// HealthFromWebhook takes what a cluster's Flux or Argo CD sends.
	HealthFromWebhook HealthSource = "Webhook"
)

// HealthSettings are the fields that HealthCheck and HealthTemplate share.
// +kubebuilder:validation:XValidation:rule="has(self.rule) == (self.source == 'Object')",message="rule goes with the source Object"
// +kubebuilder:validation:XValidation:rule="!has(self.__namespace__) || self.source in ['Flux', 'ArgoCD']",message="namespace goes with the source Flux or ArgoCD"
type HealthSettings struct {
	// source is Flux for a Kustomization, ArgoCD for an Application, Object for
	// any object, or Webhook for a cluster that the manager cannot see.
	Source HealthSource `json:"source"`

	// namespace is that of the Kustomization or Application, such as argocd. It
	// defaults to the Hydration's. Any other must be in the manager's --health-namespaces.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// rule reads the object of the source Object.
	// +optional
	Rule *HealthRule `json:"rule,omitempty"`

	// timeout is how long a site may take to become healthy after a
	// publication. It defaults to 15m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a duration, such as 15m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// HealthCheck says how to tell that a cluster has applied a folder and is well.
// +structType=atomic
type HealthCheck struct {
	HealthSettings `json:",inline"`

	// name is the object's. For a Webhook it is that of the Secret whose key
	// token authenticates the site's reports.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// HealthTemplate computes a HealthCheck.
// +kubebuilder:validation:XValidation:rule="!(has(self.name) && has(self.nameExpr))",message="give name or nameExpr, not both"
type HealthTemplate struct {
	HealthSettings `json:",inline"`

	// name is the object's or Secret's name. It defaults to the target's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// nameExpr computes name.
	// +optional
	NameExpr Expression `json:"nameExpr,omitempty"`
}

// HealthRule is CEL over one object, which it sees whole as the variable object.
type HealthRule struct {
	// apiVersion is the object's group and version.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`

	// kind must be on the manager's list of input kinds.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// revision gives a string that ends in the hash of the commit applied, or in
	// the digest of the site's artifact.
	Revision Expression `json:"revision"`

	// healthy gives true if the site is well.
	Healthy Expression `json:"healthy"`

	// failed gives true if it is not. Where neither does, it is still on its way.
	// +optional
	Failed Expression `json:"failed,omitempty"`
}

// HealthState is what is known of a site since its last publication. It is also
// the reason of the Healthy condition.
// +kubebuilder:validation:Enum=Pending;Healthy;Unhealthy;TimedOut
type HealthState string

// The states of health.
const (
	HealthPending   HealthState = "Pending"
	HealthHealthy   HealthState = "Healthy"
	HealthUnhealthy HealthState = "Unhealthy"
	HealthTimedOut  HealthState = "TimedOut"
)

// HealthStatus is a site's health with one published draft.
type HealthStatus struct {
	// digest names that draft.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// subject is a short digest of the folder's files and of the check. When it
	// changes, a healthy site has to report again.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Subject string `json:"subject,omitempty"`

	// state is Pending until the site has reported on a revision that holds it.
	State HealthState `json:"state"`

	// applied is true once the site has taken up such a revision.
	// +optional
	Applied bool `json:"applied,omitempty"`

	// stuck is true if something keeps the site from applying the folder, or from
	// being seen, and will not pass by itself. The Healthy condition says what.
	// A site that was healthy before keeps that state.
	// +optional
	Stuck bool `json:"stuck,omitempty"`

	// since is when state last changed.
	Since metav1.Time `json:"since"`

	// reportedAt is when a healthy site said so by webhook. During a rollout it
	// follows the site's reports, to five minutes, and takes the first after the soak.
	// +optional
	ReportedAt *metav1.Time `json:"reportedAt,omitempty"`
}

// Failed reports whether the state counts against a failure budget.
func (s HealthState) Failed() bool { return s == HealthUnhealthy || s == HealthTimedOut }

// TimeoutOrDefault returns how long a site may stay Pending.
func (c *HealthCheck) TimeoutOrDefault() time.Duration {
	if c.Timeout == nil {
		return 15 * time.Minute
	}
	return c.Timeout.Duration
}

// Identity is a short digest of what a check reads, and how. It is "" for no check.
func (c *HealthCheck) Identity() string {
	if c == nil {
		return ""
	}
	parts := []string{string(c.Source), c.Name}
	if c.Namespace != "" {
		parts = append(parts, c.Namespace)
	}
	if r := c.Rule; r != nil {
		parts = append(parts, r.APIVersion, r.Kind, string(r.Revision), string(r.Healthy), string(r.Failed))
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
