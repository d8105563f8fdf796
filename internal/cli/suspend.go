package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-gitops/sluice/internal/cli/advice"
	"github.com/sluice-gitops/sluice/internal/cli/subject"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

func newSuspendCommand() *cobra.Command {
	var cluster Cluster
	cmd := &cobra.Command{
		Use:   "suspend (set/NAME | hydration/NAME | repository/NAME)",
		Short: "Hold a set, a Hydration or a Repository as it is",
		Long: `Set spec.suspend. A set stops changing its Hydrations, a Hydration stops drafting,
and the drafts of neither are released. A Repository stops polling and pushing.

Git stays as it is. Approvals that were given wait, and take effect after "sluice
resume". A suspended set has no plan, so review and approve it before or after.
To send a fix while a rollout stands still, use "sluice pause".`,
		Example: `  # Hold a set altogether.
  sluice suspend set/upf

  # Let the fleet go on without one site.
  sluice suspend hydration/upf-site-00007`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.openAny(args[0])
			if err != nil {
				return err
			}
			return s.turnOn(cmd.Context(), suspension, cmd.OutOrStdout())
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
		Short: "End a suspension or a pause, and wait for the manager's answer",
		Long: `Remove spec.suspend, or else a set's spec.paused, wait for the manager's answer, and
print it. The command fails if the answer is a failure.
A wait for approval or for a wave is none.`,
		Example: `  sluice resume set/upf
  sluice resume repository/fleet --timeout 2m`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.openAny(args[0])
			if err != nil {
				return err
			}
			if err := s.resume(cmd.Context(), cmd.OutOrStdout()); err != nil {
				return err
			}
			return s.reportAnswer(cmd.Context(), timeout, cmd.OutOrStdout())
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	addTimeoutFlag(cmd.Flags(), &timeout)
	return cmd
}

func newPauseCommand() *cobra.Command {
	var cluster Cluster
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "pause set/NAME",
		Short: "Stop a rollout where it is, and keep each site on its version",
		Long: `Set spec.paused. Each site is then rendered from the version of the blueprint that
Git holds for it, so a change of values reaches all sites and brings none of them
another version. Approvals from before the pause release nothing.

After "sluice resume", the sites that are behind draft the set's version again.`,
		Example: `  sluice pause set/upf
  kubectl apply -f upf-with-the-fix.yaml
  sluice approve set/upf
  sluice resume set/upf`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := cluster.open(args[0], nil)
			if err != nil {
				return err
			} else if !s.IsSet() {
				return fmt.Errorf("pause takes a set: hold one site with %s", s.Command("suspend"))
			}
			if err := s.turnOn(cmd.Context(), pause, cmd.OutOrStdout()); err != nil {
				return err
			}
			return s.reportPause(cmd.Context(), timeout, cmd.OutOrStdout())
		},
	}
	cluster.addNamespacedFlags(cmd.Flags())
	addTimeoutFlag(cmd.Flags(), &timeout)
	return cmd
}

// reportPause says what is left of the rollout, which a fix would take along.
func (s *subjectClient) reportPause(ctx context.Context, timeout time.Duration, out io.Writer) error {
	now, err := s.await(ctx, timeout)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s: %s\n", s, now.Message)
	if now.Unpublished > 0 && !now.Drafting {
		fmt.Fprintf(out, "What still waits changes more than the blueprint, and would go with a fix: see %s.\n", s.Command("diff"))
	}
	return nil
}

// hold is a field of a spec that stops a subject.
type hold struct {
	// state is the word for a subject that has it, and done that word at the start of a sentence.
	state, done string
	field       func(conditions.Object) *bool
}

var (
	suspension = hold{"suspended", "Suspended", subject.SuspendField}
	pause      = hold{"paused", "Paused", subject.PausedField}
)

func (s *subjectClient) turnOn(ctx context.Context, h hold, out io.Writer) error {
	o, err := s.get(ctx)
	if err != nil {
		return err
	}
	if *h.field(o) {
		fmt.Fprintf(out, "%s is already %s.\n", s, h.state)
		return nil
	}
	return s.toggle(ctx, o, h, fmt.Sprintf("%s %s.\n", h.done, s), out)
}

// resume ends one hold at a time, so that ending a suspension does not let a paused rollout go on.
func (s *subjectClient) resume(ctx context.Context, out io.Writer) error {
	o, err := s.get(ctx)
	switch {
	case err != nil:
		return err
	case *suspension.field(o) && *pause.field(o):
		return s.toggle(ctx, o, suspension, fmt.Sprintf("Resumed %s. It is still paused, until you resume it once more.\n", s), out)
	case *suspension.field(o):
		return s.toggle(ctx, o, suspension, fmt.Sprintf("Resumed %s.\n", s), out)
	case *pause.field(o):
		return s.toggle(ctx, o, pause, fmt.Sprintf("Resumed %s.\n", s), out)
	}
	fmt.Fprintf(out, "%s is not suspended.\n", s)
	return nil
}

func (s *subjectClient) toggle(ctx context.Context, o conditions.Object, h hold, done string, out io.Writer) error {
	before, _ := o.DeepCopyObject().(client.Object)
	*h.field(o) = !*h.field(o)
	if err := s.patch(ctx, o, client.MergeFrom(before)); err != nil {
		return err
	}
	fmt.Fprint(out, done, advice.Undoing(before, o))
	return nil
}
