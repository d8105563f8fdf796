package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/text"
)

// reportPin says what the pin does to each site, and fails if it restores none.
// before are the sites as they were without it.
func (s *subject) reportPin(ctx context.Context, now standing, before []v1alpha1.Hydration, out io.Writer) error {
	pinned, err := s.sites(ctx, now.object)
	if err != nil {
		return err
	}
	if s.isSet() {
		if now.digest == "" {
			return fmt.Errorf("the pin stands, but restores nothing until the set can pass it on: %s", now.message)
		}
		pinned = where(pinned, func(h *v1alpha1.Hydration) bool { return h.Spec.FleetRollback != nil && !rolledBackAutomatically(h) })
		if len(pinned) == 0 {
			return fmt.Errorf("the pin matches no site that the set can write (%s): remove it with %s", now.message, s.command("unpin"))
		}
		s.sayOwnPins(pinned, out)
		pinned = where(pinned, func(h *v1alpha1.Hydration) bool { return !hasOwnPin(h) })
	}
	if printRestores(out, before, pinned) == 0 {
		return fmt.Errorf("the pin restores nothing: name a commit from %s with --to, or remove it with %s", s.command("history"), s.command("unpin"))
	}
	return nil
}

// printRestores groups the pinned sites by the revisions that they have and get,
// and returns how many of them change.
func printRestores(out io.Writer, before, pinned []v1alpha1.Hydration) (restored int) {
	had := map[string]v1alpha1.Publication{}
	for _, h := range before {
		had[h.Name] = present(&h)
	}
	revision := func(name string) string { return text.Line(cmp.Or(name, "an unnamed revision"), 255) }
	groups := map[string][]string{}
	var held []v1alpha1.Hydration
	for _, h := range pinned {
		was, is := had[h.Name], present(&h)
		var outcome string
		switch {
		// Where no approver is needed, the draft may be in Git by now.
		case h.Status.Rollback != nil && (h.Waiting() || is.Rollback && is.Commit != was.Commit):
			outcome = fmt.Sprintf("Back from %s to %s", revision(was.Revision), revision(h.Status.Rollback.Revision))
			restored++
		case h.Phase() == v1alpha1.PhasePublished:
			outcome = "Unchanged at " + revision(is.Revision)
		default:
			held = append(held, h)
			continue
		}
		groups[outcome] = append(groups[outcome], h.Name)
	}
	for _, outcome := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(out, "%s: %s\n", outcome, text.Names(groups[outcome], len(groups[outcome])))
	}
	if len(held) > 0 {
		fmt.Fprintf(out, "There is nothing to restore for %s:\n", text.Count(len(held), "site"))
		listSites(out, held)
	}
	return restored
}

func present(h *v1alpha1.Hydration) v1alpha1.Publication {
	if len(h.Status.History) == 0 {
		return v1alpha1.Publication{}
	}
	return h.Status.History[0]
}
