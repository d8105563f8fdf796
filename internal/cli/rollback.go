package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
	"github.com/sluice-gitops/sluice/internal/text"
)

// The lengths of a commit's hash.
const (
	fullCommit  = 40
	shortCommit = 12
)

var commitPattern = regexp.MustCompile(`^[0-9a-f]{4,40}$`)

type rollbackOptions struct {
	cluster  Cluster
	to       string
	selector selectorFlag
	timeout  time.Duration
}

func newRollbackCommand() *cobra.Command {
	var o rollbackOptions
	cmd := &cobra.Command{
		Use:   "rollback (set/NAME [-l SELECTOR] | hydration/NAME) [--to previous|last-healthy|COMMIT]",
		Short: "Pin sites to what Git held earlier",
		Long: `Pin a set, some of its sites or one Hydration to bytes that Git held earlier.

The pin makes drafts, which are approved like any others: this command approves
nothing. The sites ignore their blueprint and inputs until "sluice unpin".`,
		Example: `  # Undo the set's last change, and approve that.
  sluice rollback set/upf
  sluice approve set/upf

  # Take one region back to what was last healthy there.
  sluice rollback set/upf -l region=west --to last-healthy

  # Take one site back to a commit from "sluice history".
  sluice rollback hydration/upf-site-00007 --to 9f2c41d`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), args[0], cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	o.cluster.addNamespacedFlags(flags)
	addTimeoutFlag(flags, &o.timeout)
	flags.StringVar(&o.to, "to", "previous", "previous, last-healthy, or a commit of the deployment repository")
	completeFlag(cmd, "to", "previous", "last-healthy")
	flags.VarP(&o.selector, "selector", "l", "pin only the sites with these labels")
	return cmd
}

func (o *rollbackOptions) run(ctx context.Context, arg string, out io.Writer) error {
	to, err := parseVersion(o.to)
	if err != nil {
		return err
	}
	s, err := o.cluster.open(arg, o.selector.selector)
	if err != nil {
		return err
	}
	var before []v1alpha1.Hydration
	err = s.edit(ctx, func(object conditions.Object, sites []v1alpha1.Hydration) (err error) {
		before = sites
		if to, err = s.complete(to, sites); err != nil {
			return err
		}
		return s.pin(object, sites, v1alpha1.SetRollback{Rollback: v1alpha1.Rollback{To: to}, Selector: o.selector.selector})
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Pinned %s to %s%s, until %s.\n", s, version(to), forSites(o.selector.selector), s.command("unpin"))
	now, err := s.awaitDrafts(ctx, o.timeout)
	if err != nil {
		return err
	}
	if err := s.reportPin(ctx, now, before, out); err != nil {
		return err
	}
	s.sayNext(now, out)
	return nil
}

// parseVersion returns --to as a pin spells it, though a commit may still be short.
func parseVersion(to string) (string, error) {
	switch lower := strings.ToLower(to); {
	case lower == "previous":
		return v1alpha1.RollbackPrevious, nil
	case lower == "last-healthy", lower == "lasthealthy":
		return v1alpha1.RollbackLastHealthy, nil
	case commitPattern.MatchString(lower):
		return lower, nil
	}
	return "", fmt.Errorf("--to %q is not previous, last-healthy, or 4 to 40 hex digits of a commit", to)
}

func relative(to string) bool {
	return to == v1alpha1.RollbackPrevious || to == v1alpha1.RollbackLastHealthy
}

// version puts a pin's to into a sentence.
func version(to string) string {
	switch to {
	case v1alpha1.RollbackPrevious:
		return "the previous version"
	case v1alpha1.RollbackLastHealthy:
		return "the last healthy version"
	}
	return "commit " + blob.Short(to, shortCommit)
}

func forSites(selector *v1alpha1.LabelSelector) string {
	if spelled := spell(selector); spelled != "" {
		return " for the sites with " + spelled
	}
	return ""
}

// complete looks up an abbreviated commit in the sites' histories.
func (s *subject) complete(to string, sites []v1alpha1.Hydration) (string, error) {
	if relative(to) || len(to) == fullCommit {
		return to, nil
	}
	found := sets.New[string]()
	for _, h := range sites {
		for _, p := range h.Status.History {
			if strings.HasPrefix(p.Commit, to) {
				found.Insert(p.Commit)
			}
		}
	}
	switch commits := sets.List(found); len(commits) {
	case 0:
		return "", fmt.Errorf("no commit in %s starts with %s: pick one there, or give all 40 digits from `git log`", s.command("history"), to)
	case 1:
		return commits[0], nil
	default:
		return "", fmt.Errorf("%s could be %s: give more digits", to, text.Names(commits, len(commits)))
	}
}

// pin sets o's spec.rollback. Under a pin, the previous version may be the very
// one that was rolled back, so that cannot replace one. Nor can the same name,
// which is resolved only once.
func (s *subject) pin(o conditions.Object, sites []v1alpha1.Hydration, pin v1alpha1.SetRollback) error {
	var held string
	again := false
	switch o := o.(type) {
	case *v1alpha1.Hydration:
		if o.Spec.Rollback != nil {
			held = fmt.Sprintf("%s is already pinned to %s: name a commit with --to, or run %s first", s, version(pinnedTo(o)), s.command("unpin"))
		} else if o.Spec.FleetRollback != nil {
			held = s.describeFleetPin(o) + "; or name a commit with --to"
		}
		again = o.Spec.Rollback != nil && *o.Spec.Rollback == pin.Rollback
		o.Spec.Rollback = &pin.Rollback
	case *v1alpha1.PackageVariantSet:
		if was := o.Spec.Rollback; was != nil {
			held = fmt.Sprintf("%s is already pinned to %s%s", s, version(was.To), forSites(was.Selector))
			if again = was.To == pin.To; spell(was.Selector) != spell(pin.Selector) {
				return fmt.Errorf("%s, and a set has one pin: run %s first, or roll back single Hydrations", held, s.command("unpin"))
			}
		} else if n := len(where(sites, rolledBackAutomatically)); n > 0 {
			held = fmt.Sprintf("%s is already pinned by an automatic rollback of %s", s, text.Count(n, "site"))
		}
		if held != "" {
			held += ": name a commit with --to, or run " + s.command("unpin") + " first"
		}
		o.Spec.Rollback = &pin
	}
	if held != "" && pin.To == v1alpha1.RollbackPrevious || again && relative(pin.To) {
		return errors.New(held)
	}
	return nil
}

// pinnedTo returns the commit of h's pin, or its name until that is resolved.
func pinnedTo(h *v1alpha1.Hydration) string {
	if resolved := h.Status.Rollback; resolved != nil && resolved.To == h.Pin().To {
		return resolved.Commit
	}
	return h.Pin().To
}

func rolledBackAutomatically(h *v1alpha1.Hydration) bool {
	return h.Spec.FleetRollback != nil && h.Spec.FleetRollback.Rollout != ""
}

func hasOwnPin(h *v1alpha1.Hydration) bool { return h.Spec.Rollback != nil }

// describeFleetPin says whose h's spec.fleetRollback is, and what lifts it.
func (s *subject) describeFleetPin(h *v1alpha1.Hydration) string {
	set := s.other(v1alpha1.PackageVariantSetKind, h.OwningSet())
	if rolledBackAutomatically(h) {
		return fmt.Sprintf("%s is pinned by an automatic rollback of its set: that is lifted by a change of the set's upstream, targets or blueprint, or by %s",
			s, set.command("unpin"))
	}
	return fmt.Sprintf("%s is pinned by its set: %s lifts that", s, set.command("unpin"))
}

func (s *subject) sayOwnPins(sites []v1alpha1.Hydration, out io.Writer) {
	var names []string
	for _, h := range where(sites, hasOwnPin) {
		names = append(names, h.Name)
	}
	if len(names) > 0 {
		fmt.Fprintf(out, "A pin of its own holds %s. Remove one with %s.\n",
			text.Names(names, len(names)), s.other(v1alpha1.HydrationKind, names[0]).command("unpin"))
	}
}
