package proposal

import (
	"fmt"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/advice"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Push proposes files as the next version of a blueprint.
type Push struct {
	To v1alpha1.Downstream
	// Edits says what becomes of people's edits in Git: "merge", "replace", or "" to refuse if there are any.
	Edits string
	// Adopt allows replacing a folder that Sluice did not write.
	Adopt bool
}

// Check fails if the files cannot go to the existing publisher, which may be nil.
func (p Push) Check(s subject.Ref, before *v1alpha1.Hydration) error {
	if before != nil && before.Spec.Upstream.ConfigMap == "" {
		from := before.Spec.Upstream
		return fmt.Errorf("%s derives this package from %s of Repository %s: change its spec, or edit the package in Git",
			s, text.Line(from.Package, tree.MaxPathLength), text.Line(from.Repo, 253))
	}
	if before != nil && before.Status.Drift != nil && p.Edits == "" {
		return fmt.Errorf("the package has edits in Git (see %s): pass --edits=merge to keep them beside your changes, "+
			"or --edits=replace to publish exactly your files, as after `sluice pkg get`", s.Command("drift"))
	}
	return nil
}

// Apply makes h publish the files of a ConfigMap.
func (p Push) Apply(h *v1alpha1.Hydration, configMap string) {
	// Drop a finished request to delete versions, or it would hit a new version with the same number.
	if h.Spec.AsBlueprint == nil || h.Spec.State == v1alpha1.Absent || subject.IsSettled(h) {
		h.Spec.AsBlueprint = &v1alpha1.BlueprintOutput{}
	}
	h.Spec.Upstream = v1alpha1.Upstream{ConfigMap: configMap}
	h.Spec.State = v1alpha1.Present
	h.Spec.AsBlueprint.ReplaceEdits = ""
	if p.Edits == "replace" && h.Status.Drift != nil {
		h.Spec.AsBlueprint.ReplaceEdits = h.Status.Drift.Files
	}
	if p.Adopt {
		h.Spec.AdoptionPolicy = v1alpha1.AdoptExisting
	}
}

// Outcome returns the lines to print once h has answered. before is h ahead of the push, or nil.
func (p Push) Outcome(s subject.Ref, before, h *v1alpha1.Hydration) (string, error) {
	now := subject.StateOf(h)
	published := h.Status.Published
	switch {
	case h.Status.Ready().Reason == v1alpha1.NotOwnedReason && h.Spec.AdoptionPolicy != v1alpha1.AdoptExisting:
		return "", fmt.Errorf("%s: %s, as --adopt does", s, now.Message)
	case len(h.Status.Conflicts) > 0:
		return "", fmt.Errorf("the package was edited in Git in another way: see %s", s.Command("resolve"))
	case h.Status.Stalled():
		return "", fmt.Errorf("%s: %s", s, now.Message)
	case h.Pin() != nil:
		return "", fmt.Errorf("the files are stored, but a rollback pins the package until %s", s.Command("unpin"))
	case h.Waiting() || published == nil:
		return advice.AfterEdit(s, now), nil
	case before != nil && before.Status.Published != nil && before.Status.Published.Digest == published.Digest:
		return fmt.Sprintf("Nothing to publish: %s is still at %s.\n", p.To.Package, text.Line(published.Version, 16)), nil
	}
	return fmt.Sprintf("Git holds these files as %s/%s.\n", p.To.Package, text.Line(published.Version, 16)), nil
}
