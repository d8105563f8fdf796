package subject

import (
	"fmt"
	"io"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

// MaxMessage bounds a message that a command prints from a status.
const MaxMessage = 2048

// State is what a subject offers for approval now.
type State struct {
	Object conditions.Object
	// Digest is empty while the subject has no plan or draft for its spec.
	Digest string
	// Unpublished counts the drafts that are not in Git. Of those, Waiting lack
	// approval, Scheduled wait for a wave or a window, and Deletions need allowDeletions.
	Unpublished, Waiting, Scheduled, Deletions int32
	// Failed counts a set's targets that cannot be drafted.
	Failed int32
	// Drafting is set while a digest, or a later one, is still to come.
	Drafting bool
	Message  string
}

// StateOf reads o's status. It ignores a status that answers an earlier spec or reconcile request.
func StateOf(o conditions.Object) State {
	summary := o.Summary()
	request, asked := o.GetAnnotations()[v1alpha1.ReconcileRequestAnnotation]
	if summary.ObservedGeneration != o.GetGeneration() || asked && summary.LastHandledReconcileAt != text.Line(request, 256) {
		return State{Object: o, Drafting: true, Message: "the manager has not seen its spec"}
	}
	s := State{Object: o, Message: text.Line(summary.Ready().Message, MaxMessage)}
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		s.Drafting = o.Phase() == v1alpha1.PhaseDrafting
		if o.Status.Draft != nil && !s.Drafting {
			s.Digest = o.Status.Draft.Digest
		}
		if o.Waiting() {
			s.Waiting = 1
			s.Unpublished = 1
		}
		if WaitsToDelete(o) {
			s.Deletions = 1
		}
	case *v1alpha1.PackageVariantSet:
		s.Drafting = o.Status.Drafting
		if c := o.Status.Counts; o.Status.Plan != nil && c != nil {
			s.Digest = o.Status.Plan.Digest
			s.Unpublished = c.AwaitingApproval + c.Scheduled + c.Released
			s.Waiting = c.AwaitingApproval
			s.Scheduled = c.Scheduled
			s.Deletions = c.Deletions
			s.Failed = c.Failed
		}
	}
	return s
}

// OnlyDeletions reports whether every unpublished draft needs allowDeletions.
func (s State) OnlyDeletions() bool { return s.Deletions >= s.Unpublished }

// WaitsToDelete reports whether h has a waiting draft that needs allowDeletions.
func WaitsToDelete(h *v1alpha1.Hydration) bool {
	return h.Waiting() && h.Status.Draft.Needs == v1alpha1.NeedsAllowDeletions
}

// IsSettled reports whether Git holds all that h's spec asks for.
func IsSettled(h *v1alpha1.Hydration) bool {
	return h.Phase() == v1alpha1.PhasePublished || h.Phase() == v1alpha1.PhaseRemoved
}

// SuspendField returns o's spec.suspend, to read or to set.
func SuspendField(o conditions.Object) *bool {
	switch o := o.(type) {
	case *v1alpha1.PackageVariantSet:
		return &o.Spec.Suspend
	case *v1alpha1.Hydration:
		return &o.Spec.Suspend
	case *v1alpha1.Repository:
		return &o.Spec.Suspend
	}
	return new(false)
}

// PausedField returns a set's spec.paused, to read or to set. No other kind has one.
func PausedField(o conditions.Object) *bool {
	if set, ok := o.(*v1alpha1.PackageVariantSet); ok {
		return &set.Spec.Paused
	}
	return new(false)
}

// Filter returns the sites for which keep is true.
func Filter(sites []v1alpha1.Hydration, keep func(*v1alpha1.Hydration) bool) []v1alpha1.Hydration {
	var kept []v1alpha1.Hydration
	for i := range sites {
		if keep(&sites[i]) {
			kept = append(kept, sites[i])
		}
	}
	return kept
}

// PrintSites prints the first sites with their status, and counts the rest.
func PrintSites(out io.Writer, sites []v1alpha1.Hydration) {
	const maxLines = 20
	for _, h := range sites[:min(maxLines, len(sites))] {
		fmt.Fprintf(out, "  %s: %s\n", h.Name, text.Line(h.Status.Ready().Message, MaxMessage))
	}
	if len(sites) > maxLines {
		fmt.Fprintf(out, "  and %d more\n", len(sites)-maxLines)
	}
}
