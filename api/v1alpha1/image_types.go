package v1alpha1

// Reasons of a Hydration whose images cannot be pinned.
const (
	// InvalidImageReason: an image, a pattern or a range does not parse.
	InvalidImageReason = "InvalidImage"
	// ImageNotFoundReason: the registry has no such tag, or none in the range.
	ImageNotFoundReason = "ImageNotFound"
	// RegistryDeniedReason: a Secret is unusable, or the registry refused it.
	RegistryDeniedReason = "RegistryDenied"
	// RegistryUnavailableReason: the registry gave no answer.
	RegistryUnavailableReason = "RegistryUnavailable"
)

// Images says which images of a folder are pinned to digests. Its patterns
// match an image's name as it is written, without the tag: * stays within one
// part of the name, and ** spans several.
type Images struct {
	// include pins only the images that match one of these. The default is all.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Include []string `json:"include,omitempty"`

	// exclude leaves the images that match one of these as they are.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Exclude []string `json:"exclude,omitempty"`

	// follow replaces an image's tag with the highest in a range. The first
	// entry that matches wins. A higher tag arrives as a draft.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Follow []ImageRange `json:"follow,omitempty"`

	// refresh is any text, such as a date. A new value resolves every tag again,
	// and drafts those that have moved.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Refresh string `json:"refresh,omitempty"`
}

// ImageRange makes images follow a range of versions.
type ImageRange struct {
	// name is a pattern.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Name string `json:"name"`

	// range is a semver range, such as 1.4.x or ">=1.4.2 <2".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Range string `json:"range"`
}

// ImagesStatus is the pins of one folder.
type ImagesStatus struct {
	// fingerprint is the digest of the inputs whose output has these images.
	// +kubebuilder:validation:MaxLength=71
	Fingerprint string `json:"fingerprint"`

	// refresh is the spec's value that the pins answer.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Refresh string `json:"refresh,omitempty"`

	// pins has each image once. One without a digest is a question to the
	// downstream Repository.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Pins []ImagePin `json:"pins,omitempty"`
}

// ImagePin is an image and the digest that it stands for.
type ImagePin struct {
	// name is the image without its tag.
	// +kubebuilder:validation:MaxLength=512
	Name string `json:"name"`

	// range is set if the image follows one.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Range string `json:"range,omitempty"`

	// tag is the output's own, or the one that was chosen from the range.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Tag string `json:"tag,omitempty"`

	// digest is absent until the image is resolved.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Digest string `json:"digest,omitempty"`
}

// Registries says how a deployment Repository reaches image registries.
type Registries struct {
	// secretRef names a Secret with the key .dockerconfigjson. Without it, or an
	// entry for the registry, access is anonymous.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// certSecretRef names a Secret with ca.crt, or tls.crt and tls.key, or all three.
	// +optional
	CertSecretRef *SecretReference `json:"certSecretRef,omitempty"`

	// plainHTTP lists the registries to reach without TLS, each as host or
	// host:port. Credentials go to them unencrypted.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=260
	// +kubebuilder:validation:items:Pattern=`^[^/@\s]+$`
	// +listType=set
	// +optional
	PlainHTTP []string `json:"plainHTTP,omitempty"`
}

// PinsStatus names the pinned images in the store.
type PinsStatus struct {
	// digest names the pins of every set and Hydration that publishes here.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// count is their number.
	Count int32 `json:"count"`

	// failures are the first ten lookups that fail now. That of a range whose
	// pin stands holds no site, and shows only here.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Failures []string `json:"failures,omitempty"`
}
