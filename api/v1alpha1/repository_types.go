package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RepositorySpec says where a repository is and what Sluice may do there.
// +kubebuilder:validation:XValidation:rule="[has(self.git), has(self.helm), has(self.sourceRef)].exists_one(given, given)",message="give one of git, helm and sourceRef"
// +kubebuilder:validation:XValidation:rule="has(self.git) || !(has(self.deployment) && self.deployment) && !has(self.verify)",message="deployment and verify need git"
// +kubebuilder:validation:XValidation:rule="!has(self.sourceRef) || !has(self.secretRef) && !has(self.proxySecretRef)",message="a Flux source has its own credentials and proxy"
// +kubebuilder:validation:XValidation:rule="has(self.deployment) && self.deployment || !has(self.registries) && !has(self.commit) && !has(self.maxPushesPerMinute) && !(has(self.refusePlainSecrets) && self.refusePlainSecrets)",message="commit, maxPushesPerMinute, refusePlainSecrets and registries need deployment"
// +kubebuilder:validation:XValidation:rule="has(self.deployment) && self.deployment || !has(self.freezes)",message="freezes need deployment"
// +kubebuilder:validation:XValidation:rule="has(self.deployment) && self.deployment || !has(self.encryption)",message="encryption needs deployment"
// +kubebuilder:validation:XValidation:rule="has(self.deployment) && self.deployment || !has(self.validation)",message="validation needs deployment"
// +kubebuilder:validation:XValidation:rule="has(self.deployment) && self.deployment || !has(self.artifacts)",message="artifacts need deployment"
// +kubebuilder:validation:XValidation:rule="!has(self.pullRequest) || has(self.deployment) && self.deployment && has(self.secretRef)",message="pullRequest needs deployment and secretRef"
type RepositorySpec struct {
	// git locates a Git repository.
	// +optional
	Git GitRemote `json:"git,omitzero"`

	// helm locates a repository of charts.
	// +optional
	Helm *HelmRemote `json:"helm,omitempty"`

	// sourceRef takes the blueprints from the artifact of a Flux source.
	// +optional
	SourceRef *SourceReference `json:"sourceRef,omitempty"`

	// secretRef names a Secret with Flux's keys: username and password, or
	// bearerToken; ca.crt; tls.crt and tls.key. Git also takes a GitHub App's keys
	// and, over SSH, identity and known_hosts. Without it, access is anonymous.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// proxySecretRef names a Secret with a proxy's address, and its username and
	// password if it wants any.
	// +optional
	ProxySecretRef *SecretReference `json:"proxySecretRef,omitempty"`

	// maxPushesPerMinute spaces out the pushes. What is released in between goes
	// with the next.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=600
	// +optional
	MaxPushesPerMinute int32 `json:"maxPushesPerMinute,omitempty"`

	// registries says how to reach the registries of the images that are pinned here.
	// +optional
	Registries *Registries `json:"registries,omitempty"`

	// webhookSecretRef names a Secret whose key token lets the Git server announce
	// its pushes, so that they need not wait for a poll.
	// +optional
	WebhookSecretRef *SecretReference `json:"webhookSecretRef,omitempty"`

	// verify requires blueprints to be signed.
	// +optional
	Verify *Verification `json:"verify,omitempty"`

	// commit names the author of Sluice's commits, and signs them.
	// +optional
	Commit CommitPolicy `json:"commit,omitzero"`

	// deployment lets Sluice write to the branch.
	// +optional
	Deployment bool `json:"deployment,omitempty"`

	// pullRequest publishes by pull request, for a branch that takes no pushes.
	// +optional
	PullRequest *PullRequestPolicy `json:"pullRequest,omitempty"`

	// artifacts mirrors each site's folder to an OCI registry, so that a cluster
	// downloads only its own. Git stays the record.
	// +optional
	Artifacts *Artifacts `json:"artifacts,omitempty"`

	// refusePlainSecrets holds every draft that has a Secret which is not
	// encrypted with SOPS. It defaults to true, and false publishes Secrets as they
	// are. What Git already holds stays.
	// +optional
	RefusePlainSecrets *bool `json:"refusePlainSecrets,omitempty"`

	// encryption has Sluice encrypt every rendered Secret in the format of SOPS, for
	// Flux to decrypt. No plain Secret is then published to a site.
	// +optional
	Encryption *Encryption `json:"encryption,omitempty"`

	// validation names the CRDs and the admission policies that drafts are checked
	// against, and waives findings. Drafts are checked without it too.
	// +optional
	Validation Validation `json:"validation,omitzero"`

	// interval is the time between two polls of the remote.
	// +kubebuilder:default="1m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern="^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('100ms')",message="must be at least 100ms"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`

	// approval says what a draft needs before it is written here.
	// +kubebuilder:default={}
	// +optional
	Approval ApprovalPolicy `json:"approval,omitzero"`

	// freezes are periods in which nothing is pushed, for any set or Hydration,
	// without an emergency Approval.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`

	// suspend stops polling and pushing. The last catalog and ledger stand.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// RefusesPlainSecrets returns refusePlainSecrets, or its default. The API server
// does not fill that in, since only a deployment Repository may set it to true.
func (s *RepositorySpec) RefusesPlainSecrets() bool {
	return s.RefusePlainSecrets == nil || *s.RefusePlainSecrets
}

// VerificationMode returns what must be signed, or "" if nothing must.
func (s *RepositorySpec) VerificationMode() VerificationMode {
	if s.Verify == nil {
		return ""
	}
	return cmp.Or(s.Verify.Mode, VerifyCommit)
}

// GitRemote is a folder on a branch of a Git repository.
type GitRemote struct {
	// url is the repository's HTTP, HTTPS or SSH address.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https?|ssh)://[^/]')",message="must start with https://, http:// or ssh://; write git@HOST:PATH as ssh://git@HOST/PATH"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^(https?://|ssh://[^/]*:)[^/]*@') && !self.contains('?')",message="must hold no credentials or query; use secretRef"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[a-z]+://[^[/@:]*:([0-9]*[^0-9/][^/]*)?/.*@') && (!self.matches('^[a-z]+://[^[/@.]+/.*[^/]@') || self.matches('^[a-z]+://localhost[:/]'))",message="must hold no credentials; use secretRef, and write an @ of the path as %40"
	URL string `json:"url"`

	// branch is where packages are discovered and published. Sluice creates it
	// with the first publication.
	// +kubebuilder:default=main
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Branch string `json:"branch,omitempty"`

	// directory is the folder that package paths start from. It defaults to
	// the root.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Directory string `json:"directory,omitempty"`
}

// SecretReference names a Secret in the same namespace.
type SecretReference struct {
	// name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// ApprovalPolicy is the least that every draft for a Repository needs.
type ApprovalPolicy struct {
	// required is the number of distinct approvers. With 0, drafts are
	// approved automatically, except those that always take a person.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=16
	// +optional
	Required *int32 `json:"required,omitempty"`

	// groups narrows the approvers to members of any of these.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`

	// namedSessions are the AWS roles whose sessions an identity provider names, as
	// arn:aws:iam::ACCOUNT:role/NAME, where NAME may have the wildcard *. Each session
	// of these is an approver of its own. All sessions of any other role count as one,
	// since whoever assumes it chooses the name.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=640
	// +kubebuilder:validation:items:Pattern="^arn:aws[a-z-]*:iam::[0-9]{12}:role/([^/]+/)*[A-Za-z0-9+=,.@_*-]+$"
	// +listType=atomic
	// +optional
	NamedSessions []string `json:"namedSessions,omitempty"`

	// automatic narrows automatic approval to the drafts that it matches. Those
	// need no approver. All others need required, and at least one.
	// +optional
	Automatic *AutomaticRule `json:"automatic,omitempty"`
}

// AutomaticRule matches the drafts for which all that it gives holds.
// +kubebuilder:validation:XValidation:rule="has(self.initial) && self.initial || has(self.when)",message="give initial or when"
type AutomaticRule struct {
	// initial matches a folder's first publication.
	// +optional
	Initial bool `json:"initial,omitempty"`

	// when is CEL over the change that gives a boolean, such as
	// changes.all(c, c.imageTag). Only a draft that it matches can remove a
	// workload or a custom resource without a person.
	// +optional
	When Expression `json:"when,omitempty"`
}

// Approvers returns required, or its default.
func (p ApprovalPolicy) Approvers() int32 {
	if p.Required == nil {
		return 1
	}
	return *p.Required
}

// RepositoryStatus says what the remote held when it was last read.
type RepositoryStatus struct {
	Summary `json:",inline"`

	// unread is true while the remote cannot be read, or spec.suspend forbids it.
	// +optional
	Unread bool `json:"unread,omitempty"`

	// held is true while a released draft waits for another package of its site, or for
	// a site whose health is in doubt.
	// +optional
	Held bool `json:"held,omitempty"`

	// commit is the tip of the branch, absent while the branch is missing.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Commit string `json:"commit,omitempty"`

	// taggedCommit is the last commit whose tags Sluice has pushed after it, as it does
	// if the server has no atomic push. A tag that is deleted later is not pushed again.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TaggedCommit string `json:"taggedCommit,omitempty"`

	// catalog lists the packages and their versions.
	// +optional
	Catalog *CatalogStatus `json:"catalog,omitempty"`

	// tags are the first 1,024 that blueprints are read from.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	Tags []TagStatus `json:"tags,omitempty"`

	// ledger says what each path of a deployment repository holds.
	// +optional
	Ledger *LedgerStatus `json:"ledger,omitempty"`

	// artifacts says how far the registry is behind Git.
	// +optional
	Artifacts *ArtifactsStatus `json:"artifacts,omitempty"`

	// pullRequests are those that are open, and the latest that were declined or merged.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	PullRequests []PullRequestStatus `json:"pullRequests,omitempty"`

	// images are the pins of the images in a deployment repository's folders.
	// +optional
	Images *PinsStatus `json:"images,omitempty"`

	// encryption names the keys that Sluice encrypts with.
	// +optional
	Encryption *EncryptionStatus `json:"encryption,omitempty"`

	// endpoint is where the command line reads packages, drafts and plans.
	// +optional
	Endpoint Endpoint `json:"endpoint,omitzero"`
}

// Endpoint is the way to the manager's files. It has an address or a service.
type Endpoint struct {
	// address is a HOST:PORT that is reached directly.
	// +kubebuilder:validation:MaxLength=300
	// +optional
	Address string `json:"address,omitempty"`

	// service is a NAMESPACE/NAME:PORT that is reached through the API server's
	// service proxy.
	// +kubebuilder:validation:MaxLength=200
	// +optional
	Service string `json:"service,omitempty"`

	// token is part of the key to this namespace's files, and opens none alone.
	// It changes when the manager restarts.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Token string `json:"token,omitempty"`
}

// CatalogStatus names a catalog in the store and shows its beginning.
type CatalogStatus struct {
	// digest names the catalog.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// count is the number of packages.
	Count int32 `json:"count"`

	// packages are the first 50 packages by name.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Packages []Package `json:"packages,omitempty"`
}

// Package is a blueprint that a Repository offers.
type Package struct {
	// name is the package's folder.
	// +kubebuilder:validation:MaxLength=1024
	Name string `json:"name"`

	// versions are the ten highest of its tags <name>/<version>, highest first.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Versions []string `json:"versions,omitempty"`
}

// LedgerStatus names a ledger in the store.
type LedgerStatus struct {
	// digest names the ledger.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// acknowledged names the ledger of a later commit, which the server has
	// accepted from Sluice but has not shown since. If the branch turns out to lack
	// that commit, its drafts count as undone, and are not pushed again.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Acknowledged string `json:"acknowledged,omitempty"`

	// checkpoint is what people had undone at a commit. It is kept for a Repository with
	// pull requests, whose commits cannot carry that through a merge.
	// +optional
	Checkpoint Checkpoint `json:"checkpoint,omitzero"`

	// folders is the number of folders that have a lock.
	Folders int32 `json:"folders"`

	// sites is the number of folders that clusters sync, as the Hydrations name them.
	// +optional
	Sites int32 `json:"sites,omitempty"`

	// ownerless is the number of folders whose Hydration does not exist.
	Ownerless int32 `json:"ownerless"`

	// ownerlessPaths are the first 20 of them.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	OwnerlessPaths []string `json:"ownerlessPaths,omitempty"`
}

// MaxCheckpoint bounds a Checkpoint's header.
const MaxCheckpoint = 32768

// Checkpoint lets a search of the history stop at a commit.
type Checkpoint struct {
	// commit is on the branch.
	// +kubebuilder:validation:MaxLength=64
	Commit string `json:"commit"`

	// header is what a push would have put into that commit.
	// +kubebuilder:validation:MaxLength=32768
	Header string `json:"header"`
}

// Repository is a source of blueprints, a Git repository of deployments, or both.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=repo;srepo,categories=sluice
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec['git.url','helm.url','sourceRef.name']`
// +kubebuilder:printcolumn:name="Branch",type=string,JSONPath=`.spec.git.branch`
// +kubebuilder:printcolumn:name="Packages",type=integer,JSONPath=`.status.catalog.count`
// +kubebuilder:printcolumn:name="Published",type=integer,JSONPath=`.status.ledger.folders`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Repository struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec RepositorySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status RepositoryStatus `json:"status,omitzero"`
}

// Summary returns the conditions and the generation that they describe.
func (r *Repository) Summary() *Summary { return &r.Status.Summary }

// RepositoryList is a list of Repositories.
//
// +kubebuilder:object:root=true
type RepositoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Repository `json:"items"`
}
