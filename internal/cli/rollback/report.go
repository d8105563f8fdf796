package rollback

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/text"
)

// Report says what a new pin does to each site, and fails if it restores none.
// before and after are the subject's sites without the pin and with it.
func Report(out io.Writer, s subject.Ref, now subject.State, before, after []v1alpha1.Hydration) error {
	pinned := after
	if s.IsSet() {
		if now.Digest == "" {
			return fmt.Errorf("the pin stands, but restores nothing until the set can pass it on: %s; "+
				"meanwhile, --site rolls back one site", now.Message)
		}
		pinned = subject.Filter(pinned, func(h *v1alpha1.Hydration) bool { return h.Spec.FleetRollback != nil && !IsAutomatic(h) })
		if len(pinned) == 0 {
			return fmt.Errorf("the pin matches no site that the set can write (%s): remove it with %s", now.Message, s.Command("unpin"))
		}
		PrintOwnPins(out, s, pinned)
		pinned = subject.Filter(pinned, func(h *v1alpha1.Hydration) bool { return !hasOwnPin(h) })
	}
	unread := subject.Filter(pinned, cannotFetch)
	restored := printRestores(out, before, subject.Filter(pinned, func(h *v1alpha1.Hydration) bool { return !cannotFetch(h) }))
	if len(unread) > 0 {
		fmt.Fprintf(out, "The commit to restore cannot be fetched for %s:\n", text.Count(len(unread), "site"))
		subject.PrintSites(out, unread)
	}
	switch {
	case restored > 0:
		return nil
	case len(unread) > 0:
		return errors.New("the pin stands, and takes effect once its commit can be fetched")
	}
	return fmt.Errorf("the pin restores nothing: name a commit from %s with --to, or remove it with %s",
		s.Command("history"), s.Command("unpin"))
}

func cannotFetch(h *v1alpha1.Hydration) bool {
	return h.Status.Ready().Reason == v1alpha1.FetchFailedReason
}

// PrintOwnPins names the sites of a set that have a pin of their own, which wins over the set's.
func PrintOwnPins(out io.Writer, s subject.Ref, sites []v1alpha1.Hydration) {
	var names []string
	for _, h := range subject.Filter(sites, hasOwnPin) {
		names = append(names, h.Name)
	}
	if len(names) > 0 {
		fmt.Fprintf(out, "A pin of its own holds %s. Remove one with %s.\n",
			text.Names(names, len(names)), s.Other(v1alpha1.HydrationKind, names[0]).Command("unpin"))
	}
}

// printRestores groups the pinned sites by the revisions that they have and get,
// and returns how many of them change.
func printRestores(out io.Writer, before, pinned []v1alpha1.Hydration) (restored int) {
	had := map[string]v1alpha1.Publication{}
	for _, h := range before {
		had[h.Name] = latestPublication(&h)
	}
	revision := func(name string) string { return text.Line(cmp.Or(name, "an unnamed revision"), 255) }
	groups := map[string][]string{}
	var held []v1alpha1.Hydration
	for _, h := range pinned {
		was, is := had[h.Name], latestPublication(&h)
		var outcome string
		switch {
		// Where no approver is needed, the draft may be in Git by now.
		case h.Status.Rollback != nil && (h.Waiting() || is.Rollback && is.Commit != was.Commit):
			if !h.Waiting() && len(h.Status.History) > 1 {
				is = h.Status.History[1]
			}
			outcome = fmt.Sprintf("Back from %s to %s", revision(is.Revision), revision(h.Status.Rollback.Revision))
			if is.Revision == h.Status.Rollback.Revision {
				outcome = "Back to earlier files of " + revision(is.Revision)
			}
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
		subject.PrintSites(out, held)
	}
	return restored
}

func latestPublication(h *v1alpha1.Hydration) v1alpha1.Publication {
	if len(h.Status.History) == 0 {
		return v1alpha1.Publication{}
	}
	return h.Status.History[0]
}
