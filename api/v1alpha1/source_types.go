package v1alpha1

import "strings"

// SourceNotReadyReason is a Repository's: its Flux source is missing, is not
// Ready, or has no artifact yet.
const SourceNotReadyReason = "SourceNotReady"

// HelmRemote is a repository of Helm charts. Each chart is a package.
// +kubebuilder:validation:XValidation:rule="!has(self.plainHTTP) || !self.plainHTTP || self.url.startsWith('oci://')",message="plainHTTP is for oci:// alone; write http:// in the url instead"
type HelmRemote struct {
	// url is the https:// or http:// folder that has index.yaml, or the oci:// path
	// that the charts were pushed to. It does not end in a chart's name.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https?|oci)://[^/]')",message="must start with https://, http:// or oci://"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[a-z]+://[^/]*@') && !self.contains('?') && !self.contains('#')",message="must hold no credentials, query or fragment; use secretRef"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[a-z]+://[^[/@:]*:([0-9]*[^0-9/][^/]*)?/.*@') && (!self.matches('^[a-z]+://[^[/@.]+/.*[^/]@') || self.matches('^[a-z]+://localhost[:/]'))",message="must hold no credentials; use secretRef, and write an @ of the path as %40"
	URL string `json:"url"`

	// plainHTTP reaches an oci:// registry over plain HTTP, credentials included.
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// IsOCI reports whether the charts are in a registry, which has no index.
func (h HelmRemote) IsOCI() bool { return strings.HasPrefix(h.URL, "oci://") }

// SourceReference names a source of Flux's in the same namespace.
type SourceReference struct {
	// kind is the source's, in source.toolkit.fluxcd.io/v1.
	// +kubebuilder:validation:Enum=GitRepository;OCIRepository;Bucket;HelmChart
	Kind string `json:"kind"`

	// name is the source's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

func (s SourceReference) String() string { return s.Kind + "/" + s.Name }
