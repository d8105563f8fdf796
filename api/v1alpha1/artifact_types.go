package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Reasons of a Repository that has artifacts.
const (
	// MirrorFailedReason: some sites' tags are behind Git, since the registry fails or the folder is refused.
	MirrorFailedReason = "MirrorFailed"
)

// Reasons of a Hydration whose Repository has artifacts.
const (
	// MirroringReason: Git holds the output, and the site's tag in the registry has yet to move.
	MirroringReason = "Mirroring"
)

// Artifacts says where the sites' folders are mirrored.
type Artifacts struct {
	// url is the oci:// path below which each site has a repository: the site
	// clusters/a is URL/clusters/a. Its tag is the name of the branch.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^oci://[^/@?# ]+(/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)*/?$')",message="must be oci://HOST/PATH, with a path in lower case and no credentials or tag"
	URL string `json:"url"`

	// insecure reaches the registry over plain HTTP, credentials included.
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// secretRef names a Secret with .dockerconfigjson, or username and password. It
	// can also have ca.crt, and tls.crt with tls.key. Without it, access is anonymous.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// signingSecretRef names a Secret with cosign.key and cosign.password, as
	// `cosign generate-key-pair` makes them. Without it, artifacts are not signed.
	// +optional
	SigningSecretRef *SecretReference `json:"signingSecretRef,omitempty"`

	// approvedOnly leaves a site's tag where it is while the site's folder has
	// anything that people have committed there themselves.
	// +optional
	ApprovedOnly bool `json:"approvedOnly,omitempty"`
}

// ArtifactsStatus names the index of a Repository's artifacts in the store.
type ArtifactsStatus struct {
	// digest names the index.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// destination is the URL and the tag that the index is about.
	// +kubebuilder:validation:MaxLength=512
	Destination string `json:"destination"`

	// since is when Sluice began to mirror there. The first tag for what Git held before waits for no window.
	Since metav1.MicroTime `json:"since"`

	// sites is the number of folders that are mirrored.
	Sites int32 `json:"sites"`

	// behind is the number of those whose tag is not known to have what Git holds.
	Behind int32 `json:"behind"`

	// publicKey verifies the signatures. It is in PEM form, as in cosign.pub.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	PublicKey string `json:"publicKey,omitempty"`
}

// ArtifactStatus says whether a site's tag has what Git holds for one Hydration.
type ArtifactStatus struct {
	// reference is the site's repository and tag.
	// +kubebuilder:validation:MaxLength=512
	Reference string `json:"reference"`

	// formerReference is the tag that had the package before it moved. That tag keeps to the
	// package's windows too, since moving it prunes the package from its cluster.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	FormerReference string `json:"formerReference,omitempty"`

	// waitsFor is present until the tag has moved, and says what it waits for.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	WaitsFor string `json:"waitsFor,omitempty"`

	// draft is a short digest of the last publication that the tag was seen with.
	// +kubebuilder:validation:MaxLength=12
	// +optional
	Draft string `json:"draft,omitempty"`

	// files is a short digest of its folder, with people's edits. Both are absent after a removal.
	// +kubebuilder:validation:MaxLength=12
	// +optional
	Files string `json:"files,omitempty"`

	// previous is what files was for the publication before. Even approvedOnly lets a revert to that through.
	// +kubebuilder:validation:MaxLength=12
	// +optional
	Previous string `json:"previous,omitempty"`

	// time is when the tag was first seen with it. A soak and a timeout begin then.
	// +optional
	Time *metav1.Time `json:"time,omitempty"`
}

// Mirroring reports whether the site's tag has yet to get what Git holds for h.
func (h *Hydration) Mirroring() bool {
	return h.Status.Artifact != nil && h.Status.Artifact.WaitsFor != ""
}
