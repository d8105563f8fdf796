package v1alpha1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime"
)

// HelmSettings are the fields that Helm and HelmTemplate share.
type HelmSettings struct {
	// releaseName defaults to the last element of the downstream package.
	// +kubebuilder:validation:MaxLength=53
	// +optional
	ReleaseName string `json:"releaseName,omitempty"`

	// namespace is the release's namespace. It defaults to "default".
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// createNamespace publishes the release's Namespace, unless the chart or another
	// package of the site has it. Clusters never prune it.
	// +optional
	CreateNamespace bool `json:"createNamespace,omitempty"`

	// kubeVersion is the version of Kubernetes that the chart is told of. It defaults to
	// the kubeVersion beside helm.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	KubeVersion string `json:"kubeVersion,omitempty"`

	// apiVersions are the APIs that the chart is told of, beyond Kubernetes' own.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=381
	// +listType=atomic
	// +optional
	APIVersions []string `json:"apiVersions,omitempty"`

	// values are the first layer over the chart's own.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Values *runtime.RawExtension `json:"values,omitempty"`

	// skipSchemaValidation ignores the values.schema.json of the chart and its subcharts.
	// +optional
	SkipSchemaValidation bool `json:"skipSchemaValidation,omitempty"`

	// allowRandom admits a chart whose output depends on chance or the clock, which a
	// Repository that encrypts Secrets does anyway. The output stands until an input changes.
	// +optional
	AllowRandom bool `json:"allowRandom,omitempty"`
}

// Helm says how a chart is rendered. Values are layered as by `helm -f`: the
// chart's, values, each of valuesFrom, and siteValues.
// +structType=atomic
type Helm struct {
	HelmSettings `json:",inline"`

	// valuesFrom are layers of values in ConfigMaps.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	ValuesFrom []ValuesReference `json:"valuesFrom,omitempty"`

	// siteValues are the last layer. A set computes them with valuesExpr. A
	// whole number in them reaches the chart as an integer, as with `helm --set`.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	SiteValues *runtime.RawExtension `json:"siteValues,omitempty"`
}

// ValuesKey says where in a ConfigMap a layer of values is.
type ValuesKey struct {
	// valuesKey is the key that holds YAML. It defaults to values.yaml.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ValuesKey string `json:"valuesKey,omitempty"`

	// optional skips the layer if the ConfigMap does not exist, or lacks the key.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// ValuesReference names a layer of values in the same namespace.
type ValuesReference struct {
	// name is the ConfigMap's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	ValuesKey `json:",inline"`
}

// HelmTemplate computes a Hydration's Helm settings.
// +kubebuilder:validation:XValidation:rule="!(has(self.releaseName) && has(self.releaseNameExpr))",message="give releaseName or releaseNameExpr, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.__namespace__) && has(self.namespaceExpr))",message="give namespace or namespaceExpr, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.kubeVersion) && has(self.kubeVersionExpr))",message="give kubeVersion or kubeVersionExpr, not both"
type HelmTemplate struct {
	HelmSettings `json:",inline"`

	// releaseNameExpr computes releaseName.
	// +optional
	ReleaseNameExpr Expression `json:"releaseNameExpr,omitempty"`

	// namespaceExpr computes namespace.
	// +optional
	NamespaceExpr Expression `json:"namespaceExpr,omitempty"`

	// kubeVersionExpr computes kubeVersion.
	// +optional
	KubeVersionExpr Expression `json:"kubeVersionExpr,omitempty"`

	// valuesFrom are layers of values in ConfigMaps, over values.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	ValuesFrom []ValuesReferenceTemplate `json:"valuesFrom,omitempty"`

	// valuesExpr gives a map: each site's own values, the last layer.
	// +optional
	ValuesExpr Expression `json:"valuesExpr,omitempty"`
}

// ValuesReferenceTemplate computes a ValuesReference.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.nameExpr)",message="give one of name and nameExpr"
type ValuesReferenceTemplate struct {
	// name is the ConfigMap's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// nameExpr computes name.
	// +optional
	NameExpr Expression `json:"nameExpr,omitempty"`

	ValuesKey `json:",inline"`
}

// CreatedNamespace returns the Namespace that helm.createNamespace asks for, or "".
func (h *Hydration) CreatedNamespace() string {
	if h.Spec.Helm == nil || !h.Spec.Helm.CreateNamespace {
		return ""
	}
	return cmp.Or(h.Spec.Helm.Namespace, "default")
}
