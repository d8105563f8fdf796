package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/cli/advice"
	"github.com/sluice-gitops/sluice/internal/cli/rollback"
	"github.com/sluice-gitops/sluice/internal/kube/conditions"
)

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
	to, err := rollback.ParseVersion(o.to)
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
		if to, err = rollback.Complete(s.Ref, to, sites); err != nil {
			return err
		}
		pin := v1alpha1.SetRollback{Rollback: v1alpha1.Rollback{To: to}, Selector: o.selector.selector}
		return rollback.Pin(s.Ref, object, sites, pin)
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Pinned %s to %s, until %s.\n%s", s, rollback.Describe(to, o.selector.selector), s.Command("unpin"), s.undoing)
	now, err := s.awaitDrafts(ctx, o.timeout)
	if err != nil {
		return err
	}
	after, err := s.sites(ctx, now.Object)
	if err != nil {
		return err
	}
	if err := rollback.Report(out, s.Ref, now, before, after); err != nil {
		return err
	}
	fmt.Fprint(out, advice.AfterEdit(s.Ref, now))
	return nil
}
