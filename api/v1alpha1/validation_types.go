package v1alpha1

// Validation adds a Repository's own rules to those that every draft is checked against.
// Its folders lie on the Repository's branch, and their paths start from the root of
// the Git repository, whatever spec.git.directory is.
type Validation struct {
	// crds is a folder of CustomResourceDefinitions that the clusters have. They are
	// used for the kinds that no package of a site defines.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	CRDs string `json:"crds,omitempty"`

	// policies is a folder of ValidatingAdmissionPolicies with their bindings and
	// parameters. No Hydration can write there.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Policies string `json:"policies,omitempty"`

	// waivers name the findings that do not hold a site. Reviews show each with its reason.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Waivers []Waiver `json:"waivers,omitempty"`
}

// Waiver matches the findings that agree with every field that it sets.
// +kubebuilder:validation:XValidation:rule="(self.check == 'Policy') == has(self.policy)",message="give policy with the check Policy, and with no other"
// +kubebuilder:validation:XValidation:rule="self.check != 'Unchecked'",message="an unchecked kind holds no site, and needs no waiver"
type Waiver struct {
	// check is the finding's name.
	Check Check `json:"check"`

	// kind is the object's, such as Deployment.
	// +kubebuilder:validation:MaxLength=320
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9_.-]*$`
	Kind string `json:"kind"`

	// namespace is the object's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name is the object's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// field is the finding's, or one that holds it. Without list indexes, it matches every item.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Field string `json:"field,omitempty"`

	// policy is the name of the ValidatingAdmissionPolicy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Policy string `json:"policy,omitempty"`

	// reason tells reviewers why the clusters accept the object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason"`
}

// Check names a kind of finding.
// +kubebuilder:validation:Enum=UnknownField;WrongType;InvalidValue;ImmutableField;UnservedAPI;DeprecatedAPI;Policy;Unchecked
type Check string

// The checks of an object.
const (
	CheckUnknownField   Check = "UnknownField"
	CheckWrongType      Check = "WrongType"
	CheckInvalidValue   Check = "InvalidValue"
	CheckImmutableField Check = "ImmutableField"
	CheckUnservedAPI    Check = "UnservedAPI"
	CheckDeprecatedAPI  Check = "DeprecatedAPI"
	CheckPolicy         Check = "Policy"
	CheckUnchecked      Check = "Unchecked"
)

// Outcome is what a finding does to its site.
// +kubebuilder:validation:Enum=Held;Replaced;Waived;Restored;InGit;Warned
type Outcome string

// The outcomes of a finding, the gravest first.
const (
	// OutcomeHeld: a cluster would refuse the object, so the site has no draft.
	OutcomeHeld Outcome = "Held"
	// OutcomeReplaced: the cluster will delete the object and create it again, which takes allowDeletions.
	OutcomeReplaced Outcome = "Replaced"
	// OutcomeWaived: a waiver of the Repository matches it.
	OutcomeWaived Outcome = "Waived"
	// OutcomeRestored: the draft goes back to bytes that were published before.
	OutcomeRestored Outcome = "Restored"
	// OutcomeInGit: the folder in Git has it already.
	OutcomeInGit Outcome = "InGit"
	// OutcomeWarned: a cluster accepts the object, or only the cluster can tell.
	OutcomeWarned Outcome = "Warned"
)

// Finding is one thing that a cluster would object to.
type Finding struct {
	// check is the name by which a waiver knows it.
	Check Check `json:"check"`

	// outcome is Held if it holds the site, and Replaced if it takes allowDeletions. Waived,
	// Restored by a rollback and InGit say why it does neither. Warned never does.
	Outcome Outcome `json:"outcome"`

	// object is the kind, the namespace and the name. For an unchecked kind it is the kind alone.
	// +kubebuilder:validation:MaxLength=512
	Object string `json:"object"`

	// field is a path within that object.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Field string `json:"field,omitempty"`

	// policy names the ValidatingAdmissionPolicy.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Policy string `json:"policy,omitempty"`

	// message says what is wrong.
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message"`

	// file is where the field or its object stands in the blueprint, with the line if that is known.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	File string `json:"file,omitempty"`

	// waiver is the reason that the Repository gives for a Waived finding.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Waiver string `json:"waiver,omitempty"`
}

// KubernetesVersion returns the version that the site runs, or "" if the spec does not say.
func (s *HydrationSpec) KubernetesVersion() string {
	if s.KubeVersion == "" && s.Helm != nil {
		return s.Helm.KubeVersion
	}
	return s.KubeVersion
}
