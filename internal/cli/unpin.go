package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/advice"
	"github.com/sluice-gitops/sluice/internal/cli/rollback"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

func newUnpinCommand() *cobra.Command {
	var cluster Cluster
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "unpin (set/NAME | hydration/NAME)",
		Short: "End a rollback, so that sites follow their blueprint again",
		Long: `Remove the pin that "sluice rollback" has set, or lift a set's automatic rollback.

The sites draft their current render again, which is approved like any other.
Fix what made you roll back first.`,
		Example: `  # Let the fleet follow its blueprint again.
  sluice unpin set/upf

  # Remove one site's own pin.
  sluice unpin hydration/upf-site-00007`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.open(args[0], nil)
			if err != nil {
				return err
			}
			return s.unpin(cmd.Context(), timeout, cmd.OutOrStdout())
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	addTimeoutFlag(cmd.Flags(), &timeout)
	return cmd
}

func (s *subjectClient) unpin(ctx context.Context, timeout time.Duration, out io.Writer) error {
	var sites []v1alpha1.Hydration
	err := s.edit(ctx, func(o conditions.Object, found []v1alpha1.Hydration) error {
		sites = found
		return rollback.Unpin(s.Ref, o, time.Now())
	})
	if errors.Is(err, rollback.ErrNotPinned) {
		fmt.Fprintf(out, "%s is not pinned.\n", s)
		return nil
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, "Unpinned %s.\n%s", s, s.undoing)
	if s.IsSet() {
		rollback.PrintOwnPins(out, s.Ref, sites)
	} else if h := &sites[0]; h.Spec.FleetRollback != nil {
		fmt.Fprintf(out, "Now %s.\n", rollback.DescribeSetPin(s.Ref, h))
	}
	now, err := s.awaitDrafts(ctx, timeout)
	if err != nil {
		return err
	}
	fmt.Fprint(out, advice.AfterEdit(s.Ref, now))
	return nil
}
