package v1alpha1

import (
	"path"
	"slices"
	"strings"
)

// Encryption says who can read the Secrets that Sluice publishes.
type Encryption struct {
	// secretRef names a Secret with age identities of Sluice's own, under keys that end
	// in .agekey. They are always recipients. No cluster should have them.
	SecretRef SecretReference `json:"secretRef"`

	// recipients are the age public keys that can read the Secrets of every folder.
	// +optional
	Recipients AgeRecipients `json:"recipients,omitempty"`

	// sites maps a folder, such as clusters/edge-01, to the age public keys that can
	// also read the Secrets at or below it. A change drafts those folders again.
	// +kubebuilder:validation:MaxProperties=10000
	// +mapType=atomic
	// +optional
	Sites map[string]AgeRecipients `json:"sites,omitempty"`
}

// AgeRecipients are public keys, as `age-keygen -y` prints them.
// +kubebuilder:validation:MaxItems=32
// +kubebuilder:validation:items:MaxLength=62
// +kubebuilder:validation:items:Pattern="^age1[a-z0-9]{58}$"
// +listType=atomic
type AgeRecipients []string

// ReadersOf returns the recipients of a package's folder, without Sluice's own, sorted.
// Only the folder's path decides, so nobody who edits a set can add a reader.
func (e *Encryption) ReadersOf(folder string) []string {
	readers := slices.Clone([]string(e.Recipients))
	for ; folder != "." && folder != "/"; folder = path.Dir(folder) {
		readers = append(readers, e.Sites[folder]...)
	}
	slices.Sort(readers)
	return slices.Compact(readers)
}

// MalformedSite returns a key of sites that is meant for a package's folder, and does not match
// it for how it is written, such as clusters/a/ or ./clusters/a. ok is false if there is none.
func (e *Encryption) MalformedSite(folder string) (key string, ok bool) {
	for site := range e.Sites {
		meant := path.Clean(strings.Trim(strings.ReplaceAll(site, `\`, "/"), "/ \t\r\n"))
		covers := meant == "." || meant != site && strings.HasPrefix(folder+"/", meant+"/")
		if covers && (!ok || site < key) {
			key, ok = site, true
		}
	}
	return key, ok
}

// EncryptionStatus says what the Repository last found in the Secret of spec.encryption.
type EncryptionStatus struct {
	// secretName is the Secret that was read.
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName"`

	// recipients are the public keys of its identities, absent if it is missing or unusable.
	// +optional
	Recipients AgeRecipients `json:"recipients,omitempty"`
}
