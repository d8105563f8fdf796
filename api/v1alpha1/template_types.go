package v1alpha1

// Expression is CEL. It gives a string, unless its field says otherwise, and
// sees target, repoDefault, packageDefault, upstream and, once the downstream
// Repository is known, repository.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=4096
type Expression string

// Template makes a Hydration from a target. Where a map has both plain
// entries and expressions, the expressions win.
// +kubebuilder:validation:XValidation:rule="!(has(self.revision) && has(self.revisionExpr))",message="give revision or revisionExpr, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.kubeVersion) && has(self.kubeVersionExpr))",message="give kubeVersion or kubeVersionExpr, not both"
type Template struct {
	// revision takes the place of the upstream's for these targets.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Revision string `json:"revision,omitempty"`

	// revisionExpr computes revision.
	// +optional
	RevisionExpr Expression `json:"revisionExpr,omitempty"`

	// downstream says where each variant goes.
	// +optional
	Downstream DownstreamTemplate `json:"downstream,omitzero"`

	// labels are put on the Hydration.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// labelExprs compute labels.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	LabelExprs []MapExpr `json:"labelExprs,omitempty"`

	// annotations are put on the Hydration.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// annotationExprs compute annotations.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	AnnotationExprs []MapExpr `json:"annotationExprs,omitempty"`

	// packageContext changes the blueprint's package context.
	// +optional
	PackageContext *PackageContextTemplate `json:"packageContext,omitempty"`

	// injectors name the objects that fill the blueprint's injection points.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Injectors []InjectorTemplate `json:"injectors,omitempty"`

	// pipeline holds functions that run before the blueprint's own.
	// +optional
	Pipeline *PipelineTemplate `json:"pipeline,omitempty"`

	// kubeVersion is the version of Kubernetes that the site runs, such as 1.34. It decides
	// which APIs are removed or deprecated. It defaults to helm.kubeVersion, then to the
	// version that a ClusterProfile target reports, and else to the newest that Sluice knows.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^v?1\.[1-9][0-9]([.+-].*)?$`
	// +optional
	KubeVersion string `json:"kubeVersion,omitempty"`

	// kubeVersionExpr computes kubeVersion.
	// +optional
	KubeVersionExpr Expression `json:"kubeVersionExpr,omitempty"`

	// helm says how to render a blueprint that is a Helm chart.
	// +optional
	Helm *HelmTemplate `json:"helm,omitempty"`

	// patches apply after all mutators, in order.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Patches []PatchTemplate `json:"patches,omitempty"`

	// health says how to tell that each site has applied its folder and is well.
	// +optional
	Health *HealthTemplate `json:"health,omitempty"`

	Policies `json:",inline"`
}

// DownstreamTemplate computes a variant's Repository and folder.
// +kubebuilder:validation:XValidation:rule="!(has(self.repo) && has(self.repoExpr))",message="give repo or repoExpr, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.__package__) && has(self.packageExpr))",message="give package or packageExpr, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.site) && has(self.siteExpr))",message="give site or siteExpr, not both"
type DownstreamTemplate struct {
	// repo is the Repository's name. It defaults to the target's name.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Repo string `json:"repo,omitempty"`

	// repoExpr computes repo.
	// +optional
	RepoExpr Expression `json:"repoExpr,omitempty"`

	// under is a folder that has one for each target, so that the variant goes to
	// <under>/<target>/<package>. It can be "." for the Repository's directory.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Under string `json:"under,omitempty"`

	// package is the folder. It defaults to the upstream package, or with under to
	// the last element of that.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Package string `json:"package,omitempty"`

	// packageExpr computes package.
	// +optional
	PackageExpr Expression `json:"packageExpr,omitempty"`

	// site is the folder that the target's cluster syncs. It defaults to the
	// package's parent, or to the package where different targets share that parent.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Site string `json:"site,omitempty"`

	// siteExpr computes site.
	// +optional
	SiteExpr Expression `json:"siteExpr,omitempty"`
}

// MapExpr computes one entry of a map.
// +kubebuilder:validation:XValidation:rule="has(self.key) != has(self.keyExpr)",message="give one of key and keyExpr"
// +kubebuilder:validation:XValidation:rule="!(has(self.value) && has(self.valueExpr))",message="give value or valueExpr, not both"
type MapExpr struct {
	// key is the entry's key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	// +optional
	Key string `json:"key,omitempty"`

	// keyExpr computes key.
	// +optional
	KeyExpr Expression `json:"keyExpr,omitempty"`

	// value is the entry's value.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Value string `json:"value,omitempty"`

	// valueExpr computes value.
	// +optional
	ValueExpr Expression `json:"valueExpr,omitempty"`
}

// PackageContextTemplate computes a PackageContext.
type PackageContextTemplate struct {
	PackageContext `json:",inline"`

	// dataExprs compute entries of data.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	DataExprs []MapExpr `json:"dataExprs,omitempty"`

	// removeKeyExprs compute further keys to remove.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	RemoveKeyExprs []Expression `json:"removeKeyExprs,omitempty"`
}

// InjectorTemplate computes an Injector.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.nameExpr)",message="give one of name and nameExpr"
type InjectorTemplate struct {
	KindFilter      `json:",inline"`
	InjectorOptions `json:",inline"`

	// name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// nameExpr computes name.
	// +optional
	NameExpr Expression `json:"nameExpr,omitempty"`
}

// PipelineTemplate computes a Pipeline.
type PipelineTemplate struct {
	// mutators change the objects, in order.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Mutators []FunctionTemplate `json:"mutators,omitempty"`

	// validators check the objects after all mutators.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Validators []FunctionTemplate `json:"validators,omitempty"`
}

// FunctionTemplate computes a Function.
type FunctionTemplate struct {
	Function `json:",inline"`

	// configMapExprs compute entries of configMap.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ConfigMapExprs []MapExpr `json:"configMapExprs,omitempty"`
}
