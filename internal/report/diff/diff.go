// Package diff sums up many drafts, so that each distinct change is read once.
package diff

import (
	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/change/compare"
	"github.com/sluice-gitops/sluice/internal/report/verdict"
)

// Report is what a plan would change. It holds no value of a Secret.
type Report struct {
	// Subject is set/NAME or hydration/NAME.
	Subject string `json:"subject"`
	// Digest is what an Approval of these changes quotes. Offline there is none.
	Digest string `json:"digest,omitempty"`
	// Changed, Failed and Unchanged count packages, of which a Hydration has one.
	Changed   int `json:"changed"`
	Failed    int `json:"failed"`
	Unchanged int `json:"unchanged"`
	// ChangedSites counts the sites of the packages that change.
	ChangedSites int `json:"changedSites"`
	// SeveralPackages is set if the subject gives any site more than one.
	SeveralPackages bool `json:"severalPackages,omitempty"`
	// Notes say what else a reviewer should know, such as a veto.
	Notes []string `json:"notes,omitempty"`
	// Verdicts say who has approved or rejected the drafts, and what they wait for. Offline there are none.
	Verdicts []verdict.Waiting `json:"verdicts,omitempty"`
	// Warnings are those of the sites' renders and drafts, each once with the sites that have it.
	Warnings []string `json:"warnings,omitempty"`
	// Findings are what a cluster would object to, at sites with a draft or without.
	Findings []Findings `json:"findings,omitempty"`
	// Failures are the largest causes.
	Failures []v1alpha1.Failure `json:"failures,omitempty"`
	// Groups begin with those that delete something. The smaller come first, and the last is the main change.
	Groups []Group `json:"groups,omitempty"`

	// sites are those that change.
	sites map[Site]bool
}

// Group is the sites whose changes differ in nothing but per-site values.
type Group struct {
	// Action is add, update, restore, move, remove, orphan or delete.
	Action string `json:"action"`
	// Sites names their Hydrations, in order.
	Sites []string `json:"sites"`
	// SiteCount is less than their number if a site has several of them.
	SiteCount int `json:"siteCount,omitempty"`
	// Deletions is set if the drafts take an Approval with allowDeletions.
	Deletions bool `json:"deletions,omitempty"`
	// Also is set if the sites have all changes of the last group. Changes then
	// holds only the further ones.
	Also    bool     `json:"also,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Shared repeats, once, each of those changes that many objects have.
	Shared []Shared `json:"shared,omitempty"`
}

// Change is one difference that every site of a group has.
type Change struct {
	Op compare.Op `json:"op"`
	// Kind is an object's, or Folder, File or Tag.
	Kind string `json:"kind"`
	// Name is [NAMESPACE/]NAME, or a path. <site> stands for each site's own name.
	Name Value `json:"name"`
	// Field is empty for a whole object. An added object is followed by those of
	// its fields that differ between the sites.
	Field string `json:"field,omitempty"`
	// Before and After are nil on the side that has no value.
	Before *Value `json:"before,omitempty"`
	After  *Value `json:"after,omitempty"`
	// Steps pairs them as "BEFORE to AFTER", if either differs between the sites.
	Steps *Value `json:"steps,omitempty"`
	// More counts the fields that are left out of an object which an update adds.
	More int `json:"more,omitempty"`
	// Folded is set if the group's Shared, or the summary of its CRD, stands for it.
	Folded bool `json:"folded,omitempty"`
	// CRD is on the first change of a CustomResourceDefinition, and sums up all of them.
	CRD *CRD `json:"crd,omitempty"`
}

// Value is what the sites of a group have in one place.
type Value struct {
	// Distinct counts the different texts.
	Distinct int `json:"distinct"`
	// Numeric is set if all are numbers.
	Numeric bool `json:"numeric,omitempty"`
	// Samples run from the commonest to the rarest, or from the least number to the
	// greatest. Those in the middle may be left out.
	Samples []Sample `json:"samples"`
}

// Sample is one text of a Value.
type Sample struct {
	Text string `json:"text"`
	// Sites counts those that have it, and Site is the first of them.
	Sites int    `json:"sites"`
	Site  string `json:"site"`
}
