// Package lock reads and writes sluice.lock, the file in each published folder
// that says who owns it and where its bytes came from.
package lock

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
)

const (
	// FileName is the lock's name. No consumer takes it for a manifest.
	FileName = "sluice.lock"
	// Version is the version of the format that this release writes.
	Version = 1
)

// Lock is the content of a lock file. No digest covers it.
type Lock struct {
	Version int `json:"version"`
	Stamp
	// Set names the owner's set, and Site is the owner's downstream.site. Either may be
	// empty. With them, Git alone says what a set would remove.
	Set  string `json:"set,omitempty"`
	Site string `json:"site,omitempty"`

	Inputs    Inputs     `json:"inputs"`
	Approvals []Approval `json:"approvals"`
	// Rollout is present if the folder was published as part of a rollout.
	Rollout *Rollout `json:"rollout,omitempty"`
	// Offer is the mark of the pull request that the folder was published by, if any.
	Offer string `json:"offer,omitempty"`
	// SitePatches are the owner's, so that they outlive it. They are left out if one may hold a Secret's value.
	SitePatches []v1alpha1.Patch `json:"sitePatches,omitempty"`
	// Unedit undoes people's edits. It is present if the folder was published with some.
	Unedit Patch `json:"unedit,omitempty"`
}

// Stamp identifies one publication of a folder.
type Stamp struct {
	Owner Owner `json:"owner"`
	// Package is where the folder was published, which tells it from a copy.
	Package  string `json:"package"`
	Sequence int64  `json:"sequence"`
	Draft    string `json:"draft"`
	// Output is the digest of the folder's other files.
	Output string `json:"output"`
	// Render is the same without people's edits, if it has any.
	Render string `json:"render,omitempty"`
	// PublishedAs is a blueprint's version, such as v3.
	PublishedAs string `json:"publishedAs,omitempty"`
	// Fingerprint is the digest of all that the render read.
	Fingerprint string `json:"fingerprint"`
	// Previous is absent from a first publication.
	Previous Previous `json:"previous,omitzero"`
	// RevertsEdits is set if the approvers were shown driftPolicy: revert.
	RevertsEdits bool `json:"revertsEdits,omitempty"`
}

// Rollout is a publication's place in its set's rollout. With it, Git alone says
// which sites have tried a change.
type Rollout struct {
	// Since is when the rollout began, and names it.
	Since time.Time `json:"since"`
	// Drafted is when the folder's draft was made.
	Drafted time.Time `json:"drafted"`
	// Planned is when the newest draft of the plan was made. The folder includes
	// every change up to then, and none after.
	Planned time.Time `json:"planned"`
	// Checked is set if the site had a health check.
	Checked bool `json:"checked,omitempty"`
	// Brings lists the inputs that the draft changed, as digests from Inputs.Parts.
	Brings []string `json:"brings,omitempty"`
	// From is a short digest of the blueprint and the Parts that it replaced.
	From string `json:"from,omitempty"`
	// Before is a short digest of the blueprint that the folder had when the rollout began, if any.
	Before string `json:"before,omitempty"`
	// FollowUp is set if the rollout had published the folder before.
	FollowUp bool `json:"followUp,omitempty"`
	// Undone is set if the folder keeps an edit that may have undone an earlier publication.
	// The site's health then proves nothing for sites that have yet to get that one.
	Undone bool `json:"undone,omitempty"`
}

// Pure returns the digest of the files without people's edits.
func (s *Stamp) Pure() string { return cmp.Or(s.Render, s.Output) }

// Previous is the version that a publication replaced.
type Previous struct {
	// Commit holds it, and Files is the digest of its files, with people's edits.
	Commit string `json:"commit"`
	Files  string `json:"files"`
	// Restorable is set if the Approvals also allow a failed rollout to restore it.
	Restorable bool `json:"restorable,omitempty"`
}

// Owner is a Hydration. It has no UID, so that a rebuilt management cluster
// owns the same folders.
type Owner struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (o Owner) String() string { return o.Namespace + "/" + o.Name }

// Inputs records what a folder was rendered from.
type Inputs struct {
	Blueprint Blueprint  `json:"blueprint"`
	Injected  []Injected `json:"injected,omitempty"`
	// Unfilled are the kinds of the optional injection points that kept their own values. Older locks have no such list.
	Unfilled []Kind `json:"unfilled,omitempty"`
	// The rest is what the Hydration's spec added.
	Context        map[string]string `json:"context,omitempty"`
	RemovedContext []string          `json:"removedContext,omitempty"`
	Functions      []Function        `json:"functions,omitempty"`
	Helm           *Helm             `json:"helm,omitempty"`
	// Release counts the changes of a folder with charts. One that has none counts as their install.
	Release int `json:"release,omitempty"`
	// Charts is present with Release.
	Charts *Charts `json:"charts,omitempty"`
	// BorrowedNamespace is the Namespace that the folder asks for, and leaves to another
	// package of its site.
	BorrowedNamespace string `json:"borrowedNamespace,omitempty"`
	// Patches are digests.
	Patches []string `json:"patches,omitempty"`
	// Images is present if the spec pins images.
	Images *Images `json:"images,omitempty"`
	// Recipients are the age keys that the folder's Secrets are encrypted for. If there
	// are any, the inputs are recorded as Keyed returns them.
	Recipients []string `json:"recipients,omitempty"`
	// Filled names the blueprint's files and the inputs that held something. One
	// that is emptied later holds the site. Older locks have no such list.
	Filled []string `json:"filled,omitempty"`
	// RestoredFrom is the commit that a rollback took the files and these inputs from.
	RestoredFrom string `json:"restoredFrom,omitempty"`
}

// Charts records the Helm releases of a folder.
type Charts struct {
	// Since holds the Inputs.Release at which each, as "namespace/name", was installed.
	Since map[string]int `json:"since"`
	// Shape is a digest of their objects with fake random values. Inputs that give the same are no upgrade.
	Shape string `json:"shape,omitempty"`
}

// Helm records how a chart was rendered.
type Helm struct {
	ReleaseName string   `json:"releaseName,omitempty"`
	Namespace   string   `json:"namespace,omitempty"`
	KubeVersion string   `json:"kubeVersion,omitempty"`
	APIVersions []string `json:"apiVersions,omitempty"`
	// Values is a digest of all layers, which may hold passwords.
	Values string `json:"values"`
}

// Blueprint records which blueprint was rendered, and where it came from.
type Blueprint struct {
	// ConfigMap held the files, or else the other fields say where they were.
	ConfigMap string `json:"configMap,omitempty"`
	// Source is a Flux source, as KIND/NAME.
	Source    string `json:"source,omitempty"`
	URL       string `json:"url,omitempty"`
	Directory string `json:"directory,omitempty"`
	Package   string `json:"package"`
	Revision  string `json:"revision,omitempty"`
	Commit    string `json:"commit,omitempty"`
	// Artifact is the digest of the chart's archive, or of the Flux source's artifact.
	Artifact string `json:"artifact,omitempty"`
	Digest   string `json:"digest"`
}

// Kind is what an injection point takes.
type Kind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// Object names an object in the owner's namespace.
type Object struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Injected records the content that was taken from an object.
type Injected struct {
	APIVersion string `json:"apiVersion"`
	Object
	Digest string `json:"digest"`
}

// Function records a function and its configuration.
type Function struct {
	Image  string `json:"image"`
	Digest string `json:"digest"`
}

// Approval records one Approval that released the folder.
type Approval struct {
	Name      string `json:"name"`
	Digest    string `json:"digest,omitempty"`
	Approver  string `json:"approver,omitempty"`
	Automatic bool   `json:"automatic,omitempty"`
	Emergency bool   `json:"emergency,omitempty"`
	Comment   string `json:"comment,omitempty"`
}

// Encode returns the lock file in the current format.
func Encode(l Lock) ([]byte, error) {
	l.Version = Version
	data, err := json.MarshalIndent(l, "", "  ")
	return append(data, '\n'), err
}

// Decode reads a lock file of any released format.
func Decode(data []byte) (*Lock, error) {
	var l Lock
	err := json.Unmarshal(data, &l)
	switch {
	case l.Version > Version:
		return nil, fmt.Errorf("has format %d, and this release reads up to %d: upgrade Sluice", l.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("does not parse: %w", err)
	case l.Version < 1, l.Owner.Name == "", l.Output == "", !isDigest(l.Draft):
		return nil, errors.New("lacks its version, owner or digests")
	}
	return &l, nil
}

func isDigest(s string) bool { return len(s) == len("sha256:")+64 }
