package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/cli/subject"
)

func newSuspendCommand() *cobra.Command {
	var cluster Cluster
	cmd := &cobra.Command{
		Use:   "suspend (set/NAME | hydration/NAME | repository/NAME)",
		Short: "Hold a set, a Hydration or a Repository as it is",
		Long: `Set spec.suspend. A set stops changing its Hydrations, a Hydration stops drafting,
and the drafts of neither are released. A Repository stops polling and pushing.

Git stays as it is. Approvals that were given wait, and take effect after "sluice
resume". A suspended set has no plan, so review and approve it before or after.`,
		Example: `  # Pause a rollout.
  sluice suspend set/upf

  # Let the fleet go on without one site.
  sluice suspend hydration/upf-site-00007`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.openAny(args[0])
			if err != nil {
				return err
			}
			return s.setSuspend(cmd.Context(), true, cmd.OutOrStdout())
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	return cmd
}

func newResumeCommand() *cobra.Command {
	var cluster Cluster
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "resume (set/NAME | hydration/NAME | repository/NAME)",
		Short: "End a suspension, and wait for the manager's answer",
		Long: `Remove spec.suspend, wait for the manager's answer, and print it. The command
fails if the answer is a failure. A wait for approval or for a wave is none.`,
		Example: `  sluice resume set/upf
  sluice resume repository/fleet --timeout 2m`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.openAny(args[0])
			if err != nil {
				return err
			}
			if err := s.setSuspend(cmd.Context(), false, cmd.OutOrStdout()); err != nil {
				return err
			}
			return s.reportAnswer(cmd.Context(), timeout, cmd.OutOrStdout())
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	addTimeoutFlag(cmd.Flags(), &timeout)
	return cmd
}

func (s *subjectClient) setSuspend(ctx context.Context, suspend bool, out io.Writer) error {
	done, unchanged := "Resumed %s.\n", "%s is not suspended.\n"
	if suspend {
		done, unchanged = "Suspended %s.\n", "%s is already suspended.\n"
	}
	o, err := s.get(ctx)
	if err != nil {
		return err
	}
	if *subject.SuspendField(o) == suspend {
		fmt.Fprintf(out, unchanged, s)
		return nil
	}
	before, _ := o.DeepCopyObject().(client.Object)
	*subject.SuspendField(o) = suspend
	if err := s.patch(ctx, o, client.MergeFrom(before)); err != nil {
		return err
	}
	fmt.Fprintf(out, done, s)
	return nil
}
