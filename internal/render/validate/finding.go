package validate

import (
	"slices"
	"strings"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
)

// Finding is one thing that a cluster would object to.
type Finding struct {
	Check   v1alpha1.Check
	Outcome v1alpha1.Outcome
	// Object has no name for an unchecked kind.
	Object                 manifest.ID
	Field, Policy, Message string
	// Waiver is the reason of the waiver that matches.
	Waiver string
	// File is the object's, in the folder.
	File string

	cause cause
}

// Holds reports whether f holds its site.
func (f Finding) Holds() bool { return f.Outcome == v1alpha1.OutcomeHeld }

// findingsOf gives the outcome to those causes that do not merely warn.
func findingsOf(o object, causes []cause, outcome v1alpha1.Outcome) (findings []Finding) {
	for _, c := range causes {
		if o.ID.Group == "" && o.ID.Kind == "Secret" {
			c = c.withoutInvalidKey()
		}
		f := Finding{Check: c.check, Outcome: outcome, Object: o.ID, Field: c.field, Policy: c.policy, Message: c.message, File: o.path}
		f.cause = c
		if c.warns {
			f.Outcome = v1alpha1.OutcomeWarned
		}
		if c.check == v1alpha1.CheckUnchecked {
			f.Object, f.File = manifest.ID{Group: o.ID.Group, Kind: o.ID.Kind}, ""
		}
		findings = append(findings, f)
	}
	return findings
}

var outcomes = []v1alpha1.Outcome{
	v1alpha1.OutcomeHeld, v1alpha1.OutcomeReplaced, v1alpha1.OutcomeWaived,
	v1alpha1.OutcomeRestored, v1alpha1.OutcomeInGit, v1alpha1.OutcomeWarned,
}

// Gravity orders outcomes. The gravest has the lowest.
func Gravity(outcome v1alpha1.Outcome) int { return slices.Index(outcomes, outcome) }

func (f *Finding) waive(waivers []v1alpha1.Waiver) {
	optional := func(want, have string) bool { return want == "" || want == have }
	for _, w := range waivers {
		isKind := strings.EqualFold(w.Kind, f.Object.Kind) || strings.EqualFold(w.Kind, f.Object.Kind+"."+f.Object.Group)
		isObject := isKind && optional(w.Namespace, f.Object.Key().Namespace) && optional(w.Name, f.Object.Name)
		isField := holds(w.Field, f.Field) || holds(w.Field, withoutIndexes(f.Field))
		if w.Check == f.Check && w.Policy == f.Policy && isObject && isField {
			f.Outcome, f.Waiver = v1alpha1.OutcomeWaived, w.Reason
			return
		}
	}
}
