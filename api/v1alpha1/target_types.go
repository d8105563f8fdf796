package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// Target selects sites in one of five ways, and says how to make each one's
// Hydration.
// +kubebuilder:validation:XValidation:rule="[has(self.objectSelector), has(self.repositories), has(self.repositorySelector), has(self.list), has(self.file)].exists_one(given, given)",message="give one of objectSelector, repositories, repositorySelector, list and file"
type Target struct {
	// objectSelector selects objects in the set's namespace.
	// +optional
	ObjectSelector *ObjectSelector `json:"objectSelector,omitempty"`

	// repositories names Repositories, and the packages that each gets.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4096
	// +listType=atomic
	// +optional
	Repositories []RepositoryTarget `json:"repositories,omitempty"`

	// repositorySelector selects Repositories by label.
	// +optional
	RepositorySelector *LabelSelector `json:"repositorySelector,omitempty"`

	// list names the sites in place.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4096
	// +listType=map
	// +listMapKey=name
	// +optional
	List []ListedTarget `json:"list,omitempty"`

	// file reads the sites from an inventory in a Repository, one from each row.
	// +optional
	File *FileTarget `json:"file,omitempty"`

	// filter keeps the sites for which it gives true. A site for which it fails
	// is held, not lost.
	// +optional
	Filter Expression `json:"filter,omitempty"`

	// template makes a Hydration from each selected site.
	// +optional
	Template Template `json:"template,omitzero"`
}

// RepositoryTarget is a Repository as a target.
type RepositoryTarget struct {
	// name is the Repository's name, in which * and ? are wildcards.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// packageNames gives the Repository one variant for each, with that default
	// folder. Without it there is one, named after the upstream package.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=set
	// +optional
	PackageNames []string `json:"packageNames,omitempty"`
}

// FileTarget names an inventory. A row's column "name" is target.name, and
// target.data has all its columns, in lower case.
type FileTarget struct {
	// repo is the name of a Repository of Git or of a Flux source.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Repo string `json:"repo"`

	// path is the file below the Repository's directory. One that ends in .yaml, .yml
	// or .json holds a list of rows. Any other is read as CSV.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path"`

	// revision is a tag, a branch or a full commit hash. It defaults to the
	// Repository's branch. A branch is followed as it moves.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Revision string `json:"revision,omitempty"`

	// labels are the columns that become each target's labels.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=set
	// +optional
	Labels []string `json:"labels,omitempty"`
}

// Row is a site's line of an inventory.
// +structType=atomic
type Row struct {
	// name is the site's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// data holds the cells by column.
	// +kubebuilder:validation:MaxProperties=256
	Data map[string]string `json:"data"`
}

// ListedTarget is a site that has no object of its own.
type ListedTarget struct {
	// name names the site.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// labels are target.labels in expressions.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// values are target.values in expressions.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Values *runtime.RawExtension `json:"values,omitempty"`
}

// ObjectSelector selects objects of one kind by name or labels. With neither,
// it selects them all.
type ObjectSelector struct {
	// apiVersion is the objects' group and version.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`

	// kind must be on the manager's list of input kinds.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// name selects the objects of that name, in which * and ? are wildcards.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	LabelSelector `json:",inline"`
}

// LabelSelector is Kubernetes' label selector, with bounds.
type LabelSelector struct {
	// matchLabels must all be on the object.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	MatchLabels map[string]string `json:"matchLabels,omitempty"`

	// matchExpressions must all hold.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	MatchExpressions []LabelRequirement `json:"matchExpressions,omitempty"`
}

// LabelRequirement is a condition on one label.
type LabelRequirement struct {
	// key names the label.
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// operator is In, NotIn, Exists or DoesNotExist.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator metav1.LabelSelectorOperator `json:"operator"`

	// values are what In and NotIn compare the label with.
	// +kubebuilder:validation:MaxItems=16384
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=atomic
	// +optional
	Values []string `json:"values,omitempty"`
}

// AsSelector returns the selector. A nil one selects everything.
func (s *LabelSelector) AsSelector() (labels.Selector, error) {
	if s == nil {
		return labels.Everything(), nil
	}
	selector := &metav1.LabelSelector{MatchLabels: s.MatchLabels}
	for _, r := range s.MatchExpressions {
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement(r))
	}
	return metav1.LabelSelectorAsSelector(selector)
}
