package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HydrationStatus says what is drafted and what Git holds.
// ---
// It has one writer. Atomic, it costs the API server no record of each field's owner.
// +structType=atomic
type HydrationStatus struct {
	Summary `json:",inline"`

	// phase is the Hydration's answer to its inputs.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// inputs names the inputs that the status answers, besides the spec and the
	// blueprint.
	// +optional
	Inputs InputsStatus `json:"inputs,omitzero"`

	// blueprint is the digest of the blueprint's files that the status describes.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Blueprint string `json:"blueprint,omitempty"`

	// draft is the change that the current inputs ask for. It stays once it is
	// published, and is absent while the Hydration is stalled.
	// +optional
	Draft *DraftStatus `json:"draft,omitempty"`

	// refusedOutput is the digest of the files that the Hydration would draft, if
	// another package of its site did not have one of their objects. A draft that
	// gives up one of those objects waits for this Hydration.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	RefusedOutput string `json:"refusedOutput,omitempty"`

	// overlaps are the other packages of the site that the draft waits for, or is
	// refused for, because of objects that both have. It lists the first ten.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Overlaps []Overlap `json:"overlaps,omitempty"`

	// published is what this Hydration last wrote to Git, or found there.
	// +optional
	Published *PublishedStatus `json:"published,omitempty"`

	// artifact says whether the site's tag has that, if the Repository has artifacts.
	// +optional
	Artifact *ArtifactStatus `json:"artifact,omitempty"`

	// images are the pins of the current inputs.
	// +optional
	Images *ImagesStatus `json:"images,omitempty"`

	// health is what the site has reported since.
	// +optional
	Health *HealthStatus `json:"health,omitempty"`

	// drift is present while Git holds people's edits.
	// +optional
	Drift *DriftStatus `json:"drift,omitempty"`

	// conflicts are the first 20 that hold the Hydration.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Conflicts []Conflict `json:"conflicts,omitempty"`

	// conflictedRender is the digest of the render that had those conflicts. It is used
	// until the inputs or the folder change, so a value that a chart draws can be resolved.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	ConflictedRender string `json:"conflictedRender,omitempty"`

	// history is the last ten publications, the newest first.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	History []Publication `json:"history,omitempty"`

	// rollback is the commit that the pin stands for.
	// +optional
	Rollback *RollbackStatus `json:"rollback,omitempty"`

	// sequence is the highest number that a draft has had. Each new draft gets
	// a higher one, so an old Approval never covers it.
	// +optional
	Sequence int64 `json:"sequence,omitempty"`

	// superseded are the last drafts that were replaced while they waited. One
	// of them may already have been on its way to Git.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=71
	// +listType=atomic
	// +optional
	Superseded []string `json:"superseded,omitempty"`

	// formerRepos are earlier downstream Repositories that still hold a folder
	// of this Hydration.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	FormerRepos []string `json:"formerRepos,omitempty"`

	// findings are the 20 gravest things that a cluster would object to: in the draft, or in
	// the published folder if that needs no change.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Findings []Finding `json:"findings,omitempty"`

	// moreFindings is the number of those that findings has no room for.
	// +optional
	MoreFindings int32 `json:"moreFindings,omitempty"`

	// warnings are the first ten from the last render.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`

	// results are the ten gravest that functions gave in the last render.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Results []FunctionResult `json:"results,omitempty"`
}

// Phase is how far a Hydration has come with its inputs.
// +kubebuilder:validation:Enum=Drafting;Drafted;Published;Removed;Failed;Suspended
type Phase string

// The phases of a Hydration.
const (
	// PhaseDrafting: it waits for an answer that a Repository is about to give.
	PhaseDrafting Phase = "Drafting"
	// PhaseDrafted: status.draft is not in Git yet.
	PhaseDrafted Phase = "Drafted"
	// PhasePublished: Git holds the output.
	PhasePublished Phase = "Published"
	// PhaseRemoved: it is Absent, and Git holds nothing of it.
	PhaseRemoved Phase = "Removed"
	// PhaseFailed: an error, lasting or passing, hides what the folder should hold.
	PhaseFailed Phase = "Failed"
	// PhaseSuspended: spec.suspend is set.
	PhaseSuspended Phase = "Suspended"
)

// InputsStatus lets a set tell whether a Hydration has seen a change that left its
// spec as it was.
type InputsStatus struct {
	// kinds are those of the blueprint's injection points, as APIVERSION/KIND.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=400
	// +listType=atomic
	// +optional
	Kinds []string `json:"kinds,omitempty"`

	// objects is a short digest of the objects that the spec names.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Objects string `json:"objects,omitempty"`

	// folder is a short digest of what Git holds at the downstream path.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Folder string `json:"folder,omitempty"`

	// plainSecrets is true if the downstream Repository takes plain Secrets.
	// +optional
	PlainSecrets bool `json:"plainSecrets,omitempty"`

	// encryption is a short digest of the folder's recipients, if that Repository encrypts.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Encryption string `json:"encryption,omitempty"`

	// validation is a short digest of that Repository's CRDs, policies and waivers, if it has any.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Validation string `json:"validation,omitempty"`
}

// FunctionResult is one thing that a function found.
type FunctionResult struct {
	// function is the function's name, or else its image's.
	// +kubebuilder:validation:MaxLength=512
	Function string `json:"function"`

	// severity is error, which fails the render, warning or info.
	// +kubebuilder:validation:Enum=error;warning;info
	Severity string `json:"severity"`

	// message is the function's own.
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message"`

	// object is what the result is about.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Object string `json:"object,omitempty"`

	// field is a path within that object.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Field string `json:"field,omitempty"`

	// file is where the object stands in the blueprint.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	File string `json:"file,omitempty"`
}

// DraftStatus names a draft in the store.
type DraftStatus struct {
	// digest names the draft. An Approval of the Hydration quotes it.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// sequence is the draft's number.
	Sequence int64 `json:"sequence"`

	// effect is a digest of the draft without the record of its inputs. It stays the
	// same, and so do the Approvals, if a lost draft is rebuilt from later inputs.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Effect string `json:"effect,omitempty"`

	// time is when the draft was made.
	// +optional
	Time *metav1.MicroTime `json:"time,omitempty"`

	// change is the same for two drafts that change the same bytes. A Reject
	// vetoes both.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Change string `json:"change,omitempty"`

	// blueprint is the start of the digest that the draft was first rendered
	// from. A rollout tells by it which drafts would spread a failure.
	// +kubebuilder:validation:MaxLength=12
	// +optional
	Blueprint string `json:"blueprint,omitempty"`

	// revision is that blueprint's.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Revision string `json:"revision,omitempty"`

	// brings are short digests of the first inputs that the draft changes, besides the
	// blueprint. One that several sites get needs a canary that has it too.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=8
	// +listType=atomic
	// +optional
	Brings []string `json:"brings,omitempty"`

	// from is a short digest of the blueprint and the inputs that the draft replaces. A
	// canary whose folder was edited proves a change only for drafts from the same.
	// +kubebuilder:validation:MaxLength=8
	// +optional
	From string `json:"from,omitempty"`

	// crds is a short digest of the custom kinds that the draft's charts were told of,
	// if its set has dependsOn. The draft is rendered again when they change.
	// +kubebuilder:validation:MaxLength=8
	// +optional
	CRDs string `json:"crds,omitempty"`

	// repo is the Repository that the draft changes.
	// +kubebuilder:validation:MaxLength=253
	Repo string `json:"repo"`

	// needs is set when automatic approval is not enough: Person takes a
	// person's Approval, and AllowDeletions takes one with allowDeletions.
	// +optional
	Needs Need `json:"needs,omitempty"`

	// covered is true for a draft that restores bytes which an earlier Approval
	// has allowed. It takes no further approver, if it undoes an edit or the set's
	// failed rollout calls for it.
	// +optional
	Covered bool `json:"covered,omitempty"`

	// undone names the commits by which people have reverted or deleted what
	// Sluice had published in the draft's folders. For a rewound branch it names
	// the tip that was dropped, and it is all zeros if the history was too long to
	// search. Such a draft is never approved automatically.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=atomic
	// +optional
	Undone []string `json:"undone,omitempty"`

	// prunes is true for a draft that removes a workload, a volume or a custom
	// resource from its folder. It takes a person, unless the Repository's
	// approval.automatic.when matches it, or it is a covered automatic rollback.
	// +optional
	Prunes bool `json:"prunes,omitempty"`

	// warnings say why a cluster may not take the draft, or not be seen to. A review shows them.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`
}

// Overlap is another package of a site that has or wants some objects of a draft.
type Overlap struct {
	// path is that package's folder.
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path"`

	// type is Keeps if Git has the objects there, and Brings if that package's draft
	// adds them too: both refuse this draft. It is GivesUp if the objects move here,
	// and Takes if they move there: this draft then waits for that package's.
	Type OverlapType `json:"type"`
}

// OverlapType says what the other package does with the objects.
// +kubebuilder:validation:Enum=Keeps;Brings;GivesUp;Takes
type OverlapType string

// The types of an Overlap.
const (
	OverlapKeeps   OverlapType = "Keeps"
	OverlapBrings  OverlapType = "Brings"
	OverlapGivesUp OverlapType = "GivesUp"
	OverlapTakes   OverlapType = "Takes"
)

// Need is what a draft takes beyond the quorum.
// +kubebuilder:validation:Enum=Person;AllowDeletions
type Need string

// The needs of a draft.
const (
	NeedsPerson         Need = "Person"
	NeedsAllowDeletions Need = "AllowDeletions"
)

// PublishedStatus says which draft Git holds.
type PublishedStatus struct {
	// digest names the draft.
	// +kubebuilder:validation:MaxLength=71
	Digest string `json:"digest"`

	// sequence is the number of the last draft that reached Git.
	// +optional
	Sequence int64 `json:"sequence,omitempty"`

	// commit is the first commit in which Sluice saw it.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Commit string `json:"commit,omitempty"`

	// repo is the Repository that holds it.
	// +kubebuilder:validation:MaxLength=253
	Repo string `json:"repo"`

	// output is the digest of the folder's files, absent after a removal.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Output string `json:"output,omitempty"`

	// render is the digest of the files without people's edits, if they have any.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Render string `json:"render,omitempty"`

	// matched is what output was when a render came that needed no commit, and that
	// the lock therefore lacks.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Matched string `json:"matched,omitempty"`

	// version is the tag of a published blueprint, such as v3.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	Version string `json:"version,omitempty"`

	// fingerprint is the digest of the last inputs known to give that output.
	// +kubebuilder:validation:MaxLength=71
	// +optional
	Fingerprint string `json:"fingerprint,omitempty"`
}
