package diff

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/approval/gate"
	"github.com/sluice-gitops/sluice/internal/change/draft"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Changes is what a set's plan has yet to change.
type Changes struct {
	// Plan may lack entries that are in Git. Omitted counts those of them that were selected.
	Plan    *gate.Plan
	Omitted int
	// Drafts are those that are not in Git, in the plan's order.
	Drafts []*draft.Draft
	// Get has the listings that they name, and the files that differ between them.
	Get      blob.Getter
	Warnings Warnings
	Places   Places
	// Findings include those of the sites that have no draft.
	Findings []Findings
}

// AddSet fills r from a set's changes. only selects the sites to show, and may be nil.
func (r *Report) AddSet(set *v1alpha1.PackageVariantSet, changes *Changes, only *v1alpha1.LabelSelector) error {
	plan := changes.Plan
	selector, err := only.AsSelector()
	if err != nil {
		return err
	}
	selected := map[string]bool{}
	for _, e := range plan.Entries {
		if selector.Matches(labels.Set(e.Labels)) {
			selected[e.Hydration] = true
		}
	}
	drafts := slices.DeleteFunc(slices.Clone(changes.Drafts), func(d *draft.Draft) bool { return !selected[d.Owner.Name] })
	if r.Groups, err = Groups(drafts, changes.Get); err != nil {
		return err
	}
	r.Failures = set.Status.Failures
	r.CountSites(changes.Places)
	r.SeveralPackages = r.SeveralPackages || set.Status.SeveralPackages
	r.Digest = set.Status.Plan.Digest
	r.Changed = len(drafts)
	r.Unchanged = changes.Omitted + len(selected) - len(drafts)
	if only != nil && r.Changed+r.Unchanged == 0 {
		r.Notes = append(r.Notes, "No site of the plan has "+selector.String()+".")
	}
	if c := set.Status.Counts; c != nil {
		r.Failed = int(c.Failed)
		if c.Suspended > 0 {
			r.Notes = append(r.Notes, "Suspended, and so left out: "+text.Count(c.Suspended, r.Unit())+".")
		}
	}
	r.Notes = append(r.Notes, plan.Describe()...)
	return nil
}

// AddSiteWithoutDraft counts h as unchanged, or else as failed.
func (r *Report) AddSiteWithoutDraft(h *v1alpha1.Hydration) {
	ready := h.Status.Ready()
	if ready.Status == metav1.ConditionTrue || h.Spec.Suspend {
		r.Unchanged++
		return
	}
	r.Failed++
	r.Failures = append(r.Failures, v1alpha1.Failure{Reason: ready.Reason, Message: ready.Message, Count: 1, Targets: []string{h.Name}})
}
