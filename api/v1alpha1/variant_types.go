package v1alpha1

// ArchiveKey is where a ConfigMap holds a blueprint's files, in its binaryData,
// as a gzipped tar.
const ArchiveKey = "package.tar.gz"

// Upstream names a blueprint at one revision, or a ConfigMap that holds one.
// +structType=atomic
// +kubebuilder:validation:XValidation:rule="has(self.configMap) ? !has(self.repo) && !has(self.__package__) && !has(self.revision) : has(self.repo) && has(self.__package__)",message="give repo and package, or configMap alone"
type Upstream struct {
	// repo is the name of the Repository that holds the blueprint.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Repo string `json:"repo,omitempty"`

	// package is the blueprint's folder below the Repository's directory, or
	// "." for that directory itself.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Package string `json:"package,omitempty"`

	// revision is tried as the tag <package>/<revision>, then as a tag, a
	// branch and a full commit hash. It defaults to the Repository's branch.
	// A branch is followed as it moves, and a range of versions, such as ^1.2
	// or 1.x, as tags are added. For a chart it is a version or a range, and
	// defaults to the highest stable version. A Flux source needs none.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Revision string `json:"revision,omitempty"`

	// configMap names a ConfigMap whose binaryData has the blueprint's files as
	// package.tar.gz. Only a Hydration can have it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ConfigMap string `json:"configMap,omitempty"`
}

// Downstream names the folder that holds a variant.
// +structType=atomic
// +kubebuilder:validation:XValidation:rule="!has(self.site) || self.site == '.' || (self.__package__ + '/').startsWith(self.site + '/')",message="site must be the package, a folder above it, or \".\""
type Downstream struct {
	// repo is the name of a Repository with `deployment: true`.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Repo string `json:"repo"`

	// package is the folder below the Repository's directory.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Package string `json:"package"`

	// site is the folder that the package's cluster syncs: the package, a folder
	// above it, or "." for the Repository's directory. It defaults to the
	// package's parent. No two packages of a site can hold the same object.
	// Changing it changes nothing in Git.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Site string `json:"site,omitempty"`
}

// KindFilter narrows an injector to some injection points. A field that is
// left out matches any.
type KindFilter struct {
	// group is the API group of the points to fill.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Group string `json:"group,omitempty"`

	// version is the API version of the points to fill.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Version string `json:"version,omitempty"`

	// kind is the kind of the points to fill.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Kind string `json:"kind,omitempty"`
}

// InjectorOptions say how an injector's object is used.
type InjectorOptions struct {
	// merge lays the object over what a point has from other injectors, instead
	// of competing with them. If all of them merge, the blueprint's own values are
	// the lowest layer. Maps are merged key by key, and later layers win.
	// +optional
	Merge bool `json:"merge,omitempty"`

	// required holds the Hydration while the object does not exist.
	// +optional
	Required bool `json:"required,omitempty"`

	// withStatus injects the object's status too. The Hydration holds until
	// there is one that answers the object's spec and is not Ready=False.
	// +optional
	WithStatus bool `json:"withStatus,omitempty"`
}

// Injector names an object in the same namespace. Its spec, or a ConfigMap's
// data, fills the blueprint's injection points of its apiVersion and kind.
type Injector struct {
	KindFilter      `json:",inline"`
	InjectorOptions `json:",inline"`

	// name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// PackageContext changes the blueprint's ConfigMap kptfile.kpt.dev, whose
// data.name is always the last element of the downstream package.
// +structType=atomic
// +kubebuilder:validation:XValidation:rule="!has(self.data) || !('name' in self.data)",message="the key name is set from the downstream package"
// +kubebuilder:validation:XValidation:rule="!has(self.removeKeys) || !('name' in self.removeKeys)",message="the key name cannot be removed"
type PackageContext struct {
	// data is added to the package context.
	// +kubebuilder:validation:MaxProperties=128
	// +optional
	Data map[string]string `json:"data,omitempty"`

	// removeKeys are taken out of the package context.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	RemoveKeys []string `json:"removeKeys,omitempty"`
}

// Pipeline holds functions that run before the blueprint's own.
// +structType=atomic
type Pipeline struct {
	// mutators change the objects, in order.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Mutators []Function `json:"mutators,omitempty"`

	// validators check the objects after all mutators.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Validators []Function `json:"validators,omitempty"`
}

// Function is one KRM function, as in a Kptfile.
// +kubebuilder:validation:XValidation:rule="!(has(self.configPath) && has(self.configMap))",message="give configPath or configMap, not both"
type Function struct {
	// name names the function in messages.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// image names the function, such as set-namespace. No container is run.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Image string `json:"image"`

	// configPath is the file of the blueprint that configures the function.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	ConfigPath string `json:"configPath,omitempty"`

	// configMap configures the function with keys and values.
	// +kubebuilder:validation:MaxProperties=128
	// +optional
	ConfigMap map[string]string `json:"configMap,omitempty"`

	// selectors limit the function to the objects that match any of them.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Selectors []FunctionSelector `json:"selectors,omitempty"`

	// exclude hides the objects that match any of them from the function.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Exclude []FunctionSelector `json:"exclude,omitempty"`
}

// FunctionSelector matches the objects of a package that have all the fields given.
type FunctionSelector struct {
	// apiVersion is the object's apiVersion.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`

	// kind is the object's kind.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Kind string `json:"kind,omitempty"`

	// name is the object's name.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// namespace is the object's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// labels must all be on the object.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// annotations must all be on the object.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Quorum raises the number of approvers above the Repository's.
type Quorum struct {
	// required is the least number of distinct approvers. The Repository's
	// number holds where it is higher.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=16
	// +optional
	Required int32 `json:"required,omitempty"`

	// groups narrows the approvers further, to members of any of these.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`
}

// AdoptionPolicy says what happens to a folder that the Hydration does not own.
// +kubebuilder:validation:Enum=adoptNone;adoptExisting
type AdoptionPolicy string

// The adoption policies.
const (
	AdoptNone     AdoptionPolicy = "adoptNone"
	AdoptExisting AdoptionPolicy = "adoptExisting"
)

// DeletionPolicy says what happens to a folder that is no longer wanted.
// +kubebuilder:validation:Enum=delete;orphan
type DeletionPolicy string

// The deletion policies.
const (
	DeletionDelete DeletionPolicy = "delete"
	DeletionOrphan DeletionPolicy = "orphan"
)

// Policies say how a Hydration takes, keeps and leaves folders.
type Policies struct {
	// adoptionPolicy is adoptNone (the default), which holds when the path has
	// someone else's files, or adoptExisting, which drafts their replacement.
	// +optional
	AdoptionPolicy AdoptionPolicy `json:"adoptionPolicy,omitempty"`

	// deletionPolicy is delete (the default), which drafts the removal of a
	// folder that is no longer wanted, or orphan, which drafts the removal of
	// its lock alone.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// driftPolicy is keep (the default), which merges people's edits in Git with
	// each new render, or revert, which puts the approved bytes back.
	// +optional
	DriftPolicy DriftPolicy `json:"driftPolicy,omitempty"`

	// images pins the output's images to digests.
	// +optional
	Images *Images `json:"images,omitempty"`
}
